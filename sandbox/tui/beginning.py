"""Beginning from nothing: a new world, a new kind, and the preset in the editor."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

from sandbox.errors import InputError
from sandbox.live.client.session import Session
from sandbox.live.messages import News
from sandbox.tui.dialogs.base import TextDialog
from sandbox.tui.feed import answer, reply_to
from sandbox.tui.screen import LiveScreen

_ARRIVES_WITHIN = 20  # seconds, since a new kind may be held until the next bar


def new_world(screen: LiveScreen, name: str = "") -> None:
    from sandbox.formats.skeletons import make_world

    async def submit(text: str) -> str | None:
        try:
            path = make_world(text)
        except InputError as error:
            return str(error)
        if error_text := (await reply_to(screen.feed.session, "load", str(path))).error:
            return error_text
        tell_first_steps(screen.feed.session, path)
        return None

    advice = "A name, such as tide. It opens empty, and u comes back here."
    screen.ask(TextDialog("new world", name, advice, submit))


def tell_first_steps(session: Session, preset: Path) -> None:
    session.tell(News("notice", f"made {preset}; K adds a kind, and P edits the preset"))


def new_kind(screen: LiveScreen) -> None:
    warned_of = ""

    async def submit(text: str) -> str | None:
        nonlocal warned_of
        if text != warned_of and (warning := _already_written(screen, text)):
            warned_of = text
            return warning
        reply = await reply_to(screen.feed.session, "new_kind", text, screen.control.picture.inside)
        if not reply.error:
            dialog.dismiss()
            screen.edit_file(reply.value)
            _choose_on_arrival(screen, text, time.monotonic() + _ARRIVES_WITHIN)
        return reply.error

    advice = "A name, such as walker. It joins the preset, and its code opens."
    screen.ask(dialog := TextDialog(f"new kind in {screen.feed.frame.name}", "", advice, submit))


def _already_written(screen: LiveScreen, name: str) -> str | None:
    """Whoever did not know of that behaviour would get a kind that does something else."""
    from sandbox.behaviour.source import find_behaviour
    from sandbox.formats.names import check_kind_name
    from sandbox.formats.workspace import behaviour_folders, from_workspace, is_bundled_in

    with suppress(InputError):
        check_kind_name(name)
        file = find_behaviour(name, behaviour_folders(None))
        if any(row.name == name for row in screen.feed.frame.kinds):
            return None
        if is_bundled_in("behaviours", file):
            return f"{name} is a bundled behaviour. Enter again starts from a copy of it."
        return f"{from_workspace(file)} is there already. Enter again gives the kind that code."
    return None


def _choose_on_arrival(screen: LiveScreen, kind: str, until: float) -> None:
    """So that `e` comes back to it."""
    if any(each.name == kind for each in screen.control.picture.kinds):
        screen.sidebar.kinds.show(screen.feed.frame)
        screen.sidebar.kinds.point_at(kind)
    elif time.monotonic() < until:
        screen.set_timer(0.1, lambda: _choose_on_arrival(screen, kind, until))


def edit_preset(screen: LiveScreen) -> None:
    async def open_it() -> None:
        inside = screen.control.picture.inside
        if path := await answer(screen.feed.session, "preset_to_edit", inside):
            lines = [each.line for each in screen.feed.frame.errors if each.file == path]
            screen.edit_file(path, lines[-1] if lines else None)

    screen.app.before_more_input(open_it())


def mend(screen: LiveScreen, error: InputError) -> None:
    """A preset that cannot be opened as a world is opened as text."""
    screen.feed.session.tell(News("error", str(error), screen.feed.frame.tick))
    if error.file and error.line:
        screen.edit_file(error.file, error.line)
