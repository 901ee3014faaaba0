"""The rules of Flatland: where the walls fall, and how the game ends.

Set COVERAGE to 5 and reset: with little to crash into, the enemies hunt in a pack.
"""

COVERAGE = 20.0  # per cent of the cells
SHAPES = {
    "I": ((0, 0), (0, 1), (0, 2), (0, 3)),
    "L": ((0, 0), (0, 1), (0, 2), (1, 2)),
    "T": ((0, 0), (1, 0), (2, 0), (1, 1)),
    "Z": ((0, 0), (1, 0), (1, 1), (2, 1)),
}


def setup(world):
    width, height = world.size
    walls = set()
    while len(walls) < width * height * min(COVERAGE, 100) / 100:
        shape = SHAPES[world.rng.choice(list(SHAPES))]
        left = world.rng.integers(width - max(x for x, y in shape))
        top = world.rng.integers(height - max(y for x, y in shape))
        walls.update((left + x, top + y) for x, y in shape)
    for place in walls:
        world.wall[place] = True


def update(world):
    hero, goal = world.agents("hero")[0], world.agents("goal")[0]
    enemies = [enemy.pos for enemy in world.agents("enemy")]
    world.log("step", hero=hero.pos, enemies=enemies, teleports=hero.teleports)
    if hero.pos == goal.pos:
        world.stop("win")
    elif hero.pos in enemies:
        world.stop("lose")
    elif hero.stuck or world.wall[goal.pos]:
        world.stop("trapped")
