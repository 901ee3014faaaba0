"""No key in the view costs a world, typed code or unsaved text; nor does a fault in the view."""

import os
from pathlib import Path

import pytest
from live.living import Terminal, until
from tui.driving import WALKER, in_a_loop, viewing

from sandbox.live.client.session import Session
from sandbox.live.messages import Launch
from sandbox.repl import terminal
from sandbox.tui import app
from sandbox.tui.dialogs import picker
from sandbox.tui.panels.plots import PlotsPanel
from sandbox.tui.panes import drafts
from sandbox.tui.screen import LiveScreen
from sandbox.tui.world.canvas import Canvas

FILE, DRAFT = Path("behaviours/walker.py"), Path("behaviours/walker.py.unsaved")
TYPE = "def act(me, world):\n    me.energy = 77.0\nworld.behaviour({!r}).act = act"


def broken(*_):
    raise RuntimeError("broken")


@in_a_loop
async def test_costly_keys_are_off_in_panels_and_a_reset_is_undone():
    async with viewing() as view:
        await view.value("world.add('rock', at=(8, 2)); world.step(3)")
        await view.keys("b", "b", "up", "up")
        for panel in "1234":
            await view.keys(panel, "R", "backspace")
        await view.keys("3", "q", "R")
        await view.sees("R (reset to tick 0) is off in this panel")
        await view.becomes("world.tick, world.count('rock')", (3, 2))
        await view.keys("escape", "escape", "R", "R")
        await view.sees("u or live.undo() goes back to tick 3 of field", "u undo")
        for key, expected in (("u", (3, 2)), ("U", (0, 1)), (",", (3, 2)), (",", (2, 2))):
            await view.keys(key)
            await view.becomes("world.tick, world.count('rock')", expected)


@in_a_loop
async def test_the_editor_shows_typed_code_and_saving_keeps_it():
    async with viewing() as view:
        await view.value(TYPE.format("walker"))
        await view.keys("e")
        await view.sees("me.energy = 77.0", "unsaved")
        assert FILE.read_text() == WALKER and not DRAFT.exists()
        await view.keys("#", "enter", "ctrl+s")
        await view.becomes("world.behaviour('walker').source[:2]", "#\n")
        assert "me.energy = 77.0" in FILE.read_text() and not DRAFT.exists()
        assert Path("behaviours/walker.py.1~").read_text() == WALKER
        await view.value(TYPE.format("walker").replace("77", "88"))  # with the editor open
        await view.sees("me.energy = 88.0")


@in_a_loop
async def test_each_kind_opens_its_own_file_and_keeps_its_own_text():
    async with viewing() as view:
        await view.keys("e", *"#one", "escape", "1", "down", "e")
        await view.sees("behaviours/rock.py", "RESTLESS")
        await view.keys(*"#two", "escape", "o")
        await view.enter("field")
        await view.sees("opened field")
        await view.keys("1", "up", "e")
        await view.sees('#one"""Walks east', "Your unsaved text")
        await view.keys("ctrl+r")
        await view.loses("#one")
        assert not DRAFT.exists() and FILE.read_text() == WALKER
        assert "#two" in Path("behaviours/rock.py.unsaved").read_text()


@in_a_loop
async def test_quitting_waits_once_for_text_that_cannot_be_kept():
    DRAFT.mkdir()
    async with viewing() as view:
        await view.keys("e", *"#one", "escape", "q")
        await view.sees("cannot be kept on disk. Quit again")
        assert '#one"""Walks' in view.live.editor.drafts.parting_words()[1]


@pytest.mark.parametrize("keys", [["Escape", "q"], ["C-q"], []], ids=["q", "ctrl+q", "hang-up"])
def test_unsaved_text_outlasts_every_way_out(keys):
    with Terminal("field", "--no-record", "--silent", "--tier", "interpreted") as window:
        window.shows("? help")
        window.press("e", "#mine")
        window.shows("#mine")
        until(lambda: DRAFT.exists() and "#mine" in DRAFT.read_text())
        for key in keys:
            window.press(key)
            until(lambda: "#mine" not in window.screen)
        until(lambda: not keys or not window.screen)
    assert drafts.Drafts().get(FILE).text == "#mine" + WALKER and FILE.read_text() == WALKER


