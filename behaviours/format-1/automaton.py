"""An elementary cellular automaton: a cell and its two neighbours pick one bit of RULE.

Time runs down the screen. While it runs, set RULE to 30 for chaos, or to 110 for gliders.
"""

RULE = 90  # 0 to 255


def init(me, world):
    me.alive = me.pos.x == world.size.x // 2
    me.colour = 1.0 if me.alive else None


def is_alive(cell):
    return cell is not None and cell.alive


def act(me, world):
    left, right = world.at(me.pos - 1), world.at(me.pos + 1)
    pattern = 4 * is_alive(left) + 2 * me.alive + is_alive(right)
    me.alive = (RULE >> pattern) & 1 == 1
    me.colour = pattern / 7 if me.alive else None


def setup(world):
    update(world)


def update(world):
    world.measure("population", world.agents("cell").alive.sum())
