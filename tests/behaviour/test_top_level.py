"""Values at the top of a behaviour go with the world: through saves, rewinds, resets and undo."""

from pathlib import Path

import pytest
from api.garden import check_snapshot_rewind_and_reset, digests
from making import either_tier, failure, save, values, world_with, write

import sandbox
from sandbox.api.history import rewinding
from sandbox.api.history.recording import Recorder
from sandbox.api.history.replay import Replay

IMPORTS = """\
import collections, dataclasses, datetime, enum, functools, heapq, itertools, random, time, types
import numpy as np
from sandbox import Vec
"""


@pytest.fixture(autouse=True)
def _few_checkpoints(monkeypatch):
    """So that a rewind has ticks to run again."""
    monkeypatch.setattr(rewinding, "SHARE", 1e-12)


def model(top, step):
    """`step` changes something from `top`, and works out `x` from it."""
    return f"{IMPORTS}{top}\ndef act(me, world):\n    {step}\n    me.got = float(x)\n"


KEPT = {
    "numpy generator": ("rng = np.random.default_rng(42)", "x = rng.random()"),
    "other bits": ("rng = np.random.Generator(np.random.MT19937(1))", "x = rng.normal()"),
    "RandomState": ("rng = np.random.RandomState(1)", "x = rng.randn()"),
    "Random": ("rng = random.Random(1)", "x = rng.gauss(0, 1)"),
    "unseeded": ("rng = np.random.default_rng()", "x = rng.random()"),
    "bound method": ("draw = random.Random(1).random", "x = draw()"),
    "defaultdict": ("n = collections.defaultdict(int)", "n[me.pos] += 1; x = sum(n.values())"),
    "read defaultdict": ("n = collections.defaultdict(list)", "n[world.tick]; x = len(n)"),
    "nested defaultdict": (
        "n = collections.defaultdict(lambda: collections.defaultdict(int))",
        "n[me.id][world.tick % 2] += 1; x = n[me.id][0]",
    ),
    "Counter": ("n = collections.Counter()", "n.update([me.id]); x = n.total()"),
    "deque": ("q = collections.deque(maxlen=3)", "q.append(me.random()); x = sum(q)"),
    "array": ("heat = np.zeros((2, 3))", "heat[1, me.id] += 1; x = heat.sum()"),
    "view": ("a = np.zeros(4)\nb = a[1:]", "b[0] += 1; x = a.sum()"),
    "parameter": ("SEEN = []", "SEEN.append((me.id, me.pos)); x = len(SEEN)"),
    "rows": ("grid = [[0] * 2 for _ in range(2)]", "row = grid[1]; row[0] += 1; x = grid[1][0]"),
    "one row twice": ("grid = [[0]] * 2", "grid[0][0] += 1; x = grid[1][0]"),
    "two names": ("a = []\nb = {'a': a}", "b['a'].append(1); x = len(a)"),
    "set": ("s = set()", "s.add(str(me.random())); x = len(s)"),
    "heap": ("h = []", "heapq.heappush(h, me.random()); x = h[0] + len(h)"),
    "passed on": ("n = {}\ndef bump(d): d[0] = d.get(0, 0) + 1", "bump(n); x = n[0]"),
    "numpy scalars": ("n = [np.float32(1)]", "n[0] = n[0] * np.float32(1.1); x = n[0]"),
    "functions": ("fs = [abs, lambda v: v + 1]", "fs.reverse(); x = fs[0](-2)"),
    "members": (
        "Mood = enum.Enum('Mood', 'A B')\nm = [Mood.A]",
        "m.append(Mood.B if m[-1] is Mood.A else Mood.A); x = m[-1].value * len(m)",
    ),
    "records": (
        "@dataclasses.dataclass\nclass Tally:\n    n: int = 0\nlog = [Tally()]",
        "log.append(Tally(log[-1].n + 1)); x = log[-1].n",
    ),
    "instance": (
        "class Count:\n    def __init__(self): self.n = 0\n"
        "    def up(self): self.n += 1\nc = Count()",
        "c.up(); x = c.n",
    ),
    "namespace": ("state = types.SimpleNamespace(n=0)", "state.n += 1; x = state.n"),
    "class attribute": ("class Stats:\n    n = 0", "Stats.n += 1; x = Stats.n"),
    "default argument": ("def up(seen=[]): seen.append(1); return len(seen)", "x = up()"),
    "function attribute": ("def up(): up.n += 1\nup.n = 0", "up(); x = up.n"),
    "closure": (
        "def make():\n    n = 0\n    def up():\n        nonlocal n\n        n += 1\n"
        "        return n\n    return up\nup = make()",
        "x = up()",
    ),
    "cycle": ("notes = itertools.cycle([60, 62, 64, 65])", "x = next(notes)"),
    "counts": ("from itertools import count\nids = {'a': count(3, 2)}", "x = next(ids['a'])"),
    "dates": (
        "days = {0: datetime.date(2000, 1, 1)}",
        "days[0] += datetime.timedelta(1); x = days[0].day",
    ),
    "set of objects": (
        "class Note:\n    def __init__(self, f): self.f = f\nchord = {Note(f) for f in range(99)}",
        "x = me.choice(list(chord)).f",
    ),
    "in a module": ("import aid", "aid.n += 1; aid.seen.append(1); x = aid.n + len(aid.seen)"),
    "from a module": ("from aid import seen", "seen.append(1); x = len(seen)"),
    "imported later": ("", "import aid; aid.seen.append(1); x = len(aid.seen)"),
}
every_sort = pytest.mark.parametrize("parts", KEPT.values(), ids=KEPT)


