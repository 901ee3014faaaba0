"""Code that has been set aside: where, why, and what runs in its place."""

from __future__ import annotations

import re

from sandbox.errors import Problem, ProblemStep
from sandbox.live.agent_trace import FailedText
from sandbox.live.messages import Frame
from sandbox.tui.panels.base import Panel
from sandbox.tui.text import Row, at_most, cut, folded, line_in, where, width_of, wrapped
from sandbox.tui.theme import BAD, FAINT, MUTED, TEXT

BORDER_ROWS = 2
VALUE = "italic #7fb0a8"  # what a line gives: quieter than code, and unlike a comment
_NAME = re.compile(r"[^\W\d][\w.]*")


def standing(frame: Frame) -> list[Problem]:
    """Newest first, and once for kinds that share a file. The REPL shows an entry's own failure."""
    found: dict[tuple[object, ...], Problem] = {}
    for problem in reversed(frame.errors):
        if problem.kind or "<repl" not in f"{problem.file} {problem.traceback}":
            found.setdefault(_place_and_words(problem), problem)
    return list(found.values())


def with_its_text(frame: Frame, problem: Problem) -> tuple[Problem, FailedText | None]:
    """Of versions that failed at the same line, the one whose text is known."""
    for text in frame.failed_texts:
        other = frame.errors[text.error]
        if _place_and_words(other) == _place_and_words(problem):
            return other, text
    return problem, None


def _place_and_words(problem: Problem) -> tuple[object, ...]:
    return problem.file, problem.line, problem.message.partition(" (agent ")[0]


def headline(problem: Problem) -> str:
    place = where(problem)
    return f"{place}: {problem.message}" if place else problem.message


def _calls(problem: Problem) -> list[str]:
    """The traceback, without the message at its end."""
    lines = problem.traceback.splitlines()
    indented = [at for at, line in enumerate(lines) if line.startswith("  ")]
    return lines[: indented[-1] + 1] if indented else []


def _most_telling(steps: list[ProblemStep], source: str, count: int) -> list[ProblemStep]:
    """Those that set a name in the failing line come before the others, and the later first."""
    read = {".".join(n.split(".")[:parts]) for n in _NAME.findall(source) for parts in (1, 2)}

    def worth(step: ProblemStep) -> tuple[bool, bool]:
        return any(f" {name} = " in f" {step.text}" for name in read), bool(step.text)

    chosen = sorted(steps, key=worth)[::-1][:count]
    return [step for step in steps if step in chosen]


def _numbered(place: str, room: int, source: str, style: str) -> Row:
    return [(place.rjust(room), MUTED), (" │ ", FAINT), (source.strip(), style)]


class ProblemsPanel(Panel):
    BORDER_TITLE = "error"
    HINTS = (("↑↓", "scroll"), ("enter", "edit that line"), ("!", "hide"))

    def _consequence(self, problem: Problem) -> str:
        said = [f"tick {problem.tick:,}"] if problem.tick is not None else []
        running = [row for row in self.frame.kinds if row.name == problem.kind and row.version]
        if self.frame.paused:
            said.append("the world is paused, whole")
        elif running:
            said.append(f"{running[0].name} carries on with v{running[0].version}")
        return " · ".join([*said, "e edits", "! for more"] if not self.has_focus else said)

    def _lines(self, problem: Problem, width: int, other_rows: int) -> list[Row]:
        """The failing line, after those that led to it: all, or as many as there is room for."""
        problem, text = with_its_text(self.frame, problem)
        sources = dict(zip(problem.steps, text.sources, strict=True)) if text else {}
        own = [each for each in problem.steps if each[:2] == (problem.file, problem.line)]
        before = [each for each in problem.steps if each not in own]
        if not self.has_focus:
            most = self.styles.max_height
            spare = int(most.value if most else 0) - BORDER_ROWS - other_rows - 1
            before = _most_telling(before, problem.source, max(spare, 1))
        places = [line_in(e.file, e.line, problem.file).removeprefix("line ") for e in before]
        room, rows = max([4, *map(len, places)]), []
        for place, step in zip(places, before, strict=True):
            code = _numbered(place, room, sources.get(step, ""), TEXT)
            values = [("  " * bool(step.text and code[-1][0]), ""), (step.text, VALUE)]
            if self.has_focus:
                rows += folded(code + values, width, room + 3)
            else:  # the code gives way, since the editor has it
                code = cut(code, max(width - width_of(values), width // 2))
                rows.append(cut(code + values, width))
        if problem.source.strip():
            code = _numbered(str(problem.line or ""), room, problem.source, f"bold {TEXT}")
            values = [(f"  {each.text}", VALUE) for each in own[-1:] if each.text]
            rows += at_most(3, folded(code + values, width, room + 3), width)
        return rows

    def rows(self, width: int) -> list[Row]:
        rows: list[Row] = []
        for problem in standing(self.frame)[:20]:
            above = wrapped(headline(problem), f"bold {BAD}", width)
            below = wrapped(self._consequence(problem), MUTED, width)
            rows += above + self._lines(problem, width, len(above) + len(below)) + below
            if self.has_focus:
                for line in _calls(problem)[-60:]:
                    rows += folded([(line, MUTED)], width, 6)
        return rows or [[("Nothing is set aside.", MUTED)]]
