"""From a preset, pattern or map to a world, and keeping that world in step with it."""
