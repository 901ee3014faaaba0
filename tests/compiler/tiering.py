"""Running small programs in both tiers and in plain Python, and seeing which tier did the work.

Machine code hands an agent to Python when it cannot go on, so equal answers alone would not show
that anything ran compiled. The programs here ask `compiling()`, which is true only in machine code.
"""

import textwrap
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import sandbox

HANDED_OVER, RAISED = "handed over", "raised"
HEADER = """\
import itertools, math, operator
from sandbox import Vec
from sandbox.compiler.runtime.markers import compiling
"""
# `show` logs a value's shape and then each number in it, since a list cannot be logged compiled.
SHOW = """
def show_item(me, item):
    if isinstance(item, (list, tuple)):
        me.log("row", value=len(item))
        for part in item:
            me.log("part", value=part)
    else:
        me.log("item", value=item)

def show(me, value):
    if isinstance(value, (list, tuple)):
        me.log("list" if isinstance(value, list) else "Vec" if isinstance(value, Vec) else "tuple")
        for item in value:
            show_item(me, item)
    else:
        me.log("one", value=value)
"""
ARGUMENTS = ("i", "j", "x", "y", "s")


def write(name, source):
    path = Path("behaviours", f"{name}.py").absolute()
    path.parent.mkdir(exist_ok=True)
    path.write_text(textwrap.dedent(source).lstrip("\n"))
    return str(path)


def world_with(source, tier, count=1, **keys):
    kinds = {"bug": {"behaviour": write("bug", source), "count": count}}
    return sandbox.World(**{"size": [8, 8], "seed": 1, "kinds": kinds} | keys, tier=tier)


def body_of(case):
    """A case is an expression, or several lines that return."""
    text = textwrap.dedent(case).strip()
    return textwrap.indent(text if "return " in text else f"return {text}", "    ")


def _program(cases, shared):
    lines = [HEADER, textwrap.dedent(shared), SHOW]
    names = ", ".join(ARGUMENTS)
    lines += [f"def case_{n}({names}):\n{body_of(case)}\n" for n, case in enumerate(cases)]
    lines += [f"def run(me):\n    {names} = {', '.join(f'me.in_{a}' for a in ARGUMENTS)}"]
    lines += [
        f"    if me.case == {n}:\n        return show(me, case_{n}({names}))"
        for n in range(len(cases))
    ]
    return "\n".join(lines)


_ACTS = {
    "compiled": f"""
def act(me, world):
    if compiling():
        run(me)
    else:
        me.log({HANDED_OVER!r})
""",
    "interpreted": f"""
def act(me, world):
    try:
        run(me)
    except Exception:
        me.log({RAISED!r})
""",
}


def _outcome(entries):
    ending = entries[-1][0]
    # By repr, which tells 1 from 1.0 and 0.0 from -0.0.
    return ending if ending in (HANDED_OVER, RAISED) else repr(entries)


def answers(cases, inputs, tier, shared=""):
    """What each case gives for each input, by (case, input), with one agent for each pair."""
    write("trial", _program(cases, shared) + _ACTS[tier])
    world = sandbox.World(size=[4], occupancy="multi", seed=1, tier=tier)
    rows = [(n, values) for n in range(len(cases)) for values in inputs]
    columns = zip(*((n, *values) for n, values in rows), strict=True)
    names = ["case", *(f"in_{name}" for name in ARGUMENTS)]
    added = world.add("trial", count=len(rows))
    for name, column in zip(names, columns, strict=True):
        setattr(added, name, list(column))
    pairs = {id_: (cases[n], values) for id_, (n, values) in zip(added.id, rows, strict=True)}
    world.step()
    logged = defaultdict(list)
    for event in world.events:
        if event["event"] != "birth":
            logged[pairs[event["id"]]].append((event["event"], event.get("value")))
    return {pair: _outcome(entries) for pair, entries in logged.items()}


def python_answers(cases, inputs, shared=""):
    """The same, from the same text run by Python alone."""
    namespace = {"sum": _sum_in_order}
    exec(_program(cases, shared) + _ACTS["interpreted"], namespace)

    def answer(n, values):
        entries = []
        fields = {f"in_{name}": value for name, value in zip(ARGUMENTS, values, strict=True)}
        me = SimpleNamespace(case=n, log=lambda what, value=None: entries.append((what, value)))
        vars(me).update(fields)
        namespace["act"](me, None)
        return _outcome(entries)

    return {(case, each): answer(n, each) for n, case in enumerate(cases) for each in inputs}


def _sum_in_order(items, start=0):
    """As Python 3.11 adds, and as behaviours do on every version."""
    sum([], start)  # which refuses a string
    for item in items:
        start = start + item
    return start


def disagreements(cases, ordinary, extreme=(), shared=""):
    """Machine code must answer each ordinary input itself; an extreme one it may hand over."""
    inputs = [*ordinary, *extreme]
    expected = python_answers(cases, inputs, shared)
    compiled = answers(cases, inputs, "compiled", shared)
    interpreted = answers(cases, inputs, "interpreted", shared)
    found = []
    for pair, right in expected.items():
        excused = right == RAISED or pair[1] not in ordinary
        if compiled[pair] != right and not (compiled[pair] == HANDED_OVER and excused):
            found.append((*pair, "compiled", compiled[pair], "not", right))
        # An int too large for the log is an error in a world, and none in plain Python.
        if interpreted[pair] != right and pair[1] in ordinary:
            found.append((*pair, "interpreted", interpreted[pair], "not", right))
    return found


def history(sources, tier, ticks, **keys):
    """The digest after each tick, the events, and the share of calls that Python made."""
    kinds = {name: dict(spec) for name, spec in keys.pop("kinds").items()}
    for name, source in sources.items():
        kinds[name]["behaviour"] = write(name, _watched(textwrap.dedent(source)))
    world = sandbox.World(**{"seed": 1} | keys, kinds=kinds, tier=tier)
    digests = []
    for _ in range(ticks):
        world.step()
        digests.append(world.digest())
    events = [event for event in world.events if event["event"] != "call"]
    # The first ticks make fields and indexes, which is Python's work.
    calls = [e["native"] for e in world.events if e["event"] == "call" and e["tick"] > 2]
    return digests, repr(events), calls.count(False) / max(1, len(calls))


def _watched(source):
    source += "\nfrom sandbox.compiler.runtime.markers import compiling\n"
    for name in ("sense", "act"):
        if f"def {name}(" in source:
            source += f"""
own_{name} = {name}
def {name}(me, world):
    me.log("call", native=compiling())
    own_{name}(me, world)
"""
    return source


def assert_tiers_agree(sources, ticks=6, handed_over=0.02, **keys):
    digests, events, in_python = history(sources, "compiled", ticks, **keys)
    assert (digests, events) == history(sources, "interpreted", ticks, **keys)[:2]
    assert len(set(digests)) > 1
    assert in_python <= handed_over
