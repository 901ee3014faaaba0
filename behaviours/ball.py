"""Balls of equal mass rebound from each other, and ring. Colour and pitch go together.

Energy stays level as the speeds spread out. While it runs, set BOUNCE to 0.5 and they cool.
"""

import numpy as np

from sandbox import scale

DIAMETER = 2.0
SPEED = 0.4  # at the start
BOUNCE = 1.0  # 0..1, where 1 loses no energy


def init(me, world):
    me.velocity = me.random_direction() * SPEED * me.uniform(0.5, 1.5)
    degree = me.randint(0, 14)
    me.freq = scale(degree, "pentatonic", "C3")
    me.colour = degree / 14
    me.shape, me.size = "circle", DIAMETER


def sense(me, world):
    touching = me.within(DIAMETER, me.kind)
    closing = [ball for ball in touching if me.offset(ball).dot(me.velocity - ball.velocity) > 0]
    me.hit = min(closing, key=me.distance) if closing else None


def act(me, world):
    if me.hit and me.hit.hit == me:  # only in pairs, so what one gains the other loses
        line = me.offset(me.hit).unit()
        impact = line.dot(me.velocity - me.hit.velocity)
        me.velocity -= line * impact * (1 + BOUNCE) / 2
        me.bleep(me.freq, amp=min(impact, 1.0), length=0.2)
    me.pos += me.velocity
    me.size = DIAMETER


def setup(world):
    update(world)


def update(world):
    if world.count("ball"):
        speeds = np.linalg.norm(world.agents("ball").velocity, axis=1)
        world.measure("energy", (speeds**2).sum() / 2)
        world.measure("top speed", speeds.max())
