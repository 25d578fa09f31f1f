"""Reading and writing files. To add a format, write its file and list it in `registry`."""
