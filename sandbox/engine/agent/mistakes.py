"""Notices for values that are legal and do nothing: an unknown colour, a step too short for a grid.

Both tiers look for them. Machine code hands the first agent that makes one over to Python, whose
stack has the line. Where the types rule one out, as ints and fixed names do, it has no test at all.
"""

from __future__ import annotations

import ast
import linecache
import sys
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np

from sandbox import colours, shapes
from sandbox.behaviour.syntax.step_lines import step_lines, steps_written_in
from sandbox.compiler.runtime.markers import (
    beforehand,
    compiling,
    constant,
    first_time,
    interpreted,
    interpreted_because,
)
from sandbox.compiler.runtime.records import Record
from sandbox.engine.store.columns import Column
from sandbox.engine.store.effects import TARGET, WRITER, are_own
from sandbox.engine.store.state import State
from sandbox.errors import located
from sandbox.space.sorting import among
from sandbox.space.vec import Vec

PATIENCE = 2  # further ticks in which a step of random length may yet move somebody
_ENOUGH = 16
_NOISE = 1e-9  # as is left of cos(90°)
_NOT_USERS = {*sys.stdlib_module_names, "sandbox", "numpy"}


class SourceLine(NamedTuple):
    file: str | None = None
    number: int | None = None
    source: str = ""  # the whole file's, so that an edited file is judged afresh


