"""Maps: MovingAI benchmark files, and mazes drawn in text."""
