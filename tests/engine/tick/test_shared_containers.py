"""Changes in place to another agent's container, or one in `world.vars`."""

import itertools

import pytest
from making import failure, values, world_with

import sandbox
from sandbox.api.world import engine_of

HEAD = "import copy, heapq, random\n"


def after(start, line, count=3, owner="pass"):
    """Agent 0 owns `x`, and each of the others runs the line on it."""
    code = f"""{HEAD}
def init(me, world):
    me.x, me.got = {start}, []
def act(me, world):
    o, i = world.agent(0), me.id
    if i == 0:
        {owner}
        return
    {line}
"""
    world = world_with(code, count=count + 1, tier="auto")
    world.step()
    ran_again = sum(len(each.ids) for each in engine_of(world).inspection.reruns())
    return world.agent(0).x, values(world, "got")[1:], ran_again


def in_some_order(start, line, count=3, owner="pass"):
    """Every outcome of plain Python, with the owner first and the others one after another."""

    class Plain:
        def __init__(self):
            self.x, self.got = eval(start), []

    for order in itertools.permutations(range(1, count + 1)):
        agents = [Plain() for _ in range(count + 1)]
        exec(HEAD + owner, {"me": agents[0]})
        for i in order:
            exec(f"{HEAD}if True:\n    {line}", {"me": agents[i], "o": agents[0], "i": i})
        yield agents[0].x, [each.got for each in agents[1:]]


@pytest.mark.parametrize(
    ("start", "line", "outcome"),
    [
        ("[0]", "o.x.append(i)", [0, 1, 2, 3]),
        ("[]", "o.x.extend(n for n in (i, -i))", [1, -1, 2, -2, 3, -3]),
        ("[]", "o.x.append(i); o.x += [0]", [1, 0, 2, 0, 3, 0]),
        ("[]", "alias = o.x; alias += [i]", [1, 2, 3]),
        ("[0, 0]", "o.x[i % 2] += i", [2, 4]),
        ("[0, 0, 0, 0]", "o.x[i] = o.x[i] + i", [0, 1, 2, 3]),
        ("{'k': 0}", "o.x['k'] -= i", {"k": -6}),
        ("{'k': ''}", "o.x['k'] += str(i)", {"k": "123"}),
        ("{}", "o.x[i] = o.x.get(i, 0) + 1", {1: 1, 2: 1, 3: 1}),
        ("{}", "o.x.update({i: 1})", {1: 1, 2: 1, 3: 1}),
        ("{1: 0, 2: 0, 3: 0}", "if i in o.x: o.x[i] += 1", {1: 1, 2: 1, 3: 1}),
        ("{1: 0, 2: 0, 3: 0, 4: 0}", "del o.x[i]", {4: 0}),
        ("{'a': [], 'b': [[]]}", "o.x['b'][0].append(i)", {"a": [], "b": [[1, 2, 3]]}),
        ("([], 0)", "o.x[0].append(i)", ([1, 2, 3], 0)),
        ("set()", "o.x.add(i % 2)", {0, 1}),
        ("{0}", "o.x |= {i}", {0, 1, 2, 3}),
        ("[1]", "o.x.copy().append(2); copy.deepcopy(o.x).clear(); (o.x + [2]).pop()", [1]),
    ],
)
def test_changes_that_read_nothing_in_common_all_land_in_id_order(start, line, outcome):
    assert after(start, line)[::2] == (outcome, 0)


@pytest.mark.parametrize(
    ("start", "line"),
    [
        ("[7, 8]", "if o.x: me.got.append(o.x.pop())"),
        ("[7, 8]", "while o.x: me.got.append(o.x.pop(0))"),
        ("[]", "if len(o.x) < 2: o.x.append(i)"),
        ("[]", "if 5 not in o.x: o.x.append(5); me.got.append(1)"),
        ("[0]", "o.x.append(o.x[-1] + 1)"),
        ("[0]", "o.x = o.x + [i]"),
        ("[3, 1, 2]", "o.x.remove(i)"),
        ("[3]", "o.x.append(i); o.x.sort()"),
        ("[3]", "o.x.insert(0, i); o.x[0] *= 2"),
        ("[1, 2]", "o.x[:1] = [i, i]"),
        ("[5]", "heapq.heappush(o.x, i)"),
        ("[5, 6, 7, 8]", "me.got.append(heapq.heappop(o.x))"),
        ("{'k': 2}", "if o.x['k'] > 0: o.x['k'] -= 1; me.got.append(1)"),
        ("{}", "o.x['k'] = o.x.get('k', 0) + 1"),
        ("{}", "o.x.setdefault('k', []).append(i)"),
        ("{}", "o.x['k'] = o.x['k'] if 'k' in o.x else 0; o.x['k'] += i"),
        ("{}", "o.x[i] = []; o.x[i].append(i)"),
        ("{}", "if len(o.x) < 2: o.x[i] = 1"),
        ("{'k': 1}", "me.got.append(o.x.pop('k', 0))"),
        ("{'k': 1}", "o.x['k'] += 1; o.x = {'k': i}"),
        ("{'q': [1, 2]}", "if o.x['q']: me.got.append(o.x['q'].pop())"),
        ("set()", "if 5 not in o.x: o.x.add(5); me.got.append(1)"),
        ("{1, 2}", "o.x.discard(i)"),
    ],
)
def test_those_that_clash_end_as_plain_python_does_in_some_order(start, line):
    *outcome, ran_again = after(start, line)
    assert tuple(outcome) in list(in_some_order(start, line)) and ran_again == 3


