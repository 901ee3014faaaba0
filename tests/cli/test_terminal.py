"""Whole journeys, through the command and a real terminal."""

import os
import shlex
import signal
import socket
import stat
import struct
import subprocess
import sys
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from pathlib import Path

import pytest
from live.living import SANDBOX, Terminal, alive, ask, command, furnish, runs, until, walker

from sandbox.live.client.attach import Attached
from sandbox.live.client.session_folder import find_folders


def test_send_prints_the_result_or_exits_1(session, file):
    done = command("send", "print('a\\x1b[2J'); world.count('walker')", cwd=file.parent)
    assert (done.returncode, done.stdout) == (0, "a\\x1b[2J\n20\n")
    failed = command("send", input="x = 1\nx / 0\n")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "line 2" in failed.stderr and "ZeroDivisionError" in failed.stderr


@pytest.mark.parametrize(
    ("entry", "notice"),
    [
        ("world.agents('walker').agee = 1", "did you mean 'age'"),
        ("STRIDE = 2", "world.params('walker').STRIDE"),
        ("def act(me, world): pass", "world.behaviour('walker').act = act"),
    ],
)
def test_send_passes_on_a_notice(session, entry, notice):
    done = command("send", entry)
    assert (done.returncode, done.stdout) == (0, "") and notice in done.stderr


def test_send_has_no_notice_for_code_that_is_put_to_work(session):
    entry = "STRIDE = 2\ndef act(me, world): me.age += STRIDE\nworld.behaviour('walker').act = act"
    done = command("send", entry)
    assert (done.returncode, done.stderr) == (0, "")


def test_attach_takes_entries_from_a_pipe(session):
    script = "def twice(x):\n    y = x\n\n    return 2 * y\ntwice(4)\n1 / 0\ntwice(\n5)\n"
    lines = command("attach", input=script).stdout.splitlines()
    assert (lines[0], lines[-1]) == ("8", "10")


def test_a_pipe_may_have_any_line_ends_and_bad_bytes(session):
    script = b"\xef\xbb\xbf  def f():\r    a = 1\r\n# b\r\r    return a\r  '\xff'\n  f()"
    done = subprocess.run([*SANDBOX, "attach"], input=script, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"") and done.stdout.endswith(b"\n1\n")


PASTE = """\
def act(me, world):
\tif me.age < 0:\t# never
\t\tworld.clear()

\t\tworld.clear()
\tme.mark = {mark}


world.behaviour('walker').act = act
"""


def test_a_plain_paste_in_the_pane_and_in_attach(workspace):
    def paste(terminal, mark, *options):
        text = "import time; time.sleep(0.2)\n" + PASTE.format(mark=mark)  # it comes meanwhile
        terminal.tmux("set-buffer", text.replace("\t", "    ") if options else text)
        terminal.tmux("paste-buffer", *options)
        runs(client, mark)

    with Terminal("walk", "--silent") as view:
        view.shows("walker")
        view.press(":")
        view.shows("tab complete")
        with Attached() as client, Terminal("attach") as attached:
            attached.shows(">>>")
            paste(view, 1)
            paste(attached, 2)
            paste(view, 3, "-r")  # with LF
            paste(attached, 4, "-r")
            view.press("6", "C-z", "*7", "Enter")
            view.shows(">>> 6*7")
            assert ask(client, "world.count(), len(world.errors)") == (20, 0)


def test_ctrl_z_suspends_and_fg_brings_the_prompt_back(workspace, monkeypatch):
    furnish(workspace, timeout=60)
    monkeypatch.setattr("live.living.SANDBOX", ["bash"])
    with Terminal("--norc", "-i", HISTFILE=os.devnull) as terminal:
        terminal.type(shlex.join([*SANDBOX, "repl", "walk", "--silent"]))
        terminal.shows(">>>")
        terminal.type(
            "import os, time; kept = os.getpid(); open('pid', 'w').write(str(os.getppid()))"
        )
        terminal.type("while not os.path.exists('go'): open('begun', 'w'); time.sleep(0.01)", "")
        until((workspace / "begun").exists)
        terminal.press("kept ==", "C-z")
        terminal.shows("Stopped")
        (workspace / "go").touch()
        terminal.type("fg")
        until(lambda: terminal.screen.rstrip().endswith(">>> kept =="))
        terminal.type(" os.getpid(), world.count()")
        terminal.shows("(True, 20)")

        os.kill(int((workspace / "pid").read_text()), signal.SIGSTOP)
        until(lambda: terminal.screen.count("Stopped") == 2)
        terminal.type("fg")
        until(lambda: terminal.screen.rstrip().endswith(">>>"))
        terminal.press("wor", "Tab")
        terminal.shows(">>> world")
        terminal.press("C-c", "C-d")
        until(lambda: not find_folders(workspace))


