"""Turns a network into an execution plan, and runs patterns through it."""