def running(parts, **keys):
    write("aid", "n = 0\nseen = []")
    return world_with(model(*parts), count=3, **keys)


@every_sort
def test_a_snapshot_a_rewind_and_a_reset_all_give_the_unbroken_run(parts):
    check_snapshot_rewind_and_reset(running(parts), running(parts), "interpreted")


@every_sort
def test_a_tick_that_fails_takes_its_changes_back(parts):
    steady, world = running(parts), running(parts)
    steady.step(4)
    world.step(2)
    save(world, model(*parts) + "def update(world):\n    1 / 0\n")
    world.step(2)
    assert len(world.errors) == 1 and world.digest() == steady.digest()


def test_a_tick_that_starts_again_for_a_new_field_counts_once():
    code = """
        names = list("abcdef")
        log = []
        def init(me, world):
            me.name = names.pop(0)
            me.age = 0
        def act(me, world):
            log.append(me.name)
            me.heard = "".join(log)
    """
    world = world_with(code, count=3)
    world.step()
    assert values(world, "heard") == ["a", "ab", "abc"]


TALLY = "seen = {}\ndef act(me, world):\n    seen.append(1)\n    me.n = len(seen) * {}\n"


def test_a_save_keeps_a_value_unless_it_edits_the_first_one():
    world = world_with(TALLY.format("[]", 1), count=1)
    world.step(3)
    for first, factor, expected in (("[]", 10, 40), ("[0]", 10, 20), ("[]", 100, 500)):
        save(world, TALLY.format(first, factor))
        world.step()
        assert values(world, "n") == [expected]


def test_a_cache_does_not_hide_a_save():
    code = """
        known = {{}}
        def slow(n):
            if n not in known:
                known[n] = n * {}
            return known[n]
        def act(me, world):
            me.x = slow(7)
    """
    world = world_with(code.format(1), count=1)
    world.step()
    save(world, code.format(2))
    world.step()
    assert values(world, "x") == [14]


@pytest.mark.parametrize(
    "line", ["if me.id not in met: met[me.id] = now", "met.setdefault(me.id, world.tick)"]
)
def test_what_was_noted_once_is_no_cache(line):
    code = f"met = {{}}\ndef act(me, world):\n    now = world.tick\n    {line}\n"
    world = world_with(code + "    me.since = now - met[me.id]", count=1)
    world.step(5)
    save(world, code + "    me.since = 10 * (now - met[me.id])")
    world.step()
    assert values(world, "since") == [50]


@pytest.mark.parametrize(
    "top, step",
    [
        ("tune = itertools.cycle([1, 2, 3, 4, 5])", "x = next(tune)"),
        ("tune = iter([1, 2, 3, 4, 5, 1])", "x = next(tune)"),
        ("def notes():\n    while True: yield from range(1, 6)\ntune = notes()", "x = next(tune)"),
        ("tunes = {'a': [iter([1, 2, 3, 4, 5, 1])]}", "x = next(tunes['a'][0])"),
    ],
)
def test_a_tick_that_is_undone_takes_nothing_from_an_iterator(top, step):
    world = running((f"{top}\ndef update(world): 1 / world.vars.share", step))
    world.vars.share = 1
    world.step()  # starts again, since it makes a field
    assert values(world, "got") == [1, 2, 3]
    world.vars.share = 0
    failure(world)
    world.vars.share = 1
    world.step()
    assert values(world, "got") == [4, 5, 1]