def test_the_socket_is_private(session):
    (folder,) = find_folders(Path.cwd())
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert stat.S_IMODE((folder / "key").stat().st_mode) == 0o600
    with Client(str(folder / "socket")):  # says nothing, and keeps nobody waiting
        with pytest.raises(AuthenticationError):
            Client(str(folder / "socket"), authkey=b"wrong")
        with Attached() as client:
            assert ask(client, "1 + 1") == 2


def test_a_client_that_goes_away_takes_its_entry_with_it(session, tmp_path):
    with Attached() as client:
        begun = tmp_path / "begun"
        client.evaluate(f"open({str(begun)!r}, 'w').close(); world.step(10**9)")
        until(begun.exists)
    assert ask(session, "world.count('walker')") == 20


def test_with_no_sandbox_or_a_stale_socket_it_says_so(workspace):
    nothing = command("attach")
    assert nothing.returncode == 1 and "no sandbox is running" in nothing.stderr
    with subprocess.Popen([*SANDBOX, "repl", "--no-record"], stdin=subprocess.PIPE) as front:
        engine = engine_pid()
        os.kill(engine, signal.SIGSTOP)  # so that neither can tidy up after the other
        front.send_signal(signal.SIGSTOP)
        os.kill(engine, signal.SIGKILL)
        front.kill()
    stale = command("send", "1")
    assert stale.returncode == 1 and "stale socket" in stale.stderr


def test_bad_input_exits_2_and_leaves_nothing(workspace):
    done = command("repl", "walk", "--set", "walker.STRIED=2", input="")
    assert done.returncode == 2 and "STRIDE" in done.stderr and "Traceback" not in done.stderr
    assert not find_folders(workspace)


def engine_pid():
    until(lambda: find_folders(Path.cwd()))
    with Attached() as client:
        return ask(client, "import os; os.getpid()")


@pytest.mark.parametrize("ending", ["quit", "close", "terminate", "kill", "kill while stuck"])
def test_no_process_or_socket_is_left(workspace, ending):
    with Terminal("walk", "--silent") as terminal:
        terminal.shows("walker")
        engine = engine_pid()
        if ending == "kill while stuck":
            stuck = "open('begun', 'w').close(); import time; time.sleep(999)\n"
            (workspace / "behaviours/walker.py").write_text(walker() + "    " + stuck)
            until((workspace / "begun").exists)
        if ending == "quit":
            terminal.press("C-q")
        elif ending == "close":
            terminal.close()
        else:
            os.kill(terminal.pid, signal.SIGTERM if ending == "terminate" else signal.SIGKILL)
        until(lambda: not alive(engine) and not alive(terminal.pid))
        assert not find_folders(workspace)


def test_the_repl_alone(workspace):
    with Terminal("repl", "walk") as terminal:
        terminal.shows(">>>")
        terminal.type("def act(me, world):", "me.mark = 41 + 1", "")
        terminal.type("world.behaviour('walker').act = act")
        with Attached() as client:
            runs(client, 42)
        terminal.press("world.params('walker').ST", "Tab")
        terminal.shows(".STRIDE")
        terminal.press("C-c")
        terminal.type("while True: open('begun', 'w').close()", "")
        until((workspace / "begun").exists)
        terminal.press("C-c")
        terminal.shows("cancelled")
        terminal.type("'remember' + 'ed'")
        terminal.shows("'remembered'")
        with Terminal("attach") as second:
            second.shows(">>>")
            second.press("Up")
            second.shows("'remember' + 'ed'")
            terminal.press("C-d")
            until(lambda: not alive(terminal.pid) and not alive(second.pid))


