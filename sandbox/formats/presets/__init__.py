"""The preset format: its keys, reading, overriding, merging and writing."""
