"""Radial-basis networks, which run as feed-forward ones."""
