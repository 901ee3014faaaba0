"""`world.trace`, and the steps that a problem holds, against what the real tick then does."""

import dataclasses
import gc
import json
import random
import sys
import weakref
from pathlib import Path

import msgspec
import pytest

import sandbox
from sandbox.api.world import engine_of
from sandbox.errors import Problem
from tests.making import both_tiers, either_tier, failure, save, world_with, write


def lines(trace):
    return [(step.line, step.values) for step in trace]


def last_values(trace):
    return {k: v for step in trace if not step.taken_back for k, v in step.values.items()}


def test_each_line_gives_what_it_set_and_which_way_it_went():
    write("aid", "def twice(n):\n    both = [n, n]\n    return sum(both)\n")
    world = world_with(
        """
        from aid import twice
        LIMIT = 4
        def init(me, world):
            me.energy = 3
        def act(me, world):
            "It counts."
            counts, (k, *rest) = {}, "abc"
            for i in range(2):
                counts[k] = twice(
                    i + 1)
            if me.energy > LIMIT: me.energy = 0
            elif (spare := LIMIT - me.energy) > 0:
                me.energy += spare
            while rest:
                rest.pop()
            for never in rest:
                pass
        """,
        count=2,
    )
    trace = world.trace(world.agent(1))
    assert lines(trace) == [
        (7, {"counts": {}, "k": "a", "rest": ["b", "c"]}),
        (8, {"i": 0}),
        (9, {"counts[k]": 2}),
        (2, {"both": [1, 1]}),
        (3, {}),
        (8, {"i": 1}),
        (9, {"counts[k]": 4}),
        (2, {"both": [2, 2]}),
        (3, {}),
        (11, {}),
        (12, {"spare": 1}),
        (13, {"me.energy": 4}),
        (14, {}),
        (15, {"rest": ["b"]}),
        (14, {}),
        (15, {"rest": []}),
        (14, {}),
        (16, {}),
    ]
    returning, choice = trace[4], trace[9]
    assert returning.file.endswith("aid.py") and choice.file.endswith("bug.py")
    assert (returning.function, returning.depth, returning.returned) == ("twice", 1, 2)
    assert (choice.taken, choice.read) == (False, {"me.energy": 3, "LIMIT": 4})
    assert [step.taken for step in trace if step.line in (14, 16)] == [True, True, False, False]
    printed = [" ".join(line.split()) for line in repr(trace).split("\n")]
    assert printed[:2] == ["bug 1, from tick 0 to 1", "act"]
    assert "aid.py:3 | return sum(both) returns 2" in printed
    assert (
        "bug.py:11 if me.energy > LIMIT: me.energy = 0 False (me.energy = 3, LIMIT = 4)" in printed
    )


def test_methods_decorated_functions_generators_and_late_imports_are_followed():
    write("late", "def one():\n    return 1\n")
    world = world_with(
        """
        import enum, functools
        Mood = enum.Enum("Mood", "CALM CROSS")
        class Purse:
            def spend(self):
                self.coins = 2
        @functools.cache
        def cached():
            return Mood.CROSS
        def numbers():
            yield 5
        def act(me, world):
            import late
            purse = Purse()
            purse.spend()
            me.mood = cached()
            try:
                total = late.one() / (next(numbers()) - 5)
            except ZeroDivisionError:
                match [1, 2]:
                    case [first, *_]:
                        pass
        """,
        count=1,
    )
    trace = world.trace(0)
    assert {step.function for step in trace} >= {"act", "spend", "one", "numbers"}
    assert [step.line for step in trace if step.error] == [17]
    assert trace.problem is None
    seen = last_values(trace)
    assert (seen["self.coins"], seen["first"], vars(seen["purse"])) == (2, 1, {})
    world.step()
    assert seen["me.mood"] is world.agent(0).mood


@pytest.mark.parametrize(
    ("name", "tier"),
    [("boids", "auto"), ("life", "auto"), ("sugarscape", "interpreted"), ("virus", "interpreted")],
)
def test_the_fields_are_those_that_the_real_tick_leaves(name, tier):
    world, compared = sandbox.load(name, seed=2, tier=tier), 0
    for turn in range(2):
        agents = list(world.agents())
        agent = agents[turn * 37 % len(agents)]
        trace = world.trace(agent)
        world.step()
        refused = any(step.granted is False for step in trace)
        for key, value in last_values(trace).items() if world.agent(agent.id) else ():
            if (
                key.startswith("me.")
                and key[3:].isidentifier()
                and not (refused and key == "me.pos")
            ):
                assert getattr(agent, key[3:]) == value, key
                compared += 1
    assert compared


