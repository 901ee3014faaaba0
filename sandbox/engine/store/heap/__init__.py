"""Where containers in fields are kept, in words that both tiers read and change."""
