"""Runs a rule on a network, in slices."""
