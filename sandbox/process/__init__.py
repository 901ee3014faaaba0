"""One supervised child process, for live worlds and headless runs alike."""
