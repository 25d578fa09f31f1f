"""Importing a table, and choosing its recipe."""
