"""Finding the first runs that have clashed, and taking them back."""
