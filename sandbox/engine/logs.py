"""The events and past measures, which are part of the state if the model's code reads them.

Other models are spared the cost: a log may hold a million events.
"""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, Any

import numpy as np

from sandbox.engine.store.events import Batch

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine

# By the text, since a model may first read them long after a snapshot.
_READING = re.compile(r"""\.events\b|["'](?:events|measures)["']""")


def are_read(engine: Engine) -> bool:
    while engine.parent:
        engine = engine.parent[0]
    texts = {text for version in engine.versions() for text in version.source.texts.values()}
    return any(map(_READING.search, texts))


def pack(engine: Engine, arrays: dict[str, np.ndarray], prefix: str) -> dict[str, Any]:
    events = engine.state.events
    lines = b"\n".join(batch.line for batch in (*events.batches, *events.unreported))
    arrays[f"{prefix}events"] = np.frombuffer(lines, np.uint8)
    arrays[f"{prefix}readings"] = np.frombuffer(json.dumps(list(engine.series)).encode(), np.uint8)
    return {"reported": len(events.batches)}


def unpack(
    engine: Engine, about: dict[str, Any], arrays: dict[str, np.ndarray], prefix: str
) -> None:
    batches = [Batch.from_line(line) for line in arrays[f"{prefix}events"].tobytes().splitlines()]
    engine.state.events.replace(batches[: about["reported"]], batches[about["reported"] :])
    engine.series.clear()
    engine.series += map(tuple, json.loads(arrays[f"{prefix}readings"].tobytes()))
