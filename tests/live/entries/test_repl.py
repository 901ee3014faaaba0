"""Entries on a running world."""

import doctest
from pathlib import Path

import pytest
from live.living import ask, do, enter, furnish, runs, see, until

from sandbox.repl.entry import is_whole, next_indent


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("world.tick", True),
        ("", True),
        ("x = = 1", True),
        ("f(1,", False),
        ("f(1,\n2)", True),
        ("def act(me, world):", False),
        ("def act(me, world):\n    me.x = 1", False),
        ("def act(me, world):\n    me.x = 1\n    ", True),
        ("for i in x: print(i)", False),
        ("def f():\n    pass\nf()", True),
        ('x = """a\n\n', False),
        ("f(1,\n\n", True),
    ],
)
def test_when_enter_runs_an_entry(text, whole):
    assert is_whole(text) is whole


def test_the_next_line_is_indented_as_it_should_be():
    lines = ["if x:", "    y = 1", "    return y", "x = ["]
    assert [len(next_indent(line)) for line in lines] == [4, 4, 0, 4]


def test_an_entry_gives_its_output_and_its_last_value(session):
    reply = enter(session, "x = 20\nprint('hello')\nx + 1")
    assert (reply.output, reply.value, reply.error) == ("hello\n", "21", None)
    assert ask(session, "_ * 2") == 42
    assert ask(session, "\ufeff    if x:\r\n        x = 5\r\n    x\r\n") == 5
    assert len(enter(session, "list(range(10**6))").value) < 2000
    assert enter(session, "print('\\ud800')").output == "\\ud800\n"


def test_a_mistake_at_the_prompt_says_what_to_write(session):
    ask(session, "world.add_layer('heat'); world.vars.total = 1; speed = 2")
    mistakes = {
        "me.pos": "world.agent(id)",
        "walkers": "world.agents('walker')?",
        "age.mean()": "world.agents('walker').age?",
        "STRIDE += 1": "world.params('walker').STRIDE?",
        "heat": "world.heat?",
        "total": "world.vars.total?",
        "rewind(5)": "world.rewind?",
        "set_tempo(90)": "live.set_tempo?",
        "random.random()": "import random",
        "sped": "did you mean 'speed'?",
        "world.params.STRIDE": "world.params is a function",
        "world.tick()": "leave out the brackets",
        "world.agent(0).pos.x = 1": "a Vec does not change",
    }
    for entry, advice in mistakes.items():
        assert advice in enter(session, entry).error, entry
    assert "odd" in enter(session, "world.add('walker'); raise NameError('odd', name=5)").error
    assert ask(session, "world.count()") == 20


def test_a_traceback_begins_at_the_users_line_and_the_entry_is_undone(session):
    digest = ask(session, "world.pause(); world.digest()")
    error = enter(
        session,
        "world.add('walker', count=5); world.step(3); world.resume()\n"
        "world.params('walker').STRIDE = 4; world.add_layer('heat')\n"
        "world.agents('wlaker')",
    ).error
    assert error.startswith('  File "<repl') and "line 3" in error and "sandbox/" not in error
    assert "did you mean 'walker'" in error
    after = "world.digest(), world.paused, world.params('walker').STRIDE"
    assert ask(session, after) == (digest, True, 1)


@pytest.mark.parametrize(
    "endless", ["while True: pass", "import time; time.sleep(999)", "world.step(10**9)"]
)
def test_cancelling_leaves_the_world_and_the_variables_alone(session, tmp_path, endless):
    digest, pid = ask(session, "kept = 7; world.pause(); world.digest()"), session.pid
    begun = tmp_path / "begun"
    entry = session.evaluate(f"world.step(2); open({str(begun)!r}, 'w').close()\n{endless}")
    until(begun.exists)
    session.cancel(entry)
    assert "cancelled" in entry.result(30).error
    assert ask(session, "world.digest(), kept, len(world.errors)") == (digest, 7, 0)
    assert session.pid == pid


