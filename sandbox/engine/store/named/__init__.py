"""What a field holds by name: members of enums, namedtuples, and a defaultdict's factory."""
