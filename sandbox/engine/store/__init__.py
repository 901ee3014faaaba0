"""What a world holds: rows, columns, layers, effects and events, and how each is undone."""
