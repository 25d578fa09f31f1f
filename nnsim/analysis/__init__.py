"""From a table to a fitted network, and from a network to scores and decisions."""
