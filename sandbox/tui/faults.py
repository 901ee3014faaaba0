"""Faults in the view itself, which must not end the world that it shows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from traceback import format_exception

FAULT = "a fault in the view"


def described(error: BaseException) -> str:
    return f"{FAULT}: {error!r}\n{''.join(format_exception(error)[-4:-1])}".rstrip()


class Faults:
    """Reports each once, since one in drawing comes again with every frame."""

    def __init__(self, report: Callable[[str], object]) -> None:
        self._report = report
        self._reported: set[str] = set()

    @contextmanager
    def survived(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            text = described(error)
            if (place := text.partition("\n")[2]) not in self._reported:
                self._reported.add(place)
                self._report(text)
