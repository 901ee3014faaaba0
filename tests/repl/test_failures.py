"""History, completion, colours, the socket and the output may fail. The world goes on."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from live.living import SANDBOX, ask, command, do
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from pygments.lexers.python import PythonLexer
from repl.keyboard import Keyboard
from tui.test_panes import drive, soon, type_in

from sandbox.live.client import session_folder
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch, News
from sandbox.tui.panes.repl import ReplPane

UP = "\x1b[A"


@pytest.fixture
def history(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_state_path", lambda name, ensure_exists: make(name))

    def make(name):
        (tmp_path / name).mkdir(exist_ok=True)
        return tmp_path / name

    return make("sandbox") / "history"


def a_folder(path):
    path.unlink(missing_ok=True)
    path.mkdir()


def a_full_disk(path):
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    path.unlink(missing_ok=True)
    path.symlink_to("/dev/full")


def a_pipe(path):
    path.unlink(missing_ok=True)
    os.mkfifo(path)


def a_file_for_its_folder(path):
    shutil.rmtree(path.parent)
    path.parent.touch()


@pytest.mark.parametrize("from_the_start", [True, False])
@pytest.mark.parametrize("damage", [a_folder, a_full_disk, a_pipe, a_file_for_its_folder])
def test_history_that_cannot_be_written_is_kept_in_memory(history, damage, from_the_start):
    if from_the_start:
        damage(history)
    later = 0 if from_the_start else lambda: damage(history)
    keyboard = Keyboard().press("a\r", later, "b\r", "c\r", 100, UP * 3)
    assert (keyboard.entries, keyboard.text) == (["a", "b", "c"], "a")
    assert sum("history is kept only" in line for line in keyboard.shown) == 1


def test_a_history_folder_that_is_removed_is_made_again(history):
    Keyboard().press("a\r", lambda: shutil.rmtree(history.parent), "b\r")
    assert Keyboard().press(UP).text == "b"
    assert history.stat().st_mode & 0o777 == 0o600


def test_history_with_bad_bytes_keeps_its_good_entries(history):
    history.write_bytes(b"\n# then\n+good\n\xff\x00\n+\xfe\n")
    assert Keyboard().press("a\r", 100, UP * 3).text == "good"


def test_the_pane_outlives_its_history_colours_and_suggestions(session, history, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("broken")

    pane = ReplPane(session)
    pane.styles.height = 20
    a_folder(history)
    monkeypatch.setattr(PythonLexer, "get_tokens_unprocessed", fail)
    monkeypatch.setattr(AutoSuggestFromHistory, "get_suggestion", fail)

    async def script(pilot):
        await soon(lambda: ">>>" in pane.text)
        for number in (6, 7):
            await type_in(pilot, f"{number} * 111")
            await soon(lambda number=number: f">>> {number} * 111" in pane.text)
            await type_in(pilot, "\n")
            await soon(lambda number=number: str(number * 111) in pane.text)
        for notice in ("history is kept", "highlighting failed", "suggestion failed"):
            assert pane.text.count(notice) == 1

    drive(pane, script)


def test_completing_an_object_that_misbehaves(session):
    ask(
        session,
        "class Leaves:\n    def __dir__(self): raise SystemExit\n"
        "class Odd:\n    def __dir__(self): return ['a', '\\ud800']\n"
        "leaves, odd, globals()[5] = Leaves(), Odd(), 0",
    )
    assert do(session, "complete", "leaves.") == [0, []]
    assert do(session, "complete", "odd.") == [0, [["a", ""]]]
    assert do(session, "complete", "leav") == [4, [["leaves", ""]]]
    assert ask(session, "del globals()[5]; world.paused") is False


def test_a_listener_that_fails_keeps_no_news_from_the_others(session):
    heard = []
    session.on_news += (listeners := [lambda news: 1 / 0, heard.append])
    session.tell(News("notice", "hello"))
    session.on_news[:] = [each for each in session.on_news if each not in listeners]
    assert "hello" in [news.text for news in heard]


@pytest.mark.parametrize("output", [">&-", "| true", "> /dev/full 2>&1"])
def test_entries_go_on_without_an_output(session, file, output):
    script = "print('a' * 99999)\n" * 2 + f"world.vars.last = {output!r}\n"
    line = ["bash", "-o", "pipefail", "-c", f'"$@" {output}', "-", *SANDBOX, "attach"]
    done = subprocess.run(line, input=script, capture_output=True, text=True, timeout=60)
    assert (done.returncode, ask(session, "world.vars.last")) == (0, output)
    assert done.stderr.count("output cannot be written") == (output == "| true")


def test_a_sandbox_is_found_after_its_workspace_is_renamed(tmp_path, monkeypatch):
    (tmp_path / "old/inner").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "old")
    with Session(Launch(record=False)) as session:
        ask(session, "kept = 7")
        new = (tmp_path / "old").rename(tmp_path / "new")
        shutil.copytree(new, tmp_path / "old")
        assert command("send", "kept", cwd=new / "inner").stdout == "7\n"
        assert not session_folder.find_folders(tmp_path / "old")


@pytest.mark.parametrize("roots", ["open to all", "too long for a socket " * 6])
def test_a_world_runs_without_a_socket(workspace, monkeypatch, roots):
    (root := workspace / roots / f"sandbox-{os.getuid()}").mkdir(parents=True)
    root.chmod(0o777 if roots == "open to all" else 0o700)
    monkeypatch.setattr(session_folder, "ROOTS", workspace / roots)
    monkeypatch.setattr(tempfile, "tempdir", str(workspace))
    with Session(Launch("walk", record=False)) as session:
        assert ask(session, "world.count()") == 20
        assert sum("cannot reach this sandbox" in news.text for news in session.news) == 1
    assert not list(workspace.rglob("checkpoint"))
