"""The commands other than `run` and `sweep`, and what all of them do with bad input."""

import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from cli.commanding import result_of, sandbox, write_world

from sandbox.cli import main
from sandbox.cli.app import app


def in_process(capsys, *arguments):
    with pytest.raises(SystemExit) as ending:
        main(list(arguments))
    return ending.value.code, *capsys.readouterr()


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_version(capsys):
    assert in_process(capsys, "--version") == (0, f"sandbox {version('sandbox')}\n", "")


def test_help_names_every_command_and_keeps_brackets(capsys):
    _, listing, _ = in_process(capsys, "--help")
    for command in ("view", "repl", "attach", "send", "replay", "run", "sweep", "list", "check"):
        assert f"\n  {command} " in listing
    assert "size=[64,64]" in in_process(capsys, "run", "-h")[1]


@pytest.mark.parametrize(
    "arguments, expected",
    [([], (None, None)), (["life"], ("life", None)), (["--seed", "3", "life"], ("life", 3))],
)
def test_the_view_is_the_default_command(capsys, monkeypatch, arguments, expected):
    import typer

    opened = []

    def view(world: str = typer.Argument(None), seed: int | None = None):
        opened.append((world, seed))

    [entry] = [entry for entry in app.registered_commands if entry.callback.__name__ == "view"]
    monkeypatch.setattr(entry, "callback", view)
    assert in_process(capsys, *arguments)[0] == 0
    assert opened == [expected]


def test_a_misspelt_command_is_not_taken_for_a_world(capsys):
    code, _, message = in_process(capsys, "swep", "life")
    assert (code, message) == (
        2,
        "there is no command or world called 'swep'; did you mean 'sweep'?\n",
    )


@pytest.mark.parametrize(
    "typed, advice",
    [
        ("rnu life", "did you mean 'run'"),
        ("help", "did you mean '--help'"),
        ("life --ticks 5", "sandbox run life --ticks 5"),
        ("replay last --json", "a live run makes one"),
        ("run walker --ticks 1", "[kinds.walker]"),
    ],
)
def test_a_beginners_command_gets_a_way_forward(tmp_path, typed, advice):
    (tmp_path / "behaviours").mkdir()
    (tmp_path / "behaviours/walker.py").write_text("def act(me, world): pass")
    done = sandbox(tmp_path, *typed.split())
    assert done.returncode == 2
    assert advice in done.stderr


@pytest.mark.parametrize(
    "typed, offered",
    [("sandbox ru", {"run", "runaway"}), ("sandbox run boi", {"boids"}), ("sandbox ", {"sweep"})],
)
def test_completion_offers_commands_and_worlds(tmp_path, typed, offered):
    request = {"_SANDBOX_COMPLETE": "complete_bash", "COMP_WORDS": typed}
    request["COMP_CWORD"] = str(typed.count(" "))
    assert offered <= set(sandbox(tmp_path, env=os.environ | request).stdout.split())


def test_the_command_itself_imports_nothing_heavy():
    code = "import sys, sandbox.cli.app, sandbox.process.child; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "typer" in loaded.split()
    assert not {"numpy", "rich", "textual", "llvmlite", "joblib"} & set(loaded.split())


def test_list_shows_the_workspace_too_and_obeys_no_escape_code(capsys, tmp_path):
    (tmp_path / "worlds").mkdir()
    (tmp_path / "worlds/mine.toml").write_text('about = "[red]\\u001b[2J\\nhi"\nsize = [3]')
    lines = [line.split(None, 1) for line in in_process(capsys, "list")[1].splitlines()]
    assert ["mine", "[red]\\x1b[2J hi"] in lines
    assert {"life", "boids", "runaway"} <= {line[0] for line in lines}


def test_new_makes_a_workspace_whose_edits_count_and_are_never_replaced(capsys, tmp_path):
    assert in_process(capsys, "new", "my place")[0] == 0
    workspace = tmp_path / "my place"
    assert (workspace / "sessions").is_dir()
    edited = workspace / "behaviours/runaway.py"
    edited.write_text("def setup(world):\n    world.measure('mine', 1)\n")
    (workspace / "worlds/life.toml").unlink()
    assert in_process(capsys, "new", "my place")[1].startswith("Copied 1 file")
    assert result_of(workspace, "runaway", "--ticks", 0)["measures"] == {"mine": 1}


def test_new_refuses_a_file(capsys, tmp_path):
    (tmp_path / "notes").write_text("mine")
    code, _, message = in_process(capsys, "new", "notes")
    assert code == 2 and message.startswith("notes: ")


