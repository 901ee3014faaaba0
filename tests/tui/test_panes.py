"""The REPL and editor panes, driven by key presses, on a real world."""

import asyncio
import contextlib
import sys
import time
from pathlib import Path

from live.living import ask, runs, walker
from textual import events
from textual.app import App
from textual.widgets import TextArea

from sandbox.live.messages import News
from sandbox.tui.panes.editor.outside import edit_outside
from sandbox.tui.panes.editor.pane import EditorPane
from sandbox.tui.panes.repl import ReplPane


def drive(pane, script):
    class Holder(App):
        closed = 0

        def compose(self):
            yield pane

        def on_editor_pane_asked(self, message):
            self.closed += message.wish == "close"

    async def run():
        async with Holder().run_test(size=(70, 20)) as pilot:
            await script(pilot)

    asyncio.run(run())


async def soon(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.01)


async def type_in(pilot, text):
    for character in text:
        key = {"\n": "enter", "\t": "tab"}.get(character, character)
        pilot.app.post_message(events.Key(key, character))
    await pilot.pause()


async def open_in(pane, file, line=None):
    assert await pane.open(str(file), line)
    pane.take_focus()


def test_the_repl_pane_edits_completes_runs_and_cancels(session):
    pane = ReplPane(session)

    async def script(pilot):
        await type_in(pilot, "def act(me, world):\nme.mark = 7")
        await soon(lambda: ">>> def act(me, world):\n...     me.mark = 7" in pane.text)
        await type_in(pilot, "\n\nworld.behaviour('wa\t")
        await soon(lambda: ">>> world.behaviour('walker" in pane.text)  # a notice has it too
        await type_in(pilot, "').act = act\n")
        await asyncio.to_thread(runs, session, 7)
        await type_in(pilot, "while True: open('begun', 'w').close()\n\n")
        await soon(Path("begun").exists)
        await pilot.press("ctrl+c")
        await soon(lambda: "cancelled" in pane.text)
        await type_in(pilot, "unfinished")
        await pilot.press("ctrl+c", "up")
        await soon(lambda: pane.text.endswith(">>> while True: open('begun', 'w').close()"))

    drive(pane, script)


def test_the_repl_pane_shows_text_literally_and_scrolls(session):
    pane = ReplPane(session)

    async def script(pilot):
        session.tell(News("print", "[bold]x[/] \x1b[2J"))
        await soon(lambda: "[bold]x[/] \\x1b[2J" in pane.text)
        await soon(lambda: ">>>" in pane.text)
        pane.post_message(events.Paste("for i in range(30):\n    print('row', i)\n"))
        await pilot.press("enter")
        await soon(lambda: "row 29" in pane.text)
        await pilot.press("pageup")
        assert "row 29" not in pane.text and "row 15" in pane.text

    drive(pane, script)


def test_the_editor_pane_saves_as_the_file_was_written_and_keeps_a_draft(session, file):
    file.write_bytes(walker(1).replace("\n", "\r\n").encode("utf-8-sig"))
    runs(session, 1)
    pane = EditorPane(session)

    async def script(pilot):
        await open_in(pane, file, line=12)
        for key in ("end", "5", "backspace", "0"):  # in one burst, as over a slow line
            pilot.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await pilot.press("enter", *"pass", "escape")
        assert pilot.app.closed == 1 and pane.unsaved
        await open_in(pane, file)
        await pilot.press("ctrl+s")
        assert not pane.unsaved

    drive(pane, script)
    runs(session, 10)
    assert file.read_bytes() == walker("10\n    pass").replace("\n", "\r\n").encode("utf-8-sig")


def test_the_editor_pane_follows_and_respects_another_editor(session, file):
    pane = EditorPane(session)

    async def script(pilot):
        await open_in(pane, file)
        file.write_text(walker(2))
        await soon(lambda: pane.query_one(TextArea).text == walker(2))
        await pilot.press("#", "enter")
        file.write_text(walker(3))
        await pilot.press("ctrl+s")
        assert file.read_text() == walker(3)
        await pilot.press("ctrl+s")
        assert file.read_text() == "#\n" + walker(2)

    drive(pane, script)


def test_an_outside_editor_is_given_the_file_or_its_absence_is_news(session, file, monkeypatch):
    ask(session, "world.add_kind('two words')")
    monkeypatch.delenv("VISUAL", raising=False)
    append = "import sys; open(sys.argv[1], 'a').write('SEEN = 1')"

    async def script(pilot):
        monkeypatch.setattr(pilot.app, "suspend", contextlib.nullcontext)  # it has no terminal
        for editor in (f'{sys.executable} -c "{append}"', "no-such-editor"):
            monkeypatch.setenv("EDITOR", editor)
            edit_outside(pilot.app, session, session.do("file_to_edit", "two words").result().value)

    drive(EditorPane(session), script)
    assert (file.parent / "two words.py").read_text().endswith("SEEN = 1")
    assert any("cannot start the editor" in news.text for news in session.news)
