"""The picture of the world, and pointing at it."""