def test_check_gives_the_tier_and_the_line_that_decided_it(tmp_path):
    (tmp_path / "quick.py").write_text("def act(me, world):\n    me.age = 1\n")
    (tmp_path / "slow.py").write_text("import json\ndef act(me, world):\n    json.dumps(1)\n")
    init = "def init(me, world): eval('1')\n"
    (tmp_path / "born.py").write_text(init + "def act(me, world): me.age = 1\n")
    (tmp_path / "both.py").write_text(init + "def act(me, world): eval('2')\n")
    done = sandbox(tmp_path, "check", "quick.py", "slow.py", "life", "born.py", "both.py")
    assert done.returncode == 0, done.stderr
    assert "quick.py: compiled" in done.stdout and "cell: compiled" in done.stdout
    assert "slow.py: interpreted" in done.stdout and "slow.py:3: " in done.stdout
    assert "born.py: compiled except init" in done.stdout and "born.py:1: " in done.stdout
    assert "both.py: interpreted" in done.stdout and "both.py:2: " in done.stdout


TAKER = """\
from sandbox import one_at_a_time
def init(me, world):
    me.best = 0
def act(me, world):
    print("tick", world.tick)
    if world.tick == 7 and me.id > 0:
        other = world.agents()[0]
        other.best = other.best + 1
@one_at_a_time
def rest(me, world):
    me.left = 1 / (9 - world.tick)
"""


@pytest.mark.parametrize("what, calls", [("w.toml", 2), ("walker.py", 2), ("alone.py", 19)])
def test_check_counts_a_late_clash_and_names_the_rounds(tmp_path, what, calls):
    write_world(tmp_path, TAKER)
    (tmp_path / "alone.py").write_text(TAKER)
    done = sandbox(tmp_path, "check", what)
    assert done.returncode == 0, done.stderr
    assert f".py:8: {calls} calls ran again in 9 ticks" in done.stdout
    assert "other.best = other.best + 1" in done.stdout
    assert "rounds, one at a time: rest" in done.stdout
    assert "later, at tick 9: " in done.stdout and ".py:11: ZeroDivisionError" in done.stdout
    assert "tick 2" in done.stderr and "tick 3" not in done.stderr


def test_check_finds_a_behaviour_by_its_name(tmp_path):
    (tmp_path / "behaviours").mkdir()
    (tmp_path / "behaviours/quick.py").write_text("def act(me, world):\n    me.age = 1\n")
    done = sandbox(tmp_path, "check", "quick", "quick.py")
    assert done.stdout == "quick: compiled\nquick.py: compiled\n", done.stderr


@pytest.mark.parametrize(
    "source, line", [("\ndef act(me, world)\n", 2), ("import os\n\nos._exit(0)\n", 3)]
)
def test_check_exits_1_on_a_broken_behaviour(tmp_path, source, line):
    (tmp_path / "bad.py").write_text(source)
    done = sandbox(tmp_path, "check", "bad.py")
    assert done.returncode == 1
    assert f"bad.py:{line}: " in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["run", "runawya", "--ticks", 1], "did you mean 'runaway'?"),
        (["run", "w.toml", "--ticks", 1], "w.toml:2: unknown key"),
        (["run", "runaway", "--ticks", 1, "--set", "runaway.TRUN=1"], "did you mean 'TURN'?"),
        (["check", "w.toml"], "w.toml:2: unknown key"),
        (["check", "absent.py"], "absent.py: "),
    ],
)
def test_bad_input_exits_2_with_one_line(tmp_path, arguments, words):
    write_world(tmp_path, top="size = [4]\nedgs = 'wrap'")
    done = sandbox(tmp_path, *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr


@pytest.mark.parametrize(
    "options, words",
    [
        (["--csv", "absent/a.csv"], "there is no folder absent"),
        (["--gif", "."], "this is a folder"),
        (["--plot", "a.txt"], ".png or .svg or .pdf"),
        (["--csv", "a", "--events", "./a"], "would both write"),
        (["--csv", "w.toml"], "would overwrite"),
        (["--csv", "-", "--json"], "cannot share standard output"),
        (["--resume"], "needs --checkpoint"),
        (["--tier", "quick"], "--tier"),
        (["--every", "0"], "--every"),
    ],
)
def test_bad_options_are_refused_before_the_run(capsys, tmp_path, options, words):
    write_world(tmp_path, "open('ran', 'w')")
    code, _, message = in_process(capsys, "run", "w.toml", "--ticks", "1", *options)
    assert code == 2 and words in message
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "package, arguments, extra",
    [
        ("matplotlib", ["run", "--plot", "a.png"], "'plot' extra"),
        ("distributed", ["sweep", "--scheduler", ""], "'cluster' extra"),
    ],
)
def test_a_missing_extra_is_named_before_the_run(capsys, monkeypatch, package, arguments, extra):
    monkeypatch.setitem(sys.modules, package, None)
    code, _, message = in_process(capsys, *arguments, "life", "--ticks", "1")
    assert code == 2 and extra in message
