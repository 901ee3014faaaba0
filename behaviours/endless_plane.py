"""Rules for a Life pattern: stop at the last tick that is the same as on the endless plane."""

import numpy as np

ENDLESS = (0, 1)  # the axes, x and y, that stand for endless ones


def update(world):
    cells = world.agents("cell")
    living = np.asarray(cells[cells.alive].pos, int)
    for axis in ENDLESS:
        if about_to_cross(lines_at_seam(living, axis, world.size), world.params("cell").BORN):
            world.stop(
                "the pattern is at the edge: the next tick may differ from the endless plane"
            )


def lines_at_seam(living, axis, size):
    """The world's last two lines of cells and its first two, as 0 and 1."""
    line = (living[:, axis] + 2) % size[axis]
    lines = np.zeros((4, size[1 - axis]), int)
    lines[line[line < 4], living[line < 4, 1 - axis]] = 1
    return lines


def about_to_cross(lines, born):
    if 0 in born:  # empty space comes to life too, all of it together
        return lines.min() != lines.max()
    edges = lines[1:3]
    seen_from_beyond = edges + np.roll(edges, 1, axis=1) + np.roll(edges, -1, axis=1)
    sides_meet = edges.any() and lines[:2].any() and lines[2:].any()
    return sides_meet or seen_from_beyond.max() >= min(born, default=9)
