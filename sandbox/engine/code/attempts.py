"""Starting a piece of work again when it turns out to need something that it began without."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from sandbox.engine.code.roles import Failure
from sandbox.engine.code.tracing.limits import TooLong
from sandbox.engine.store.state import State


class Retyped(Exception):
    """The work must start again: with a new or wider field, more rows, or `init` being watched."""


class Attempts:
    """`for attempt in Attempts(state): with attempt: ...` is a transaction, retried as needed.

    If an agent's call fails, one more attempt traces that agent, and is undone whatever it comes
    to. The first failure then goes on, with those steps.
    """

    def __init__(self, state: State) -> None:
        self._state, self._done = state, False
        self._wanted: list[Any] = []
        self.failure: Failure | None = None  # while it is being traced

    def __iter__(self) -> Iterator[Attempts]:
        while not self._done:
            yield self

    def __enter__(self) -> None:
        state = self._state
        self._outer, state.schema.retyped = state.schema.retyped, []
        state.undo_log.__enter__()
        for table, name, type_ in self._wanted:
            table.retype(name, type_)
        if self.failure:
            self._start_tracing(self.failure)

    def __exit__(self, ending: type[BaseException] | None, error: Any, _: object) -> bool:
        state, first = self._state, self.failure
        self._wanted, state.schema.retyped = state.schema.retyped or [], self._outer
        tracer = state.tracer
        if first:
            state.tracer = None
            self._silence.close()
        state.undo_log.__exit__(ending or (Failure if first else None))
        if first and ending not in (Retyped, KeyboardInterrupt):
            again = isinstance(error, Failure) and error.problem.agent == first.problem.agent
            if again or ending is TooLong:
                first.problem = replace(first.problem, steps=tracer.steps_before(first))
            raise first from None
        if isinstance(error, Failure) and tracer:
            tracer.failures.append(error)
        elif isinstance(error, Failure) and error.problem.agent is not None and not error.traced:
            self.failure, error.traced = error, True
            return True
        self._done = ending not in (Retyped, TooLong)
        return not self._done

    def _start_tracing(self, failure: Failure) -> None:
        from sandbox.behaviour.tracing.silence import silenced
        from sandbox.engine.code.tracing.tracer import AgentTracer

        assert failure.problem.agent is not None
        self._state.tracer = AgentTracer(failure.problem.agent, is_endless=failure.timed_out)
        self._silence = ExitStack()
        self._silence.enter_context(silenced())
