"""Boxes that open over the world."""
