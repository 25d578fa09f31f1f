"""Time-delay networks: feed-forward networks whose units repeat along time."""
