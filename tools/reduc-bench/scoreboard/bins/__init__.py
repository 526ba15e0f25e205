"""Reductions into bins: `points` and `groupby`."""
