"""Containers in fields: as ordinary code uses them, through a world's life, and at their limits."""

import json

import numpy as np
import pytest
from making import both_tiers, either_tier, failure, save, values, world_with

import sandbox
from sandbox.api.world import engine_of
from sandbox.engine.store.heap import memory

HEAD = """
import bisect, copy, heapq, json, pickle, random, statistics
from collections import Counter, OrderedDict, defaultdict, deque
import numpy as np
"""
# A first value, and lines that work on it as `x` and may set `got`.
IDIOMS = [
    ("[3, 1, 2]", "heapq.heapify(x); heapq.heappush(x, 0); got = heapq.heappop(x), x[0]"),
    ("[1, 3]", "bisect.insort(x, 2); got = statistics.mean(x), bisect.bisect(x, 2)"),
    ("{'a': [1, {'b': 2}]}", "got = json.dumps(x), json.dumps({'all': [x]})"),
    ("{'a': [1]}", "got = [copy.copy(x), copy.deepcopy(x), pickle.loads(pickle.dumps(x))]"),
    ("{'a': [3, 1]}", "row = x['a']; json.dumps(x); row.append(2); x['a'].sort(); got = row"),
    ("[1]", "got = type(x) is list, isinstance(x, list), isinstance(x, dict), x is x"),
    ("defaultdict(list)", "x[1].append(2); got = type(x) is defaultdict, x.default_factory()"),
    ("[1, 2]", "a = b = [0]; a += x; got = b, [9] + x, x + x, x * 2, x < [2], x != [1, 2]"),
    ("[1, 2, 3, 4]", "x[1:3] = [7]; del x[::2]; x *= 2; got = x[::-1], list(reversed(x)), f'{x}'"),
    ("[1]", "x.extend(range(40)); x += x; got = len(x)"),
    ("[0.5] * 40", "got = copy.deepcopy(x)"),
    ("['a', 'b']", "got = ', '.join(x), '%s' % x, dict(zip(x, x)), sorted(x, reverse=True)"),
    ("{'a': 1, 'b': 2}", "got = {**x}, dict(x), x | {'c': 3}, x.keys() & {'a'}, str(x.items())"),
    ("{'a': 1}", "got = (lambda a: a)(**x), 1 in x.values(), ('a', 1) in x.items(), x == {'a': 1}"),
    ("{1: 'a'}", "x[1.0] = 'b'; x[True] = 'c'; x[2**70] = 'd'; x[frozenset()] = 5; got = x[1]"),
    ("{}", "x[tuple(range(99))] = 1; x[tuple(range(99))] += 1; got = list(x)[0][-1]"),
    ("{1, 2}", "got = x | {3}, {2, 5} - x, x <= {1, 2}, set(x) == x; x &= {1}; x ^= {4}; x.pop()"),
    ("Counter('aab')", "x += Counter('c'); del x['z']; got = x.most_common(1), x['q'], x - x"),
    ("OrderedDict(a=1, b=2)", "x.move_to_end('a'); got = x.popitem(last=False)"),
    ("deque([1, 2], 3)", "x.extendleft([8, 9]); got = x.copy(), x == deque([9, 8, 1])"),
    ("[1, 'a', None, (2.5, [3])]", "x[3][1].append(x[1]); got = x[-1], None in x"),
    ("[[0]]", "row = [1]; x.append(row); x.append(row); row.append(2); got = x[1] == x[2]"),
    ("[1, 2]", "match x:\n        case [a, b]: got = a + b"),
    ("[[1, 2], [3, 4]]", "got = np.array(x).sum(axis=0).tolist(), float(np.mean(x[0]))"),
    ("np.eye(2)", "np.fill_diagonal(x, 5); x.T[0, 1] = 2; x[x > 4] -= 1; got = x.tolist()"),
    ("np.arange(6)", "v = x[1::2]; v *= 2; x.reshape(2, 3)[0].fill(9); x.sort(); got = v.tolist()"),
    ("np.zeros(4, np.float32)", "x[0] = 0.1; x += 1; got = str(x.dtype), x.tolist()"),
    ("{'w': np.ones(2)}", "x['w'][0] = 3; x[0] = v = np.zeros(2); v[1] = 4; got = x[0].tolist()"),
]  # fmt: skip


def status(world):
    return engine_of(world).inspection.status()[0]


@pytest.mark.parametrize("where", ["act", "update"])
@pytest.mark.parametrize(("first", "lines"), IDIOMS)
def test_it_is_used_as_an_ordinary_one_is(first, lines, where):
    plain = {}
    exec(f"{HEAD}\nif True:\n    x = {first}\n    {lines}", plain)
    start = (
        "def act(me, world):" if where == "act" else "def update(world):\n    me = world.agent(0)"
    )
    code = f"""{HEAD}
def init(me, world):
    me.x = {first}
{start}
    x = me.x
    {lines}
    me.got = repr(got)
"""
    world = world_with(code, count=1)
    world.step()
    assert (world.agent(0).got, repr(world.agent(0).x)) == (repr(plain["got"]), repr(plain["x"]))
    assert isinstance(plain["x"], set) or type(world.agent(0).x) is type(plain["x"])


