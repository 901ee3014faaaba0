"""The process that runs a world: its loop, clock, reloads and recovery."""