@in_a_loop
async def test_unsaved_text_comes_back_and_does_not_replace_a_newer_file_unasked():
    drafts.Drafts().keep(FILE, drafts.Draft("#mine\n" + WALKER, drafts.fingerprint(WALKER)))
    FILE.write_text("#newer\n" + WALKER)
    async with viewing() as view:
        await view.sees("walker.py has unsaved text")
        await view.keys("e", "ctrl+s")
        await view.sees("#mine", "Ctrl-S again")
        assert FILE.read_text().startswith("#newer")
        await view.keys("ctrl+s")
        assert FILE.read_text().startswith("#mine") and not DRAFT.exists()
        assert Path("behaviours/walker.py.1~").read_text().startswith("#newer")


@in_a_loop
async def test_saves_and_the_editor_follow_a_renamed_workspace(tmp_path):
    async with viewing() as view:
        await view.keys("e", "#", "enter")
        tmp_path.rename(renamed := tmp_path.with_name(f"{tmp_path.name}-renamed"))
        await view.keys("ctrl+s")
        await view.becomes("world.behaviour('walker').source[:2]", "#\n")
        assert (renamed / FILE).read_text() == "#\n" + WALKER
        (renamed / FILE).write_text("#outside\n" + WALKER)
        await view.becomes("world.behaviour('walker').source[:8]", "#outside")
        await view.sees("#outside")
    assert not tmp_path.exists()


@in_a_loop
async def test_a_fault_in_drawing_or_in_a_command_is_news(monkeypatch):
    async with viewing(faults=True) as view:
        monkeypatch.setattr(PlotsPanel, "rows", broken)
        monkeypatch.setattr(Canvas, "show", broken)
        monkeypatch.setattr(picker, "choices", broken)
        await view.keys("o", ".", ".")
        await view.sees("This cannot be drawn.", "a fault in the view", "tick 2")
        await view.until(lambda: sum("broken" in news.text for news in view.session.news) == 3)


@in_a_loop
async def test_the_picker_opens_among_files_that_cannot_be_read():
    Path("worlds/folder.toml").mkdir()
    Path("loop.npz").symlink_to("loop.npz")
    Path("worlds/lost.toml").symlink_to("nowhere")
    Path("worlds/bytes.toml").write_bytes(b"\xff\xfe\0")
    Path(os.fsdecode(b"odd\xff.rle.gz")).touch()
    async with viewing(picker=True) as view:
        await view.keys(*"odd")
        await view.sees("open a world", "A pattern")


def test_a_view_that_fails_is_opened_again_and_at_last_gives_way_to_the_prompt(monkeypatch):
    replies, run = [], app.SandboxApp.run
    monkeypatch.setattr(app.SandboxApp, "run", lambda self: run(self, headless=True))
    monkeypatch.setattr(app.gc, "freeze", lambda: None)
    monkeypatch.setattr(app.sys, "setswitchinterval", lambda seconds: None)
    monkeypatch.setattr(LiveScreen, "on_resize", broken)
    monkeypatch.setattr(
        terminal, "run", lambda link: replies.append(link.evaluate("6 * 7").result())
    )
    with Session(Launch("field", record=False, tier="interpreted")) as session:
        assert app.run(session) == 1
        assert sum("broken" in news.text for news in session.news) == app.MOST_FAILURES
    assert [reply.value for reply in replies] == ["42"]


@in_a_loop
async def test_a_preset_is_edited_in_the_view():
    async with viewing() as view:
        view.live.edit_file("worlds/field.toml", line=4)
        await view.keys(*"rate=7", "ctrl+s")
        await view.becomes("world.rate", 7.0)
