"""Bringing agents' fields up to a new version of their code."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress

import numpy as np

from sandbox.behaviour.syntax import analysis
from sandbox.behaviour.syntax.array_uses import Use, mean_an_array
from sandbox.behaviour.version import Version
from sandbox.engine.code.attempts import Attempts
from sandbox.engine.code.roles import Failure, Role
from sandbox.engine.code.runner import Runner
from sandbox.engine.store import displaced, small_arrays
from sandbox.engine.store import field_types as types
from sandbox.engine.store.columns import Column
from sandbox.engine.store.roster import Kind
from sandbox.space.chance import Occasion


class _Rehearsed(Exception):
    """Leaves a transaction so that it is undone."""


Fields = dict[str, tuple[types.FieldType, np.ndarray]]


def rehearse_init(runner: Runner, role: Role) -> Fields:
    """The type and values of each field, were `init` to run now. Nothing of it takes effect."""
    assert role.kind
    found = _rehearse(runner, role, without=[])
    # Any container fits in a field of containers, so a list turned dict shows only in the values.
    changed = [
        name
        for name, column in role.kind.columns.items()
        if found[name][0] is column.type
        and column.type.differ_in_sort(column.values, found[name][1], runner.state.strings)
    ]
    if changed and role.kind.count:
        found = _rehearse(runner, role, without=changed)
    return found | _of_members(runner, role, changed)


def _of_members(runner: Runner, role: Role, changed: list[str]) -> Fields:
    """An IntEnum's members fit among ints, so a change to or from one shows only in a new field."""
    assert role.kind and role.version
    classes = [cls for each in role.version.classes.values() for cls in each]
    plain = (types.INT, types.TEXT) if any(issubclass(c, (int, str)) for c in classes) else ()
    now = {name: column.type for name, column in role.kind.columns.items()}
    members = [name for name, type_ in now.items() if isinstance(type_, types.Member)]
    doubtful = [*members, *(name for name, type_ in now.items() if type_ in plain)]
    with suppress(Failure):  # `init` may read another's field
        found = _rehearse(runner, role, [*changed, *doubtful]) if doubtful else {}
        return {
            name: (type_, values)
            for name, (type_, values) in found.items()
            if isinstance(type_, types.Member) or (name in members and type_ is not types.AGENT)
        }
    return {}


def _rehearse(runner: Runner, role: Role, without: list[str]) -> Fields:
    state, kind = runner.state, role.kind
    assert kind
    found = {}
    with suppress(_Rehearsed), state.undo_log:
        state.undo_log.set(kind, "resettable", set(kind.columns))
        for name in without:
            kind.replace(name, None)
        for attempt in Attempts(state):
            with attempt:
                runner.phase(Occasion.INIT, [(role, slice(0, kind.count))], earlier=None)
        found = {
            name: (each.type, each.type.separate(each.values, state.strings))
            for name, each in kind.columns.items()
        }
        raise _Rehearsed
    return found


def reinit(runner: Runner, role: Role, names: Collection[str]) -> None:
    kind = role.kind
    assert kind
    fresh = rehearse_init(runner, role)
    for name in names or fresh:
        if name not in fresh:
            raise kind.missing(name)
        type_, values = fresh[name]
        if name not in kind.columns or kind.columns[name].type is not type_:
            kind.retype(name, type_)
        kind.columns[name].put(slice(0, kind.count), values)


def migrate(runner: Runner, role: Role, init_changed: bool, before: Version | None = None) -> None:
    kind, version, state = role.kind, role.version, runner.state
    _follow_uses(runner)
    if kind is None or version is None:
        return
    for column in state.container_columns():
        if column.contents.refuses():
            column.contents.forget()
    in_init = analysis.attributes_stored(analysis.statements_behind(version.tree, "init"))
    state.undo_log.set(kind, "resettable", set(kind.columns) - in_init)
    if not init_changed or not role.function("init"):
        return
    if not kind.count:  # no values to keep, and the next `init` may choose other types
        for name in in_init & set(kind.columns):
            kind.replace(name, None)
        return
    fresh, ignored = rehearse_init(runner, role), []
    for name, (type_, values) in fresh.items():
        old = kind.columns.get(name)
        keeps = old is not None and old.type is not types.AGENT and old.converted(type_) is not None
        if old is None or (old.type is not type_ and (keeps or not _takes_in(old, type_))):
            earlier = displaced.find(kind, name, type_) if old else None
            column = kind.retype(name, type_)
            if not keeps:
                rows = np.flatnonzero(~np.isin(kind.ids, earlier.ids if earlier else []))
                column.put(rows, values[rows])
        elif name in in_init:
            ignored.append(name)
    if before and [*before.source.helpers.values()] == [*version.source.helpers.values()]:
        affected = analysis.names_affected(before.tree, version.tree)
        ignored = [name for name in ignored if name in affected]
    if ignored:
        call = f"world.reinit({', '.join(map(repr, [kind.name, *ignored]))})"
        kept = "init has changed, but living agents keep what they had"
        state.notices.say(f"{kept}; {call} sets it again")


def _follow_uses(runner: Runner) -> None:
    """New code may use as an array what has been stored as a Vec, in any table; or the reverse."""
    state = runner.state
    for column in small_arrays.arrays(state):
        if Use.ONLY_VEC in column.uses and not mean_an_array(column.uses):
            small_arrays.make_vecs(column)
    for column in small_arrays.vecs_used_as_arrays(state):
        table, name, first = column.table, column.name, column.values
        role = runner.roles.get(table.name)
        if role and role.kind is table and table.count and role.function("init"):
            with suppress(Failure, KeyError):  # only `init` can tell that these ints were bools
                type_, roots = _rehearse(runner, role, without=[name])[name]
                if type_ is not types.ARRAY:
                    continue
                first = np.asarray(type_.read(roots, 0, runner.context.meanings))
        small_arrays.make_arrays(table.columns[name], first.dtype)


def _takes_in(column: Column, type_: types.FieldType) -> bool:
    """As a field of ints does an IntEnum's members."""
    return isinstance(type_, types.Member) and types.common(column.type, type_) is column.type


def catch_up(runner: Runner) -> None:
    """Give today's code the layers and fields that a rewind took away."""
    layers, undo_log = runner.state.layers, runner.state.undo_log
    if layers.owed:
        for name, settings in layers.owed.items():
            layers.add(name, *settings)
        undo_log.set(layers, "owed", {})
    for role in runner.roles.values():
        if role.owes_migration:
            # Any edit of `init` was remarked on when it was made.
            migrate(runner, role, init_changed=True, before=role.version)
            undo_log.set(role, "owes_migration", False)


def types_of(kind: Kind | None) -> dict[str, str | None]:
    return {name: column.type.name for name, column in kind.columns.items()} if kind else {}


def go_back(kind: Kind, wanted: Mapping[str, str | None], ran: bool) -> None:
    """Give the fields these types again. Unless the newer code `ran`, it leaves no trace."""
    for name, column in list(kind.columns.items()):
        if name not in wanted:
            continue
        if (spelt := wanted[name]) is None:
            if not ran:
                kind.replace(name, None)
        elif not column.type.alike(type_ := types.BY_NAME[spelt]):
            if displaced.find(kind, name, type_) or (
                not ran and column.converted(type_) is not None
            ):
                kind.retype(name, type_)
        elif column.type is not type_ and not ran:
            with np.errstate(invalid="ignore"):
                narrower = column.array.astype(type_.dtype)
            if (narrower[: kind.count] == column.values).all():
                kind.replace(name, Column(kind, name, type_, narrower))
