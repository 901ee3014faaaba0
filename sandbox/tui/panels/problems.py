"""Code that has been set aside: where, why, and what runs in its place."""

from __future__ import annotations

from pathlib import PurePath

from sandbox.errors import Problem
from sandbox.live.messages import Frame
from sandbox.tui.panels.base import Panel
from sandbox.tui.text import Row, cut, where, wrapped
from sandbox.tui.theme import BAD, FAINT, MUTED, TEXT


def standing(frame: Frame) -> list[Problem]:
    """Newest first. A mistake in a REPL entry is over once the REPL has shown it."""
    return [
        problem
        for problem in reversed(frame.errors)
        if problem.kind or not (problem.file or "").startswith("<repl")
    ]


def own_line(problem: Problem, frame: Frame) -> int | None:
    """The line at fault, unless it is in a module that the kind's file only imports."""
    files = [
        PurePath(row.file).name for row in frame.kinds if row.name == problem.kind and row.file
    ]
    return problem.line if files in ([], [PurePath(problem.file or "").name]) else None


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
            place = where(problem)
            message = f"{place}: {problem.message}" if place else problem.message
            rows += wrapped(message, f"bold {BAD}", width)
            if problem.source.strip():
                gutter = [(f"{problem.line or '':>4}", MUTED), (" │ ", FAINT)]
                rows.append(cut([*gutter, (problem.source.strip(), f"bold {TEXT}")], width))
            rows.append(cut([(self._consequence(problem), MUTED)], width))
            if self.has_focus:
                rows += [
                    cut([(line, MUTED)], width) for line in problem.traceback.splitlines()[-60:]
                ]
        return rows or [[("Nothing is set aside.", MUTED)]]