@both_tiers
def test_a_list_or_an_array_that_is_put_in_one_can_still_be_changed_by_its_name(tier):
    code = """
        import numpy as np
        def init(me, world):
            me.q, me.rows = {}, []
        def act(me, world):
            row = me.q.get(world.tick // 2)
            if row is None:
                row = me.q[world.tick // 2] = np.zeros(4)
            row[1] += 1
            me.rows.append(counts := [0])
            if world.tick % 2:
                counts[0] += me.id
    """
    world = world_with(code, count=3, tier=tier)
    world.step(3)
    agent = world.agent(2)
    assert [row[1] for row in agent.q.values()] == [2, 1]
    assert agent.rows == [[0], [2], [0]]


@both_tiers
def test_so_can_one_that_is_moved_from_one_container_to_another(tier):
    code = """
        import numpy as np
        def init(me, world):
            me.queue, me.done, me.w = [{"at": 0}, {"at": 0}], [], {0: np.zeros(2)}
        def act(me, world):
            me.done.append(job := me.queue.pop(0))
            me.w[world.tick + 1] = row = me.w.pop(world.tick)
            if world.tick:
                job["at"] = 7
            else:
                row[1] = 3
    """
    world = world_with(code, count=3, tier=tier)
    world.step(2)
    assert (world.agent(2).done, world.agent(2).w[2][1]) == ([{"at": 0}, {"at": 7}], 3)


@both_tiers
def test_the_dead_keep_their_values_in_a_dict_until_they_are_taken_out(tier):
    code = """
        def init(me, world):
            me.owed, me.total = {}, 0
        def act(me, world):
            if world.tick == 0:
                me.owed = {other: other.id for other in world.agents()}
            me.total = sum(me.owed.values())
            if world.tick == 2 and None in me.owed:
                del me.owed[None]
            if me.id in (1, 2):
                me.die()
    """
    world, totals = world_with(code, count=4, tier=tier), []
    for _ in range(4):
        world.step()
        totals.append(world.agent(0).total)
    assert totals == [6, 6, 6, 5]


@both_tiers
def test_a_tuple_of_any_length_is_a_key_or_a_value(tier):
    code = """
        def init(me, world):
            me.seen, me.last = {}, ()
        def act(me, world):
            state = tuple([i for i in range(1 + world.tick % 2)])
            me.seen[state, me.id] = me.seen.get((state, me.id), 0) + 1
            me.last = state
    """
    world = world_with(code, count=2, tier=tier)
    world.step(5)
    assert (world.agent(1).seen, world.agent(1).last) == ({((0,), 1): 3, ((0, 1), 1): 2}, (0,))


LIFE = """
    from collections import defaultdict, deque
    import numpy as np

    def setup(world):
        world.vars.log = []

    def init(me, world):
        me.w, me.heard, me.trail = np.zeros((2, 2)), defaultdict(int), deque(maxlen=50)

    def act(me, world):
        me.trail.append(me.id + world.tick)
        me.w = me.w + me.random()
        me.choice(world.agents()).heard[me.id % 3] += 1
        world.vars.log.append(me.id)
        if me.id % 20 == world.tick % 20:
            me.spawn(w=me.w * 2)
            me.die()
"""


def test_one_run_through_births_garbage_snapshots_and_rewinds():
    world, digests = world_with(LIFE, count=70, tier="compiled", threads=2, occupancy="multi"), []
    for tick in range(90):
        digests.append(world.digest())
        if tick == 85:
            world.save("late.npz")
        world.step()
    assert len(world.vars.log) == 70 * 90
    again = sandbox.load("late.npz", tier="interpreted")
    again.step(4)
    assert again.digest() == digests[89]
    world.rewind(90 - 33)
    assert world.digest() == digests[33]


def test_a_child_has_its_own_copy_and_so_has_each_of_many():
    code = """
        def act(me, world):
            if world.tick == 0 and me.id == 0:
                me.spawn()
            me.x[0].append(me.id)
    """
    world = world_with(code, count=2, occupancy="multi")
    world.agents().x = ([],)
    world.step(2)
    assert values(world, "x") == [([0, 0],), ([1, 1],), ([2],)]


@either_tier
def test_a_failed_tick_leaves_every_container_as_it_was(tier):
    code = """
        def setup(world):
            world.vars.log = {}
        def init(me, world):
            me.trail = [0]
        def act(me, world):
            me.trail.insert(0, me.trail.pop() + 1)
            world.vars.log[me.id] = world.tick
        def update(world):
            world.agent(0).trail.append(7)
            assert world.tick < 2
    """
    world = world_with(code, count=3, tier=tier)
    world.step(2)
    assert failure(world).line == 10
    assert (values(world, "trail"), world.vars.log) == ([[8, 1, 7], [2], [2]], {0: 1, 1: 1, 2: 1})


