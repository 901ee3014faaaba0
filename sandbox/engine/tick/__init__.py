"""The steps of one tick."""
