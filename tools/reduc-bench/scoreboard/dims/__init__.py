"""Reductions over dims, fused expressions and `ifelse`."""
