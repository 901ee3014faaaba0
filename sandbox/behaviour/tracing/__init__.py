"""The lines that one call runs, and the values that they give."""