def test_cancelling_a_native_call_that_hears_nothing(session, tmp_path):
    digest = ask(session, "world.pause(); world.digest()")
    begun = tmp_path / "begun"
    entry = session.evaluate(
        f"import itertools; live.timeout = 999; world.step(); open({str(begun)!r}, 'w').close()\n"
        "all(itertools.repeat(1))"
    )
    until(begun.exists)
    session.cancel(entry)
    assert entry.result(30).error
    assert ask(session, "live.timeout = None; world.digest()") == digest


def test_an_entry_that_keeps_the_world_ticking_has_no_time_limit(session, file):
    furnish(file.parent.parent, timeout=0.2)
    do(session, "load", "walk")
    slow = "import time\nfor _ in range(40): time.sleep(0.02); world.step()\n'done'"
    assert ask(session, slow) == "done"


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("wor", "world"),
        ("world.age", "agents"),
        ("world.sc", "scent"),
        ("world.agents('w", "walker"),
        ("print(world.agents('walker').ma", "mark"),
        ("x = 1 + world.agent(3).na", "name"),
        ('world.params("walker").', "STRIDE"),
        ("world.reinit('walker', 'ag", "age"),
        ("    me.ra", "random_direction"),
        ("    me.ma", "mark"),
        ("    me.bec", "become"),
        ("    me.shu", "shuffled"),
        ("    other = me.choice(world.ag", "agents"),
        ("Vec.from", "from_angle"),
        ("@one", "one_at_a_time"),
        ("live.load('wa", "walk"),
    ],
)
def test_completion_comes_from_the_live_world(session, line, word):
    ask(session, "world.add_layer('scent'); None")
    typed, choices = do(session, "complete", line)
    assert word in dict(choices)
    assert word.startswith(line[len(line) - typed :])


def test_completion_offers_only_samples_or_waves_where_one_is_wanted(session, file):
    samples = file.parent.parent / "samples"
    for name in ("moo.wav", "birds/1.ogg", "empty/notes.txt"):
        (samples / name).parent.mkdir(parents=True, exist_ok=True)
        (samples / name).touch()
    playable = ["bd", "birds", "cp", "cr", "hh", "ho", "ht", "lt", "moo", "mt", "rs", "sn"]
    waves = ["noise", "saw", "sine", "square", "triangle"]
    usual = [word for word, _ in do(session, "complete", "'")[1]]
    for line, expected in {
        'me.play("': playable,
        "me.play('b": ["bd", "birds"],
        'me.play(n=f(1), name="': playable,
        'me.play("bd" if f(1, 2) else "': playable,
        'me.play(me.choice(["bd", "': playable,
        'me.bleep(440, wave="': waves,
        'me.bleep(note(1, 2), 0.5, 0.1, "s': ["saw", "sine", "square"],
        'WAVE = "': waves,
        'me.play("bd", gain=me.nearest("': usual,
        'me.play("bd"); me.become("': usual,
    }.items():
        assert [word for word, _ in do(session, "complete", line)[1]] == expected, line


def test_completion_changes_nothing(session):
    digest = ask(session, "world.pause(); world.digest()")
    for line in ("world.add('walker').", "world.step().", "world.agents(world.reset())."):
        assert do(session, "complete", line) == [0, []]
    assert ask(session, "world.digest()") == digest


@pytest.mark.parametrize("code", ["world.rewind(3)", "world.reset()", "world.history_budget = 0"])
def test_a_failed_entry_leaves_history_as_it_was(session, code):
    do(session, "pause")
    tick, digest = ask(session, "world.tick, world.digest()")
    ask(session, "world.step(4); world.agents('walker').age = 0; world.step(4)")
    assert enter(session, f"{code}; 1 / 0").error
    assert ask(session, "world.step(); world.rewind(9); world.digest()") == digest

    ask(session, "world.step(8)")
    do(session, "seek", tick + 4)
    assert enter(session, f"{code}; 1 / 0").error
    do(session, "seek", tick + 8)
    assert ask(session, "world.tick") == tick + 8


