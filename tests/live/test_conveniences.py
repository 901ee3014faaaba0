"""No failure of a convenience ends a world, and a crash loses no edit."""

import os
import shutil
import signal

import pytest
from live.living import ask, do, see, until

from sandbox.live.client import session_folder
from sandbox.live.client.attach import Attached
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch

STROKE = {"from": [1, 1], "to": [6, 1], "erase": False, "reach": 0, "inside": []}


@pytest.fixture
def own(workspace):
    with Session(Launch("walk", paused=True, tier="interpreted")) as session:
        yield session, session_folder.find_folders(workspace)[0]


def kill(session):
    pid = session.pid
    os.kill(pid, signal.SIGKILL)
    until(lambda: session.pid != pid)


def test_edits_by_mouse_and_slider_outlast_a_kill_straight_after(session):
    ask(session, "world.pause(); world.add('walker', count=200_000); None")  # slow to checkpoint
    do(session, "paint", STROKE | {"target": "agents", "name": "walker", "erase": True})
    do(session, "step")
    do(session, "set_parameter", "walker", "STRIDE", 3)
    do(session, "step")
    do(session, "set_field", 5, "mark", "9")
    do(session, "fade", "walker", "STRIDE", 5.2)
    kill(session)
    assert ask(session, "world.agent(5).mark, world.params('walker').STRIDE") == (9, 5)
    assert ask(session, "sum(len(world.all_at((x + 4, 1))) for x in range(1, 7))") == 0
    assert ask(session, "len(world.all_at((4, 1)))") > 0


def test_what_a_cleaner_removes_is_put_back(own, workspace):
    session, folder = own
    digest = ask(session, "world.add('walker', count=3); world.step(4); world.digest()")
    folder.rename(workspace / "gone")
    shutil.rmtree("sessions")
    until(lambda: all((folder / name).exists() for name in ("key", "checkpoint", "settings")))
    assert folder.stat().st_mode & 0o077 == 0
    kill(session)
    with Attached() as client:
        assert ask(client, "world.digest(), world.paused") == (digest, True)


def test_a_world_runs_on_where_nothing_can_be_written(own):
    session, folder = own
    for name in ("checkpoint", "edits", "entry", "adopted", "stderr"):
        (folder / name).unlink(missing_ok=True)
        (folder / name).mkdir()
    shutil.rmtree("sessions")
    do(session, "set_parameter", "walker", "STRIDE", 2)
    ask(session, "world.add('walker', count=3); world.resume()")
    assert see(session, lambda frame: frame.tick > 5).kinds[0].count == 23
    said = "\n".join(news.text for news in session.news)
    assert said.count("a crash would now lose work") == 1 and "has stopped" in said


def test_a_listener_that_fails_does_not_end_the_session(session):
    def speakers():
        raise OSError("unplugged")

    session.on_frame.append(speakers)
    try:
        tick = see(session, lambda frame: frame.tick > 0).tick
        see(session, lambda frame: frame.tick > tick + 3)
    finally:
        session.on_frame.remove(speakers)
    assert sum("unplugged" in news.text for news in session.news) == 1


def test_a_world_starts_when_the_usual_folder_cannot_be_made(workspace, monkeypatch):
    def full():
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(session_folder, "make_folder", full)
    with Session(Launch("walk", record=False, tier="interpreted")) as session:
        assert see(session, lambda frame: frame.tick > 1)
        assert "attach and send cannot reach" in session.news[0].text


def test_a_world_outlasts_its_workspace(own, workspace, tmp_path_factory):
    session, _ = own
    shutil.rmtree(workspace)
    ask(session, "world.add('walker', count=3); world.resume()")
    do(session, "reset")
    do(session, "undo")
    assert session.do("editable", "walker").result(30).error
    assert see(session, lambda frame: frame.tick > 5).kinds[0].count == 23
    do(session, "save", str(tmp_path_factory.mktemp("elsewhere") / "saved.npz"))
