"""What agents' code calls: `me`, other agents and `world`. Both tiers run it."""
