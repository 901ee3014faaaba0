"""Random turns of moves, deaths, births and queries, and a plain world that runs the same text.

The plain world answers every query by looking at everyone. All places are multiples of a quarter,
so distances compare exactly.
"""

import itertools
import math
import re
import textwrap
from types import SimpleNamespace

from making import wrapping

HELPERS = """
from sandbox import one_at_a_time

FAIL = False


def update(world):
    assert not FAIL


def ids(agents):
    code = 0
    for agent in agents:
        code = (code * 131 + agent.id + 1) % 1000003
    return code


def one(agent):
    return agent.id if agent else -1


def pick(me, world, k):
    others = world.agents()
    return others[k % len(others)] if len(others) else None
"""
QUERIES = [
    "ids(me.within(RADIUS, KIND))",
    "ids(me.neighbours(KIND, AREA))",
    "one(me.nearest(KIND))",
    "one(me.nearest(KIND, RADIUS))",
    "one(world.at(PLACE, KIND))",
    "ids(world.all_at(PLACE, KIND))",
    "int(world.free(PLACE))",
    "world.count(KIND)",
    "one(world.agent(ROLL % (world.vars.newest + 4)))",
    "len(world.agents(KIND))",
    "ids(world.agents(KIND))",
    "one(world.agents()[-1]) if len(world.agents()) else -1",
    "world.agents('bug')[ROLL % len(world.agents('bug'))].id if world.agents('bug') else -1",
    "sum(other.n for other in me.within(RADIUS))",
    "world.food[PLACE]",
]
PARTNERS = ["me.nearest(KIND)", "pick(me, world, ROLL)", "world.at(PLACE)"]
DEEDS = [
    "o = PARTNER\nif o:\n    o.n += me.n % 7 + 1\n    me.n = o.n % 11",
    "o = PARTNER\nif o and ROLL % 3 == 0:\n    o.die()",
    "for o in me.neighbours():\n    if (o.id + ROLL) % 4 == 0:\n        o.die()",
    "if ROLL % 7 == 0:\n    me.die()",
    "o = PARTNER\nif o:\n    o.pos = PLACE",
    "world.food[PLACE] += me.id % 3",
    "me.n += (ROLL % 3) * 2**62 % 7",
]
DEEDS_IN_ROUNDS = [
    "me.pos = PLACE",
    "me.pos += STEP",
    "me.pos += STEP\nme.log('at', pos=me.pos)",
    "o = PARTNER\nif o:\n    o.pos += STEP\n    me.log('at', pos=o.pos)",
    "for o in me.within(RADIUS):\n    o.pos += STEP",
    "if ROLL % 4 == 0:\n    world.wall[me.pos + STEP] = ROLL % 3 == 0",
    "if ROLL % 3 == 0:\n    me.spawn(at=PLACE)",
    "if ROLL % 3 == 0:\n    me.spawn('moth', at=PLACE, n=me.n + 1)",
    "if ROLL % 3 == 0:\n    me.spawn('ghost', at=PLACE)",
    "if ROLL % 3 == 0:\n    n = world.count()\n    me.spawn()\n"
    "    if world.count() > n:\n        o = world.agents()[-1]\n"
    "        me.log('beside', child=o.id, pos=o.pos)",
]


def filled(rng, text, keys):
    dims, unit = len(keys["size"]), 0.25 if keys["space"] == "continuous" else 1
    reach = int(2 / unit)

    def roll():
        return f"((me.id + 3) * {rng.randint(5, 999)} + world.vars.turn * 37) // 5"

    def step():
        axes = [f"({roll()} % {2 * reach + 1} - {reach}) * {unit}," for _ in range(dims)]
        return f"({' '.join(axes)})"

    words = {
        "PARTNER": lambda: rng.choice(PARTNERS),
        "PLACE": lambda: rng.choice(["me.pos + STEP"] * 3 + ["world.zero + STEP", "me.pos"]),
        "STEP": step,
        "ROLL": lambda: f"({roll()})",
        "KIND": lambda: repr(rng.choice([None, None, "bug", "moth", "ghost"])),
        "RADIUS": lambda: str(rng.choice([0, 1, 1.5, 2.5, 6])),
        "AREA": lambda: str(rng.choice([1, 1, 2, 4])),
    }
    for word, make in words.items():
        while word in text:
            text = text.replace(word, make(), 1)
    return re.sub(r"me\.log\('\w+'", r"\g<0>, turn=world.vars.turn", text)


