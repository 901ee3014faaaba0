"""Rewinding, recording and replaying."""
