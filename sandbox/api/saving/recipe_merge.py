"""A recipe saved over a preset that has been edited since the world read or wrote it."""

from __future__ import annotations

import copy
import tomllib
from pathlib import Path

from sandbox.api.opening.origin import Origin
from sandbox.engine import Engine
from sandbox.errors import InputError
from sandbox.formats.presets.merging import (
    ABSENT,
    Keys,
    Table,
    differences,
    merged,
    put,
    same,
    value_at,
)
from sandbox.formats.presets.reading import parse_preset
from sandbox.formats.presets.schema import PLACEMENTS, SECTIONS, Preset
from sandbox.formats.presets.writing import as_line, as_table, laid_out, preset_at, write_preset


def merge_recipe(engine: Engine, path: Path, preset: Preset, known: str, edited: list[Keys]) -> str:
    """Write the world's changes to the text `known` into the file. Where both differ, it wins.

    `edited` are the keys of edits that are in `known` already. Returns `known` with the changes.
    """
    base, there = tomllib.loads(known), preset_at(path)
    there = there if there and there.strip() else known
    theirs, world = tomllib.loads(there), as_table(preset, base)
    ours, overruled = _with_edits(
        world, base, as_table(Origin.of(engine).file.preset, base), edited
    )
    table, clashes = merged(base, ours, theirs)
    text, clashes = laid_out(there, table, path), list(dict.fromkeys(clashes + overruled))
    if (fault := _fault(text, path)) and not _fault(there, path):
        message = f"not overwritten: with the edits made to it since, {fault}; use another name"
        raise InputError(message, path)
    remarks = [f"# The world saved here had {as_line(world, keys)}\n" for keys in clashes]
    write_preset(path, "".join(each for each in remarks if each not in text) + text)

    if kept := [".".join(keys) for keys in differences(ours, table) if keys not in clashes]:
        engine.notices.say(f"{path.name} keeps the edits made to it: {', '.join(kept)}")
    for keys in clashes:
        engine.notices.say(
            f"{path.name} was edited and keeps {as_line(table, keys):.200}; the world has "
            f"{as_line(world, keys):.200}, which is noted in a comment there"
        )
    return laid_out(known, ours, path)


def _with_edits(
    world: Table, base: Table, applied: Table, edited: list[Keys]
) -> tuple[Table, list[Keys]]:
    """The world's table with the edits that it could not take up, and the overrides they undo.

    A running world keeps its seed, its kinds and what `--set` gave it, whatever the preset says.
    """
    ours, overruled = copy.deepcopy(world), []
    placed = [keys[:2] for keys in edited if keys[0] == "kinds" and keys[-1] in PLACEMENTS]
    for keys in dict.fromkeys(edited + [(*kind, key) for kind in placed for key in PLACEMENTS]):
        value, written, taken = (value_at(each, keys) for each in (world, base, applied))
        if len(keys) == 2 and keys[0] in SECTIONS:
            if written is ABSENT:
                put(ours, keys, ABSENT)
        elif keys == ("seed",) or same(value, taken):
            put(ours, keys, written)
            overruled += [] if same(taken, written) or taken is ABSENT else [keys]
    return ours, overruled


def _fault(text: str, path: Path) -> str | None:
    try:
        parse_preset(text, path)
    except InputError as error:
        return error.message
    return None
