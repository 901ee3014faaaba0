"""Networks from files: edge lists and GraphML."""