def test_changing_runaway_while_it_runs(workspace):
    """Every agent keeps its state through each save, whichever editor makes it."""
    file = workspace / "behaviours/runaway.py"
    script = workspace / "editor.py"
    script.write_text(
        "import pathlib, sys\n"
        "file = pathlib.Path(sys.argv[1])\n"
        "file.write_text(file.read_text().replace('TURN = 90', 'TURN = 180'))\n"
        "input('the editor is open')\n"
    )
    editor = shlex.join([sys.executable, str(script)])
    with Terminal("runaway", "--silent", VISUAL=editor) as terminal:
        terminal.shows("compiled")
        with Attached() as client:
            state = "bugs = world.agents(); bugs.id.tolist(), bugs.freq.tolist(), world.paused"
            before = ask(client, state)
            terminal.press("E")
            terminal.shows("the editor is open")
            until(lambda: ask(client, "world.params('runaway').TURN") == 180)
            terminal.press("Enter")
            terminal.shows("running")

            good = file.read_text().replace("    me.freq =", "    me.bumps = 7\n    me.freq =")
            file.write_text(good)
            until(lambda: ask(client, "hasattr(world.agent(0), 'bumps')"))
            file.write_text("def oops(:\n" + good)
            terminal.shows("runaway.py:1: SyntaxError")
            tick = ask(client, "world.tick")
            until(lambda: ask(client, "world.tick") > tick)

            terminal.press("e")
            terminal.shows("Ctrl-S saves")
            terminal.press("#", "C-s")
            until(lambda: ask(client, "len(world.errors)") == 0)
            terminal.press("Escape")
            until(lambda: "ctrl+s save" not in terminal.screen)
            terminal.press(":")
            terminal.shows("tab complete")
            terminal.type("int(world.agents().bumps.sum()) * 1000 + 1")
            terminal.shows(str(7000 * len(before[0]) + 1))
            assert ask(client, state) == before


def test_osc_comes_in_as_parameters_and_goes_out_as_bleeps(workspace):
    udp_client = pytest.importorskip("pythonosc.udp_client")
    (workspace / "behaviours/walker.py").write_text(walker() + "    me.bleep(110 * STRIDE)\n")
    with socket.socket(type=socket.SOCK_DGRAM) as ear:
        ear.bind(("127.0.0.1", 0))
        ear.settimeout(30)
        with socket.socket(type=socket.SOCK_DGRAM) as spare:
            spare.bind(("127.0.0.1", 0))
            port = spare.getsockname()[1]
        options = [
            "--silent",
            "--no-record",
            "--osc",
            str(ear.getsockname()[1]),
            "--osc-in",
            str(port),
        ]
        with subprocess.Popen([*SANDBOX, "repl", "walk", *options], stdin=subprocess.PIPE):
            until(lambda: struct.pack(">f", 110) in ear.recv(65536))
            udp_client.SimpleUDPClient("127.0.0.1", port).send_message(
                "/sandbox/set/walker/STRIDE", 2.9
            )
            until(lambda: struct.pack(">f", 330) in ear.recv(65536))
    assert not (workspace / "sessions").exists()


def test_a_world_that_is_not_there_is_offered_to_a_person_and_refused_to_a_script():
    done = command("repl", "ebb", input="y\n")
    assert done.returncode == 2 and done.stderr.startswith("there is no world called 'ebb'")
    with Terminal("boid") as terminal:
        terminal.shows("did you mean 'boids'?\nMake worlds/boid.toml all the same? [y/N]")
        terminal.press("Enter")
        until(lambda: not alive(terminal.pid))
    assert not Path("worlds").exists()
    with Terminal("ebb", "--silent", "--no-record") as terminal:
        terminal.shows("Make worlds/ebb.toml? [Y/n]")
        terminal.press("Enter")
        terminal.shows("made worlds/ebb.toml; K adds a kind")
