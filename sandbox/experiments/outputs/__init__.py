"""What runs write down: tables, charts and pictures."""
