"""As the CPU's contenders, but on what `persist` gives, and results may be lazy."""