def test_init_sees_what_update_has_just_changed_and_a_refusal_there_loses_none_of_it():
    code = """
        def setup(world):
            world.vars.log = [0]
        def init(me, world):
            me.saw = len(world.vars.log) if world.tick else 0
            if world.tick:
                world.vars.log.append(-me.id)
        def update(world):
            log = world.vars.log
            log.append(1)
            try:
                world.add("bug", at=[world.agent(0).pos])
            except Exception:
                log.append(2)
            if world.tick:
                world.add("bug")
            log.append(3)
    """
    world = world_with(code, count=1)
    world.step(2)
    assert (world.vars.log, values(world, "saw")) == ([0, 1, 2, 3, 1, 2, -1, 3], [0, 6])


def test_a_list_may_come_to_hold_other_things_and_compiles_again_once_they_are_alike():
    code = """
        def init(me, world):
            me.x = [1]
        def act(me, world):
            me.x.append({})
            me.same = me.x[0] == me.x[-1]
            del me.x[:-2]
    """
    world = world_with(code.format("2"), count=2, tier="auto")
    world.step()
    assert status(world).tier == "compiled"
    save(world, code.format("'a'"))
    world.step()
    assert values(world, "x") == [[2, "a"]] * 2
    assert "bug.x holds a mix of numbers and strings" in str(status(world).why)
    world.step()
    save(world, code.format("'b'"))
    world.step()
    assert (values(world, "x"), status(world).tier) == ([["a", "b"]] * 2, "compiled")


@either_tier
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("me.x = [me.x]", "nested 64 deep"),
        ("me.x.append([me.x])", "nested 64 deep|containers in fields have passed"),
        ("world.vars.x = [world.vars.x]", "nested 64 deep"),
    ],
)
def test_a_runaway_container_is_stopped_at_its_line(line, message, tier, monkeypatch):
    monkeypatch.setattr(memory, "MOST_WORDS", 1 << 16)
    world = world_with(
        f"def init(me, world):\n    me.x = []\ndef act(me, world):\n    {line}", count=1, tier=tier
    )
    world.vars.x = []
    with pytest.raises(sandbox.BehaviourError, match=message):
        world.step(100)
    assert failure(world).line == 4


@pytest.mark.parametrize("line", ["me.x = np.zeros(10_001_000)", "while True: me.x.append(None)"])
def test_one_that_has_too_many_items_is_refused_at_its_line(line):
    head = "import numpy as np\ndef init(me, world): me.x = []\n"
    code = f"{head}def act(me, world):\n    if me.id:\n        {line}"
    error = failure(world_with(code, count=2, tier="auto", timeout=60))
    assert (error.line, "may have 10,000,000 items" in error.message) == (5, True)


def test_a_program_that_changes_a_dict_loses_no_dead_agents_value():
    world = world_with("", count=4)
    owner, *others = world.agents()
    owner.owed = dict(zip(others, [10, 20, 30], strict=True))
    world.step()
    world.remove(others[:2])
    owner.owed[others[2]] += 1
    world.step()
    assert list(owner.owed.values()) == [10, 20, 31]


def test_an_array_that_grows_from_nothing_stays_one():
    code = """
        import numpy as np
        def init(me, world):
            me.h = np.zeros(0)
        def act(me, world):
            me.h = np.append(me.h, world.tick)
    """
    world = world_with(code, count=1)
    world.step(2)
    assert repr(world.agent(0).h) == "array([0., 1.])"


def test_arrays_of_one_shape_are_one_array_from_python():
    world = world_with(
        "import numpy as np\ndef init(me, world):\n    me.w = np.eye(2) * me.id", count=3
    )
    bugs = world.agents()
    assert bugs.w.shape == (3, 2, 2)
    bugs.w[1, 0, 1] = 5
    bugs.w += 1
    assert world.agent(1).w.tolist() == [[2, 6], [1, 2]]
    assert json.dumps(bugs.table()["w"][0]) == "[[1.0, 1.0], [1.0, 1.0]]"


@both_tiers
def test_a_small_array_is_stored_as_a_vec(tier):
    code = """
        import numpy as np
        def init(me, world):
            me.v = np.ones(2)
        def act(me, world):
            me.v = np.array([[0, 1], [1, 0]]) @ np.array(me.v) * 2
    """
    world = world_with(code, count=20, tier="auto" if tier == "compiled" else tier)
    world.step(5)
    assert (world.agent(3).v, status(world).tier) == (sandbox.Vec(32.0, 32.0), tier)


def test_a_large_one_is_shown_in_brief():
    world = world_with("", count=1)
    agent = world.agent(0)
    agent.a, agent.b, agent.c = list(range(5000)), np.zeros((50, 50)), {"k": [1]}
    assert " a=<list of 5,000: 0, 1, 2, 3, …> b=<array of 50×50> c={'k': [1]}" in repr(agent)