TRADING = """
import random
from sandbox import one_at_a_time
def init(me, world):
    me.coins, me.luck, me.paid, me.seen = 1, 0.0, [0], 0
def act(me, world):
    me.luck = me.random() + random.random()
    other = me.choice(world.agents())
    if other.coins > 0:
        other.coins -= 1
        me.coins += 1
        me.paid.append(other.id)
@one_at_a_time
def queue(me, world):
    world.vars.served += 1
    me.seen = world.vars.served
"""


@both_tiers
def test_both_runs_of_a_call_that_clashes_are_there_and_so_is_its_turn(tier):
    world = world_with(TRADING, count=12, tier=tier)
    world.vars.served = 0
    traces = [world.trace(agent) for agent in world.agents()]
    world.step()
    for agent, trace in zip(world.agents(), traces, strict=True):
        seen = last_values(trace)
        assert (seen["me.luck"], seen["me.seen"]) == (agent.luck, agent.seen)
        assert seen.get("me.paid", [0]) == agent.paid
        assert seen["world.vars.served"] == agent.seen
    runs = {tuple(dict.fromkeys((s.call, s.run, s.taken_back) for s in each)) for each in traces}
    clashed = ("act", "first", True), ("act", "rerun", False), ("queue", "turn", False)
    assert clashed in runs and runs <= {clashed, (("act", "first", False), clashed[2])}
    again = next(each for each in traces if each[0].taken_back)
    assert "bug.py:9: act clashes here" in again.notes[0]


def test_writes_that_wait_for_update_show_their_values_and_looking_makes_no_clash():
    world = world_with(
        """
        def init(me, world):
            me.food, me.mail, me.tally = 5, [1], {"a": 1}
        def act(me, world):
            other = world.agent(0)
            if me.id:
                other.food -= 2
                other.food -= 1
                other.tally["a"] += 3
                mail = other.mail
                mail.append(me.id)
                world.trace[me.pos] += 0.5
                world.vars.trace = me.id
                link = me.link_to(other)
                link.weight += 1
        """,
        count=3,
    )
    ask = world.trace
    world.add_layer("trace", 1.0)
    world.vars.trace = 0
    for id_ in (1, 2):
        world.agent(id_).link(world.agent(0), weight=1)
    trace = ask(1)
    assert {step.run for step in trace} == {"first"}
    assert [step.values for step in trace if step.line > 5] == [
        {"other.food": 3},
        {"other.food": 2},
        {'other.tally["a"]': 4},
        {"mail": [1]},
        {},
        {"world.trace[me.pos]": 1.5},
        {"world.vars.trace": 1},
        {"link": world.agent(1).link_to(world.agent(0))},
        {"link.weight": 2},
    ]
    assert trace[0].values == {"other": world.agent(0)}
    world.step()
    assert world.trace.sum() == 101


@either_tier
def test_it_says_what_was_asked_for_and_who_got_it(tier):
    world = world_with(
        """
        def sense(me, world):
            me.intend((5, 5))
            me.claim((1, 1))
        def act(me, world):
            me.got = me.won((1, 1))
            me.pos = (5, 5)
        """,
        at=[[4, 5], [6, 5]],
        tier=tier,
    )
    traces = [world.trace(0), world.trace(1)]
    world.step()
    for agent, (intent, claim, *_, last) in zip(world.agents(), traces, strict=True):
        assert (intent.asked, intent.granted) == ((5, 5), agent.pos == (5, 5))
        assert (claim.asked, claim.granted) == ([(1, 1)], agent.got)
        assert (last.asked, last.granted) == ((5, 5), intent.granted)
    assert {each[0].granted for each in traces} == {each[1].granted for each in traces} == {0, 1}


