"""The commands on a Python from which everything that Windows lacks has been taken."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from cli.commanding import sandbox, write_world

from sandbox.cli import main

# It is loaded by every Python that starts, so by the command's children too. The standard library
# goes first, since its Unix half must go on working.
WITHOUT_UNIX = """
import asyncio, faulthandler, mmap, multiprocessing.connection, os, select, selectors, shutil
import signal, socket, subprocess, sys, tempfile, time

for module, names in {
    os: "getuid geteuid getgid killpg fork register_at_fork setsid setpgid getpgid mkfifo nice "
    "sched_getaffinity fchmod chown statvfs getloadavg O_NONBLOCK O_DIRECTORY O_NOFOLLOW",
    signal: "SIGALRM SIGHUP SIGKILL SIGSTOP SIGTSTP SIGCONT SIGWINCH SIGUSR1 SIGUSR2 SIGPIPE "
    "SIGQUIT alarm setitimer pthread_kill pthread_sigmask sigwait sigpending siginterrupt",
    socket: "AF_UNIX",
    faulthandler: "register unregister",
    mmap: "MAP_PRIVATE MAP_ANONYMOUS PROT_READ",
}.items():
    class Lacking(type(module)):
        lacks = names.split()

        def __getattribute__(self, name):
            if name in type(self).lacks:
                if sys._getframe(1).f_globals.get("__name__", "").startswith("sandbox"):
                    raise AttributeError(f"Windows has no {name}")
            return super().__getattribute__(name)

    module.__class__ = Lacking

class Windows(type(sys)):
    def __getattribute__(self, name, frame=sys._getframe):
        if name == "platform" and frame(1).f_globals.get("__name__", "").startswith("sandbox"):
            return "win32"
        return super().__getattribute__(name)

sys.__class__ = Windows

import builtins

def importing(name, globals=None, *rest, real=builtins.__import__, **keywords):
    if name in ("fcntl", "termios", "tty", "pty", "pwd", "grp", "resource"):
        if (globals or {}).get("__name__", "").startswith("sandbox"):
            raise ModuleNotFoundError(f"Windows has no {name}")
    return real(name, globals, *rest, **keywords)

builtins.__import__ = importing
"""
PROGRAM = """
import sandbox
from sandbox.api.history.recording import Recorder

world = sandbox.load("w.npz")
with Recorder(world, name="take"):
    world.step(2)
world.rewind(1)
world.save("again.npz")
"""


@pytest.mark.parametrize(
    "arguments", [[], ["life"], ["repl"], ["attach"], ["send", "1"], ["replay", "last"]]
)
def test_a_live_command_says_what_runs_where(arguments, monkeypatch, capsys):
    monkeypatch.setattr("sandbox.cli.live.sys", SimpleNamespace(platform="win32"))
    with pytest.raises(SystemExit) as ending:
        main(arguments)
    (message,) = capsys.readouterr().err.splitlines()
    assert ending.value.code == 2 and "WSL" in message and "run, sweep" in message


def test_the_other_commands_need_nothing_of_unix(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(WITHOUT_UNIX)
    paths = [str(tmp_path / "site"), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    write_world(tmp_path)

    def works(*arguments):
        done = sandbox(tmp_path, *arguments, env=environment)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert sandbox(tmp_path, "attach", env=environment).returncode == 2
    works("new", "made")
    assert "life" in works("list")
    works("check", "walker.py")
    works("run", "w.toml", "--ticks", 3, "--save", "w.npz", "--checkpoint", "c.npz", "--csv", "c")
    subprocess.run([sys.executable, "-c", PROGRAM], env=environment, check=True, timeout=120)
    assert json.loads(works("replay", "take", "--json"))["tick"] == 5
    works("sweep", "w.toml", "--ticks", 2, "--vary", "walker.STEP=1,2", "--csv", "out.csv")
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 3
