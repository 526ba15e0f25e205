"""Times reduc against the fastest libraries that Python and Julia users have."""
