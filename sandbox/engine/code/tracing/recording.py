"""The steps of one call, as the probes in its code report them."""

from __future__ import annotations

import operator
import sys
import traceback
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from types import FrameType
from typing import Any

import numpy as np

from sandbox.behaviour.lending import Lent
from sandbox.behaviour.runtime import AnyAgent, Shared
from sandbox.behaviour.tracebacks import describe
from sandbox.behaviour.tracing.probes import PROBE
from sandbox.behaviour.tracing.steps import RunName, TraceStep
from sandbox.behaviour.tracing.swapping import IdleProbe, SwappedCode
from sandbox.behaviour.version import Version
from sandbox.engine.agent.agents import RowAgent, explained
from sandbox.engine.agent.context import AgentContext
from sandbox.engine.agent.links import RowLink
from sandbox.engine.agent.turns.contexts import RoundContext
from sandbox.engine.agent.views.base import View
from sandbox.engine.agent.world import AgentVars, Layer
from sandbox.engine.code.tracing.copies import Copier, Counterparts, unnoted
from sandbox.engine.code.tracing.limits import MOST_ITEMS, MOST_STEPS, TooLong
from sandbox.engine.code.tracing.requests import PlaceRequests

_CHANGEABLE = (list, dict, set, deque, np.ndarray)


class CallSteps:
    def __init__(
        self,
        context: AgentContext,
        version: Version,
        name: str,
        run: RunName,
        counterparts: Counterparts,
    ) -> None:
        self.context, self.version, self.name, self.run = context, version, name, run
        self.steps: list[TraceStep] = []
        self.copy = Copier(context, counterparts)
        self.requests = PlaceRequests(context, self.copy)
        self.code = SwappedCode(version, self._new_probe)
        self.is_cut = False
        self.probes = weakref.WeakSet[Probe]()
        self.changing: list[tuple[TraceStep, str, Any]] = []  # containers, until the line is over
        self._waiting: dict[Any, Any] = {}  # what it has made of shared things, which others miss
        self._lines: dict[str, list[str]] = {}

    def follow(self, function: Callable[[Any, Any], Any], me: Any, world: Any) -> None:
        try:
            self.code.swap()
            function(me, world)
        except BaseException as error:
            self.blame(error)
            raise
        finally:
            for probe in list(self.probes):  # a generator may outlast the call
                probe.__class__ = IdleProbe  # type: ignore[assignment]
            self.code.put_back()
            self.end_step()
            self.changing.clear()
            self._waiting.clear()
        if self.is_cut:
            raise TooLong

    def _new_probe(self) -> Probe:
        frame = caller = sys._getframe(1)
        while (caller := caller.f_back) and caller.f_code is not CallSteps.follow.__code__:  # type: ignore[assignment]
            if PROBE in caller.f_code.co_varnames:
                return Probe(self, frame, caller.f_locals.get(PROBE))
        return Probe(self, frame, None)

    def new_step(self, probe: Probe, line: int) -> TraceStep:
        self.end_step(probe.step)
        if self.is_cut or len(self.steps) >= MOST_STEPS or self.copy.items > MOST_ITEMS:
            self.is_cut = True
            raise TooLong
        if (file := probe.file) not in self._lines:
            self._lines[file] = self.version.source.texts[file].split("\n")
        about = self._lines[file][line - 1].rstrip(), probe.function, probe.depth
        self.steps.append(step := TraceStep(file, line, *about, self.name, self.run))
        return step

    def end_step(self, step: TraceStep | None = None) -> None:
        """With those of any function that it called. By default, all."""
        while self.changing and (step is None or self.changing[-1][0].depth >= step.depth):
            changer, written, container = self.changing.pop()
            changer.values[written] = self.copy(container)
        if self.steps:
            self.requests.note(self.steps[-1])

    def blame(self, error: BaseException | None) -> None:
        """On the innermost line that it came through."""
        if isinstance(error, Exception):
            probes = [
                each.f_locals.get(PROBE) for each, _ in traceback.walk_tb(error.__traceback__)
            ]
            if steps := [each.step for each in probes if isinstance(each, Probe) and each.step]:
                steps[-1].error = describe(explained(error))

    def stored(self, owner: Any, key: Any, given: Any, negated: bool | None = None) -> Any:
        """What the thing holds after a store or, with `negated`, after a `+=` or `-=`."""
        if not isinstance(owner, (RowAgent, Shared, Lent)):
            return self.copy(given)
        with unnoted(self.context):
            is_move = isinstance(owner, AnyAgent) and key == "pos"
            if is_move and negated is None:  # it may be refused, or wait for update
                with suppress(Exception):
                    return self.context.space.place(given)
            at_once = isinstance(self.context, RoundContext) if is_move else self.context.in_turn
            if at_once or not isinstance(owner, Shared):
                return self._held(owner, key, given)
            thing, value = _identity(owner, key), self.copy(given)
            if negated is not None:
                before = self.copy(self._waiting.get(thing, self._held(owner, key, 0)))
                with suppress(Exception):
                    value = (operator.isub if negated else operator.iadd)(before, value)
            self._waiting[thing] = value
            return value

    def _held(self, owner: Any, key: Any, otherwise: Any) -> Any:
        """A field may have made a float of an int, or a Vec of a tuple."""
        is_attribute = isinstance(owner, (AnyAgent, RowLink, AgentVars))
        with suppress(Exception):
            return self.copy(getattr(owner, key) if is_attribute else owner[key])
        return self.copy(otherwise)


