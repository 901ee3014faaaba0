"""What a world remembers of its files, so that a recipe can tell its own changes from theirs.

It is kept in `engine.origin`, and so goes into snapshots.
"""

from __future__ import annotations

import base64
import tomllib
import zlib

import numpy as np

from sandbox.engine import Engine
from sandbox.formats.presets.merging import Keys, differences

_WALLS, _EDITED = "first walls", "edited keys"


def walls_of(engine: Engine) -> np.ndarray | None:
    """Indexed [x, y, z]; None if there are none, since a world may be too large for a layer."""
    inspection = engine.inspection
    return inspection.layer_values("wall") if "wall" in inspection.layer_names() else None


def note_first_walls(engine: Engine) -> None:
    """The walls are now those that the map and `setup` give."""
    walls = walls_of(engine)
    packed = b"" if walls is None else zlib.compress(np.packbits(walls.T).tobytes(), 1)
    engine.origin = engine.origin | {_WALLS: base64.b64encode(packed).decode()}


def first_walls(engine: Engine) -> np.ndarray | None:
    """As last noted, or None if they never were. A world that had none gives one False."""
    if _WALLS not in engine.origin:
        return None
    if not (packed := base64.b64decode(engine.origin[_WALLS])):
        return np.array(False)
    cells = engine.space.cells
    bits = np.frombuffer(zlib.decompressobj().decompress(packed, cells // 8 + 1), np.uint8)
    return np.unpackbits(bits, count=cells).astype(bool).reshape(engine.space.size[::-1]).T


def note_edit(engine: Engine, old_text: str, new_text: str) -> None:
    """The preset has been edited and applied, though a running world cannot take up every key."""
    keys = {*edited_keys(engine), *differences(tomllib.loads(old_text), tomllib.loads(new_text))}
    engine.origin = engine.origin | {_EDITED: sorted(map(list, keys))}


def edited_keys(engine: Engine) -> list[Keys]:
    return [tuple(keys) for keys in engine.origin.get(_EDITED, ())]
