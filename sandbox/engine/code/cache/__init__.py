"""Machine code that is kept for a later version, another world or another process."""
