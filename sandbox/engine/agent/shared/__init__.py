"""Another agent's container, or one in `world.vars`, as a first run has it."""