def function(rng, head, parts, keys):
    return f"\n\n{head}(me, world):\n" + textwrap.indent(
        filled(rng, "\n".join(parts), keys), "    "
    )


def query(rng):
    text = rng.choice(QUERIES)
    return f"me.log('saw', query={QUERIES.index(text)}, answer={text})"


def turn(rng, name, deeds, length):
    parts = [f"world.vars.turn = world.vars.turn + 1\nme.log('{name}')"]
    return parts + [rng.choice(deeds) if rng.random() < 0.5 else query(rng) for _ in range(length)]


def rounds(rng, keys, length):
    """The text of each kind. A round logs its own name, which no other kind's has."""
    init = function(rng, "def init", ["me.n = me.id % 5"], keys)
    looking = ["me.n = 1", "if world.tick:", f"    {query(rng)}", "    world.food[me.pos] += 1"]
    texts = {"bug": init, "moth": function(rng, "def init", looking, keys), "ghost": init}
    for kind, name in [("bug", "act"), ("bug", "again"), ("moth", "fly"), ("ghost", "haunt")]:
        if name == "act" or rng.random() < 0.4:
            parts = turn(rng, name, DEEDS + DEEDS_IN_ROUNDS, length)
            texts[kind] += function(rng, f"@one_at_a_time\ndef {name}", parts, keys)
    return {kind: HELPERS + text + "\n" for kind, text in texts.items()}


def reruns(rng, keys, length):
    """Every bug's call clashes over the turn. No moth's does: some die, and the others move."""
    init = function(rng, "def init", ["me.n = me.id % 5"], keys)
    bug = [*turn(rng, "act", DEEDS, length), "world.vars.turn += 0 * world.vars.turn"]
    moth = ["if (me.id + world.tick) % 3 == 0:\n    me.die()", "me.pos += STEP"]
    texts = {"bug": function(rng, "def act", [*bug, "me.pos += STEP"], keys), "ghost": ""}
    texts["moth"] = function(rng, "def act", moth, keys)
    return {kind: HELPERS + init + text + "\n" for kind, text in texts.items()}


class PlainPlace(tuple):
    def __add__(self, step):
        return PlainPlace(a + b for a, b in zip(self, step, strict=True))


class PlainLayer:
    def __init__(self, world, cells):
        self.world, self.cells = world, cells

    def __getitem__(self, place):
        return self.cells.get(self.world.nearest_cell(place), 0)

    def __setitem__(self, place, value):
        self.cells[self.world.nearest_cell(place)] = value


class PlainAgent:
    def __init__(self, world, id, kind, place, n):
        self.world, self.id, self.kind, self.place, self.n = world, id, kind, PlainPlace(place), n

    @property
    def pos(self):
        return self.place

    @pos.setter
    def pos(self, place):
        world = self.world
        if world.moving and self.id in world.living and world.admits(place, self.kind, self):
            self.place = world.wrapped(place)

    def die(self):
        self.world.living.pop(self.id, None)

    def log(self, event, **values):
        self.world.logged.append({"event": event, "id": self.id} | values)

    def spawn(self, kind=None, at=None, **fields):
        world, kind = self.world, kind or self.kind
        if at is None:
            at = self.place if world.admits(self.place, kind) else world.beside(self.place, kind)
        if at is None or not world.admits(at, kind):
            return
        world.next_id += 1
        child = PlainAgent(world, world.next_id - 1, kind, world.wrapped(at), self.n)
        world.living[child.id] = child
        if kind != self.kind:
            world.call(child, "init")
        vars(child).update(fields)

    def squared(self, other):
        return sum(gap**2 for gap in self.world.gaps(self.place, other.place))

    def within(self, radius, kind=None):
        return [other for other in self.world.agents(kind) if self.squared(other) <= radius**2]

    def nearest(self, kind=None, radius=math.inf):
        return min(self.within(radius, kind), key=self.squared, default=None)

    def neighbours(self, kind=None, area=1):
        world, home = self.world, self.world.cell(self.place)
        return [o for o in world.agents(kind) if max(world.gaps(home, world.cell(o.place))) <= area]


