"""The compiled loops. Each handles a tile of `LANES` units at a time; `engine.plan` describes the layout."""
