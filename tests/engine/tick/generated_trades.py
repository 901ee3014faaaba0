"""Random behaviours that only move amounts about, so that the total cannot change.

Each would keep the total if agents took turns. In the templates, A and B stand for two amounts.
"""

import re
import textwrap

HELPERS = """
from sandbox import one_at_a_time

FAIL = False


def update(world):
    assert not FAIL


def rob(victim, most):
    taken = min(victim.gold, most)
    victim.gold -= taken
    return taken


def graze(layer, place):
    if layer[place] <= 0:
        return 0
    layer[place] = layer[place] - 1
    return 1


def withdraw(shared, n):
    if shared.bank < n:
        return 0
    shared.bank -= n
    return n


def even_out(one, other):
    pot = one.gold + other.gold
    one.gold, other.gold = pot // 2, pot - pot // 2


def wealth(agent):
    return agent.gold + agent.ore
"""
PARTNERS = [
    "o = me.nearest()",
    "o = me.nearest(KIND, radius=3)",
    "o = world.at(me.pos + me.random_direction())",
    "o = world.agent(me.randint(0, 90))",
    "o = world.agent(me.id ^ 1)",
    "o = me.choice(world.agents()) if world.count() > 1 else None",
    "o = world.agents(KIND)[0] if len(world.agents(KIND)) else None",
    "o = max(me.within(2), key=wealth, default=None)",
    "o = min(me.neighbours(), key=lambda other: other.gold, default=None)",
    "o = me.friend",
    "me.friend = o = me.nearest(KIND)",
    "for o in me.neighbours():",
    "for o in me.sample(me.within(3), 2):",
]
AMOUNTS = ["me.gold", "me.ore", "o.gold", "o.gold", "o.ore", "world.vars.bank", "shared.fund"]
AMOUNTS += ["world.food[me.pos]", "food[o.pos]", "world.food[me.pos + (1, 0)]"]
ITEMS = ["world.vars.slots[me.id % 9]", "shared.tally[me.id % 3]", "o.purse['x']", "me.purse['x']"]
ITEMS += ["o.purse['y']", "me.purse['y']", "world.vars.rows[me.id % 2][o.id % 3]"]
TRANSFERS = [
    "if A > 0:\n    A -= 1\n    B += 1",
    "if A >= 2:\n    B += 2\n    A = A - 2",
    "if A:\n    A, B = A - 1, B + 1",
    "n = min(A, me.randint(1, 3))\nA -= n\nB += n",
    "n = A\nA = 0\nB += n",
    "B += A\nA *= 0",
    "B += A - A // 2\nA //= 2",
    "pot = A + B\nA = pot // 2\nB = pot - pot // 2",
    "A, B = B, A",
    "A, B = max(A, B), min(A, B)",
    "while A > 3:\n    A -= 2\n    B += 2",
    "for _ in range(2):\n    if A > 0:\n        A -= 1\n        B += 1",
    "if (n := A) > 1:\n    A = n - 1\n    FAULT\n    B += 1",
    "if A > 0:\n    B += 1\n    FAULT\n    A -= 1",
]
WHOLE = [
    "me.ore += rob(o, 2)",
    "me.gold += graze(world.food, o.pos)",
    "o.ore += graze(food, me.pos)",
    "me.gold += withdraw(world.vars, 3)",
    "even_out(me, o)",
    "for one in (me, o):\n    if one.ore > 0:\n        one.ore -= 1\n        food[one.pos] += 1",
    "giver, taker = (me, o) if me.gold > o.gold else (o, me)\ntaker.ore += rob(giver, 1)",
    "if getattr(o, 'ore') > 0:\n    setattr(o, 'ore', o.ore - 1)\n    me.ore += 1",
    "def take(n):\n    o.gold -= n\n    return n\nme.gold += take(o.gold // 2)",
    "me.ore += sum(graze(food, cell) for cell in world.adjacent(me.pos))",
    "n = me.randint(0, 10**6)\nshared.best = max(shared.best, n)\nme.log('bid', n=n)",
]
# Each token in a list or a set is worth one, and is unlike any other.
TOKENS = [
    "if o.coins:\n    me.coins.append(o.coins.pop())",
    "if len(me.coins) > 0:\n    o.coins.append(me.coins.pop(0))",
    "if me.coins:\n    o.coins += [me.coins[0]]\n    me.coins = me.coins[1:]",
    "if me.coins:\n    world.vars.heap.append(me.coins.pop())",
    "heap = shared.heap\nif heap:\n    o.coins.append(heap[0])\n    del heap[0]",
    "me.coins.extend(o.coins)\no.coins.clear()",
    "me.coins, o.coins = list(o.coins), list(me.coins)",
    "for coin in list(o.coins)[:2]:\n    o.coins.remove(coin)\n    shared.pool.add(coin)",
    "if shared.pool:\n    n = min(shared.pool)\n    shared.pool.discard(n)\n    me.coins.append(n)",
    "if me.id in shared.pool:\n    shared.pool.remove(me.id)\n    o.coins.append(me.id)",
    "o.coins.sort()",
    "me.gold += o.purse.pop('z', 0)",
    "if me.gold:\n    me.gold -= 1\n    o.purse['z'] = o.purse.get('z', 0) + 1",
    "if me.ore:\n    me.ore -= 1\n    o.purse.setdefault('z', 0)\n    o.purse['z'] += 1",
    "me.ore += sum(o.purse.values())\no.purse = {'x': 0, 'y': 0}",
    "purse = o.purse\nfor key in purse:\n    me.ore += purse[key]\n    purse[key] = 0",
]
KILLS = [
    "me.gold += o.gold + o.ore\nLOOT\no.die()",
    "o.die()\nFAULT\nshared.fund += wealth(o)\nLOOT",
    "food[o.pos] += rob(o, 10**6)\nme.ore += o.ore\nLOOT\no.die()",
]
DEATHS = [
    "food[me.pos] += me.gold + me.ore\nme.die()",
    "me.die()\nshared.fund += wealth(me)",
    "shared.fund += me.gold + me.ore\nme.gold = me.ore = 0\nFAULT\nme.die()",
]
BEQUEST = "shared.heap.extend(me.coins); shared.bank += sum(me.purse.values())"
LOOT = "me.coins.extend(o.coins); me.gold += sum(o.purse.values())"
FAULT = "me.big = (me.id % 3) * 2**62 % 7"


