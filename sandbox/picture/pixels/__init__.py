"""A world drawn as pixels."""
