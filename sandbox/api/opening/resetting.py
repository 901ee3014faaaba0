"""Bringing a running world back to its preset, or up to a newly saved one."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from sandbox.api.opening import amending, building
from sandbox.api.opening.origin import Origin
from sandbox.api.saving.recipe_basis import note_edit
from sandbox.behaviour.seeding import SEMANTICS
from sandbox.engine import restore
from sandbox.engine.capture import Capture, Meta, of_role
from sandbox.engine.code.roles import Role
from sandbox.engine.engine import Engine
from sandbox.errors import BehaviourError, InputError, Problem, SandboxError
from sandbox.formats.presets.reading import read_preset
from sandbox.space.vec import Vec

_PRESET = "preset"  # in the place of a kind's name, in a problem


def reset(engine: Engine) -> None:
    """Tick 0 again, with the same seed, under today's code and parameters."""
    before, origin, layers = engine.capture(), Origin.of(engine), engine.state.layers
    inner = dict(engine.inner)
    own = {
        name: [initial, *layers.spreading.get(name, ())] for name, initial in layers.initial.items()
    }
    meta: Meta = before.meta | {
        "tick": 0,
        "next_id": 0,
        "stopped": None,
        "measures": {},
        "logs": None,
        "owed_layers": {},
    }
    meta |= {"layers": [], "spreading": {}, "initial": {}, "vars": [], "inner": []}
    meta |= {"rate": engine.users_rate or engine.rate, "users_rate": None, "top_level": {}}
    meta["draws"] = {"rng": None, "agents": []}
    empty: Meta = {"fields": [], "resettable": [], "displaced": []}
    meta["kinds"] = [kind | empty for kind in meta["kinds"]]
    meta["code"] = {name: _as_the_user_left_it(engine, role) for name, role in engine.roles.items()}
    engine.restore(Capture(meta, {name: array[:0] for name, array in before.arrays.items()}))
    engine.state.events.forget_after(-1)
    try:
        engine.state.semantics = SEMANTICS
        for role in engine.roles.values():
            engine.reloader.start_afresh(role)
        for name in engine.origin.get("layers by hand", ()):
            if name in own and name not in (*origin.file.preset.layers, *layers.columns, "wall"):
                layers.add(name, *own[name])
        for at in (Vec(nested.at) for nested in origin.file.preset.worlds.values()):
            if at in inner:  # it keeps its code and parameters too
                engine.nest(inner[at], at)
                reset(inner[at])
        building.populate(engine, origin)
    except BaseException:
        engine.restore(before)
        raise


def _as_the_user_left_it(engine: Engine, now: Role) -> Meta:
    """Without the code and parameters that the model set."""
    role = of_role(restore.with_users_code(engine, now))
    versions = {which: role[which] for which in ("version", "previous") if role[which]}
    versions = {which: each | {"parameters": each["by_user"]} for which, each in versions.items()}
    return role | versions | {"owes_migration": False, "awaited": now.made_by_update}


def preset_path(engine: Engine) -> Path | None:
    return engine.origin.get("path") and Path(engine.origin["path"])


def reload_preset(engine: Engine) -> None:
    path = preset_path(engine)
    try:
        if path is None or not path.read_bytes().strip():
            return
    except OSError:  # an editor is probably halfway through saving
        return
    old, problems = Origin.of(engine), []
    try:
        new = replace(old, file=read_preset(path, old.overrides))
        if new.file.text != old.file.text:
            with engine.state.undo_log:
                waiting = amending.apply_changes(engine, old.file, new.file)
            note_edit(engine, old.file.text, new.file.text)
            engine.origin = engine.origin | new.as_json()
            engine.edited()
            later = "".join(f"; {way} {', '.join(keys)}" for way, keys in waiting.items() if keys)
            engine.state.notify(f"applied {path.name}{later}", "reload")
            was, now = old.file.preset, new.file.preset
            if now.layers.keys() - was.layers.keys() or now.kinds.keys() - was.kinds.keys():
                engine.reloader.retry()  # code that was set aside may have lacked just those
    except (InputError, BehaviourError) as error:
        problems = [_problem(error)]
    known = [each for each in engine.errors if each.kind == _PRESET]
    if problems != known:
        engine.errors[:] = [each for each in engine.errors if each not in known] + problems
        engine.notices.extend(engine.state.notice(str(each), "error") for each in problems)


def _problem(error: SandboxError) -> Problem:
    return Problem(error.message, error.file, error.line, _PRESET)
