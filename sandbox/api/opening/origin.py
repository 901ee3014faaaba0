"""What a world was made from: a preset, or a pattern or map that stands for one."""

from __future__ import annotations

import base64
import tomllib
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sandbox.api.opening import life_patterns
from sandbox.engine import Engine, flatten, thaw
from sandbox.errors import InputError
from sandbox.formats.patterns import Pattern, read_pattern
from sandbox.formats.presets.reading import PresetFile, make_preset, read_preset
from sandbox.formats.text import unpacked_name
from sandbox.formats.workspace import sniff


@dataclass
class Origin:
    file: PresetFile
    name: str = "world"
    overrides: dict[str, Any] = field(default_factory=dict)
    pattern: Path | None = None
    cells: str | None = None  # the pattern as it was opened: a bit for each cell of the world

    @classmethod
    def read(cls, path: Path, overrides: Mapping[str, Any]) -> Origin:
        sort, path = sniff(path), path.absolute()
        name = unpacked_name(path).stem
        if sort == "preset":
            return cls(read_preset(path, overrides), name, dict(overrides))
        if sort == "map":
            return cls(make_preset({"map": str(path)}, overrides), name, dict(overrides))
        if sort != "pattern":
            how = (
                "`sandbox replay` plays it"
                if sort == "recording"
                else "only a preset can be nested"
            )
            raise InputError(f"this is a {sort}; {how}", path)
        pattern = read_pattern(path)
        file, own = life_patterns.preset_for(pattern, path, overrides)
        return cls(file, name, own, path, _packed(_laid_out(pattern, file.preset.size)))

    def draw_pattern(self, engine: Engine) -> None:
        """As its file is now; or as it was opened, if that has gone or no longer fits."""
        if self.pattern is None:
            return
        size = engine.space.size
        try:
            pattern = read_pattern(self.pattern)
            if not life_patterns.fits(pattern, size):
                raise InputError("the pattern has outgrown this world", self.pattern)
            alive = _laid_out(pattern, size)
        except InputError as error:
            if self.cells is None:
                raise
            alive = _unpacked(self.cells, size)
            engine.notices.say(f"{error}; so it starts as it was when opened")
        kind = engine.kind(life_patterns.LIFE_KIND)
        places = kind.places.astype(int)
        rows = np.arange(kind.count)
        engine.edits.write_each(kind, rows, life_patterns.LIFE_FIELD, alive[tuple(places.T)])
        life_patterns.stop_if_at_seam(engine)

    def with_seed(self, seed: int | None) -> Origin:
        """As if opened with that seed; or with None, with none but its file's."""
        overrides = {key: value for key, value in self.overrides.items() if key != "seed"}
        if seed is not None:
            overrides["seed"] = seed
        elif (written := tomllib.loads(self.file.text).get("seed")) is not None:
            seed = int(written)
        preset = msgspec.structs.replace(self.file.preset, seed=seed)
        return replace(self, file=replace(self.file, preset=preset), overrides=overrides)

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "about": self.file.preset.about,
            "path": self.file.path and str(self.file.path.resolve()),
            "text": self.file.text,
            "preset": flatten(_plain(self.file.preset)),
            "overrides": flatten(_plain(self.overrides)),
            "pattern": self.pattern and str(self.pattern),
            "cells": self.cells,
        }

    @classmethod
    def of(cls, engine: Engine) -> Origin:
        held = engine.origin
        path, pattern = (held[key] and Path(held[key]) for key in ("path", "pattern"))
        file = PresetFile(make_preset(thaw(held["preset"])).preset, path, held["text"])
        return cls(file, held["name"], thaw(held["overrides"]), pattern, held.get("cells"))


def _laid_out(pattern: Pattern, size: Any) -> np.ndarray:
    alive = np.zeros(size, bool)
    alive[tuple((pattern.cells + life_patterns.corner_in(pattern, size)).T)] = True
    return alive


def _packed(alive: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(np.packbits(alive).tobytes())).decode()


def _unpacked(cells: str, size: Any) -> np.ndarray:
    count = size[0] * size[1]
    bits = zlib.decompressobj().decompress(base64.b64decode(cells), count // 8 + 1)
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=count).reshape(size).astype(bool)


def _plain(value: Any) -> Any:
    if type(value) in (bool, int, float, str):
        return value
    if isinstance(value, msgspec.Struct):
        value = {
            key: each for key, each in msgspec.structs.asdict(value).items() if each is not None
        }
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, np.ndarray):
        return value.tolist()
    return str(value) if isinstance(value, Path) else value
