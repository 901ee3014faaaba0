"""Saving a world, and opening a snapshot."""

from __future__ import annotations

import os
import zlib
from pathlib import Path
from typing import Any

from sandbox.api.saving.stored_paths import Opening, Storing
from sandbox.behaviour.seeding import SEMANTICS
from sandbox.engine import Capture, Engine, without_past_versions
from sandbox.errors import InputError
from sandbox.files import Name
from sandbox.formats.snapshot import Arrays, check_state, read_snapshot, write_snapshot


def _target(name: Name) -> Path:
    """Refuses a name that cannot be saved to."""
    path = Path(os.path.expanduser(name))
    if path.suffix.lower() not in (".npz", ".toml", ".rle"):
        raise InputError(
            "end the name in .npz for a snapshot, .toml for a recipe or .rle for a Life pattern",
            path,
        )
    if os.path.isdir(path):
        raise InputError("cannot save here: this is a folder", path)
    if not os.path.isdir(path.parent):
        raise InputError(f"cannot save here: there is no folder {str(path.parent)!r}", path)
    return path


def save(engine: Engine, name: Name) -> None:
    path = _target(name)
    try:
        if path.suffix.lower() == ".toml":
            from sandbox.api.saving.recipe import save_recipe

            save_recipe(engine, path)
        elif path.suffix.lower() == ".rle":
            from sandbox.api.saving.patterns import save_pattern

            save_pattern(engine, path)
        elif any(each.ticking for each in engine.family()):
            raise InputError("a snapshot is taken between ticks, so not from inside update")
        else:
            meta, arrays = without_past_versions(engine.capture())
            write_snapshot(path, Storing(meta).header(meta), arrays)
            if left_out := engine.behaviours.left_out():
                way = (
                    "the top of the file makes that afresh on loading, and needs any file that it "
                    "reads. What changes is saved if it holds only numbers, text, containers, "
                    "arrays and random generators; keep an agent by its id"
                )
                engine.notices.say(f"{path.name} is without {', '.join(left_out)}; {way}")
    except OSError as error:
        kept = "; the old file is as it was" if os.path.exists(path) else ""
        raise InputError(f"cannot save: {error.strerror}{kept}", path) from None


def load_snapshot(path: Path, tier: str, threads: int | None) -> Engine:
    engine, _ = engine_from(*read_snapshot(path), tier, threads, path)
    note_old_rules(engine)
    for file in engine.behaviours.changed_files():
        engine.notices.say(
            f"{file} has changed since this snapshot, which runs its own copy; "
            "world.reload() or a save adopts the file"
        )
    return engine


def note_old_rules(engine: Engine) -> None:
    if (format_ := engine.semantics) < SEMANTICS:
        engine.notices.say(
            f"this world was stored in format {format_}, and goes on under the rules of that time; "
            "a reset moves it to today's"
        )


def engine_from(
    meta: dict[str, Any], arrays: Arrays, tier: str, threads: int | None, path: Path
) -> tuple[Engine, Opening]:
    try:
        check_state(meta)
        paths = Opening(meta, path)
        return Engine.from_capture(Capture(paths.header(meta), arrays), tier, threads), paths
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, zlib.error) as error:
        raise InputError(f"the state in this file is damaged ({error!r:.120})", path) from None


def sources_of(engine: Engine) -> dict[str, str]:
    """The text that is running, by file. Code from the REPL counts as its kind's file."""
    sources: dict[str, str] = {}
    for each in engine.family():
        for role in each.roles.values():
            if role.version:
                source = role.version.source
                sources |= source.helpers | {role.file or source.file: source.text}
    return sources
