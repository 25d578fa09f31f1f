"""What every learning rule declares, and those that follow a gradient."""
