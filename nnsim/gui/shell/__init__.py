"""The window, its menus and its files."""
