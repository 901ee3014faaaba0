"""Whatever a behaviour does, a headless run ends, with exit status 1 and the line."""

import os
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
from cli.commanding import lines_in, rows_of, sandbox, start, wait_for, write_world
from process.faults import FAULTS, HABITS, IN_TURN, furnish_habit

from sandbox.experiments.sweep.plan import make_plan
from sandbox.process.child import HeadlessChild
from sandbox.process.crash_log import CrashLog

pytestmark = pytest.mark.skipif(os.name != "posix", reason="calls the C library")

PRELUDE = "import ctypes, os, re, sys, threading, time\n"

# The place, the mischief, and words of the message.
TRIALS = [(place, fault) for fault in FAULTS.values() for place in fault.headless.split()]
MISCHIEF = [(place, fault.code, fault.words) for place, fault in TRIALS]


def source(place, mischief):
    """The mischief comes last; on line 3, unless it is done in turn."""
    parameters = "me, world" if place in ("act", "init") else "world"
    opening = "if True:" if place == "import" else f"def {place}({parameters}):"
    if place in IN_TURN:
        opening = "def init(me, world): me.mark = 0\n" + IN_TURN[place].rstrip()
    return PRELUDE + opening + "".join(f"\n    {line}" for line in mischief.splitlines())


@pytest.fixture(scope="module")
def endings(tmp_path_factory):
    """A few at once: many only wait, but more would starve the tests that run beside them."""

    def ending(folder, case):
        place, mischief, _ = case
        write_world(folder, source(place, mischief), "size = [9]\ntimeout = 1", name="zoë")
        return sandbox(folder, "run", "w.toml", "--ticks", 3, "--json")

    folders = [tmp_path_factory.mktemp("café") for _ in MISCHIEF]
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(ending, folders, MISCHIEF))


@pytest.mark.parametrize("case", range(len(MISCHIEF)), ids=[f"{p}: {m}" for p, m, _ in MISCHIEF])
def test_the_run_exits_1_with_file_and_line(endings, case):
    done = endings[case]
    place, mischief, words = MISCHIEF[case]
    assert (done.returncode, done.stdout) == (1, "")
    line = int(re.search(r"zoë\.py:(\d+): ", done.stderr)[1])
    last = len(source(place, mischief).splitlines())
    assert last - mischief.count("\n") <= line <= last
    assert words in done.stderr and "Traceback" not in done.stderr


def test_the_cause_is_told_as_in_a_live_world(endings):
    for (_, fault), done in zip(TRIALS, endings, strict=True):
        assert fault.cause.replace("0.3 s", "1 s") in done.stderr


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_of_scripts_is_no_fault(tmp_path, habit):
    furnish_habit(tmp_path, habit)
    safe_path = os.environ | {"PYTHONSAFEPATH": "1"}  # as the installed command has it
    done = sandbox(tmp_path, "run", "w.toml", "--ticks", 1, env=safe_path)
    assert done.returncode == 0, done.stderr
    assert "café" in done.stdout.splitlines()


def test_a_kill_from_outside_says_where_the_code_was_last_seen(tmp_path):
    write_world(tmp_path, source("setup", "time.sleep(999)"), "size = [9]\ntimeout = 999")
    arguments = make_plan("w.toml", 1, 1, {}, {}, "interpreted", 1, []).arguments(0)
    with closing(HeadlessChild()) as child, ThreadPoolExecutor() as pool:
        call = pool.submit(
            child.call, "sandbox.experiments.sweep.trial:run", arguments, print, print
        )
        try:
            wait_for(lambda: (child.folder / "progress").exists())
            wait_for(CrashLog(child.folder).last_seen)
        finally:
            child.process.send_signal(signal.SIGKILL)
        assert re.search(r"walker\.py:3: .*SIGKILL.*last seen", str(call.exception()))


def test_a_tick_may_outlast_the_timeout_when_no_single_call_does(tmp_path):
    write_world(
        tmp_path, source("act", "time.sleep(0.02)"), "size = [200]\ntimeout = 1", "count=170"
    )
    assert sandbox(tmp_path, "run", "w.toml", "--ticks", 1).returncode == 0


def test_a_flood_of_print_is_only_throttled(tmp_path):
    write_world(tmp_path, source("act", "for i in range(20_000): print('spam', i)"))
    done = sandbox(tmp_path, "run", "w.toml", "--ticks", 2)
    shown = done.stdout.count("spam")
    assert done.returncode == 0 and done.stdout.startswith("spam 0\nspam 1\n")
    assert 10_000 <= shown < 15_000
    assert f"{120_000 - shown:,} printed lines were dropped" in done.stderr


def test_a_thread_left_running_does_not_keep_the_command(tmp_path):
    write_world(
        tmp_path, source("setup", "threading.Thread(target=time.sleep, args=[999]).start()")
    )
    assert sandbox(tmp_path, "run", "w.toml", "--ticks", 1).returncode == 0


def test_killing_the_command_leaves_no_process_and_a_valid_table(tmp_path):
    write_world(tmp_path)
    with start(tmp_path, "run", "w.toml", "--ticks", sys.maxsize, "--csv", "a.csv") as process:
        wait_for(lambda: lines_in(tmp_path / "a.csv") > 5)
        assert psutil.Process(process.pid).children()
        process.kill()
        process.communicate(timeout=60)  # ends when the child too has let go of the pipes
    assert all(int(row["total"]) == 3 * int(row["tick"]) for row in rows_of(tmp_path / "a.csv"))
