"""Where errors and changed lines are in a text that may have been edited since."""

from __future__ import annotations

from typing import NamedTuple

from sandbox.behaviour.source import is_on_disk
from sandbox.errors import Problem
from sandbox.live.messages import ChangedText, Frame
from sandbox.picture.listing import line_places
from sandbox.tui.panels.problems import standing


class PlacedProblem(NamedTuple):
    problem: Problem
    row: int | None
    stands: bool  # the line is as it was when it failed


def problems_in(frame: Frame, file: str, saved: str, text: str) -> list[PlacedProblem]:
    """Those of that file, newest first. Code that was typed over it counts where it shows."""
    kinds, lines = {row.name for row in frame.kinds if row.file == file}, text.split("\n")
    found = []
    for problem in standing(frame):
        typed = problem.kind in kinds and not is_on_disk(problem.file or "")
        if problem.file == file or typed:
            place = _place(problem, saved, text, lines)
            if place.stands or not typed:
                found.append(place)
    return found


def _place(problem: Problem, saved: str, text: str, lines: list[str]) -> PlacedProblem:
    if not problem.line:
        return PlacedProblem(problem, None, False)
    source, saved_lines = problem.source.strip(), saved.split("\n")
    row = min(problem.line, len(saved_lines)) - 1
    place, same = line_places(saved, text)[row]
    if source in ("", saved_lines[row].strip()):
        return PlacedProblem(problem, place, same)
    # The text that failed is not the one on disk: it was typed, or a later save is waiting.
    alike = [at for at, line in enumerate(lines) if line.strip() == source]
    nearest = min(alike, key=lambda at: abs(at - place), default=None)
    return PlacedProblem(problem, nearest, nearest is not None)


def changed_rows(change: ChangedText, text: str) -> tuple[set[int], set[int]]:
    """The rows that still hold its new lines, and those above which it only took lines out."""
    before, places = line_places(change.before, change.source), line_places(change.source, text)
    added = set(range(len(places))) - {row for row, same in before if same}
    closed = {row for row, same in before if not same} - added
    return {places[row][0] for row in added if places[row][1]}, {places[row][0] for row in closed}
