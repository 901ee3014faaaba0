"""What agents' code calls while they go one at a time: in a rerun, or in a round."""
