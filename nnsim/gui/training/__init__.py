"""Running and watching a training run."""
