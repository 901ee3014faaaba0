"""Rewriting the IR for one row so that it runs several rows at once, one in each lane."""
