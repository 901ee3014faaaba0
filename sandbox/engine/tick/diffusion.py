"""Layers' diffusion and decay.

Each cell offers a share of itself to those around it, in equal parts. What is offered to a wall or
an edge is kept, so the total never changes. Stored runs depend on the order of these sums.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import as_real, as_word, unchecked, vectorise
from sandbox.compiler.runtime.records import Floats, Record
from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import Column
from sandbox.engine.store.state import State
from sandbox.engine.tick.steps import KernelStep, Steps
from sandbox.space.geometry import Space


class Slabs(Record):
    """A layer changes in place, a slab at a time: a plane in three dimensions, or else a line."""

    CONSTANT = ("walled",)
    walled: bool
    space: Space
    old: Floats  # three slabs as they were: the first, and the latest two in turn
    sums: Floats  # over the slabs; then in three dimensions, over the lines too
    shares: Floats  # likewise, of how many cells are open

    def __init__(self, space: Space) -> None:
        super().__init__()
        self.space, self.walled = space, space.walled
        size = space.cells // space.size[-1] if space.dims > 1 else space.cells
        self.old, self.sums, self.shares = (np.empty(n * size).data for n in (3, 2, 2))


def spreading(state: State) -> Steps:
    layers = state.layers
    for name, (diffuse, decay) in sorted(layers.spreading.items()):
        column = layers.admit_type(name, types.FLOAT)
        yield partial(state.undo_log.keep, column, "array", slice(None))
        if diffuse:
            yield KernelStep(
                _diffuse, (Slabs(state.space), column, as_word(diffuse), as_word(decay))
            )
        else:
            yield KernelStep(_decay, (column, as_word(decay)))


@kernel
def _decay(column: Column, decay: int) -> int:
    vectorise()
    for cell in range(len(column.data)):
        column.data[cell] *= 1.0 - as_real(decay)
    return 0


@unchecked
def _beside(i: int, count: int, wraps: bool) -> tuple[int, int]:
    """The two that are added to one along an axis, in order; or -1."""
    beyond = (count - 1 if i == 0 else 0) if wraps else -1
    if count == 1:
        return beyond, beyond
    return (1, beyond) if i == 0 else (i - 1, i + 1 if i < count - 1 else beyond)


@kernel
def _diffuse(slabs: Slabs, column: Column, rate: int, decay: int) -> int:
    vectorise()
    space, values = slabs.space, column.data
    width, size = space.extent[0], len(slabs.old) // 3
    count, lines = len(values) // size, size // width
    share, kept = as_real(rate) / (3**space.dims - 1), 1.0 - as_real(decay)
    for slab in range(count):
        _sum_slabs(slabs, values, slab, count, size)
        for line in range(lines):
            at = _sum_lines(slabs, line, lines, width) if space.dims == 3 else 0
            _flow(slabs, values, slab * size + line * width, at, share, kept)
    return 0


@unchecked
def _sum_slabs(slabs: Slabs, values: Floats, slab: int, count: int, size: int) -> None:
    space, old, sums, shares = slabs.space, slabs.old, slabs.sums, slabs.shares
    counting, own = slabs.walled or not space.wraps, slab * size

    def kept_at(which: int) -> int:
        return (1 + which % 2) * size * (which > 0)

    def passable(cell: int) -> float:
        return float(not space.wall[cell]) if slabs.walled else 1.0

    copy = kept_at(slab)
    for i in range(size):
        old[copy + i] = values[own + i]
        sums[i] = values[own + i] * passable(own + i)
        if counting:
            shares[i] = passable(own + i)
    for other in _beside(slab, count, space.wrapping[-1]) if space.dims > 1 else ():
        first, copy = other * size, kept_at(other)
        for i in range(size if other > slab else 0):
            sums[i] += values[first + i] * passable(first + i)
        for i in range(size if 0 <= other <= slab else 0):
            sums[i] += old[copy + i] * passable(first + i)
        for i in range(size if counting and other >= 0 else 0):
            shares[i] += passable(first + i)


@unchecked
def _sum_lines(slabs: Slabs, line: int, lines: int, width: int) -> int:
    """Returns where it has put them."""
    at = lines * width
    for sums in (slabs.sums, slabs.shares)[: 2 if slabs.walled or not slabs.space.wraps else 1]:
        for x in range(width):
            sums[at + x] = sums[line * width + x]
        for other in _beside(line, lines, slabs.space.wrapping[1]):
            for x in range(width if other >= 0 else 0):
                sums[at + x] += sums[other * width + x]
    return at


@unchecked
def _flow(slabs: Slabs, values: Floats, first: int, at: int, share: float, kept: float) -> None:
    space, sums, shares, width = slabs.space, slabs.sums, slabs.shares, slabs.space.extent[0]
    counting = slabs.walled or not space.wraps

    def change(x: int, total: float, open_cells: float) -> None:
        value, passable = values[first + x], not (slabs.walled and space.wall[first + x])
        flow = total - value * (open_cells if counting else 3.0**space.dims)
        values[first + x] = (value + flow * (passable * share)) * kept

    for x in range(1, width - 1):
        i = at + x
        around = shares[i] + shares[i - 1] + shares[i + 1] if counting else 0.0
        change(x, sums[i] + sums[i - 1] + sums[i + 1], around)
    for x in range(0, width, max(width - 1, 1)):
        total, around = sums[at + x], shares[at + x] if counting else 0.0
        for other in _beside(x, width, space.wrapping[0]):
            if other >= 0:
                total += sums[at + other]
                around += shares[at + other] if counting else 0.0
        change(x, total, around)