def indented(text):
    return textwrap.indent(text, "    ")


def with_partner(rng, text, odds, loops=True):
    partner = rng.choice([way for way in PARTNERS if loops or not way.startswith("for")])
    text = f"if o and o is not me and me.chance({odds}):\n{indented(text)}"
    return f"{partner}\n{indented(text) if partner.startswith('for') else text}"


def trade(rng, containers):
    if containers and rng.random() < 0.4:
        text = rng.choice(TOKENS)
    elif rng.random() < 0.3:
        text = rng.choice(WHOLE)
    else:
        a = b = None
        # Two cells may be one, as may two spellings of one place.
        while a == b or ("food" in a and "food" in b):
            a, b = rng.choices(AMOUNTS + ITEMS * containers, k=2)
        text = re.sub(r"\b[AB]\b", lambda m: a if m[0] == "A" else b, rng.choice(TRANSFERS))
    return with_partner(rng, text, rng.choice([0.1, 0.5, 1]))


def body(rng, containers, kinds, life, mortal=False):
    parts = ["shared, food = world.vars, world.food"]
    parts += [trade(rng, containers) for _ in range(rng.randint(1, 3))]
    if life and rng.random() < 0.4:
        empty = ", coins=[], purse={'x': 0, 'y': 0}" * containers
        birth = f"half = me.gold // 2\nme.gold -= half\nme.spawn(gold=half, ore=0{empty})"
        parts.insert(rng.randint(1, len(parts)), f"if me.chance(0.1):\n{indented(birth)}")
    if life and rng.random() < 0.5:
        parts.insert(rng.randint(1, len(parts)), "me.pos += me.random_direction()")
    if life and rng.random() < 0.2:
        parts.append("if me.chance(0.1):\n    me.become(KIND)")
    # Last, since a gift to one's own victim is rightly gone.
    if life and rng.random() < 0.5:
        parts.append(with_partner(rng, rng.choice(KILLS), 0.1, loops=False))
    if mortal and rng.random() < 0.7:
        death = f"{BEQUEST}\n" * containers + rng.choice(DEATHS)
        parts.append(f"if me.chance(0.15):\n{indented(death)}")
    if mortal:
        # So is a blind gift to one who dies by itself: here everyone looks first.
        looks = "wealth(o)" + " + len(o.coins) + sum(o.purse.values())" * containers
        parts = [part.replace("if o and ", f"if o and {looks} >= 0 and ") for part in parts]
    text = "\n".join(parts).replace("FAULT", FAULT).replace("LOOT", LOOT if containers else "pass")
    return re.sub("KIND", lambda _: repr(rng.choice(kinds)), text)


def behaviour(rng, containers, kinds, mortal):
    """Agents that are added after the first tick start with nothing, and trade in `init`."""
    start = "me.gold = me.ore = me.big = 0\nme.friend = None"
    start += "\nme.coins, me.purse = [], {'x': 0, 'y': 0}" * containers
    functions = {"def init": start}
    if not containers and rng.random() < 0.4:
        trades = body(rng, containers, kinds, life=False)
        functions["def init"] = f"if world.tick == 0:\n{indented(start)}\n    return\n{trades}"
    heads = [["def act"]] * 3 + [["@one_at_a_time\ndef act"], ["def act", "@one_at_a_time\ndef go"]]
    for head in rng.choice(heads):
        functions[head] = body(rng, containers, kinds, life=True, mortal=mortal)
        if rng.random() < 0.5:
            functions[head] += "\nif FAIL:\n    shared.fuse += 1\n    shared.fuse *= 1"
            functions[head] += "\n    assert shared.fuse < 9"
    texts = [f"{head}(me, world):\n{indented(text)}\n" for head, text in functions.items()]
    return "\n\n".join([HELPERS, *texts])
