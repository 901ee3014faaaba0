"""An answer is left unsorted only where no order could show."""

import re

import pytest
from compiler.watching import Watch
from making import world_with

IGNORE_ORDER = [
    "n = len(Q)",
    "n = sum(o.g == me.g for o in Q)",
    "n = sum(1 for o in Q if o.g)",
    "n = len([o for o in Q if o.g == 1])",
    "n = sum([o.g for o in Q])",
    "s = [o for o in Q if o.g]\nn = len(s) + bool(s)",
    "n = any(o.g for o in Q) + 2 * all(o.g for o in Q)",
    "n = m = 0\nfor o in Q:\n    if o.g: n += 1\n    else: m -= o.id\nn -= m",
]
SHOW_ORDER = [
    "n = sum(o.id * 0.1 for o in Q)",
    "s = Q\nn = s[0].id if s else 0",
    "s = [o for o in Q if o.g]\nn = s[-1].id if s else 0",
    "s = [o.id for o in Q]\nif s: s[0] = 0\nn = sum(s)",
    "s = [o for o in Q if o.g]\nfor _ in range(40): s.append(me)\nn = len(s)",
    "n = 0\nfor o in Q: n = n + n + o.g",
    "n = 0\nfor o in Q: n = o.id - n",
    "n = 0\nfor o in Q: n = o.id",
    "n = m = 0\nfor o in Q:\n    m += o.g\n    n += m",
    "n = 0\nfor o in Q:\n    if n < 2: n += o.g",
    "n = 0\nfor o in Q:\n    n += o.id\n    if o.g: break",
    "n = 0\nany(o.g for o in Q if (n := n + o.id) is not None)",
    "n = any(o.g == 1 or 1 // (o.id + 1) > 1 for o in Q)",
    "n = sum(me.chance(0.5) * o.g for o in Q)",
    "n = sum(i * o.g for i, o in enumerate(Q))",
    "s = []\n[s.append(o.id) for o in Q]\nn = s[0] if s else 0",
    "me.n = 0\nfor o in Q: me.n = me.n / 2 + o.id\nn = me.n",
]
QUERIES = ["me.neighbours()", "me.neighbours(area=2)", "me.within(2)"]


@pytest.mark.parametrize("number, body", list(enumerate(IGNORE_ORDER + SHOW_ORDER)))
def test_the_tiers_agree(number, body, monkeypatch):
    lines = f"{body}\nme.n = n".replace("Q", QUERIES[number % 3]).replace("\n", "\n    ")
    code = (
        f"def init(me, world):\n    me.g, me.n = me.id % 3, 0.0\ndef act(me, world):\n    {lines}"
    )
    plain = world_with(code, count=70, size=[11, 10], tier="interpreted")
    watch = Watch(monkeypatch)
    world = world_with(code, count=70, size=[11, 10], tier="auto")
    for each in (world, plain):
        each.step(2)
    assert world.agents().n.tolist() == plain.agents().n.tolist()
    sorts = {x for ir in watch.programs for x in re.findall(r"@order\d+ = .* (\w+)", ir)}
    assert sorts == {"true" if body in SHOW_ORDER else "false"}
