"""Faults in sandbox itself, which must not end the world that is running."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from traceback import format_tb


class OwnFaults:
    """Reports each once, since one in drawing comes again with every frame."""

    def __init__(self, report: Callable[[str], object], part: str = "sandbox itself") -> None:
        self._report, self._part = report, part
        self._reported: set[str] = set()

    def report(self, error: BaseException) -> None:
        place = "".join(format_tb(error.__traceback__)[-3:])
        if place not in self._reported:
            self._reported.add(place)
            self._report(f"a fault in {self._part}: {error!r}\n{place}".rstrip())

    @contextmanager
    def survived(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.report(error)
