"""`sandbox run`, and the files it writes."""

import json
import os
import signal
import wave

import numpy as np
import pytest
from cli.commanding import (
    COUNTER,
    lines_in,
    result_of,
    rows_of,
    sandbox,
    start,
    wait_for,
    write_world,
)
from PIL import Image, ImageSequence

from sandbox import load

posix_only = pytest.mark.skipif(os.name != "posix", reason="sends signals")

BREEDER = """
    def init(me, world):
        me.age = 0
        me.word = "=1+1"
        me.colour = "#ff0000"

    def act(me, world):
        me.age += 1
        me.bleep(440)
        if me.age == 2:
            me.spawn(age=0)
            me.log("bred", time=0.25, where=me.pos)
        if me.age == 3:
            me.die()

    def update(world):
        world.measure("walker", -world.tick)
        if world.count("walker") == 1 and world.agents("walker").id[0] > 1:
            world.measure("=$late$", 7)
"""


def events_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_json_is_one_object_that_matches_the_same_run_in_python(tmp_path):
    preset = write_world(tmp_path, COUNTER + "        print('chatter')\n")
    options = ["--seed", 4, "--set", "walker.STEP=2", "--tier", "interpreted", "--json"]
    done = sandbox(tmp_path, "run", "w.toml", "--ticks", 5, *options)
    world = load(preset, seed=4, set={"walker.STEP": 2})
    world.step(5)
    result = json.loads(done.stdout)
    assert 0 < result.pop("seconds") < 60
    assert result == {
        "tick": 5,
        "seed": 4,
        "digest": world.digest(),
        "stopped": None,
        "counts": {"walker": 3},
        "tiers": {"walker": "interpreted"},
        "measures": {"total": 30},
    }
    assert done.stderr == "chatter\n" * 6


def test_a_run_ends_at_stop_and_json_has_no_nan(tmp_path):
    write_world(
        tmp_path,
        """
        import os
        def update(world):
            os.write(1, b"behind Python's back")
            world.measure("ratio", float("nan"))
            world.stop("done")
        """,
    )
    result = result_of(tmp_path, "w.toml", "--ticks", 100)
    assert (result["tick"], result["stopped"], result["measures"]) == (1, "done", {"ratio": None})


def test_a_table_can_be_piped_and_the_run_stays_quiet(tmp_path):
    write_world(tmp_path)
    done = sandbox(tmp_path, "run", "w.toml", "--ticks", 5, "--every", 2, "--csv", "-")
    assert done.stdout.split() == ["tick,walker,total", "0,3,0", "2,3,6", "4,3,12", "5,3,15"]
    assert done.stderr == ""


class TestEveryOutputAtOnce:
    @pytest.fixture(scope="class")
    @staticmethod
    def out(tmp_path_factory):
        folder = tmp_path_factory.mktemp("outputs")
        write_world(folder, BREEDER, "size = [6, 4]\nrate = 10", "at = [[1, 2]]")
        names = {"csv": "a.csv", "fields": "f.csv", "events": "e.jsonl", "plot": "p.svg"}
        names |= {"png": "a.png", "gif": "a.gif", "wav": "a.wav", "midi": "a.mid", "save": "a.npz"}
        options = [word for option, name in names.items() for word in (f"--{option}", name)]
        done = sandbox(folder, "run", "w.toml", "--ticks", 6, "--seed", 1, "--show", *options)
        assert (done.returncode, done.stderr) == (0, "")
        (folder / "stdout").write_text(done.stdout, encoding="utf-8")
        return folder

    def test_csv_takes_late_and_clashing_names(self, out):
        rows = rows_of(out / "a.csv")
        assert list(rows[0]) == ["tick", "walker", "walker (measure)", "'=$late$"]
        assert [row["walker"] for row in rows] == list("1121212")
        assert (rows[0]["'=$late$"], rows[-1]["'=$late$"]) == ("", "7")
        assert float(rows[-1]["walker (measure)"]) < 0

    def test_fields_keep_a_formula_as_text(self, out):
        rows = rows_of(out / "f.csv")
        assert len(rows) == 10
        first = {key: rows[0][key] for key in ("tick", "kind", "x", "y", "age", "word")}
        assert first == {
            "tick": "0",
            "kind": "walker",
            "x": "1",
            "y": "2",
            "age": "0",
            "word": "'=1+1",
        }

    def test_births_less_deaths_are_the_living(self, out):
        events = events_in(out / "e.jsonl")
        born, died = ({e["id"] for e in events if e["event"] == x} for x in ("birth", "death"))
        assert born - died == set(load(out / "a.npz").agents().id)
        bred = [event for event in events if event["event"] == "bred"]
        assert (bred[0]["time"], bred[0]["where"]) == (0.25, [1, 2])
        parents = [event["parent"] for event in events if event["event"] == "birth"]
        assert parents[-3:] == [event["id"] for event in bred]

    def test_the_chart_is_labelled(self, out):
        chart = (out / "p.svg").read_text()
        for label in ("tick", "agents", "walker", "=$late$", "w, seed 1"):
            assert f">{label}</text>" in chart

    def test_the_gif_runs_from_the_start_to_the_png(self, out):
        with Image.open(out / "a.gif") as gif, Image.open(out / "a.png") as png:
            frames = [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]
            assert (len(frames), gif.info["duration"]) == (7, 100)
            assert (frames[-1] == np.array(png)).all()
        cells = frames[0][12::24, 12::24]
        assert np.argwhere((cells == (255, 0, 0)).all(axis=2)).tolist() == [[2, 1]]

    def test_the_text_picture_shows_each_agent(self, out):
        picture = "".join((out / "stdout").read_text(encoding="utf-8").splitlines()[:2])
        assert picture.count("▀") + picture.count("▄") + 2 * picture.count("█") == 2

    def test_the_sound_lasts_as_long_as_the_run(self, out):
        with wave.open(str(out / "a.wav")) as sound:
            assert sound.getnframes() / sound.getframerate() == pytest.approx(0.6, abs=0.1)
            assert any(sound.readframes(10_000))
        assert (out / "a.mid").read_bytes().startswith(b"MThd")


