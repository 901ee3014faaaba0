"""Reaching things outside the package: optional libraries, and noisy drivers."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sandbox.errors import InputError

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
def needing(extra: str, packages: str) -> Iterator[None]:
    """Turn a failed import into advice."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{extra.upper()} needs the '{extra}' extra, which is not installed: "
            f"pip install {packages}"
        ) from error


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
