"""Landing changes to shared containers: for each item one writer's stores, then the rest."""

from __future__ import annotations

import operator
from contextlib import suppress
from typing import Any

import numpy as np

from sandbox.compiler.runtime.records import FAULT
from sandbox.engine.agent.context import AgentContext
from sandbox.engine.agent.views.direct import EditAccess
from sandbox.engine.store.calls.notes import file_and_line
from sandbox.engine.store.columns import Column
from sandbox.engine.store.containers import thaw
from sandbox.engine.store.effects import TARGET, VALUE, WRITER
from sandbox.engine.store.heap import changes, forms, landing
from sandbox.engine.store.heap.changes import ADD, NOTHING, VERB
from sandbox.engine.store.heap.memory import FIRST_FREE, Lacking
from sandbox.engine.store.heap.storing import frozen_at
from sandbox.errors import BehaviourError
from sandbox.space.chance import Occasion, draws


class CannotLand(BehaviourError, ValueError):
    """It has the line that asked for the change."""


def land(context: AgentContext, column: Column, words: np.ndarray) -> None:
    state, heap, arena = context.state, context.state.heap, context.worker.arena
    words = _in_order(context, column, words)
    rows, addresses = words[:, TARGET].copy(), words[:, VALUE].copy()
    state.undo_log.keep(column, "array", rows)
    if len(unset := np.unique(rows[column.array[rows] < FIRST_FREE])):
        column.array[unset] = column.type.separate(column.array[unset], state.strings)
    job, done = landing.Landing(addresses, rows, column.array), 0
    try:
        while done < len(rows):
            result = FAULT
            with suppress(Lacking):
                result = landing.land(arena, job, done)
            done = job.reached[0] if result == FAULT else result
            if result == FAULT:
                arena.recover(job.reached[1])
            elif done < len(rows):
                _land_in_python(context, column, int(rows[done]), int(addresses[done]))
                done += 1
    except (ArithmeticError, TypeError, ValueError) as error:
        line = state.strings[heap.words[addresses[done] + changes.LINE]]
        raise CannotLand(f"{type(error).__name__}: {error}", *file_and_line(line)) from None
    finally:
        heap.commit()
    column.sample(rows)


def _in_order(context: AgentContext, column: Column, words: np.ndarray) -> np.ndarray:
    """Those that land. Outer stores go first, or one to an item would be lost with the whole."""
    heap, table = context.state.heap.array, column.table
    verbs = heap[words[:, VALUE] + VERB]
    if (verbs >= ADD).all() and (verbs != NOTHING).all():
        return words
    stores = words[verbs < ADD]
    things, writers = heap[stores[:, VALUE] + changes.THING], stores[:, WRITER]
    if not np.diff(np.sort(things)).all():
        lasting = table.ids[stores[:, TARGET]] if hasattr(table, "ids") else stores[:, TARGET]
        order = np.lexsort((draws(context.state.key(Occasion.WRITES), writers, lasting), things))
        best = order[np.diff(things[order], append=-1) != 0]
        stores = stores[writers[best][np.searchsorted(things[best], things)] == writers]
    stores = stores[np.argsort(heap[stores[:, VALUE] + changes.NOTED], kind="stable")]
    return np.concatenate([stores, words[(verbs >= ADD) & (verbs != NOTHING)]])


def _land_in_python(context: AgentContext, column: Column, row: int, change: int) -> None:
    meanings, heap, access = context.meanings, context.state.heap, EditAccess(context.meanings)
    verb, index, at = heap.words[change + VERB], heap.words[change + changes.INDEX], change
    parts, at = [], change + changes.FIRST_KEY
    for _ in range(heap.words[change + changes.DEPTH] + 1):
        frozen = frozen_at(context.worker.arena, 0, at, meanings.strings)
        parts.append(thaw(frozen, meanings.agent, meanings))
        at += forms.BY_TAG[heap.words[at]].width
    *keys, operand = parts
    try:
        root = [access.field(column, row)]
        _change(root, [0, *keys], verb, index, operand)
        column.store(slice(row, row + 1), root.pop())
    except (LookupError, AttributeError):
        path = column.table.title(column.name) + "".join(f"[{key!r}]" for key in keys)
        raise ValueError(
            f"this changed {path}, which was then removed or given another type; "
            "if this line is in sense(), move it to act()"
        ) from None
    finally:
        access.end(keep=True)


def _change(parent: Any, keys: list[Any], verb: int, index: int, operand: Any) -> None:
    *above, key = keys
    for each in above:
        parent = parent[each]
    if isinstance(parent, np.ndarray):  # by its place among the words
        parent, key = parent.reshape(-1), key - parent.ndim
    if verb == changes.SET:
        parent.add(key) if isinstance(parent, set) else parent.__setitem__(key, operand)
    elif verb == changes.DELETE:
        parent.remove(key) if isinstance(parent, set) else parent.__delitem__(key)
    elif verb in (changes.REMOVE, changes.INSERT):
        raise IndexError
    elif verb == changes.EXTEND:
        parent[key].extend(operand)
    elif verb == changes.APPEND:
        parent[key].append(operand) if index < 0 else parent[key].appendleft(operand)
    else:
        parent[key] = (operator.isub if verb == changes.MINUS else operator.iadd)(
            parent[key], operand
        )
