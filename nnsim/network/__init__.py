"""A network as an immutable graph, its functions, and pure edits of it."""
