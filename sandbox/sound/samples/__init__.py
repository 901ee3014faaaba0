"""From the name of a sample to a table that the mixer can read."""
