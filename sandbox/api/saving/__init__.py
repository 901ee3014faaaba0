"""From a world to a snapshot, recipe or pattern."""
