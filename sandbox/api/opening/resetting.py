"""Bringing a running world back to its preset, or up to a newly saved one."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from sandbox.api.opening import amending, building
from sandbox.api.opening.origin import Origin
from sandbox.api.saving.recipe_basis import note_edit
from sandbox.engine import Cause, Engine, emptied
from sandbox.errors import BehaviourError, InputError, Problem
from sandbox.formats.presets.reading import read_preset
from sandbox.space.vec import Vec


def reset(engine: Engine, seed: int | None = None, nested: bool = False) -> None:
    """Tick 0 again, under today's code and parameters. Without a `seed` it keeps its own.

    A `nested` world is being reset with the one around it, so its own preset's seed comes first.
    """
    before, origin, layers = engine.capture(), Origin.of(engine), engine.layers
    inner = dict(engine.inner)
    own = {
        name: [initial, *layers.spreading.get(name, ())] for name, initial in layers.initial.items()
    }
    engine.restore(emptied(engine, before))
    engine.logs.events.forget_after(-1)
    try:
        if seed is not None:
            origin = origin.with_seed(None if nested else seed)
            engine.origin = engine.origin | origin.as_json()
            engine.seed = seed if origin.file.preset.seed is None else origin.file.preset.seed
        engine.behaviours.start_afresh()
        for name in engine.origin.get("layers by hand", ()):
            if name in own and name not in (*origin.file.preset.layers, *layers.columns, "wall"):
                layers.add(name, *own[name])
        for at in (Vec(each.at) for each in origin.file.preset.worlds.values()):
            if at in inner:  # it keeps its code and parameters too
                engine.nest(inner[at], at)
                drawn = None if seed is None else building.seed_for_nested(engine, at)
                reset(inner[at], drawn, nested=True)
        building.populate(engine, origin)
    except BaseException:
        engine.restore(before)
        raise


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
            with engine.transaction:
                waiting = amending.apply_changes(engine, old.file, new.file)
            note_edit(engine, old.file.text, new.file.text)
            engine.origin = engine.origin | new.as_json()
            later = "".join(f"; {way} {', '.join(keys)}" for way, keys in waiting.items() if keys)
            engine.notices.say(f"applied {path.name}{later}", "reload")
            was, now = old.file.preset, new.file.preset
            sections = ("layers", "kinds", "links")
            if any(getattr(now, each).keys() - getattr(was, each).keys() for each in sections):
                engine.behaviours.retry()  # code that was set aside may have lacked just those
    except (InputError, BehaviourError) as error:
        problems = [Problem(error.message, error.file, error.line, "preset")]
    engine.problems.report(Cause.PRESET, problems)