def test_help_and_reprs_are_short_and_useful(session):
    assert "world.rewind" in enter(session, "help()").output
    assert "rewind(" in enter(session, "help(world)").output
    assert "set_tempo(" in enter(session, "help(live)").output
    assert enter(session, "help(world.add)").output.startswith("add(kind")
    for subject in ("world", "live", "world.agents('walker')", "world.agent(1)"):
        text = enter(session, subject).value
        assert len(text) < 200 and "0x" not in text


def test_a_behaviour_typed_here_swaps_compiles_falls_back_and_is_saved(session, file):
    ask(session, "def act(me, world):\n    me.age += 1\n    me.mark = 5\n")
    ask(session, "world.behaviour('walker').act = act")
    runs(session, 5)
    see(session, lambda frame: frame.kinds[0].tier == "compiled" and frame.marks)
    ask(session, "def act(me, world):\n    me.mark = 1 // 0\nworld.behaviour('walker').act = act")
    assert "1 // 0" in see(session, lambda frame: frame.errors).errors[0].source
    assert ask(session, "set(world.agents('walker').age.tolist()) == {world.tick}")
    ask(session, "def act(me, world):\n    me.mark = 6\nworld.behaviour('walker').act = act")
    ask(session, "world.behaviour('walker').save(); None")
    assert "me.mark = 6" in file.read_text() and "def init" in file.read_text()
    file.write_text(file.read_text().replace("mark = 6", "mark = 7"))
    runs(session, 7)


def test_building_from_an_empty_world(session, file):
    do(session, "load", None)
    ask(session, "world.add_kind('seed'); world.add('seed', count=6, name=0.5); None")
    ask(session, "world.add_layer('heat'); world.add_kind('walker', 'walker'); None")
    ask(
        session,
        "seeds = world.agents('seed'); seeds[seeds.id < seeds.id[2]].become('walker'); None",
    )
    frame = see(session, lambda frame: [kind.count for kind in frame.kinds] == [4, 2])
    assert frame.layers == ["heat"]
    assert ask(session, "world.agents('walker').name.tolist()") == [0.5, 0.5]
    file.write_text(file.read_text().replace("me.mark = 0\n    me.pos", "me.mark = 9\n    me.pos"))
    runs(session, 9)
    ask(session, "world.set_behaviour('seed', 'walker')")
    until(lambda: ask(session, "world.agents('seed').mark.tolist()") == [9] * 4)


@pytest.mark.parametrize(
    "switch", ["world = sandbox.World(size=[7, 3])", "live.load('walk', set={'size': [7, 3]})"]
)
def test_switching_worlds_is_whole_or_not_at_all(session, switch):
    assert enter(session, f"{switch}; 1 / 0").error
    assert ask(session, "world = 5") is None
    assert ask(session, "tuple(world.size)") == (40, 20)
    ask(session, switch)
    see(session, lambda frame: frame.size == [7, 3] and frame.tick > 2)
    assert ask(session, "tuple(world.size)") == (7, 3)


def test_the_manuals_examples(session):
    do(session, "load", None)
    page = (Path(__file__).parents[3] / "docs/repl.md").read_text().replace("```", "\n")
    examples = doctest.DocTestParser().get_examples(page)
    assert len(examples) > 10
    for example in examples:
        reply = enter(session, example.source)
        assert (reply.error, reply.value or "") == (None, example.want.strip()), example.source
    assert ask(session, "len(world.errors), tuple(world.size)") == (0, (20, 20))


def test_an_entrys_text_is_kept_only_while_it_has_a_function(session):
    kept = "sum(file.startswith('<repl') for file in list(linecache.cache))"
    before = ask(session, f"import linecache; {kept}")
    ask(session, "def outer():\n    return lambda: 1 / 0  # the old line")
    ask(session, "inner = outer(); del outer")
    for number in range(30):
        ask(session, f"def again(): return [x for x in range({number})]")
        assert enter(session, "def (").error
    assert ask(session, kept) <= before + 2  # for `inner` and `again`
    assert "# the old line" in enter(session, "inner()").error