@pytest.mark.parametrize("answer, named", [("random.random()", True), ("i * i", False)])
def test_a_cache_is_named_if_it_could_not_be_filled_again(answer, named):
    world = running((f"@functools.cache\ndef voice(i): return {answer}", "x = voice(me.id)"))
    world.step(2)
    world.save("kept.npz")
    assert any("without voice (cache" in each for each in world.notices) == named


def test_agents_that_update_keeps_in_a_list():
    code = """
        queue = []
        def update(world):
            queue.append(world.agent(world.tick % 3))
            world.vars.ids = sum(agent.id + agent.pos.x for agent in queue)
    """
    world = world_with(code, count=3)
    world.step(2)
    world.save("kept.npz")
    assert digests(sandbox.load("kept.npz"), 3) == digests(world, 3)


@either_tier
def test_compiled_code_sees_a_table_that_a_rewind_has_put_back(tier):
    code = """
        table = [1]
        def act(me, world):
            me.x = table[0]
        def update(world):
            table[0] += world.tick == 2
    """
    world = world_with(code, count=2, tier=tier)
    seen = digests(world, 5)
    world.rewind(4)
    assert digests(world, 4) == seen[1:]


@every_sort
def test_the_tiers_agree(parts):
    assert digests(running(parts, tier="auto"), 5) == digests(running(parts), 5)


MAKE = """
def make():
    n, held = 0, [0]
    def up():
        nonlocal n
        n += 1
        held[0] += 1
    return up, lambda: n, lambda: held[0]
up, read, read_held = make()
"""
CHANGED_BY_UPDATE = {
    "closure": (MAKE, "up()", "read()"),
    "list in a closure": (MAKE, "up()", "read_held()"),
    "function attribute": ("def beat(): return beat.n\nbeat.n = 1", "beat.n += 1", "beat()"),
    "class attribute": ("class Beat:\n    n = 1", "Beat.n += 1", "Beat.n"),
    "namespace": ("beat = types.SimpleNamespace(n=1)", "beat.n += 1", "beat.n"),
    "default argument": ("n = [0]\ndef read(held=n): return held[0]", "n[0] += 1", "read()"),
    "array": ("n = np.zeros(2)", "n[0] += 1", "n[0]"),
    "array in a list": ("n = [np.zeros(2)]", "n[0][0] += 1", "n[0][0]"),
    "deque": ("n = collections.deque([0])", "n.append(1)", "len(n)"),
    "deque in a list": ("n = [collections.deque()]", "n[0].append(1)", "1 if n[0] else 0"),
    "in an array": ("n = np.zeros(2)", "n[0] += 1", "2.0 in n"),
    "Counter": ("n = collections.Counter(a=0)", "n['a'] += 1", "n['a']"),
    "list in a tuple": ("n = ([0],)", "n[0][0] += 1", "n[0][0]"),
    "record in a list": ("n = [types.SimpleNamespace(a=0)]", "n[0].a += 1", "n[0].a"),
    "slots": ("class N:\n    __slots__ = ['a']\nn = N()\nn.a = 0", "n.a += 1", "n.a"),
    "bound method": ("n = {0: 0}\nread = n.get", "n[0] += 1", "read(0)"),
    "partial": ("import functools\nn = []\nf = functools.partial(len, n)", "n.append(1)", "f()"),
    "view of a dict": ("n = {}\nkeys = n.keys()", "n[world.tick] = 0", "len(keys)"),
    "module": ("import aid", "aid.n += 1", "aid.n"),
}


@pytest.mark.parametrize("top, change, read", CHANGED_BY_UPDATE.values(), ids=CHANGED_BY_UPDATE)
def test_compiled_code_sees_what_update_changes(top, change, read):
    parts = f"{top}\ndef update(world):\n    {change}", f"x = {read}"
    assert digests(running(parts, tier="auto"), 5) == digests(running(parts), 5)


def test_a_recording_replays_them_through_a_rewind_and_a_save():
    world = running(KEPT["numpy generator"])
    with Recorder(world, name="take") as recorder:
        world.step(5)
        with recorder.edit("rewind"):
            world.rewind(3)
        world.step(2)
        with recorder.edit("reload"):
            save(world, model("rng = np.random.default_rng(42)", "x = 2 * rng.random()"))
        world.step(3)
    replay = Replay(Path("sessions/take"))
    while not replay.finished:
        replay.step()
    assert replay.world.digest() == world.digest()


