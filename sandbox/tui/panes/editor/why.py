"""Which values belong beside the text, and the rows under it that say whose they are."""

from __future__ import annotations

from pathlib import PurePath
from typing import NamedTuple

from textual.binding import Binding

from sandbox.behaviour.source import text_hash
from sandbox.errors import Problem
from sandbox.live.agent_trace import AgentTrace, TracedFile, TracedLine
from sandbox.live.messages import Frame
from sandbox.tui.dialogs.base import Dialog
from sandbox.tui.panels.base import Panel, RowWidget
from sandbox.tui.panels.problems import VALUE, standing, with_its_text
from sandbox.tui.text import Row, at_most, cut, folded
from sandbox.tui.theme import ACCENT, BAD, COMMENT, MUTED, TEXT, WARNING
from sandbox.tui.world.canvas import SeeThrough

HEADING_ROWS, LINE_ROWS = 3, 2  # at most; and always, so that the text holds still


class Explanation(NamedTuple):
    heading: Row = []
    lines: dict[int, TracedLine] = {}  # by row


def of_the_failure(frame: Frame, path: str, text: str) -> Explanation | None:
    """The values of the latest agent to fail, if that is the very text that it ran."""
    for each in standing(frame):
        problem, failed = with_its_text(frame, each)
        for file, ran in failed.text_hashes.items() if failed else ():
            steps = [step for step in problem.steps if step.file == file]
            if steps and _is(TracedFile(file, ran, []), frame, path, text):
                lines = [TracedLine(e.line, e.text, 1, [(1, e.text)]) for e in steps]
                return Explanation(_failed(problem), {line.line - 1: line for line in lines})
    return None


def _failed(problem: Problem) -> Row:
    who = f"{problem.kind} #{problem.agent}" if problem.agent is not None else problem.kind or ""
    when = "" if problem.tick is None else f" at tick {problem.tick:,}"
    last = (" · each line's last values", COMMENT)
    return [(who, f"bold {ACCENT}"), (f" failed{when}", BAD), last]


def of_the_inspected(frame: Frame, path: str, text: str, edited: bool) -> Explanation:
    """Its values, if that is the very text that it runs; and otherwise why there are none."""
    if (trace := frame.trace) is None:
        return Explanation()
    inspected = frame.picture.selected if frame.picture else None
    kind = trace.kind or (inspected.kind if inspected else "agent")
    who = (f"{kind} #{trace.agent}", f"bold {ACCENT}")
    if trace.tick is None:
        words = f" {trace.obstacle}" if trace.obstacle else " · tracing…"
        return Explanation([who, (words, WARNING if trace.obstacle else COMMENT)])
    own = next((each for each in trace.files if _is(each, frame, path, text)), None)
    others = [_name(each) for each in trace.files if each is not own]
    notes = [(note, WARNING) for note in trace.notes]
    if own is None and others:
        if not any(path == each.path or each.path.startswith("<") for each in trace.files):
            notes.insert(0, (f"runs none of this file, but {', '.join(others)}", COMMENT))
        else:
            why = "this text is not saved" if edited else "this text is not what runs"
            return Explanation([who, (f" · no values: {why}", COMMENT)])
    elif others:
        notes.append((f"also runs {', '.join(others)}", COMMENT))
    elif not (own or notes):
        notes.append(("runs no code", COMMENT))
    heading = [who, (f" {trace.obstacle}" * bool(trace.obstacle), WARNING)]
    for words, style in [(_when(trace, frame), TEXT), *notes]:
        heading += [(" · ", MUTED), (words, style)]
    return Explanation(heading, {each.line - 1: each for each in own.lines} if own else {})


def _is(file: TracedFile, frame: Frame, path: str, text: str) -> bool:
    """Typed code, or a recording's, has another name than the file that shows it."""
    another = file.path != path and any(each.path == file.path for each in frame.files)
    return not another and file.text_hash == text_hash(text)


def _name(file: TracedFile) -> str:
    return "typed code" if file.path.startswith("<") else PurePath(file.path).name


def _when(trace: AgentTrace, frame: Frame) -> str:
    assert trace.tick is not None
    ticks = f"{trace.tick:,} → {trace.tick + 1:,}"
    if frame.paused and trace.tick == frame.tick:
        return f"{'this' if frame.phase not in (None, 'update') else 'next'} tick, {ticks}"
    return f"tick {ticks}" + " · tracing…" * (frame.paused and trace.awaited)


class WhyRows(SeeThrough, RowWidget):
    """With all the values of the cursor's line, for which there may be no room beside it."""

    DEFAULT_CSS = "WhyRows { display: none; height: auto; padding: 0 1; background: $surface; }"

    def __init__(self) -> None:
        super().__init__()
        self.explanation, self._row = Explanation(), 0

    def explain(self, explanation: Explanation, row: int) -> None:
        if (explanation, row) != (self.explanation, self._row):
            self.explanation, self._row = explanation, row
            self.display = bool(explanation.heading)
            self.redraw()

    def rows(self, width: int) -> list[Row]:
        heading, lines = self.explanation
        rows = at_most(HEADING_ROWS, folded(heading, width, 2), width)
        if (line := lines.get(self._row)) is None:
            said = f"no values on line {self._row + 1} · F5 steps, F4 goes back" if lines else ""
            own = [cut([(said, MUTED)], width)]
        else:
            label = f"line {line.line}{', F2 for each' * (line.count > 1)}: "
            own = folded([(label, MUTED), (line.summary or "runs", VALUE)], width, 2)
        return rows + (at_most(LINE_ROWS, own, width) + [[]] * LINE_ROWS)[:LINE_ROWS]


class PassList(Panel):
    DEFAULT_CSS = "PassList { height: auto; }"

    def __init__(self, source: str, line: TracedLine) -> None:
        super().__init__()
        self._source, self._line = source, line

    def rows(self, width: int) -> list[Row]:
        rows = [*folded([(self._source, f"bold {TEXT}")], width, 2), []]
        room, last = len(f"{self._line.count:,}"), 0
        for number, text in self._line.passes:
            if number > last + 1:
                rows.append([(f"{'':{room}}  … {number - last - 1:,} more", MUTED)])
            label = f"{number:>{room},}  "
            rows += folded([(label, MUTED), (text or "runs", VALUE)], width, len(label))
            last = number
        return rows


class PassesPage(Dialog[None]):
    """Each time that one line runs."""

    BINDINGS = [Binding("f2,q", "dismiss")]
    AUTO_FOCUS = "PassList"

    def __init__(self, source: str, line: TracedLine) -> None:
        times = "once" if line.count == 1 else f"{line.count:,} times"
        title = f"line {line.line} runs {times}"
        super().__init__(title, "↑↓ scroll · esc closes", PassList(source.strip(), line))

    def on_resize(self) -> None:
        self.query_one(PassList).styles.max_height = max(self.size.height - 2, 1)
