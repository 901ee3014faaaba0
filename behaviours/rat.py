"""Maps a maze: a rat takes one way on, and leaves a new rat in each of the others.

The floor is coloured by when it was reached. While it runs, add the diagonals, such as (1, 1),
to WAYS. Try another maze with --set map=FILE.
"""

import numpy as np

from sandbox import scale

WAYS = ((0, 1), (0, -1), (-1, 0), (1, 0))  # south, north, west, east


def init(me, world):
    me.age = 0
    me.colour = "white"
    me.shape = "circle"


def act(me, world):
    if me.age == 0:
        me.log("start", at=me.pos)
    me.age += 1
    beside = [me.pos + way for way in WAYS]
    ahead = [place for place in beside if not world.wall[place] and not world.visited[place]]
    for place in ahead:
        world.visited[place] = world.tick + 2  # the first cell is 1
    for place in ahead[1:]:
        me.spawn(at=place, age=0)
        world.vars.born += 1
    if ahead:
        me.pos = ahead[0]
    else:
        me.log("dead end", at=me.pos)
        me.bleep(scale(me.age % 15, "pentatonic", "C3"), amp=0.3)
        me.die()


def setup(world):
    for y, x in np.argwhere(~world.wall.T)[:1]:  # the first open cell in reading order
        world.add("rat", at=(x, y))
        world.visited[x, y] = 1
    world.vars.born = world.count("rat")
    update(world)


def update(world):
    world.measure("mapped", np.count_nonzero(world.visited), plot="cells")
    world.measure("rats", world.vars.born, plot="agents", colour="orange")
    world.measure("unreached", np.count_nonzero(~world.wall & (world.visited == 0)), plot="cells")
    if world.count("rat") == 0:
        world.stop("finished" if world.vars.born else "the maze has no open cell")
