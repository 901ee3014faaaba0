"""How much of one call is traced."""

from sandbox.behaviour.runtime import Interruption

MOST_STEPS = 10_000
MOST_ITEMS = 500_000  # of containers, copied for those steps


class TooLong(Interruption):
    """The work must start again, and leave this call to its own tier, whose speed it may need."""
