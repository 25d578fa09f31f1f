"""Hopfield networks and auto-associators."""
