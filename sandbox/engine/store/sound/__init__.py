"""What a world sounds. None of it is in a digest."""
