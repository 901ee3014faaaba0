"""A second world like a first: a capture restored, with what no capture holds."""

from __future__ import annotations

import copy
from contextlib import suppress
from typing import Any, TypeVar

from sandbox.behaviour.tracing.silence import silenced
from sandbox.engine.capture import Meta, PendingCapture
from sandbox.engine.forks.dropped import made_worlds
from sandbox.engine.parts import Parts
from sandbox.engine.restore import restore

P = TypeVar("P", bound=Parts)


def forked(parts: P, spare: P | None = None) -> tuple[P, list[str]]:
    """The top of each file runs again, for the fork's own copy. Also says what cannot be copied.

    A `spare` is an earlier fork, to be used again with the code that it has loaded.
    """
    taken, copies = PendingCapture(parts).finish(), dict[int, Any]()
    fork, uncopied = _blank(parts, taken.meta, copies, spare), []
    if fork is not spare:
        made_worlds.add(fork, taken)
    with silenced():
        restore(fork, taken.meta, taken.arrays, code=True)
    for old, new in zip(parts.family(), fork.family(), strict=True):
        if fork is not spare:
            _copy_shapes(old, new)
        new.logs.copy_from(old.logs, same_codes=fork is not spare)
        new.problems.by_cause = old.problems.by_cause
        for name, role in old.roles.items():
            twin = new.roles[name]
            twin.written, twin.versions = role.written, role.versions
            twin.objects = {number: _copied(each, copies) for number, each in role.objects.items()}
            if role.version and twin.version:
                top, objects = role.version.top_level, role.version.source.objects
                if lost := twin.version.top_level.copy_left_out(top, but=objects):
                    names = ", ".join(lost)
                    uncopied.append(f"{names} in {role.version.source.name} cannot be copied")
    return fork, uncopied


def _blank(parts: P, meta: Meta, copies: dict[int, Any], spare: P | None) -> P:
    if spare and spare.space.as_json() == meta["space"]:
        blank = spare
    else:
        blank = parts.blank_like(meta, parts.tier, parts.threads)
        # Machine code has these numbers built in, and is shared only where they are the same.
        blank.state.strings.copy_from(parts.state.strings)
        blank.state.schema.keys |= parts.state.schema.keys
    copies[id(parts)], copies[id(parts.world)] = blank, type(parts).make_world(blank)
    objects = parts.behaviours.reloader.objects().items()
    blank.behaviours.reloader.take_objects({k: _copied(each, copies) for k, each in objects})
    for (at, child), nested in zip(parts.inner.items(), meta["inner"], strict=True):
        blank.inner[at] = _blank(child, nested["world"], copies, blank.inner.get(at))
    return blank


def _copy_shapes(old: Parts, new: Parts) -> None:
    """Likewise the forms that have been seen in each field."""
    seen = {column.key: column.contents for column in old.state.container_columns()}
    for column in new.state.container_columns():
        column.contents.copy_from(seen[column.key])


def _copied(objects: dict[str, Any], copies: dict[int, Any]) -> dict[str, Any]:
    """What cannot be copied, such as an open file, is shared."""
    made = dict(objects)
    for name, value in objects.items():
        with suppress(Exception):
            made[name] = copy.deepcopy(value, copies)
    return made
