"""What `world.trace` gives, and how it reads when printed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from sandbox.behaviour.tracing.text import shortened, value_text, values_text
from sandbox.errors import Problem

MOST_PRINTED = 100  # steps of one call
MOST_SOURCE = 56  # characters of a line, before what it gave
RunName = Literal["first", "rerun", "turn"]
_RUNS = {"first": "", "rerun": ", run again by itself", "turn": ", its turn in the round"}


@dataclass(slots=True, repr=False)
class TraceStep:
    """One run of one statement."""

    file: str
    line: int
    source: str  # its first line, as written
    function: str  # that it is in
    depth: int  # of calls of the user's own functions
    call: str  # `sense`, `act` or a round, which led to that function
    run: RunName
    values: dict[str, Any] = field(default_factory=dict)  # that it set
    read: dict[str, Any] = field(default_factory=dict)  # that it used, apart from long containers
    taken: bool | None = None  # whether an `if`, a `while` or a `for` went into its body
    returns: bool = False
    returned: Any = None
    asked: Any = None  # the place of a move or an `intend`, or a list of what it claimed
    granted: bool | None = None
    taken_back: bool = False  # its call clashed, so nothing that it set counts
    error: str | None = None

    @property
    def text(self) -> str:
        """What it came to, and for a choice or a failure the values behind that."""
        parts = [values_text(self.values)]
        if self.taken is not None and not self.values:
            is_loop = self.source.lstrip().startswith("for")
            parts.append("no items" if is_loop and not self.taken else str(self.taken))
        if self.returns:
            parts.append(f"returns {value_text(self.returned)}")
        if self.granted is not None and not self.values:
            verdict = "granted" if self.granted else "refused"
            parts.append(f"asks for {value_text(self.asked)}: {verdict}")
        elif self.granted is False:
            parts.append("refused")
        text = ", ".join(filter(None, [*parts, self.error]))
        if self.read and (self.error or (self.taken is not None and not self.values)):
            text += f" ({values_text(self.read)})"
        return shortened(text)

    def __repr__(self) -> str:
        about = f"{Path(self.file).name}:{self.line} {shortened(self.source.strip())}"
        return f"<{about}  # {self.text}>" if self.text else f"<{about}>"


class Trace(list[TraceStep]):
    """The steps of one agent's calls in one tick, in the order that they began."""

    def __init__(self, steps: Iterable[TraceStep], agent: int, kind: str, tick: int) -> None:
        super().__init__(steps)
        self.agent, self.kind, self.tick = agent, kind, tick
        self.notes: list[str] = []  # what the steps cannot say: a clash, a death, a cut
        self.problem: Problem | None = None  # the tick's first failure, whoever's it is

    def __repr__(self) -> str:
        lines = [f"{self.kind} {self.agent}, from tick {self.tick:,} to {self.tick + 1:,}"]
        for (call, run, taken_back), steps in groupby(
            self, lambda step: (step.call, step.run, step.taken_back)
        ):
            lines.append(call + _RUNS[run] + ", taken back" * taken_back)
            lines += _table(list(steps))
        return "\n".join([*lines, *(shortened(note, 1000) for note in self.notes)])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Or a notebook would show it as any list."""
        printer.text(repr(self))


def _table(steps: list[TraceStep]) -> Iterator[str]:
    left_out, half = len(steps) - MOST_PRINTED, MOST_PRINTED // 2
    shown = steps[:half] + steps[-half:] if left_out > 0 else steps
    margins: dict[tuple[str, str], int] = {}
    places, sources = [f"{Path(step.file).name}:{step.line}" for step in shown], []
    for step in shown:
        code = step.source.lstrip()
        indent = len(step.source) - len(code)
        margin = margins.setdefault((step.file, step.function), indent)
        sources.append(shortened("| " * step.depth + " " * (indent - margin) + code, MOST_SOURCE))
    widths = max(map(len, places)), max(map(len, sources))
    for number, (step, place, source) in enumerate(zip(shown, places, sources, strict=True)):
        if left_out > 0 and number == half:
            yield f"  … {left_out:,} more steps, which are in the list"
        yield f"  {place:{widths[0]}}  {source:{widths[1]}}  {step.text}".rstrip()
