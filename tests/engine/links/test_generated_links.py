"""Generated programs of link calls: who clashes, by a plain model, and both tiers' bits."""

import random

import pytest
from making import world_with

from sandbox.api.world import engine_of

COUNT = 96  # enough for three threads
LINES = {
    "link": "me.link({other}, {kind!r}, weight=me.id)",
    "unlink": "me.unlink({other}, {kind!r})",
    "to": "me.seen += me.link_to({other}, {kind!r}) is not None",
    "from": "me.seen += {other}.link_to(me, {kind!r}) is not None",
    "mine": "me.seen += len(me.linked({kind!r}))",
    "mine in": "me.seen += len(me.linked({kind!r}, incoming=True))",
    "its": "me.seen += len({other}.linked({kind!r}))",
    "its in": "me.seen += len({other}.linked({kind!r}, True))",
}


def program(rng):
    """Steps of a verb, the way to the other agent, and the bit of `key` that turns it on."""
    verbs = ["link", "unlink", *rng.choices(list(LINES), k=4)]
    return [(verb, rng.choice([-1, 1]), bit) for bit, verb in enumerate(rng.sample(verbs, 6))]


def source(steps, kind):
    lines = ["def init(me, world):", "    me.seen = me.key = 0", "def act(me, world):"]
    for verb, way, bit in steps:
        other = f"world.agent((me.id + {way}) % {COUNT})"
        lines += [f"    if me.key & {1 << bit}: " + LINES[verb].format(other=other, kind=kind)]
    return "\n".join(lines)


def clashing(steps, keys, directed):
    def pair(a, b):
        return (a % COUNT, b % COUNT) if directed else frozenset((a % COUNT, b % COUNT))

    changers, guards, found = {}, {}, set()
    for me, key in enumerate(keys):
        read, changed, read_late, guards[me] = set(), set(), set(), set()
        for verb, way, _ in (step for step in steps if key >> step[2] & 1):
            it = me + way
            if verb in ("link", "unlink"):
                changed.add(pair(me, it))
                changers.setdefault(pair(me, it), set()).add(me)
                guards[me] |= {pair(me, it)} & read
                continue
            pairs = {
                "to": {pair(me, it)},
                "from": {pair(it, me)},
                "mine": {pair(me, me - 1), pair(me, me + 1)},
                "mine in": {pair(me - 1, me), pair(me + 1, me)},
                "its": {pair(it, me)},
                "its in": {pair(me, it)},
            }[verb]
            read |= pairs
            read_late |= pairs & changed
        found |= {me} if read_late & guards[me] else set()
    return found | {me for me in guards if any(changers[each] != {me} for each in guards[me])}


def run(seed, tier, threads=1):
    rng = random.Random(seed)
    steps, kind = program(rng), ["link", "arrow"][seed % 2]
    world = world_with(source(steps, kind), count=COUNT, tier=tier, threads=threads)
    world.add_link_kind("arrow", directed=True)
    for _ in range(4):
        world.agents().key = keys = [rng.randrange(64) for _ in range(COUNT)]
        world.step()
        reran = {id for each in engine_of(world).inspection.reruns() for id in each.ids.tolist()}
        assert reran == clashing(steps, keys, kind == "arrow"), source(steps, kind)
    return world.digest()


@pytest.mark.parametrize("seed", range(12))
def test_calls_clash_over_links_as_the_model_says(seed):
    run(seed, "interpreted")


def test_tiers_and_threads_agree():
    assert run(2, "compiled", threads=3) == run(2, "interpreted")