class Mistakes(Record):
    unknown: memoryview  # by a string's code, whether it names no colour

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state, self.space, self.strings = state, state.space, state.strings
        self.unknown = np.zeros(0, bool).data
        self._freed, self._reused = self.strings.freed, 0  # as they were when it was last judged
        self._settled: set[Hashable] = set()  # what has had its notice, or needs none
        self._by_chance: dict[
            SourceLine, tuple[int, Vec]
        ] = {}  # the tick and length of a lost step
        self._made = 0  # steps that Python has looked at in this tick
        self._pushes: dict[SourceLine, Vec] = {}  # each too short alone

    def _say(self, line: SourceLine, text: str) -> None:
        """An undo does not withdraw it, since machine code would not hand over a second time."""
        self.state.notices.add(located(text, *line[:2]))

    def read(self, file: str, source: str, tree: ast.AST) -> None:
        """Those that are written out in a file, whether or not their lines have run."""
        for number, text in sorted(colours.written_in(tree, "colour", "color")):
            if colours.is_unknown(text):
                self.unknown_colour(text, SourceLine(file, number, source))
        for number, step in steps_written_in(tree) if self.space.grid else ():
            if is_lost(step):
                self._say_step(SourceLine(file, number, source), step)

    # Colours

    def colour(self, value: Any) -> None:
        if type(value) is str and self._is_unknown(value) and first_time():
            self.unknown_colour(value)

    @constant
    def _is_unknown(self, text: str) -> bool:
        if not compiling():
            return colours.is_unknown(text)
        self.judge_new_strings()
        code = self.strings.code(text)
        return code < len(self.unknown) and bool(self.unknown[code])

    @beforehand
    def judge_new_strings(self) -> None:
        strings = self.strings
        if strings.freed is not self._freed:  # any code may now stand for another string
            self._freed, self._reused, self.unknown = strings.freed, 0, np.zeros(0, bool).data
        reused, self._reused = self._freed[self._reused : strings.reused], strings.reused
        for code in reused if len(self.unknown) else ():
            self.unknown[code] = colours.is_unknown(strings[code])
        if new := [colours.is_unknown(text) for text in strings[len(self.unknown) :]]:
            self.unknown = np.concatenate([self.unknown, new]).data

    @interpreted_because("the colour is not a known one")
    def unknown_colour(self, text: str, line: SourceLine | None = None) -> None:
        """Once for a line, which may build any number of them; and not for a mere copy of one."""
        line, names = (line, {}) if line else _running()
        is_parameter = any(value is text for name, value in names.items() if name.isupper())
        behaviour = line.source if "__source__" in names or not names else ""
        spelt = ("colour", text, behaviour if repr(text)[1:-1] in behaviour else "")
        place = ("colour", line, text if is_parameter or not line.number else "")
        if spelt not in self._settled and place not in self._settled:
            self._settled |= {spelt, place, ("colour", text, "")}
            self._say(line, colours.complaint(text))

    def preset_field(self, kind: str, name: str, value: Any, refuse: Callable[..., Any]) -> None:
        """`refuse` makes an error at the line of the preset that has a path of keys."""
        if name in ("colour", "color") and isinstance(value, str) and colours.is_unknown(value):
            error = refuse("", "kinds", kind, "fields", name)
            self.unknown_colour(value, SourceLine(error.file, error.line))
        elif name == "shape" and isinstance(value, str) and (slip := shapes.complaint(value)):
            error = refuse("", "kinds", kind, "fields", name)
            self._say(SourceLine(error.file, error.line), slip)

    # Changes that wait

    def read_after_change(self, file: str | None, number: int | None, source: str) -> None:
        line = SourceLine(file, number, source)
        if ("read", line) not in self._settled:
            self._settled.add(("read", line))
            self._say(
                line,
                "this reads the value from before the call's own change, which lands at update; "
                "for agents to see changes at once, mark the function @one_at_a_time",
            )

    def seeks_gifts(self, column: Column) -> bool:
        return ("gift", column.table.title(column.name)) not in self._settled

    def gifts(self, column: Column, additions: np.ndarray, deaths: np.ndarray) -> None:
        """An agent that passes on what it had, and dies, cannot pass on what it is being given."""
        title, ids = column.table.title(column.name), self.state.roster.id_array
        if not self.seeks_gifts(column):
            return
        leaving = deaths[are_own(deaths, self.state.roster), WRITER]
        leaving = leaving[among(leaving, additions[:, WRITER])]
        if len(leaving) and among(ids[additions[:, TARGET] + column.table.base], leaving).any():
            self._settled.add(("gift", title))
            self.state.notices.add(
                f"{title} was added to as its owner passed some on and died, so that amount went "
                "with it; to keep it, mark the function @one_at_a_time"
            )

    # Steps

    def move(self, here: Vec, to: Any, cell: Vec) -> None:
        """`to` is a place on a grid as it was given, and `cell` as it was rounded."""
        if not compiling() and cell != here and self._made > _ENOUGH and not self._by_chance:
            return  # looking at the stack for every step would halve the interpreter's speed
        if self.may_have_fractions(to):
            step = -(here - to)
            if first_time(is_lost(step)):
                self.lost_step(step)
            if first_time(_leaves_cell(step)):
                self._made_step()

    def may_have_fractions(self, to: Any) -> bool:
        if isinstance(to, (tuple, list)):
            middle = self.space.dims // 2
            return not (type(to[0]) is int and type(to[-1]) is int and type(to[middle]) is int)
        return isinstance(to, (float, np.ndarray))

    @interpreted
    def _made_step(self) -> None:
        line, self._made = _running()[0], self._made + 1
        if line.number and step_lines(line.source).get(line.number):
            self._settled.add(("step", line))

    @interpreted
    def lost_step(self, step: Vec, line: SourceLine | None = None) -> None:
        line = line or _running()[0]
        by_chance = step_lines(line.source).get(line.number or 0) if line.source else False
        if by_chance:
            self._by_chance.setdefault(line, (self.state.clock.tick, step))
        elif by_chance is not None:
            self._say_step(line, step)

    def moves(self, places: np.ndarray, rows: np.ndarray, to: Any) -> None:
        """`move` for arrays of places, of which one that moves excuses the rest."""
        if self.space.grid and np.asarray(to).dtype.kind == "f":
            lost = _are_lost(steps := to - places[rows])
            if lost.any() and (np.floor(steps + 0.5) == 0).all():
                self.lost_step(Vec(steps[lost][0]))

    def push(self, step: Vec) -> None:
        if first_time(is_lost(step)):
            self._short_push(step)

    @interpreted
    def _short_push(self, step: Vec) -> None:
        self._pushes.setdefault(_running()[0], step)

    def pushed(self, sums: np.ndarray) -> None:
        """Short pushes on one agent add up, so only their sums show that they are lost."""
        if self._pushes and _are_lost(sums).any():
            for line, step in self._pushes.items():
                self.lost_step(step, line)
            self._pushes = {}

    @property
    def is_waiting(self) -> bool:
        """Whether `settle` has yet to judge a step."""
        return bool(self._by_chance)

    def settle(self) -> None:
        self._made = 0
        for line, (tick, step) in list(self._by_chance.items()):
            if self.state.clock.tick >= tick + PATIENCE:
                self._say_step(line, step)
                del self._by_chance[line]

    def _say_step(self, line: SourceLine, step: Vec) -> None:
        if ("step", line) not in self._settled:
            self._settled.add(("step", line))
            shown = ", ".join(f"{float(each) + 0.0:.2g}" for each in step)
            self._say(
                line,
                f"a step of ({shown}) is rounded away on a grid, so the agent does not move; "
                'take whole steps, or give the world space = "continuous"',
            )


def is_lost(step: Vec) -> bool:
    """Without branches, since nothing foretells an agent's heading."""
    meant = False
    for each in step:
        meant |= abs(each) > _NOISE
    return meant & (not _leaves_cell(step))


def _leaves_cell(step: Vec) -> bool:
    leaves = False
    for each in step:
        leaves |= (each < -0.5) | (each >= 0.5)
    return leaves


def _are_lost(steps: np.ndarray) -> Any:
    return ((steps >= -0.5) & (steps < 0.5)).all(axis=1) & (abs(steps) > _NOISE).any(axis=1)


def _running() -> tuple[SourceLine, dict[str, Any]]:
    """The innermost line of users' code, and its globals."""
    frame: Any = sys._getframe(1)
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _NOT_USERS:
        frame = frame.f_back
    if frame is None:
        return SourceLine(), {}
    file, names = frame.f_code.co_filename, frame.f_globals
    source = names.get("__source__") or "".join(linecache.getlines(file))
    return SourceLine(file, frame.f_lineno, source), names