def test_it_changes_nothing(capsys, tmp_path):
    code = """
        import itertools, random
        print("loaded")
        CALLS, NUMBERS = [], itertools.count()
        def act(me, world):
            CALLS.append(me.id)
            me.count = len(CALLS) + next(NUMBERS) + random.random()
            print("acting")
            me.log("acted")
            me.bleep(440)
            me.pos += (0.4, 0)
            if me.id == 0:
                me.spawn()
        def update(world):
            with open("updates.txt", "a") as file:
                file.write("x")
        """
    world, untraced = world_with(code, count=3), world_with(code, count=3)
    engine, heard, hook = engine_of(world), [], lambda *_: None
    engine.listeners.append(heard.append)

    def everything():
        state = world.digest(), world.tick, engine.revision, len(heard), random.getstate()
        return state, world.notices, world.errors, list(world.events)

    for _ in range(3):
        before, theirs = everything(), sys.gettrace()
        capsys.readouterr()
        sys.settrace(hook)
        try:
            first, second = world.trace(1), world.trace(1)
            assert sys.gettrace() is hook
        finally:
            sys.settrace(theirs)
        assert everything() == before and capsys.readouterr() == ("", "")
        world.step()
        untraced.step()
        assert lines(first) == lines(second)
        assert last_values(first)["me.count"] == world.agent(1).count
    assert world.digest() == untraced.digest()
    assert (tmp_path / "updates.txt").read_text() == "x" * 6


def test_it_follows_saves_parameters_edits_and_rewinds():
    code = "STEP = 1\ndef init(me, world):\n    me.n = 0\ndef act(me, world):\n    me.n += STEP\n"
    world = world_with(code, count=1)
    world.step(3)
    assert lines(world.trace(0)) == [(5, {"me.n": 4})]
    world.params("bug").STEP = 10
    assert lines(world.trace(0)) == [(5, {"me.n": 13})]
    save(world, "# one\n" + code.replace("+=", "-="))
    assert lines(world.trace(0)) == [(6, {"me.n": -7})]
    world.rewind(2)
    assert lines(world.trace(0)) == [(6, {"me.n": -9})]
    world.agent(0).n = 100
    assert lines(world.trace(0)) == [(6, {"me.n": 90})]


def test_a_programs_own_objects_are_left_alone():
    world, seen = world_with("def init(me, world): me.n = 0", count=1), []

    def act(me, world):
        seen.append(world.tick)
        me.n = len(seen)

    world.behaviour("bug").act = act
    for tick in range(2):
        assert [last_values(world.trace(0))["me.n"] for _ in range(2)] == [tick + 1] * 2
        world.step()
    assert seen == [0, 1]


def test_it_keeps_one_fork_which_goes_with_the_world():
    world = world_with("def act(me, world):\n    me.n = 1", count=1)

    world.trace(0)
    fork = weakref.ref(engine_of(world)._spare)
    world.trace(0)
    assert engine_of(world)._spare is fork()
    world = None
    gc.collect()
    assert fork() is None


