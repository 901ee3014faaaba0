"""A sweep on a real Dask scheduler and workers, started here on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
from cli.commanding import lines_in, rows_of, sandbox, start, wait_for

from sandbox import sweep
from sandbox.errors import InputError

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

WALKER = """\
import os, time
from habits import stride

FATE = 0

def act(me, world):
    me.pos = me.pos + me.random_direction() * stride()

def setup(world):
    world.measure("bonus", int(open("data/bonus.txt").read()))
    world.measure("walls", sum(world.wall[x, y] for x in range(5) for y in range(3)))

def update(world):
    if FATE == 1:
        os._exit(0)
    if gate := os.environ.get("GATE"):
        open(f"{gate}.{os.getppid()}", "w").close()
        while os.path.exists(gate):
            time.sleep(0.01)
"""


def make_workspace(home):
    """A helper module, a data file, maps named in three ways and a bundled nested world."""
    files = {
        "behaviours/walker.py": WALKER,
        "behaviours/habits.py": "def stride():\n    return 1\n",
        "data/bonus.txt": "42",
        "maps/a.txt": "#####\n#   #\n#####\n",
        "maps/b.txt": "#####\n     \n#####\n",
        "maps/c.txt": "## ##\n     \n#####\n",
        "worlds/inner.toml": f"map = '{home / 'maps/c.txt'}'",
        "worlds/w.toml": """
            map = "../maps/a.txt"
            timeout = 100
            kinds.walker.count = 2
            worlds.mine = { preset = "inner", at = [1, 1] }
            worlds.bundled = { preset = "runaway", at = [2, 1] }
        """,
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)


@pytest.fixture
def dask(tmp_path):
    """Starts Dask's own commands, each in an empty folder."""
    processes = []

    def run(name, *arguments):
        folder = tmp_path / name
        folder.mkdir()
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
            cwd=folder,
            env=os.environ | {"GATE": str(tmp_path / "gate"), "TMPDIR": str(folder)},
            stderr=subprocess.DEVNULL,
        )
        processes.append(process)
        return process

    yield run
    for process in processes:
        process.kill()
        process.wait()


def test_losing_a_worker_and_the_files_still_gives_the_local_table(tmp_path, dask):
    contact = tmp_path / "scheduler.json"
    dask("scheduler", "scheduler", "--port", "0", "--scheduler-file", str(contact))
    home, elsewhere = tmp_path / "home", tmp_path / "out"
    make_workspace(home)
    elsewhere.mkdir()
    arguments = ["sweep", "w", "--ticks", 4, "--seeds", 3, "--include", "data"]
    (home / "maps/points.csv").write_text("walker.FATE\n0\n1\n")
    arguments += ["--points", "maps/points.csv"]
    arguments += ["--vary", f"map=../maps/a.txt,maps/b.txt,{home / 'maps/c.txt'}"]
    assert sandbox(home, *arguments, "--csv", elsewhere / "local.csv").returncode == 1
    local = rows_of(elsewhere / "local.csv")
    assert [float(row["walls"]) for row in local[:9:3]] == [12, 10, 9]
    assert all("walker.py:15: " in row["error"] for row in local[9:])

    wait_for(lambda: lines_in(contact) and contact.read_text().rstrip().endswith("}"))
    address = json.loads(contact.read_text())["address"]
    workers = [dask(name, "worker", address, "--nthreads", "1", "--no-nanny") for name in "ab"]
    (tmp_path / "gate").touch()
    table = elsewhere / "cluster.csv"
    with start(home, *arguments, "--csv", table, "--scheduler", address) as process:
        try:
            wait_for(lambda: all((tmp_path / f"gate.{each.pid}").exists() for each in workers))
            for part in list(home.iterdir()):  # so nothing can be read from a shared disk
                shutil.rmtree(part)
            workers[0].kill()
            (tmp_path / "gate").unlink()
            _, message = process.communicate(timeout=120)
        finally:
            process.kill()
    assert message.startswith(("9 of 18 runs failed", "waiting for a worker")), message
    assert table.read_bytes() == (elsewhere / "local.csv").read_bytes()
    assert not list((tmp_path / "b").rglob("walker.py"))


def test_an_address_with_no_scheduler_is_bad_input(monkeypatch):
    monkeypatch.setattr("sandbox.experiments.sweep.cluster.CONNECTING_SECONDS", 0.2)
    with socket.socket() as ours:  # bound, so nobody else has it, but not listening
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            sweep("life", 1, scheduler=f"127.0.0.1:{ours.getsockname()[1]}")
