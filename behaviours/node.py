"""Preferential attachment: a newcomer links to a node with a chance in proportion to its links.

A few early nodes become hubs (large). Links pull and nodes push, so the network lays itself out.
While it runs, set PREFER to False, and newcomers choose evenly.
"""

import math

NODES = 250
EVERY = 2  # ticks between newcomers
PREFER = True
LENGTH = 1.5  # of a link at rest
PULL = 0.25
PUSH = 0.5
RANGE = 15.0  # of the push
GRAVITY = 0.001  # towards the middle


def init(me, world):
    me.degree = 1
    me.colour = 0.0
    me.shape, me.size = "circle", 1.0


def setup(world):
    nodes = world.agents("node")
    for first, second in zip(nodes, nodes[1:]):
        first.link(second)
    measure(world)


def act(me, world):
    linked = me.linked()
    force = me.offset(world.size / 2) * GRAVITY
    for other in linked:
        towards = me.offset(other)
        force += towards.unit() * (towards.length - LENGTH) * PULL
    for other in me.within(RANGE, "node"):
        towards = me.offset(other)
        force -= towards * PUSH / (towards.length**2 + 1) * (1 - towards.length / RANGE)
    me.degree = len(linked)
    me.pos += force / max(me.degree, 1)
    me.colour = math.log(max(me.degree, 1)) / 3
    me.size = math.sqrt(max(me.degree, 1)) * 0.8


def update(world):
    if world.tick % max(EVERY, 1) == 0 and 0 < world.count("node") < NODES:
        links, candidates = world.links(), world.agents("node").id
        if PREFER and len(links) > 0:
            candidates = [*links.a, *links.b]  # each node once for every link that it has
        partner = world.agent(world.rng.choice(candidates))
        place = world.wrap(partner.pos + partner.random_direction() * LENGTH)
        newcomer = world.add("node", at=[place])[0]
        newcomer.link(partner)
    measure(world)


def measure(world):
    degrees = world.agents("node").degree
    world.measure("most links", degrees.max(initial=0))
    world.histogram("links to a node", degrees)
