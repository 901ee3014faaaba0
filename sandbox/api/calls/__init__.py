"""The calls that a `World` inherits, by subject."""