@posix_only
def test_ctrl_c_leaves_every_file_valid(tmp_path):
    write_world(tmp_path, BREEDER, kind="count = 2")
    files = ["--csv", "a.csv", "--events", "e.jsonl", "--gif", "a.gif", "--save", "a.npz"]
    with start(tmp_path, "run", "w.toml", "--ticks", 10**9, "--json", *files) as process:
        wait_for(lambda: lines_in(tmp_path / "a.csv") > 5)
        os.killpg(process.pid, signal.SIGINT)
        output, message = process.communicate(timeout=60)
    tick = json.loads(output)["tick"]
    assert (process.returncode, message) == (130, f"interrupted at tick {tick}\n")
    assert [int(row["tick"]) for row in rows_of(tmp_path / "a.csv")] == list(range(tick + 1))
    assert events_in(tmp_path / "e.jsonl")[-1]["tick"] >= tick - 3
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == tick + 1
    assert load(tmp_path / "a.npz").tick == tick


def test_a_crashed_run_resumes_to_the_files_of_an_unbroken_one(tmp_path):
    crash = """
        if world.agents().id.max() > 12 and os.path.exists("crash"):
            os._exit(0)
    """
    write_world(tmp_path, "    import os" + BREEDER + crash, kind="count = 2")

    def run(name, *options):
        files = ["--csv", f"{name}.csv", "--fields", f"{name}.f", "--events", f"{name}.e"]
        arguments = ["w.toml", "--ticks", 20, "--every", 3, "--seed", 1, "--json"]
        return sandbox(tmp_path, "run", *arguments, *files, *options)

    whole = json.loads(run("whole").stdout)
    keeping = ["--checkpoint", "c.npz", "--checkpoint-every", 5, "--resume"]
    (tmp_path / "crash").touch()
    assert run("broken", *keeping).returncode == 1
    assert load(tmp_path / "c.npz").tick == 10
    (tmp_path / "crash").unlink()
    resumed = json.loads(run("broken", *keeping).stdout)
    assert (resumed["tick"], resumed["digest"]) == (20, whole["digest"])
    for suffix in ("csv", "f", "e"):
        expected = (tmp_path / f"whole.{suffix}").read_text()
        assert (tmp_path / f"broken.{suffix}").read_text() == expected
    other = sandbox(tmp_path, "run", "life", "--ticks", 30, *keeping)
    assert other.returncode == 2 and "c.npz: " in other.stderr


@pytest.mark.parametrize(
    "kinds, drawn", [('[kinds.rock]\nbehaviour = ""\nat = [[1, 0]]', "░▀░"), ("", "░░░")]
)
def test_without_colour_a_layer_hides_no_agent(tmp_path, kinds, drawn):
    (tmp_path / "w.toml").write_text(f"size = [3, 2]\n[layers.food]\ninitial = 1.0\n{kinds}")
    done = sandbox(tmp_path, "run", "w.toml", "--ticks", 1, "--show")
    assert done.stdout.splitlines()[0] == drawn
