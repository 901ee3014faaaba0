"""A run writes over nothing that it should not, and says what it could not write."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest
from cli.commanding import COUNTER, rows_of, write_world
from cli.commanding import sandbox as command
from experiments.running import run
from making import write

import sandbox
from sandbox.engine import Engine
from sandbox.errors import InputError
from sandbox.experiments.outputs.destinations import check_destinations


@pytest.fixture(autouse=True)
def _a_world(tmp_path):
    write_world(tmp_path)


@contextmanager
def nothing_written():
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = files()
    yield
    assert files() == before


def test_a_forgotten_resume_costs_nothing(tmp_path):
    run("w.toml", 6, checkpoint="c.npz", csv="a.csv")
    files = ["--checkpoint", "c.npz", "--csv", "a.csv"]
    with nothing_written():
        done = command(tmp_path, "run", "w.toml", "--ticks", 2, *files)
    assert done.returncode == 2 and done.stderr.startswith("c.npz: ") and "--resume" in done.stderr


KEEPING = {"checkpoint": "c.npz", "csv": "a.csv", "resume": True}


@pytest.mark.parametrize(
    "world, settings, seed, words",
    [
        ("w.toml", ["walker.STEP=2"], 2, "with seed 1"),
        ("w.toml", ["walker.STEP=2", "seed=2"], None, "with seed 1"),
        ("w.toml", ["walker.STEP=3"], 1, "walker.params.STEP"),
        ("w.toml", [], 1, "walker.params.STEP"),
        ("w.toml", ["walker.STEP=2", "walker.count=4"], 1, "walker.count"),
        ("far/w.toml", ["walker.STEP=2"], 1, "size"),
        ("runaway", [], 1, "w with seed 1"),
    ],
)
def test_another_runs_checkpoint_is_refused(world, settings, seed, words):
    write("far/w.toml", "size = [5, 5]\n[kinds.walker]\ncount = 3\n")
    run("w.toml", 6, "walker.STEP=2", seed=1, **KEEPING)
    with nothing_written(), pytest.raises(InputError, match=f"another run.*{words}"):
        run(world, 9, *settings, seed=seed, **KEEPING)


def test_the_same_run_in_other_words_goes_on():
    run("w.toml", 4, "walker.STEP=2", seed=1, **KEEPING)
    rest = run("w.toml", 9, "kinds.walker.params.STEP=2", "timeout=9", **KEEPING)
    assert rest["digest"] == run("w.toml", 9, "walker.STEP=2", seed=1)["digest"]
    assert [int(row["tick"]) for row in rows_of("a.csv")] == list(range(10))


@pytest.mark.parametrize("start", ["s.npz", "maze.txt", "block.rle"])
def test_a_checkpoint_knows_the_file_that_it_began_from(start):
    def make(variant):
        run("w.toml", 1 + variant, seed=1, save="s.npz")
        write("maze.txt", f"#####\n# {' #'[variant]} #\n#   #\n#####\n")
        write("block.rle", f"x = 2, y = 2, rule = B3/S23:T6,6\n2o${'ob'[variant]}o!\n")

    make(0)
    first = run(start, 2, **KEEPING)["tick"]
    assert run(start, 3, **KEEPING)["tick"] == first + 1
    make(1)
    with nothing_written(), pytest.raises(InputError, match="another run"):
        run(start, 4, **KEEPING)


def test_a_refusal_on_resuming_comes_before_any_table_is_cut():
    run("w.toml", 6, **KEEPING)
    write("e.jsonl", "my notes\n")
    with nothing_written(), pytest.raises(InputError, match="not an event"):
        run("w.toml", 9, events="e.jsonl", **KEEPING)


TALKING = COUNTER + "        world.log('total', now=int(world.agents('walker').total.sum()))\n"


@pytest.mark.parametrize("option, name", [("csv", "a.csv"), ("fields", "a.csv"), ("events", "e")])
@pytest.mark.parametrize("ticks, step", [(6, 2), (3, 1)], ids=["another run's", "with a gap"])
def test_only_the_checkpoints_own_table_is_carried_on(tmp_path, option, name, ticks, step):
    write_world(tmp_path, TALKING)
    keeping = {"checkpoint": "c.npz", "resume": True, "seed": 1, option: name}
    run("w.toml", 6, **keeping)
    own = Path(name).read_bytes()
    run("w.toml", ticks, f"walker.STEP={step}", seed=1, **{option: name})
    with nothing_written(), pytest.raises(InputError, match="cannot be carried on"):
        run("w.toml", 9, **keeping)
    Path(name).write_bytes(own)
    run("w.toml", 9, **keeping)
    run("w.toml", 9, seed=1, **{option: "whole"})
    assert Path(name).read_bytes() == Path("whole").read_bytes()


def test_a_film_of_the_rest_is_not_named_as_the_whole():
    run("w.toml", 4, **KEEPING)
    run("w.toml", 6, **KEEPING, gif="a.gif")
    assert [path.name for path in Path().glob("*.gif")] == ["a.from-4.gif"]


def test_resuming_keeps_the_sound_and_film_of_the_ticks_before():
    media = {"gif": "a.gif", "midi": "a.mid"}
    run("w.toml", 4, **KEEPING, **media)
    before = Path("a.gif").read_bytes()
    for _ in range(2):
        run("w.toml", 6, **KEEPING, **media)
    assert Path("a.gif").read_bytes() == before
    assert {path.name for path in Path().glob("a.*.*")} == {"a.from-4.gif", "a.from-4.mid"}


@pytest.mark.parametrize(
    "option, name",
    [
        *[("--gif", name) for name in ("x.mp4", "x.WEBM", "x.png")],
        *[("--wav", "x.mp3"), ("--wav", "x.mid"), ("--midi", "x.wav"), ("--png", "x.jpg")],
        *[("--csv", name) for name in ("x.xlsx", "x.tsv", "x.csv.gz", "x.py", "x.npz")],
        *[("--fields", "x.parquet"), ("--series", "x.json"), ("--events", "x.csv")],
    ],
)
def test_a_name_that_promises_another_format_is_refused(option, name):
    check_destinations({"--gif": "a.GIF", "--wav": "take.1", "--csv": "a.txt", "--events": "e"})
    with pytest.raises(InputError, match=f"{name}: {option} "):
        check_destinations({option: name})


def test_two_names_of_one_file_are_one_output():
    os.link(write("a.csv", ""), "b.csv")
    with pytest.raises(InputError, match="both write"):
        check_destinations({"--csv": "a.csv", "--fields": "b.csv"})
    with pytest.raises(InputError, match="both write"):
        sandbox.sweep("w.toml", 1, csv="t.csv", series="t.csv.resume")


@pytest.mark.parametrize(
    "world, settings, files",
    [
        ("maze.txt", [], {"csv": "maze.txt"}),
        ("w.toml", ["map=maze.txt"], {"events": "./maze.txt"}),
        ("w.toml", [], {"csv": "rain.csv"}),
        ("w.toml", ["walker.DATA=sun.csv"], {"fields": "sun.csv"}),
        ("outer.toml", [], {"save": "w.toml"}),
        ("block.rle", [], {"save": "block.rle"}),
        ("s.npz", [], {"checkpoint": "s.npz", "resume": True}),
    ],
)
def test_an_input_is_not_an_output(tmp_path, world, settings, files):
    write_world(tmp_path, COUNTER + '    DATA = "rain.csv"\n')
    write("outer.toml", 'size = [3]\n[worlds.w]\npreset = "w"\nat = [1]\n')
    for name in ("maze.txt", "rain.csv", "sun.csv"):
        write(name, "####\n#  #\n####\n")
    write("block.rle", "x = 2, y = 2\n2o$2o!\n")
    run("w.toml", 1, save="s.npz")
    with nothing_written(), pytest.raises(InputError, match="read as input"):
        run(world, 1, *settings, **files)


def test_nor_is_it_a_sweeps():
    write("data.csv", "1")
    with nothing_written(), pytest.raises(InputError, match="read as input"):
        sandbox.sweep("w.toml", 1, include=["data.csv"], csv="data.csv")


def test_a_world_may_be_saved_over_itself_and_says_what_that_leaves_out():
    assert "w.toml starts from tick 0, without" in run("w.toml", 1, save="w.toml")["notices"]
    run("w.toml", 1, save="s.npz")
    run("s.npz", 2, save="s.npz")
    assert sandbox.load("s.npz").tick == 3


@pytest.mark.skipif(os.name != "posix", reason="limits the size of files")
@pytest.mark.parametrize(
    "option, name",
    [
        *[("csv", "a.csv"), ("fields", "f.csv"), ("events", "e.jsonl"), ("gif", "a.gif")],
        *[("png", "a.png"), ("wav", "a.wav"), ("midi", "a.mid"), ("checkpoint", "c.npz")],
        *[("save", "s.npz"), ("video", "a.mp4")],
    ],
)
def test_a_failed_write_names_its_file_and_leaves_no_half_row(tmp_path, option, name):
    import resource

    write_world(tmp_path, "def act(me, world):\n    me.bleep(440)\n    me.log('here')\n")
    run("w.toml", 1, **{option: f"warm-{name}"})  # caches and imports are written first
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, limits[1]))
    try:
        with pytest.raises((OSError, InputError)) as raised:
            run("w.toml", 80, **{option: name})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert name in str(raised.value) and "too large" in str(raised.value)
    assert not list(Path().glob(".*.part"))
    if option in ("csv", "fields", "events"):
        assert not Path(name).read_bytes().rpartition(b"\n")[2]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is full")
def test_a_full_device_is_named(tmp_path):
    done = command(tmp_path, "run", "w.toml", "--ticks", 1, "--csv", "/dev/full")
    assert (done.returncode, done.stderr) == (2, "/dev/full: No space left on device\n")


def test_ticks_that_no_file_needs_run_together(monkeypatch):
    asked, advance = [], Engine.advance
    monkeypatch.setattr(Engine, "advance", lambda e, most: asked.append(most) or advance(e, most))
    files = {"csv": "a.csv", "fields": "b.csv", "png": "c.png"}
    written = {}
    for tier in ("interpreted", "compiled"):
        outcome = run("runaway", 25, seed=1, every=10, tier=tier, **files)
        written[tier] = outcome["digest"], [Path(each).read_bytes() for each in files.values()]
    assert written["compiled"] == written["interpreted"] and max(asked) == 10
