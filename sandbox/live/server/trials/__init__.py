"""New code that would stop the beat: interrupted, and judged in another process."""