class PlainWorld:
    """A copy of a world between two ticks. Moves count only if it is `moving`."""

    def __init__(self, world, keys, texts, layers, next_id, moving):
        self.size, self.wraps = keys["size"], wrapping(keys["edges"], len(keys["size"]))
        self.single, self.grid = keys["occupancy"] == "single", keys["space"] == "grid"
        self.living = {a.id: PlainAgent(self, a.id, a.kind, a.pos, a.n) for a in world.agents()}
        self.food, self.wall = (PlainLayer(self, cells) for cells in layers)
        self.vars = SimpleNamespace(turn=world.vars.turn, newest=world.vars.newest)
        self.tick, self.zero = world.tick, PlainPlace([0] * len(self.size))
        self.next_id, self.moving, self.me = next_id, moving, None
        self.logged, self.observed, self.code = [], [], {}
        for kind, text in texts.items():
            self.code[kind] = {"one_at_a_time": lambda function: function}
            exec(text.replace("from sandbox import one_at_a_time", ""), self.code[kind])

    def call(self, agent, name):
        caller, self.me = self.me, agent
        self.code[agent.kind][name](agent, self)
        self.me = caller

    def axes(self, place):
        return zip(place, self.size, self.wraps, strict=True)

    def wrapped(self, place):
        return PlainPlace(x % n if wraps else x for x, n, wraps in self.axes(place))

    def cell(self, place):
        """None beyond a closed edge."""
        if all(wraps or 0 <= x < n for x, n, wraps in self.axes(place)):
            return self.nearest_cell(place)
        return None

    def nearest_cell(self, place):
        return tuple(
            math.floor(x + 0.5) % n if wraps else min(max(math.floor(x), 0), n - 1)
            for x, n, wraps in self.axes(place)
        )

    def gaps(self, one, other):
        apart = [abs(a - b) for a, b in zip(one, other, strict=True)]
        return [min(gap, n - gap) if wraps else gap for gap, n, wraps in self.axes(apart)]

    def admits(self, place, kind, mover=None):
        cell = self.cell(place)
        if cell is None or self.wall[cell]:
            return False
        solid = [a for a in self.living.values() if a.kind != "ghost" and a is not mover]
        return not self.single or kind == "ghost" or all(self.cell(a.pos) != cell for a in solid)

    def beside(self, place, kind):
        """Where the real child was born, which must be a free cell that touches its parent's."""
        steps = itertools.product([-1, 0, 1], repeat=len(place))
        around = [PlainPlace(self.cell(place)) + step for step in steps]
        free = {self.cell(cell) for cell in around if self.admits(cell, kind)}
        if not free:
            return None
        chosen = next(e["pos"] for e in self.observed if e.get("child") == self.next_id)
        assert self.cell(chosen) in free
        return chosen

    def free(self, place):
        return self.admits(place, "bug")

    def count(self, kind=None):
        return sum(kind in (None, agent.kind) for agent in self.living.values())

    def agent(self, id):
        return self.me if id == self.me.id else self.living.get(id)

    def agents(self, kind=None):
        return [a for a in self.living.values() if kind in (None, a.kind) and a is not self.me]

    def all_at(self, place, kind=None):
        return [agent for agent in self.agents(kind) if self.cell(agent.pos) == self.cell(place)]

    def at(self, place, kind=None):
        return next(iter(self.all_at(place, kind)), None)
