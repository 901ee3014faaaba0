"""What code that is to be compiled imports, and what loads and calls its machine code."""