@pytest.mark.parametrize(
    ("start", "owner", "line", "ran_again"),
    [
        ("[9]", "me.x.clear()", "o.x.append(i)", 0),
        ("{'k': 0}", "me.x['k'] += 10", "o.x['k'] += 1", 0),
        ("{'k': 1, 'j': 0}", "me.x['j'] += 1", "o.x['k'] *= 2", 0),
        ("{'k': 1}", "me.x['k'] += 1", "o.x['k'] *= 2", 1),
        ("{'k': 1}", "del me.x['k']", "try: o.x['k'] += 1\n    except KeyError: pass", 1),
        ("[1]", "me.x.append(2)", "if len(o.x) < 2: o.x.append(i)", 1),
    ],
)
def test_with_the_owners_own_changes(start, owner, line, ran_again):
    *outcome, count = after(start, line, 1, owner)
    assert ([tuple(outcome)], count) == (list(in_some_order(start, line, 1, owner)), ran_again)


def test_adding_to_an_item_clashes_with_replacing_its_container():
    line = "if i == 1: o.x = {'k': 10}\n    else: o.x['k'] += 1"
    assert after("{'k': 0}", line)[::2] == ({"k": 12}, 2)


def test_of_blind_stores_to_an_item_a_lottery_picks_one():
    world = world_with("def act(me, world):\n    world.vars.last[0] = me.id", count=3)
    world.vars.last, winners = [-1], set()
    for _ in range(30):
        world.step()
        winners.add(world.vars.last[0])
    assert winners == {0, 1, 2}


def test_agents_are_keys():
    code = "def act(me, world):\n    world.vars.seen[me] = world.vars.seen.get(me, 0) + me.id"
    world = world_with(code, count=3)
    world.vars.seen = {}
    world.step(2)
    assert world.vars.seen == {agent: 2 * agent.id for agent in world.agents()}


def test_a_kill_changes_a_container_that_it_has_read():
    line = "if i == 1: me.got += o.x; o.die()\n    else: o.x.append(i)"
    code = f"""
def init(me, world):
    me.x, me.got = [0], []
def act(me, world):
    o, i = world.agent(0), me.id
    if i == 0: return
    {line}
"""
    world = world_with(code, count=3)
    world.step()
    assert world.agent(1).got == [0, 2]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("world.vars.d['no'] += 1", "KeyError: 'no'"),
        ("world.vars.d['k'] += 'a'", "unsupported operand"),
        ("world.vars.d['k'] = object()", "cannot be stored"),
        ("world.vars.d[[1]] = 1", "unhashable"),
        ("world.vars.l[3] = 1", "list index out of range"),
        ("world.vars.l.pop()", "pop from empty list"),
        ("world.vars.l.push(1)", "'list' object has no attribute 'push'"),
    ],
)
def test_a_mistake_shows_at_its_line(line, words):
    world = world_with(f"def act(me, world):\n    {line}", count=2)
    world.vars.d, world.vars.l = {"k": 0}, []
    error = failure(world)
    assert error.line == 2 and words in error.message


def test_one_that_outlasts_its_call_is_an_ordinary_container():
    code = """
        kept = []
        def act(me, world):
            if kept:
                kept[0].append(world.tick)
                me.saw = kept[0]
            else:
                kept.append(world.vars.l)
    """
    world = world_with(code, count=1)
    world.vars.l = [0]
    world.step(2)
    world.save("now.npz")
    for each in (world, sandbox.load("now.npz")):
        each.step()
        assert (each.agent(0).saw, each.vars.l) == ([0, 1, 2], [0])


def test_from_python_a_container_in_a_fields_array_is_the_agents_own():
    world = world_with("def init(me, world):\n    me.items = [me.id]", count=2)
    world.agents("bug").items[1].append(3)
    world.agents("bug").table()["items"][0].append("only the table's")
    assert [agent.items for agent in world.agents()] == [[0], [1, 3]]
