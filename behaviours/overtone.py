"""One voice of a drone. Its height is its pitch, and it is heard on the side where it is.

It glides to a harmonic of ROOT and swells there. The longer it stays, and the more company it has,
the sooner it leaves for another. Voices that nearly agree beat against each other.

To perform: take ROOT to 48, then 64. Slow GLIDE to 0.03 for long slides. Raise HIGHEST to 16, and
set WAVE to "triangle". Change `me.randint(3, HIGHEST)` to `me.choice([3, 5, 7, 9])`.
"""

ROOT = 56  # Hz, at which a voice's notes fall in step: 40 | 48 | 56 | 64 | 72
HIGHEST = 12  # harmonic, 3..16
GLIDE = 0.15  # 0.01..0.5
PATIENCE = 150  # ticks, 10..1000
WAVE = "sine"  # sine | triangle | saw


def init(me, world):
    me.harmonic = me.id % HIGHEST + 1
    me.pitch = me.harmonic + me.uniform(-0.3, 0.3)
    me.stayed = 0
    me.drift = me.uniform(-0.1, 0.1)
    me.shape = "ring"


def act(me, world):
    company = 0
    for other in world.agents(me.kind):
        if other.harmonic == me.harmonic:
            company += 1
            me.draw(other)
    me.stayed += 1 + 3 * company
    if me.harmonic > 2 and me.stayed > PATIENCE and me.chance(0.02):  # the two lowest stay
        me.harmonic = me.randint(3, HIGHEST)
        me.stayed = 0

    me.pitch += GLIDE * (me.harmonic - me.pitch)
    if not 1 < me.pos.x + me.drift < world.size.x - 1:
        me.drift = abs(me.drift) if me.pos.x < world.size.x / 2 else -abs(me.drift)
    me.pos = (me.pos.x + me.drift, world.size.y - me.pitch)
    in_tune = max(1 - 10 * abs(me.harmonic - me.pitch), 0)
    me.size = 0.6 + in_tune
    me.colour = me.pitch / HIGHEST

    if (world.tick + me.id) % 2 == 0:  # many soft notes overlap into one long one
        me.bleep(ROOT * me.pitch, amp=0.06 / me.pitch**0.7, length=2.5, wave=WAVE)
