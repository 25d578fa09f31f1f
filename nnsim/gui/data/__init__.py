"""The pattern editor."""
