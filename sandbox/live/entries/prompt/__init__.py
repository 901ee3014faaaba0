"""Python typed at the prompt: running it, completing it, and advice on it."""
