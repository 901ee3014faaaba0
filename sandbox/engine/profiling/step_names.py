"""What the engine's steps are to a user."""

from __future__ import annotations

from typing import Any

from sandbox.engine.code.clashes import verdicts
from sandbox.engine.store import sorted_effects
from sandbox.engine.store.columns import Column
from sandbox.engine.store.indexes import directory
from sandbox.engine.store.undo import UndoLog
from sandbox.engine.tick import births, claims, deaths, diffusion, moves
from sandbox.engine.tick.native import clashing, plan
from sandbox.engine.tick.steps import KernelStep, RowStep
from sandbox.engine.tick.writes import fields, places

INDEXES, CLASHES = "neighbour indexes", "finding and taking back clashes"
EFFECTS, WRITES = "sorting what agents did", "writes to others, layers and variables"
UNDO, REST = "copies for undoing a failed tick", "the rest of each tick"
BIRTHS, DEATHS = "births", "deaths"

_OF_MODULES = {
    module.__name__: name
    for module, name in [
        (moves, "moves"),
        (places, "moves"),
        (claims, "claims"),
        (births, BIRTHS),
        (deaths, DEATHS),
        (fields, WRITES),
        (sorted_effects, EFFECTS),
        (directory, INDEXES),
        (clashing, CLASHES),
        (verdicts, CLASHES),
    ]
}
_OF_FUNCTIONS: dict[Any, str] = {
    plan.refill_bins: INDEXES,
    plan.refill_by_cell: INDEXES,
    UndoLog.keep: UNDO,
}


def name_of(step: Any) -> str:
    function = (
        step.kernel if isinstance(step, KernelStep | RowStep) else getattr(step, "func", step)
    )
    function = getattr(function, "__func__", function)
    if function.__module__ == diffusion.__name__:
        layer = next(each for each in step.arguments if isinstance(each, Column))
        return f"diffusion and decay of {layer.name}"
    return _OF_FUNCTIONS.get(function) or _OF_MODULES.get(function.__module__, REST)


def runs_calls_again(step: Any) -> bool:
    return isinstance(step, KernelStep) and step.kernel is clashing.run_calls
