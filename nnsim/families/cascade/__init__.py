"""Cascade-Correlation, which grows a feed-forward network."""
