"""The steps of a tick: calls of kernels, which Python makes one by one or `native/` lists.

Each part of a tick yields its steps. Between them it may yield a plain function, for what only a
tick run from Python does, such as telling the undo log.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from sandbox.compiler.runtime import kernels, native
from sandbox.engine.code.threads import Threads
from sandbox.engine.store.effects import Channel
from sandbox.engine.store.roster import Kind

FEWEST_SHARED, SECONDS_A_ROW = 16_000, 5e-9  # for a kernel


class KernelStep(NamedTuple):
    """The kernel returns 0, or a number for the `helper`: usually the room that it lacks."""

    kernel: Any
    arguments: tuple[Any, ...]
    helper: Callable[[int], object] | None = None
    again: bool = True  # whether the kernel runs again after that


class RowStep(NamedTuple):
    """`kernel(first, start, stop, *others)`, for some of a kind's own rows or for all."""

    kernel: Any
    arguments: tuple[Any, ...]
    kind: Kind
    may_share: Callable[[], bool]
    rows: slice | None = None

    def size_for(self, threads: Threads) -> int:
        count = self.kind.count
        shared = self.rows is None and count >= FEWEST_SHARED and self.may_share()
        return threads.size_for(count, SECONDS_A_ROW) if shared else 1


Steps = Iterator[KernelStep | RowStep | Callable[[], object]]


class Work(NamedTuple):
    """What there is to settle; or for a tick in machine code, what there may be."""

    channels: dict[int, Channel]  # of the named ones
    deaths: bool
    spawns: bool = False
    dying: Callable[[], Iterable[Kind]] = list  # to be asked once the dying have been listed
    born: Callable[[], Iterable[Kind]] = list  # likewise

    def named(self, verb: str) -> Iterator[tuple[int, Any]]:
        """The number of each channel, and its column."""
        for number, channel in self.channels.items():
            if channel.verb == verb:
                yield number, channel.table.columns[channel.name]


def words_of(kernel: Any, arguments: tuple[Any, ...]) -> list[int]:
    """A call as machine code makes it: an address, and the arguments."""
    things: tuple[Any, ...] = kernels.code_for(kernel, arguments), *arguments
    return [getattr(each, "_as_parameter_", each) for each in things]


def run(steps: Iterable[Any], threads: Threads | None = None) -> None:
    for step in steps:
        if type(step) is KernelStep:
            while result := step.kernel(*step.arguments):
                assert step.helper, (step.kernel, result)
                step.helper(result)
                if not step.again:
                    break
        elif type(step) is RowStep:
            assert threads
            _run_rows(step, threads)
        else:
            step()


def _run_rows(step: RowStep, threads: Threads) -> None:
    kind, (first, *others) = step.kind, step.arguments
    rows = step.rows or slice(0, kind.count)
    start, count = kind.base + rows.start, rows.stop - rows.start
    if (size := step.size_for(threads) if native.available() else 1) == 1:
        results = [step.kernel(first, start, start + count, *others)]
    else:
        code, first, *others = words_of(step.kernel, step.arguments)
        edges = [start + count * i // size for i in range(size + 1)]
        results = threads.run([(code, first, *edges[i : i + 2], *others) for i in range(size)])
    assert not any(results), step.kernel
