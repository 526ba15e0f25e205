"""The scoreboard on Dask's collections, on a local cluster and on Dask's threads."""

# Those that are timed beside reduc.
LIBRARIES = ("dask.array", "datashader")

# With the words that end the title of each one's tables.
SCHEDULERS = {"cluster": "on a cluster", "threads": "on threads"}
