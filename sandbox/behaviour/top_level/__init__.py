"""The values at the top of a file, which are part of the state."""
