"""Follows the composer round the score, and sings what it finds there.

To perform: set an imitator's OCTAVE or WAVE. With `degree = row` it sings the tune upside down.
Give the bleep `delay=0.5`, and it sings off the beat.
"""

from sandbox import scale

OCTAVE = 0  # -2..1
WAVE = "triangle"  # sine | triangle | square | saw


def row_of_note(world, x):
    """Or -1, for a rest."""
    for y in range(world.size.y):
        if world.score[x, y] > 0:
            return y
    return -1


def init(me, world):
    me.shape = "ring"


def act(me, world):
    x = me.pos.x + 1
    row = row_of_note(world, x)
    me.pos = (x, me.pos.y if row < 0 else row)
    if row >= 0:
        degree = world.size.y - 1 - row
        held = row_of_note(world, x + 1) < 0
        pitch = scale(degree + 7 * OCTAVE, world.vars.mode, root=world.vars.root)
        me.bleep(pitch, amp=0.3, length=0.9 if held else 0.4, wave=WAVE, pan=OCTAVE / 2)
