"""What WAV, MIDI and video writers share: ticks counted out as seconds, and a file kept whole."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Self

from sandbox.api.sound_schedule import Heard, SoundSchedule, ticks_a_second
from sandbox.errors import InputError
from sandbox.files import replacing
from sandbox.sounds import Levels, Timed

if TYPE_CHECKING:
    from sandbox.sound.outputs.lead_in import LeadIn


class Writer(ABC):
    """Called with each tick's report inside a `with` block, it streams the sounds to a file.

    However the run ends, the ticks that were completed make a valid file. An older file is left
    alone if the run fails before its first tick, or if writing itself fails.
    """

    MOST_HOURS: int

    def __init__(
        self, path: str | PathLike[str], rate: float | None, ticks: int | None = None
    ) -> None:
        self.path = Path(path)
        self.rate = rate  # ticks a second; may change between ticks
        self.seconds = 0.0
        self.sounds = 0
        self.folders: list[Path] = []  # of the world's behaviours; may change between ticks
        self.schedule = SoundSchedule()
        self._levels: Levels = {}
        self._written_rate: float | None = None
        self._draft = ExitStack()
        self._discarded = False
        self._check_length((ticks or 0) / ticks_a_second(rate))

    def __enter__(self) -> Self:
        if self.path.exists() and not self.path.is_file():
            raise InputError("cannot write here: it is not a file", self.path)
        with self._writing():
            self._begin(self._draft.enter_context(replacing(self.path)))
        return self

    def carry_on_from(self, lead_in: LeadIn) -> None:
        """For an excerpt, before its first tick."""
        self.schedule, self._levels = deepcopy(lead_in.schedule), lead_in.levels

    def __call__(self, report: Heard) -> None:
        rate = ticks_a_second(self.rate)
        at, until = self.seconds, self.seconds + 1 / rate
        self._check_length(until)
        self.seconds = until
        if rate != self._written_rate:
            self._written_rate = rate
            with self._writing():
                self._change_rate(rate, at)
        self.sounds += len(report.sounds)
        if report.levels != self._levels:
            self._levels = report.levels
            with self._writing():
                self._change_levels(report.levels, at)
        if timed := self.schedule.of_tick(report, at, rate):
            with self._writing():
                self._add(timed)

    def __exit__(self, kind: type | None, error: BaseException | None, trace: object) -> None:
        if error is not None and not self.seconds:
            self._discard(error)
        elif not self._discarded:
            with self._writing(), self._draft:
                if error is None:
                    delayed = self.schedule.after_the_end(self._levels, self.seconds, self.rate)
                    for timed in filter(None, delayed):
                        if timed[-1][0] < self.MOST_HOURS * 3600:
                            self._add(timed)
                self._finish(interrupted=error is not None)

    @abstractmethod
    def _begin(self, file: BinaryIO) -> None: ...

    def _change_rate(self, rate: float, at: float) -> None:  # noqa: B027
        """Called for the first tick too."""

    def _change_levels(self, levels: Levels, at: float) -> None:  # noqa: B027
        """For sounds that are ringing."""

    @abstractmethod
    def _add(self, timed: list[Timed]) -> None: ...

    @abstractmethod
    def _finish(self, interrupted: bool) -> None: ...

    def _discard(self, error: BaseException) -> None:
        self._discarded = True
        self._draft.__exit__(type(error), error, None)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            try:
                self._discard(error)
            finally:  # a full disk fails again as the draft is closed
                raise InputError(f"cannot write: {error.strerror}", self.path) from error

    def _check_length(self, seconds: float) -> None:
        if seconds > self.MOST_HOURS * 3600 + 1:  # a second's grace for rounding
            raise InputError(
                f"at {ticks_a_second(self.rate):g} ticks a second this run is longer than the "
                f"{self.MOST_HOURS} hours the file can hold; run fewer ticks or raise the rate",
                self.path,
            )
