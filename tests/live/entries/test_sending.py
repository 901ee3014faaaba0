"""Text sent to a kind, and steps through its versions in a live world."""

import os
import signal
from pathlib import Path

import pytest
from live.living import ask, command, do, enter, runs, until, walker
from making import values, world_with, write

import sandbox
from sandbox.api.world import engine_of
from sandbox.behaviour.splicing import Splicer
from sandbox.formats.workspace import BUNDLED
from sandbox.live.entries.sending import roles_meant, send_to

BUG = '''\
"""A bug."""

from sandbox import one_at_a_time

# How far it goes.
STEP = 1  # 0..5
LOW, HIGH = 2, 3
SPAN = HIGH - LOW
TABLE = []
for i in range(2):
    TABLE.append(i)


def init(me, world):
    me.mark = 0


# One after another.
@one_at_a_time
def act(me, world):
    gain = STEP + SPAN

    me.mark = gain + len(TABLE)
'''
ACT = BUG[BUG.index("def act") :]


def send(world, text, kind="bug"):
    engine = engine_of(world)
    return send_to(engine, roles_meant(engine, kind), text)


def mark(world, kind="bug"):
    world.step()
    assert world.errors == []
    return values(world, "mark", kind)[0]


@pytest.mark.parametrize(
    ("text", "edit", "expected"),
    [
        ("STEP = 40", ("STEP = 1", "STEP = 40"), 43),
        (
            "# Far.\nSTEP = 4  # 1..9",
            ("How far it goes.\nSTEP = 1  # 0..5", "Far.\nSTEP = 4  # 1..9"),
            7,
        ),
        ("HIGH = 9", ("SPAN =", "HIGH = 9\nSPAN ="), 10),
        ("for i in range(5):\n    TABLE.append(i)", ("range(2)", "range(5)"), 7),
        ("TABLE[:] = []", ("(i)\n", "(i)\n\nTABLE[:] = []\n"), 2),
        (
            "def act(me, world):\n    me.mark = 9\n",
            (ACT, "def act(me, world):\n    me.mark = 9\n"),
            9,
        ),
        (
            "\ufeff\t@one_at_a_time\r\n\tdef act(me, world):\r\n\t\tme.mark = len('''\r\n\t''')",
            (ACT, "def act(me, world):\n\tme.mark = len('''\n\t''')\n"),
            2,
        ),
        (
            "import math\nfrom sandbox import one_at_a_time\nSTEP = math.isqrt(49)",
            (
                "\n\n# How far it goes.\nSTEP = 1",
                "\nimport math\n\n# How far it goes.\nSTEP = math.isqrt(49)",
            ),
            10,
        ),
    ],
)
def test_what_is_sent_takes_its_place_and_the_rest_is_kept(text, edit, expected):
    world = world_with(BUG, count=1)
    assert send(world, text) == "bug: version 2"
    assert world.behaviour("bug").source == BUG.replace(*edit)
    assert mark(world) == expected and Path("behaviours/bug.py").read_text() == BUG


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("STEP = len(TABLE) * 10", 23),
        (
            "class Pace:\n    FAST = 5\ndef f():\n    return Pace.FAST + N\nN = 2\nSTEP = f()",
            10,
        ),
        ("STEP, HIGH = 5, 4", 9),
        ("STEP = 5; SPAN = 0", 7),
    ],
)
def test_what_a_constant_needs_comes_before_it(text, expected):
    world = world_with(BUG, count=1)
    send(world, text)
    assert mark(world) == expected


def test_a_whole_file_also_takes_away_a_decorator_and_what_filled_a_table():
    world = world_with(BUG, count=1)
    loop = "[]\nfor i in range(2):\n    TABLE.append(i)"
    send(world, text := BUG.replace("@one_at_a_time\n", "").replace(loop, "[7]"))
    assert (world.behaviour("bug").source, mark(world)) == (text, 3)


def test_every_bundled_file_sent_whole_changes_nothing():
    for text in (file.read_text() for file in (BUNDLED / "behaviours").glob("*.py")):
        splicer = Splicer(text)
        splicer.put(text, keep_decorators=True)
        assert splicer.text == text