def _view_of(value: Any) -> View | None:
    """That of a stored container, or of the cells of a stored array."""
    view = getattr(value, "_store", value) if isinstance(value, Lent) else None
    return view if isinstance(view, View) else None


def _identity(owner: Any, key: Any) -> Any:
    """The same for a shared thing, whichever way the code has come by it."""
    if isinstance(owner, Layer):
        return owner._name, owner._cell(key)
    if isinstance(owner, (RowAgent, RowLink)):
        return owner._row, key
    if (view := _view_of(owner)) is not None:
        return view._shape, view._owner, view._at, repr(getattr(owner, "_indices", "")), repr(key)
    return id(owner), repr(key)


class Probe:
    """For one run of one function. Each method that is given a value gives it back."""

    def __init__(self, call: CallSteps, frame: FrameType, caller: Any) -> None:
        self.call, self.file, self.function = call, frame.f_code.co_filename, frame.f_code.co_name
        self.depth: int = caller.depth + 1 if isinstance(caller, Probe) else 0
        self.step: Any = None
        self._before_first_item: TraceStep | None = None
        call.probes.add(self)

    def begin(self, line: int) -> bool:
        self.step = self.call.new_step(self, line)
        return True

    def went(self, taken: bool) -> None:
        self.step.taken = taken

    def begin_loop(self, line: int) -> None:
        self.begin(line)
        self.step.taken, self._before_first_item = False, self.step

    def next_item(self, line: int) -> None:
        if self.step is not self._before_first_item:
            self.begin(line)
        self.step.taken, self._before_first_item = True, None

    def caught(self, line: int) -> None:
        self.call.blame(sys.exc_info()[1])
        self.begin(line)

    def imported(self) -> None:
        self.call.code.swap()

    def has_set(self, name: str, value: Any) -> Any:
        self.step.values[name] = self.call.copy(value)
        return value

    def reading(self, written: str, value: Any) -> Any:
        is_its_name = isinstance(value, Enum) and written.endswith(f".{value.name}")
        if written != "me" and not is_its_name and self.call.copy.is_brief(value):
            self.step.read[written] = self.call.copy(value)
        return value

    def returning(self, value: Any) -> Any:
        self.step.returns, self.step.returned = True, self.call.copy(value)
        return value

    def changing(self, written: str, owner: Any) -> Any:
        """Another's container does not change until update, so there is nothing to show."""
        view = _view_of(owner)
        if isinstance(owner, _CHANGEABLE) and (view is None or not view._access.shared):
            self.call.changing.append((self.step, written, owner))
        return owner

    def storing(self, written: str, owner: Any) -> Any:
        call, step = self.call, self.step

        def report(key: Any, value: Any, negated: bool | None = None) -> None:
            step.values[written] = call.stored(owner, key, value, negated)
            if isinstance(owner, RowAgent) and owner._is_me and key == "pos":
                call.requests.moved(step, owner, step.values[written])

        return (_SharedTarget if isinstance(owner, Shared) else _Target)(owner, report)


class _Target:
    """Stands for `other` in `other.food = 0`, and for `counts` in `counts[k] += 1`."""

    def __init__(self, owner: Any, report: Callable[..., None]) -> None:
        object.__setattr__(self, "parts", (owner, report))

    def __getattribute__(self, name: str) -> Any:
        if name in ("__class__", "_add"):
            return object.__getattribute__(self, name)
        return getattr(_parts(self)[0], name)

    def __setattr__(self, name: str, value: Any) -> None:
        owner, report = _parts(self)
        setattr(owner, name, value)
        report(name, value)

    def __getitem__(self, key: Any) -> Any:
        return _parts(self)[0][key]

    def __setitem__(self, key: Any, value: Any) -> None:
        owner, report = _parts(self)
        owner[key] = value
        report(key, value)


class _SharedTarget(_Target, Shared):
    def _add(self, key: Any, value: Any, negated: bool) -> None:
        owner, report = _parts(self)
        owner._add(key, value, negated)
        report(key, value, negated)


def _parts(target: _Target) -> tuple[Any, Callable[..., None]]:
    return object.__getattribute__(target, "parts")
