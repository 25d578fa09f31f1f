"""SNNS's networks and patterns."""