@either_tier
def test_a_long_call_is_cut_and_the_tick_goes_on(tier):
    world = world_with(
        """
        def sense(me, world):
            total = 0
            for i in range(6000):
                total += i
            me.total = total
        def act(me, world):
            me.half = me.total // 2
        """,
        count=2,
        tier=tier,
    )
    trace = world.trace(1)
    assert len(trace) == 10_001 and trace[-1].values == {"me.half": sum(range(6000)) // 2}
    assert "sense is cut after 10,000 steps" in trace.notes[0]
    assert len(repr(trace).split("\n")) < 110


def test_an_endless_loop_ends_at_the_timeout_and_its_problem_has_values():
    code = "def act(me, world):\n    n = 7\n    while n > 0:\n        me.n = n"
    world = world_with(code, count=1, timeout=0.1)
    assert "endless loop" in world.trace(0).problem.message
    assert world.errors == []
    failure(world)
    assert {(2, "n = 7"), (4, "me.n = 7")} <= {each[1:] for each in world.errors[0].steps}


def test_a_world_of_format_1_goes_on_by_its_own_rules():
    world = sandbox.load(Path(__file__).parent.parent / "formats/stored/rules-1/snapshot.npz")
    agent = next(iter(world.agents()))
    seen = last_values(world.trace(agent))
    world.step()
    assert (seen["me.luck"], seen["me.order"]) == (agent.luck, agent.order)


def test_what_cannot_be_traced_is_refused_plainly():
    world = world_with("def act(me, world): me.die()", count=2)
    assert world.trace(0).notes == ["it dies in this tick"]
    gone, stranger = (
        world.agent(0),
        sandbox.World(size=[4, 4], kinds={"bug": {"count": 1}}).agent(0),
    )
    world.remove(gone)
    for agent, words in [
        (gone, "no longer alive"),
        (99, "no agent 99"),
        (-1, "no agent -1"),
        (2**70, "no agent"),
        (stranger, "another world"),
        (None, "one agent or its id"),
        (world.agents(), "one agent or its id"),
    ]:
        with pytest.raises(sandbox.InputError, match=words):
            world.trace(agent)
    save(world, "def update(world): world.trace(1)")
    assert "between ticks" in failure(world).message
    save(world, "def act(me, world): world.trace(me)")
    assert "prompt or a program" in failure(world).message
    world.stop("done")
    with pytest.raises(sandbox.InputError, match=r"stopped \(done\)"):
        world.trace(1)


DIVIDING = """
def init(me, world):
    me.energy = 3
def act(me, world):
    me.energy += 1
    for i in range(3):
        d = float(me.id < 2)
    me.speed = me.energy / d
"""


@either_tier
def test_a_failing_call_is_traced_up_to_its_error_even_if_another_fails_first(tier):
    world = world_with(DIVIDING, count=5, tier=tier)
    trace = world.trace(4)
    assert (trace[-1].line, trace[-1].read) == (7, {"me.energy": 4, "d": 0.0})
    assert trace[-1].error.startswith("ZeroDivisionError") and trace.problem.agent == 4
    assert world.trace(0).problem.agent == 2
    assert world.errors == []


@either_tier
def test_a_problem_has_its_agents_values_though_the_previous_version_has_taken_over(tier):
    world = world_with(DIVIDING.replace("< 2", "< 9"), count=5, tier=tier)
    world.step()
    save(world, DIVIDING)
    world.step()
    (problem,) = world.errors
    assert (problem.agent, problem.kind, world.agent(2).energy) == (2, "bug", 5)
    assert [(step.line, step.text) for step in problem.steps] == [
        (4, "me.energy = 5"),
        (5, "i = 2"),
        (6, "d = 0.0"),
        (7, "me.energy = 5, d = 0.0"),
    ]
    packed = msgspec.msgpack.decode(msgspec.msgpack.encode(problem), type=Problem)
    spelt = Problem(**json.loads(json.dumps(dataclasses.asdict(problem))))
    assert packed.steps == spelt.steps == problem.steps and spelt.steps[0].line == 4


def test_so_has_one_from_init_wherever_the_birth_was_and_nothing_is_printed_twice(capsys):
    write("egg", "def init(me, world):\n    n = 0\n    print('laid')\n    me.size = 1 / n")
    for mark in ("", "@one_at_a_time"):
        code = f"from sandbox import one_at_a_time\n{mark}\ndef act(me, world): me.spawn('egg')"
        world = world_with(code, count=1, kinds={"egg": {}})
        failure(world)
        assert [each[1:] for each in world.errors[0].steps] == [(2, "n = 0"), (3, ""), (4, "n = 0")]
    capsys.readouterr()
    with pytest.raises(sandbox.BehaviourError) as raised:
        world.add("egg")
    assert raised.value.problem.steps[-1].text == "n = 0"
    assert capsys.readouterr().out == "laid\n"


def test_a_failure_that_does_not_come_again_still_stands():
    code = """
        import os
        def act(me, world):
            if not os.path.exists("once"):
                open("once", "w").close()
                raise ValueError("once")
            me.pos += (1, 0)
        """
    world = world_with(code, count=1)
    assert "once" in failure(world).message
    assert world.errors[0].steps == ()


def test_a_note_says_who_else_changes_the_agent():
    code = """
        from sandbox import one_at_a_time
        def init(me, world):
            me.ill, me.coins, me.mail, me.own = False, 0, [], 0
        def act(me, world):
            me.own += 1
            if me.id in (1, 3):
                world.agent(2).mail.append(me.id)
            if me.id == 3:
                world.agent(2).ill = True
        @one_at_a_time
        def pay(me, world):
            me.own += 1
            if me.id == 0:
                world.agent(2).coins += 5
    """
    world = world_with(code, count=4, kinds={"a_rock": {"behaviour": "", "count": 0}})
    assert world.trace(2).notes == [
        "its ill ends as True, changed by agent 3",
        "its coins ends as 5, changed by another's rerun or turn",
        "its mail ends as [1, 3], changed by agents 1, 3",
    ]
    assert world.trace(1).notes == []
