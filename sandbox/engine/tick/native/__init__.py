"""Whole ticks in machine code, with no Python between their steps."""
