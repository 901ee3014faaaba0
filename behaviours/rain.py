"""How food arrives: at random places, and more slowly as the ground fills.

While it runs, set SEASONS to 0.7 for feast and famine.
"""

import math

RAIN = 0.001  # pieces a tick on each unit of bare ground
FULL = 0.3  # pieces on each unit, at which no more comes
SEASONS = 0.0  # how far the rain swings, 0..1
YEAR = 600  # ticks


def init(me, world):
    me.colour = "#85734f"
    me.shape = "dot"


def update(world):
    area = math.prod(world.size)
    bare = max(area - world.count("food") / FULL, 0)
    season = max(1 + SEASONS * math.sin(math.tau * world.tick / YEAR), 0)
    world.add("food", count=world.rng.poisson(RAIN * bare * season))
