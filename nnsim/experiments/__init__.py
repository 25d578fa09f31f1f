"""Many runs at once: comparisons, sweeps, capacity and genetic search; pruning and rewiring."""
