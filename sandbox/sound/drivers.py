"""Keeping drivers and ports from flooding the user with messages."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Say = Callable[[str], None]  # shows the user a line of plain text

_MOST_NOTICES = 20


def once(say: Say) -> Say:
    """A `say` that never repeats itself, and falls silent after _MOST_NOTICES."""
    said: set[str] = set()

    def say_once(text: str) -> None:
        if text not in said and len(said) < _MOST_NOTICES:
            said.add(text)
            say(text)

    return say_once


@contextmanager
def without_stderr() -> Iterator[None]:
    """Discard what C libraries print. ALSA and JACK write a screenful when they find no card."""
    stderr = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
