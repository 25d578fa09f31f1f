"""The one training loop, with its settings and its record."""
