"""Following one agent's calls, line by line."""
