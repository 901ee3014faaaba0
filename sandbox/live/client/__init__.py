"""The front process's end of a running world."""
