"""Random orders, carried out by the engine and judged by a plain model of the tick's rules.

The model does not know who wins a lottery, so it checks that the outcome is one the rules allow.
"""

import math
import random
from collections import defaultdict
from types import SimpleNamespace

import pytest
from making import both_tiers, places, world_with, wrapping

OBEY = """
    def init(me, world):
        me.goal = me.nest = world.zero
        me.asks = me.goes = me.dies = me.breeds = me.got = me.gained = False
        me.rank = me.purse = me.gift = 0
        me.friend, me.parent = None, -1
    def sense(me, world):
        if me.asks:
            me.intend(me.goal, me.rank)
        if me.friend:
            me.claim(me.friend, priority=me.rank)
    def act(me, world):
        me.got, me.gained = me.granted, me.won(me.friend)
        if me.goes and (me.granted or not me.asks):
            me.pos = me.goal
        if me.friend:
            me.friend.purse += me.gift
            me.purse -= me.gift
        if me.breeds:
            me.spawn(at=me.nest, parent=me.id, purse=0)
        if me.dies:
            me.die()
"""
WORLDS = [
    {"size": [12]},
    {"size": [4, 4], "edges": "closed"},
    {"size": [3, 2, 3]},
    {"size": [5, 4], "space": "continuous", "occupancy": "single"},
    {"size": [5, 4], "space": "continuous", "occupancy": "single", "edges": ["closed", "wrap"]},
]


@both_tiers
@pytest.mark.parametrize("keys", WORLDS, ids=str)
def test_random_orders_end_as_the_rules_allow(tier, keys):
    ghosts = {"ghost": {"behaviour": "bug", "solid": False}} if len(keys["size"]) == 1 else {}
    world, rng = world_with(OBEY, tier=tier, kinds=ghosts, **keys), random.Random(str(keys))
    size = keys["size"]
    wraps = wrapping(keys.get("edges", "wrap"), len(size))
    world.wall[(0,) * len(size)] = True

    def cell(place):
        """None where everyone is refused."""
        axes = list(zip(place, size, wraps, strict=True))
        if not all(w or 0 <= x < n for x, n, w in axes):
            return None
        found = tuple(math.floor(x + 0.5 * w) % n for x, n, w in axes)
        return found if any(found) else None

    def anywhere():
        shift = rng.choice([0.0, 0.25, 0.5]) if "space" in keys else 0
        return tuple(rng.randint(-1, n) + shift for n in size)

    for _ in range(80):
        world.add("bug", count=max(0, 6 - world.count("bug")))
        for kind in ghosts:
            world.add(kind, count=max(0, 2 - world.count(kind)))
        agents, orders = list(world.agents()), {}
        for agent in agents:
            order = {"goal": anywhere(), "nest": anywhere(), "friend": rng.choice([None, *agents])}
            order |= {"rank": rng.randint(0, 1), "gift": rng.randint(-5, 5)}
            odds = {"asks": 0.6, "goes": 0.8, "dies": 0.25, "breeds": 0.3}
            order |= {name: rng.random() < p for name, p in odds.items()}
            for name, value in order.items():
                setattr(agent, name, value)
            facts = {"home": cell(agent.pos), "purse": agent.purse, "solid": agent.kind == "bug"}
            orders[agent.id] = SimpleNamespace(**order, **facts)
        world.step()
        cells = {id: cell(place) for id, place in places(world).items()}
        assert {id for id in orders if id not in cells} == {i for i, o in orders.items() if o.dies}
        solid = [cells[id] for id in places(world, "bug")]
        assert None not in cells.values() and len(set(solid)) == len(solid)
        check_purses_and_claims(world, orders)
        check_places(world, orders, cells, cell)
        check_births(world, orders, cells, cell)


def check_purses_and_claims(world, orders):
    for id, order in orders.items():
        givers = {i: each for i, each in orders.items() if each.friend and each.friend.id == id}
        if not order.dies:
            given = order.gift if order.friend else 0
            received = sum(each.gift for each in givers.values())
            assert world.agent(id).purse == order.purse - given + received
        if givers:
            check_one_winner(givers, lambda i: world.agent(i).gained)


def check_one_winner(rivals, has_won):
    best = max(each.rank for each in rivals.values())
    winners = [id for id, each in rivals.items() if not each.dies and has_won(id)]
    assert [rivals[id].rank for id in winners] in ([best], [])
    assert winners or any(each.dies and each.rank == best for each in rivals.values())


def check_places(world, orders, cells, cell):
    taken = {order.home for order in orders.values() if order.solid}
    contests = defaultdict(dict)
    for id, order in orders.items():
        goal = cell(order.goal)
        contested = order.asks and order.solid and goal and goal not in taken
        if contested:
            contests[goal][id] = order
        if order.dies:
            continue
        got = world.agent(id).got
        if not contested:
            assert got == bool(order.asks and goal and (not order.solid or goal == order.home))
        if not (order.goes and goal and (got or not order.asks)):
            assert cells[id] == order.home
        elif got or not order.solid:
            assert cells[id] == goal
        elif cells[id] != goal:  # unasked, it loses only to one who has or had the cell
            assert cells[id] == order.home
            assert goal in taken or any(cells[i] == goal for i in places(world, "bug"))
    for rivals in contests.values():
        check_one_winner(rivals, lambda i: world.agent(i).got)


def check_births(world, orders, cells, cell):
    children = {world.agent(id).parent: id for id in sorted(cells) if id not in orders}
    assert list(children) == sorted(children)
    filled = {cells[id] for id in places(world, "bug")}
    for id, order in orders.items():
        nest = cell(order.nest) if order.breeds else None
        if id in children:
            assert cells[children[id]] == nest
        else:
            assert nest is None or (order.solid and nest in filled)
