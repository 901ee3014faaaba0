"""The regions that show a frame: panels and one-line bars."""
