"""The `.nnsim` file."""
