"""Python's built-ins, written in the subset that compiles."""
