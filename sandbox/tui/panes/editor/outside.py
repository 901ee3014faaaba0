"""Lending the terminal to $VISUAL or $EDITOR. The world goes on, and takes each save."""

from __future__ import annotations

import os
import shlex
import subprocess
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from sandbox.live.client.requester import Requester
from sandbox.live.messages import News

_TAKE_A_LINE = {"vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "hx", "joe"}


def edit_outside(app: App[Any], link: Requester, file: str, line: int | None = None) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    trouble: Exception | None = None
    try:
        command = shlex.split(editor)
        if line and Path(command[0]).name in _TAKE_A_LINE:
            command.append(f"+{line}")
        with app.suspend():
            try:  # an exception that left this block would leave the view suspended
                subprocess.run([*command, file], check=False)
            except (OSError, KeyboardInterrupt) as error:
                trouble = error if isinstance(error, OSError) else None
    except (ValueError, IndexError, SuspendNotSupported) as error:
        trouble = error
    if trouble:
        link.tell(News("error", f"cannot start the editor {editor!r}: {trouble}; set $EDITOR"))
