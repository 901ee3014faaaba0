"""Links between agents: their ends, their fields, and who is linked to whom."""
