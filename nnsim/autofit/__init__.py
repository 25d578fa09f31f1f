"""The automatic fit of a table."""
