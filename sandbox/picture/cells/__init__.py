"""A world drawn as a terminal's characters and colours."""
