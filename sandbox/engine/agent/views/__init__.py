"""Stored containers as code has them: views, which read and change the heap in place."""
