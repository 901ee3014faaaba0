"""What a `World` gives out about its run: events, tables, a digest and files."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from sandbox.api import tables
from sandbox.api.agents import Agents
from sandbox.api.refusals import refusing
from sandbox.engine import Engine, Events

if TYPE_CHECKING:
    pass


class WorldRecords:
    _engine: Engine

    @refusing
    def log(self, event: str, /, **values: Any) -> None:
        """Add to `world.events`."""
        self._engine.logs.add_event(str(event), values)

    @property
    def events(self) -> Events:
        """Recent births, deaths and whatever was logged, oldest first, as dicts."""
        return self._engine.logs.events.recent()

    def table(self, what: str = "agents", library: str = "dict") -> Any:
        """Its "agents", "measures" or "events" as columns: a "dict", "pandas" or "polars"."""
        if what == "agents":
            return Agents(self._engine, None).table(library)
        return tables.frame(tables.log_columns(self._engine, what), library)

    @refusing
    def digest(self) -> str:
        """A hash of the state, not of the code."""
        return self._engine.digest()

    def save(self, path: str | os.PathLike[str]) -> None:
        """A snapshot (.npz), a recipe with today's parameters (.toml) or a Life pattern (.rle)."""
        from sandbox.api.saving.snapshots import save

        save(self._engine, path)