def test_a_constant_that_is_sent_beats_a_slider_until_it_is_taken_back():
    world = world_with(BUG, count=1)
    world.params("bug").STEP, world.params("bug").SPAN = 100, 20
    send(world, "STEP = 1")
    assert mark(world) == 23
    world.behaviour("bug").revert()
    assert mark(world) == 122
    world.behaviour("bug").redo()
    assert mark(world) == 23


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("    me.mark = 1", 1, "from inside a function"),
        ("\n    if world.tick:\n        return", 3, "from inside a function"),
        ("    gain = STEP + 2", 1, "from inside a function"),
        ("        gain = 1\n    me.mark = 2", 1, "from inside a function"),
        ("STEP = 2\ndef act(me, world)\n    pass", 2, "SyntaxError"),
        ("STEP = 2\n\nSPAN = 1 / 0", 3, "ZeroDivisionError"),
        ("STEP = 2\ndef act(me):\n    pass", 2, "def act(me, world)"),
        ("def act(me, world):\n    me.mark = STEPS", 2, "did you mean 'STEP'"),
        ("def init(me, world):\n    me.more = 1\n    me.mark = 1 // 0", 3, "ZeroDivisionError"),
        pytest.param("STEP = 2\n" * 600, 501, "at most 500 statements", id="long"),
        ("# nothing", 1, "no function or constant"),
        ("STEP = 1\n\0", 2, "not UTF-8"),
    ],
)
def test_a_mistake_is_told_with_its_line_and_changes_nothing(text, line, cause):
    world = world_with(BUG, count=1)
    before = engine_of(world).capture().meta
    with pytest.raises(sandbox.InputError) as raised:
        send(world, text)
    assert (raised.value.file, raised.value.line) == ("<sent>", line)
    assert cause in raised.value.message and engine_of(world).capture().meta == before


def test_a_line_that_was_not_sent_is_shown_if_it_fails():
    with pytest.raises(sandbox.InputError, match=r"(?s)<bug>:8: TypeError.*SPAN = HIGH - LOW"):
        send(world_with(BUG), "LOW, HIGH = 1, 'a'")


@pytest.mark.parametrize("name", ["bug.py", "behaviours/bug.py"])
def test_a_file_stands_for_all_its_kinds_or_none_and_update_runs_once(name):
    world = world_with(BUG, count=1, kinds={"twin": {"behaviour": "bug", "count": 1}})
    world.vars.n, world.params("twin").STEP = 0, 0
    with pytest.raises(sandbox.InputError, match="ZeroDivisionError"):
        send(world, "def init(me, world):\n    me.more = 1 // STEP", name)
    assert world.behaviour("bug").source == BUG
    said = send(world, "SPAN = 10\ndef update(world):\n    world.vars.n += 1", name)
    assert said == "bug: version 2; twin: version 2"
    assert (mark(world), values(world, "mark", "twin"), world.vars.n) == (13, [12], 1)


@pytest.mark.parametrize(
    ("name", "cause"), [("bugs", "did you mean 'bug'"), ("aid.py", "a module that bug imports")]
)
def test_a_name_that_is_no_kinds(name, cause):
    write("aid", "A = 1")
    with pytest.raises(sandbox.InputError, match=cause):
        send(world_with("import aid"), "A = 2", name)


def test_the_command_finds_the_sandbox_by_the_file(session, file, tmp_path):
    text = "def act(me, world):\n    me.mark = 5\n"
    done = command("send", "--kind", str(file), input=text, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "walker: version 2\n")
    failed = command("send", "--kind", "walker", "STRIDE = 2\nme.mark = 6")
    assert failed.returncode == 1 and failed.stderr.startswith("<sent>:2: this is from inside")
    runs(session, 5)


def test_steps_outlast_a_failed_entry_and_a_crash_until_the_file_is_saved(session, file):
    for number in (1, 2):
        file.write_text(walker(number))
        runs(session, number)
    do(session, "step_version", "walker", -1)
    assert do(session, "typed_over", str(file)) == walker(1) and file.read_text() == walker(2)
    assert enter(session, "b = world.behaviour('walker'); b.revert(); b.act = None; 1 / 0").error
    os.kill(ask(session, "__import__('os').getpid()"), signal.SIGKILL)
    until(lambda: any("was restarted" in news.text for news in list(session.news)))
    runs(session, 1)
    do(session, "step_version", "walker", -1)
    runs(session, 0)
    assert "no earlier version" in session.do("step_version", "walker", -1).result(60).error
    file.write_text(walker(2))
    runs(session, 2)
