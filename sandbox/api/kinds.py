"""Kinds that come into being while a world runs."""

from __future__ import annotations

import os
from contextlib import suppress

from sandbox.api.code import use_file
from sandbox.behaviour.source import find_behaviour
from sandbox.engine.engine import Engine
from sandbox.engine.store.roster import Kind
from sandbox.engine.tick import ticking
from sandbox.errors import InputError, did_you_mean


def find_or_make(engine: Engine, name: str) -> tuple[Kind, bool]:
    """Also whether it is new. A near miss with no behaviour of its own is taken for a slip."""
    if not isinstance(name, str) or name in engine.state.kinds:
        return engine.state.kind(name), end_wait(engine, name)
    if not _behaviour_called(engine, name) and (hint := did_you_mean(name, engine.state.kinds)):
        raise InputError(f"there is no kind {name!r}{hint} For a new one, use world.add_kind")
    return make(engine, name, None, solid=True), True


def make(engine: Engine, name: str, behaviour: str | os.PathLike[str] | None, solid: bool) -> Kind:
    if not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise InputError(f"{name!r} cannot name a kind; use a word")
    role = engine.add_role(name, solid)
    use_file(engine, role, _behaviour_called(engine, name) if behaviour is None else behaviour, {})
    role.users_code = None  # a kind's first code is no swap, whoever makes it
    role.made_by_update = engine.state.events.ticking and engine.model_is_running
    return engine.state.kinds[name]


def end_wait(engine: Engine, name: str) -> bool:
    """Whether this kind is made anew. It kept its code and parameters as the world went back."""
    if awaited := engine.roles[name].awaited:
        engine.state.undo_log.set(engine.roles[name], "awaited", False)
        engine.edited()
    return awaited


def set_up(engine: Engine, kind: Kind) -> None:
    """Run a new kind's `setup`, unless its file is already at work in this world."""
    role = engine.roles[kind.name]
    others = (each for each in engine.roles.values() if each is not role and not each.awaited)
    if all(each.file != role.file for each in others):
        ticking.run_hooks(engine, "setup", [role])


def _behaviour_called(engine: Engine, name: str) -> str:
    with suppress(InputError):
        return str(find_behaviour(name, engine.reloader.folders))
    return ""
