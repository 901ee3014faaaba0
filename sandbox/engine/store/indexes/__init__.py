"""Ways to find an agent's row. Each can be made again from the roster."""