LEFT_OUT = {
    "iterator": ("ids = iter(range(999))", "x = next(ids)"),
    "generator": ("ids = (n for n in range(999))", "x = next(ids)"),
    "in a dict": ("ids = {'a': iter(range(999))}", "x = next(ids['a'])"),
    "generator in a dict": ("ids = {'a': (n for n in range(999))}", "x = next(ids['a'])"),
    "generator put there later": (
        "ids = {}",
        "x = next(ids.setdefault(0, (n for n in range(99))))",
    ),
    "of itertools": ("ids = [itertools.chain(range(99))]", "x = next(ids[0])"),
    "put there later": ("ids = {}", "x = next(ids.setdefault(0, iter(range(999))))"),
}


@pytest.mark.parametrize("parts", LEFT_OUT.values(), ids=LEFT_OUT)
def test_what_cannot_be_kept_is_named_and_a_rewind_refuses(parts):
    expected = digests(running(parts), 8)
    world = running(parts)
    world.step(6)
    world.save("kept.npz")
    assert "kept.npz is without ids (" in world.notices[-1]
    with pytest.raises(sandbox.InputError, match="tick 3, which would not be as it was: ids"):
        world.rewind(3)
    assert digests(world, 2) == expected[6:]
    world.reset()
    assert digests(world, 8) == expected


@pytest.mark.parametrize(
    "step", ["x = time.perf_counter_ns() % 10**9", "x = len(open('data.txt').read())"]
)
def test_a_rewind_refuses_when_the_outside_has_changed(step):
    write("data.txt", "a")
    world = running(("", step))
    world.step(6)
    before = world.digest()
    write("data.txt", "abc")
    with pytest.raises(sandbox.InputError, match="outside the world"):
        world.rewind(3)
    assert (world.tick, world.digest()) == (6, before)


def test_a_rewind_goes_ahead_when_what_is_left_out_makes_no_difference():
    world = running(("ids = iter(range(999))", "next(ids); time.time(); x = me.random()"))
    seen = digests(world, 6)
    world.rewind(3)
    assert world.digest() == seen[3]


def test_a_fork_goes_on_with_an_iterator_through_ticks_that_are_undone():
    parts = "GAP = 1\nids = iter(range(999))", "x = next(ids); 1 / (me.id + GAP)"
    world, expected = running(parts), digests(running(parts), 4)

    def fail(each):
        each.params("bug").GAP = -1
        with pytest.raises(sandbox.BehaviourError):
            each.step()
        each.params("bug").GAP = 1

    world.step(2)
    fail(world)
    fork = world.fork()
    fail(fork)
    assert digests(fork, 2) == digests(world, 2) == expected[2:]


def test_a_programs_own_list_is_left_to_it():
    heard = []

    def update(world):
        heard.append(world.tick)

    world = world_with("", count=1)
    world.behaviour("bug").update = update
    world.step(4)
    world.rewind(2)
    world.reset()
    world.step()
    assert heard == [0, 1, 2, 3, 0]


READS = "with open({!r}) as file:\n    STEP = len(file.read())\nsteps = [STEP] * 2\n"
COUNTS = "def init(me, world):\n    me.n = 0\ndef act(me, world):\n    me.n += {}\n"


def test_a_snapshot_opens_though_a_file_that_the_previous_version_read_is_gone():
    write("old.txt", "abc")
    world = world_with(READS.format("old.txt") + COUNTS.format("steps[0]"), count=1)
    world.step()
    save(world, COUNTS.format("10 // (world.tick < 3)"))
    world.step()
    world.save("kept.npz")
    Path("old.txt").unlink()
    back = sandbox.load("kept.npz")
    back.step()
    assert values(back, "n") == [23] and "no earlier version" in back.notices[0]
    assert "ZeroDivisionError" in failure(back).message


@pytest.mark.parametrize("then", [Path.unlink, lambda path: path.write_text("longer now")])
def test_a_snapshot_has_what_the_running_version_read(then):
    write("data.txt", "abc")
    top = "sizes = [len(line) for line in open('data.txt')]\nSTEP = sizes[0]\n"
    world = world_with(top + COUNTS.format("STEP + sizes[0]"), count=1)
    world.step()
    world.save("kept.npz")
    then(Path("data.txt"))
    assert digests(sandbox.load("kept.npz"), 2) == digests(world, 2)
