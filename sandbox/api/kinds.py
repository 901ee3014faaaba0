"""Kinds that come into being while a world runs."""

from __future__ import annotations

import os
from contextlib import suppress

from sandbox.behaviour.source import find_behaviour
from sandbox.engine import Engine, Kind
from sandbox.errors import InputError, did_you_mean
from sandbox.files import Name


def find_or_make(engine: Engine, name: str) -> tuple[Kind, bool]:
    """Also whether it is new. A near miss with no behaviour of its own is taken for a slip."""
    if not isinstance(name, str) or name in engine.kinds:
        return engine.kind(name), engine.behaviours.end_wait(engine.roles[name])
    if not _behaviour_called(engine, name) and (hint := did_you_mean(name, engine.kinds)):
        raise InputError(f"there is no kind {name!r}{hint} For a new one, use world.add_kind")
    return make(engine, name, None, solid=True), True


def make(engine: Engine, name: str, behaviour: Name | None, solid: bool) -> Kind:
    if not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise InputError(f"{name!r} cannot name a kind; use a word")
    role = engine.behaviours.add_role(name, solid)
    engine.behaviours.use_file(
        role, _behaviour_called(engine, name) if behaviour is None else os.fspath(behaviour or "")
    )
    role.users_code = None  # a kind's first code is no swap, whoever makes it
    role.made_by_update = engine.ticking and engine.edits.by_model
    return engine.kinds[name]


def set_up(engine: Engine, kind: Kind) -> None:
    """Run a new kind's `setup`, unless its file is already at work in this world."""
    role = engine.roles[kind.name]
    others = (each for each in engine.roles.values() if each is not role and not each.awaited)
    if all(each.file != role.file for each in others):
        engine.behaviours.run_hooks("setup", [role])


def _behaviour_called(engine: Engine, name: str) -> str:
    with suppress(InputError):
        return str(find_behaviour(name, engine.behaviours.folders))
    return ""
