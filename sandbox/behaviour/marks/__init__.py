"""The decorators that give a function a job: a round, or a button."""
