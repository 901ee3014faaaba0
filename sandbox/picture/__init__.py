"""A world drawn, as characters for a terminal or as pixels."""
