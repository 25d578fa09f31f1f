"""The Experiments page, and pruning and rewiring on the canvas."""
