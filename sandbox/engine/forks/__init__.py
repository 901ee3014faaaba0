"""Two worlds from one: making the second, and finding how they have come to differ."""
