"""Code that has been set aside: where, why, and what runs in its place."""

from __future__ import annotations

from sandbox.errors import Problem
from sandbox.live.messages import Frame
from sandbox.tui.panels.base import Panel
from sandbox.tui.text import Row, at_most, folded, where, wrapped
from sandbox.tui.theme import BAD, FAINT, MUTED, TEXT


def standing(frame: Frame) -> list[Problem]:
    """Newest first, and once for kinds that share a file. The REPL shows an entry's own failure."""
    found: dict[tuple[object, ...], Problem] = {}
    for problem in reversed(frame.errors):
        if problem.kind or "<repl" not in f"{problem.file} {problem.traceback}":
            words = problem.message.partition(" (agent ")[0]
            found.setdefault((problem.file, problem.line, words), problem)
    return list(found.values())


def headline(problem: Problem) -> str:
    place = where(problem)
    return f"{place}: {problem.message}" if place else problem.message


def _calls(problem: Problem) -> list[str]:
    """The traceback, without the message at its end."""
    lines = problem.traceback.splitlines()
    indented = [at for at, line in enumerate(lines) if line.startswith("  ")]
    return lines[: indented[-1] + 1] if indented else []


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

    def rows(self, width: int) -> list[Row]:
        rows: list[Row] = []
        for problem in standing(self.frame)[:20]:
            rows += wrapped(headline(problem), f"bold {BAD}", width)
            if problem.source.strip():
                gutter = [(f"{problem.line or '':>4}", MUTED), (" │ ", FAINT)]
                source = folded([*gutter, (problem.source.strip(), f"bold {TEXT}")], width, 7)
                rows += at_most(3, source, width)
            rows += wrapped(self._consequence(problem), MUTED, width)
            if self.has_focus:
                for line in _calls(problem)[-60:]:
                    rows += folded([(line, MUTED)], width, 6)
        return rows or [[("Nothing is set aside.", MUTED)]]
