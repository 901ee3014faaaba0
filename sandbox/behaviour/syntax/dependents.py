"""Which of a file's top-level statements must run again when a parameter changes."""

from __future__ import annotations

import ast
from collections.abc import Container, Sequence, Set
from dataclasses import dataclass

from sandbox.behaviour.syntax.analysis import altered, names_bound, names_read, nodes_in
from sandbox.parsing import remembered


@dataclass(frozen=True)
class Step:
    statement: ast.stmt
    reads: Set[str]
    binds: Set[str]
    alters: Set[str]  # in place, as `TABLE[i] = x` and `TABLE.append(x)` do
    calls: bool
    reads_when_called: Set[str]  # if it defines a function


@remembered
def steps_of(tree: ast.Module) -> Sequence[Step]:
    return [_step(each) for each in tree.body if not isinstance(each, (ast.Import, ast.ImportFrom))]


def _step(statement: ast.stmt) -> Step:
    binds, reads = names_bound(statement), names_read(statement)
    if isinstance(statement, ast.FunctionDef):
        # A decorator may remember what the function gave, so a decorated one is made afresh.
        now = reads if statement.decorator_list else names_read(statement.args)
        return Step(statement, now, binds, set(), bool(statement.decorator_list), reads)
    alters = set() if isinstance(statement, ast.ClassDef) else set(altered(statement))
    calls = bool(nodes_in(statement, ast.Call))
    return Step(statement, reads, binds, alters, calls, set())


def following(
    steps: Sequence[Step], changed: Set[str], also: Container[ast.stmt] = ()
) -> list[Step]:
    """Those that give these names their values, and all whose own values follow from them."""
    stale, functions, known = set(changed), set[str](), -1

    def is_stale(step: Step) -> bool:
        direct = (step.reads | step.binds) & stale
        return bool(direct or step.statement in also or (step.calls and step.reads & functions))

    while known != len(stale) + len(functions):
        known = len(stale) + len(functions)
        for step in steps:
            if is_stale(step):
                stale |= step.binds | step.alters
            if step.reads_when_called & (stale | functions):
                functions |= step.binds
    return [step for step in steps if is_stale(step)]
