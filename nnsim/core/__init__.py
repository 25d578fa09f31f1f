"""Arrays, declared parameters and limits."""
