"""Rounds, and calls that run again, against a plain world whose agents go in the same order."""

import random
import re

import numpy as np
import pytest
from engine.tick.generated_turns import PlainWorld, reruns, rounds
from making import every_edges, failure, write

import sandbox

VAST = [1_000_000, 1_000_000]
SIZES = [[14], [40], [5, 4], [12, 9], [3, 4, 3], VAST]


@pytest.mark.parametrize("seed", range(12))
def test_interpreted_rounds_match_the_plain_world(seed):
    check(seed, "interpreted", rounds)


@pytest.mark.parametrize("seed", [49])
def test_compiled_rounds_match_the_plain_world(seed):
    check(seed, "compiled", rounds)


@pytest.mark.parametrize("seed", range(6))
def test_interpreted_reruns_match_the_plain_world(seed):
    check(seed, "interpreted", reruns)


@pytest.mark.parametrize("seed", [25])
def test_compiled_reruns_match_the_plain_world(seed):
    check(seed, "compiled", reruns)


def check(seed, tier, make):
    rng = random.Random(seed)
    size = SIZES[seed % len(SIZES)]
    keys = {"size": size, "edges": rng.choice(every_edges(size))}
    keys["space"] = rng.choice(["grid", "continuous"])
    keys["occupancy"] = rng.choice(["single", "multi"])
    texts = make(rng, keys, length=8)
    if size == VAST:
        # It is too large for layers.
        texts = {k: re.sub(r"world\.(food|wall)\[.*\]", "me.n", t) for k, t in texts.items()}
    for kind, text in texts.items():
        print(keys, write(kind, text).read_text())
    kinds = {"bug": {}, "moth": {}, "ghost": {"solid": False}}
    world = sandbox.World(seed=seed, tier=tier, kinds=kinds, **keys)
    world.vars.turn = world.vars.newest = 0
    if size != VAST:
        world.add_layer("food", 0)
        world.wall[(2,) * len(size)] = True
    for tick in range(5):
        fill(rng, world, keys)
        if tick == 2:
            world.params("ghost").FAIL = True
            failure(world)
            world.params("ghost").FAIL = False
        check_tick(world, keys, texts, make is rounds)


def fill(rng, world, keys):
    """Bring each kind to its number. In a vast world they crowd its corners."""
    world.remove(world.agents()[30:])
    quarters = 4 if keys["space"] == "continuous" else 1
    for kind, count in {"bug": 9, "moth": 3, "ghost": 2}.items():
        for _ in range(count - world.count(kind)):
            place = [rng.randrange(-4 * quarters, 5 * quarters) for _ in keys["size"]]
            place = [
                x % (n * quarters) / quarters for x, n in zip(place, keys["size"], strict=True)
            ]
            if world.free(place):
                world.add(kind, at=tuple(place))
    born = [event["id"] for event in world.events if event["event"] == "birth"]
    world.vars.newest = max([world.vars.newest, *born, *world.agents().id.tolist()])


def layers(world):
    """The cells of the food and the walls that are not zero."""
    if list(world.size) == VAST:
        return [{}, {}]
    arrays = [np.asarray(world.food), np.asarray(world.wall)]
    return [{cell: int(value) for cell, value in np.ndenumerate(a) if value} for a in arrays]


def by_turn(event):
    return event["turn"], event["id"]


def check_tick(world, keys, texts, in_rounds):
    plain = PlainWorld(world, keys, texts, layers(world), world.vars.newest + 1, in_rounds)
    before, logged = dict(plain.living), len(world.events)
    print(world.tick, [(a.id, a.kind, a.pos) for a in before.values()])
    world.step()
    for event in list(world.events)[logged:]:
        if event["event"] not in ("birth", "death"):
            event = {key: value for key, value in event.items() if key not in ("tick", "kind")}
            plain.observed.append(event | ({"pos": tuple(event["pos"])} if "pos" in event else {}))
    plain.observed.sort(key=by_turn)
    for kind, text in texts.items():
        if not in_rounds and kind == "bug":
            for moth in [agent for agent in before.values() if agent.kind == "moth"]:
                plain.call(moth, "act")
        for name in re.findall(r"log\('(\w+)', turn=[\w.]+\)", text):
            order = [event["id"] for event in plain.observed if event["event"] == name]
            assert len(set(order)) == len(order)
            for id in order:
                assert id in plain.living and before[id].kind == kind
                plain.call(before[id], name)
                assert sorted(plain.logged, key=by_turn) == plain.observed[: len(plain.logged)]
            assert all(
                id in order for id in before.keys() & plain.living if before[id].kind == kind
            )
    assert len(plain.logged) == len(plain.observed)

    def facts(agents):
        return [(a.id, a.kind, a.n, tuple(a.pos) if in_rounds else None) for a in agents]

    assert facts(world.agents()) == facts(plain.living.values())
    cells = [layer.cells.items() for layer in (plain.food, plain.wall)]
    assert layers(world) == [{cell: value for cell, value in items if value} for items in cells]
