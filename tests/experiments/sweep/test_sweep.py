"""Sweeps on this machine, from Python and from the command."""

import csv
import io
import os
import re
import signal
import statistics
from pathlib import Path

import pytest
from cli.commanding import COUNTER, lines_in, rows_of, start, wait_for, write_world
from cli.commanding import sandbox as command

import sandbox
from sandbox.errors import InputError

# Notes each start, and holds the runs with STEP 3 for as long as the file "hold" exists.
GATED = """
    import os, time
    STEP = 1

    def update(world):
        with open("started", "a") as file:
            print(STEP, file=file)
        while STEP == 3 and os.path.exists("hold"):
            time.sleep(0.01)
        world.measure("luck", world.rng.random())
"""

DICE = """
    SCALE = 1
    SHIFT = 0

    def setup(world):
        world.measure("roll", 0)

    def update(world):
        roll = int(world.rng.integers(1, 7))
        world.measure("roll", roll * SCALE + SHIFT)
        if roll > 4:
            world.stop("high")
"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_row_is_the_run_that_python_gives(tmp_path):
    write_world(tmp_path)
    vary = {"size": [(16, 16), (24, 24)], "walker.STEP": range(1, 3)}
    rows = sandbox.sweep("w.toml", 5, [7, 3], vary, set={"kinds.walker.count": 4}, jobs=2)
    expected = []
    for size in ([16, 16], [24, 24]):
        for step in (1, 2):
            for seed in (7, 3):
                varied = {"size": size, "walker.STEP": step}
                world = sandbox.load("w.toml", seed=seed, set=varied | {"kinds.walker.count": 4})
                world.step(5)
                ending = {"tick": 5, "stopped": None, "digest": world.digest(), "error": None}
                expected.append(
                    varied | {"seed": seed} | ending | {"walker": 4, "total": 20 * step}
                )
    assert rows == expected


def test_the_command_prints_the_table_and_writes_the_series(tmp_path):
    write_world(tmp_path, COUNTER + "        world.stop('=cmd') if STEP == 2 else print('hi')\n")
    options = ["--seeds", 2, "--vary", "walker.STEP=1,3", "--series", "s.csv", "--every", 2]
    done = command(tmp_path, "sweep", "w.toml", "--ticks", 3, *options)
    assert (done.returncode, done.stderr) == (0, "hi\n")
    table = [
        (r["walker.STEP"], r["seed"], r["total"]) for r in csv.DictReader(io.StringIO(done.stdout))
    ]
    assert table == [("1", "1", "9"), ("1", "2", "9"), ("3", "1", "27"), ("3", "2", "27")]
    series = [(row["tick"], row["total"]) for row in rows_of(tmp_path / "s.csv")]
    assert (
        series
        == [("0", "0"), ("2", "6"), ("3", "9")] * 2 + [("0", "0"), ("2", "18"), ("3", "27")] * 2
    )


def test_a_failed_run_is_a_row_and_the_rest_go_on(tmp_path):
    write_world(
        tmp_path,
        """
        import os, re
        FATE = "well"
        def update(world):
            if FATE == "raise": 1 / 0
            if FATE == "exit": os._exit(0)
            if FATE == "hang": re.match("(a*)*b", "a" * 99)
            world.stop("=1+1")
        """,
        "size = [9]\ntimeout = 1",
    )
    vary = ["--vary", "walker.FATE=raise,exit,hang,well", "--vary", "kinds.walker.count=99,1"]
    done = command(tmp_path, "sweep", "w.toml", "--ticks", 2, *vary, "--csv", "t.csv", "--jobs", 1)
    assert done.returncode == 1 and done.stderr.startswith("7 of 8 runs failed")
    rows = rows_of(tmp_path / "t.csv")
    assert all("do not fit" in row["error"] for row in rows[::2])
    for row, line in zip(rows[1::2], (4, 5, 6), strict=False):
        assert f"walker.py:{line}: " in row["error"] and not row["digest"]
    assert (rows[-1]["error"], rows[-1]["stopped"]) == ("", "'=1+1")


@pytest.mark.parametrize(
    "options, words",
    [
        ({"vary": {"walker.STPE": [1, 2]}}, "did you mean 'STEP'"),
        ({"vary": {"size": []}}, "no values"),
        ({"vary": {"size": 5}}, "a list of values"),
        ({"vary": {"seed": [1]}}, "use --seeds"),
        ({"vary": {"rate": [1]}, "set": {"rate": 2}}, "both set and varied"),
        ({"seeds": 10**12}, "at most 1,000,000 runs"),
        ({"seeds": 2000, "vary": {"rate": range(2000)}}, "4,000,000 runs"),
        ({"jobs": 0}, "--jobs"),
        ({"plot": "p.png", "against": "size"}, "--against must be tick"),
        ({"series": "absent/s.csv"}, "no folder"),
    ],
)
def test_a_sweep_that_cannot_work_is_refused_and_writes_nothing(tmp_path, options, words):
    write_world(tmp_path)
    (tmp_path / "t.csv").write_text("an older table")
    with pytest.raises(InputError, match=words):
        sandbox.sweep("w.toml", 1, csv="t.csv", **options)
    assert (tmp_path / "t.csv").read_text() == "an older table"


class TestInterruption:
    ARGUMENTS = ["sweep", "w.toml", "--ticks", 1, "--seeds", 2, "--vary", "walker.STEP=1..4"]
    ARGUMENTS += ["--csv", "t.csv", "--jobs", 2]

    def held(self, folder):
        """A sweep that has finished four of its eight runs, and is waiting in the next two."""
        write_world(folder, GATED, "size = [9]\ntimeout = 100")
        (folder / "hold").touch()
        process = start(folder, *self.ARGUMENTS)
        wait_for(lambda: lines_in(folder / "t.csv") == 5 and lines_in(folder / "started") == 6)
        return process

    @pytest.mark.skipif(os.name != "posix", reason="sends signals")
    @pytest.mark.parametrize("how, status", [("SIGINT", 130), ("SIGKILL", -9)])
    def test_it_resumes_with_only_the_missing_runs(self, tmp_path, how, status):
        with self.held(tmp_path) as process:
            os.killpg(process.pid, getattr(signal, how))
            _, message = process.communicate(timeout=60)
        assert process.returncode == status and "Traceback" not in message
        assert len(rows_of(tmp_path / "t.csv")) == 4
        with (tmp_path / "t.csv.resume").open("a") as log:
            log.write('[5,{"tick"')  # as a kill in the middle of a write leaves it
        for name in ("hold", "started"):
            (tmp_path / name).unlink()
        assert "resuming after 4 of 8" in command(tmp_path, *self.ARGUMENTS).stderr
        assert sorted((tmp_path / "started").read_text().split()) == ["3", "3", "4", "4"]
        assert not (tmp_path / "t.csv.resume").exists()
        sandbox.sweep("w.toml", 1, 2, {"walker.STEP": [1, 2, 3, 4]}, csv="whole.csv", jobs=1)
        assert (tmp_path / "t.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()

    def test_one_table_never_mixes_two_versions_of_a_behaviour(self, tmp_path):
        with self.held(tmp_path) as process:
            edited = (tmp_path / "walker.py").read_text().replace("world.rng.random()", "5")
            (tmp_path / "walker.py").write_text(edited)
            (tmp_path / "hold").unlink()
            _, message = process.communicate(timeout=60)
        assert process.returncode == 1 and "walker.py: this changed during the sweep" in message
        assert "starting afresh" in command(tmp_path, *self.ARGUMENTS).stderr
        assert [float(row["luck"]) for row in rows_of(tmp_path / "t.csv")] == [5] * 8


class TestChart:
    @pytest.fixture
    def drawn(self, tmp_path, monkeypatch):
        """The axes of the figures that get saved."""
        from matplotlib.figure import Figure

        write_world(tmp_path, DICE)
        axes, save = [], Figure.savefig

        def spy(figure, *arguments, **options):
            axes.extend(figure.axes)
            save(figure, *arguments, **options)

        monkeypatch.setattr(Figure, "savefig", spy)
        return axes

    def test_against_a_key_it_shows_mean_and_deviation(self, drawn):
        vary = {"walker.SCALE": [3, 1], "walker.SHIFT": [0, 50]}
        rows = sandbox.sweep("w.toml", 1, 6, vary, plot="p.png", jobs=1)
        [axes] = drawn
        assert (axes.get_xlabel(), axes.get_ylabel()) == ("walker.SCALE", "roll")
        assert axes.get_legend().get_texts()[1].get_text() == "walker.SHIFT = 50"
        groups = [[row["roll"] for row in rows[first : first + 6]] for first in (18, 6)]
        assert list(axes.lines[1].get_xdata()) == [1, 3]
        assert axes.lines[1].get_ydata() == pytest.approx([statistics.mean(g) for g in groups])
        top = axes.collections[1].get_paths()[0].vertices[:, 1].max()
        assert top == pytest.approx(statistics.mean(groups[1]) + statistics.stdev(groups[1]))

    def test_against_time_a_stopped_run_keeps_its_last_value(self, drawn):
        rows = sandbox.sweep("w.toml", 100, 8, plot="p.png", jobs=1)
        assert len({row["tick"] for row in rows}) > 1
        ticks, means = drawn[0].lines[0].get_data()
        assert list(ticks) == list(range(max(row["tick"] for row in rows) + 1))
        assert (means[0], means[-1]) == (0, pytest.approx(statistics.mean(r["roll"] for r in rows)))

    def test_a_misspelt_measure_costs_no_runs(self, drawn, capsys):
        with pytest.raises(InputError, match="did you mean 'roll'"):
            sandbox.sweep("w.toml", 1, 2, csv="t.csv", plot="p.png", measure="rol", jobs=1)
        sandbox.sweep("w.toml", 1, 2, csv="t.csv", plot="p.png", measure="roll", jobs=1)
        assert "resuming after 2 of 2" in capsys.readouterr().err and len(drawn) == 1


def test_the_documented_flatland_sweeps_show_enemies_dying_sooner_among_more_walls(tmp_path):
    page = (Path(__file__).parents[3] / "docs/experiments.md").read_text(encoding="utf-8")
    enemies, teleports = re.findall(r"^\$ sandbox (sweep flatland .*)", page, re.MULTILINE)
    done = command(tmp_path, *enemies.split(), "--seeds", 3, "--ticks", 10)
    assert done.returncode == 0, done.stderr
    left = [int(row["enemies"]) for row in rows_of(tmp_path / "enemies.csv")]
    assert sum(left[:3]) > sum(left[-3:])
    assert command(tmp_path, *teleports.split(), "--seeds", 1, "--ticks", 1).returncode == 0
    assert {path.name for path in tmp_path.glob("*.png")} == {"enemies.png", "teleports.png"}
