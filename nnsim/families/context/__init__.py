"""Jordan and Elman networks."""
