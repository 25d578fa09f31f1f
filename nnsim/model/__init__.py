"""Networks and patterns as immutable arrays, and pure functions that build and edit them."""
