"""What the engine process makes for the audience's page."""
