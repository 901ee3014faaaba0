"""Walks to the nearest moss worth eating, breeds when fat and starves when thin.

Fat bugs are red and thin ones yellow. While it runs, double BURN and a famine thins them out.
"""

from sandbox import scale

SIGHT = 5.0
MOUTHFUL = 1.0
BURN = 0.15  # energy a tick
FAT = 10.0
TURN = 90


def init(me, world):
    me.energy = FAT / 2
    me.heading = me.random_direction()
    me.freq = scale(me.randint(0, 9), "pentatonic")
    me.colour = "orange"
    me.shape = "circle"


def sense(me, world):
    seen = [it for it in me.within(SIGHT) if it.kind == "moss" and it.energy >= MOUTHFUL]
    me.moss = min(seen, key=me.distance) if seen else None
    if me.moss is None:
        me.intend(me.pos + me.heading)
    elif me.distance(me.moss) >= 1.5:
        me.intend(me.pos + me.offset(me.moss).unit())


def act(me, world):
    if me.moss and me.distance(me.moss) < 1.5 and me.moss.energy >= MOUTHFUL:
        me.moss.energy -= MOUTHFUL
        me.energy += MOUTHFUL
    elif me.granted:
        me.pos = me.intended
    else:
        me.heading = me.heading.turned(TURN)
        me.pos += me.heading
    me.energy -= BURN
    me.colour = 0.65 + 0.35 * min(max(me.energy / FAT, 0), 1)
    if me.energy <= 0:
        me.die()
    elif me.energy >= FAT:
        me.energy /= 2
        me.spawn()
        me.bleep(me.freq, amp=0.3)
