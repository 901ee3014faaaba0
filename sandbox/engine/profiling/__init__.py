"""Where a run's time goes. Nothing here is imported or called unless a profile is taken."""
