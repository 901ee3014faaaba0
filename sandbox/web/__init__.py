"""The audience's window: a page that watches a live world."""
