"""A world's kinds of link."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sandbox.engine.store.columns import Schema
from sandbox.engine.store.links.table import LinkTable
from sandbox.errors import InputError, did_you_mean

PLAIN = "link"  # the kind that every world has
MOST_LINK_KINDS = 100


class LinkKinds:
    def __init__(self, schema: Schema, on_change: Callable[[], None]) -> None:
        self._schema, self._on_change = schema, on_change
        self.tables = {PLAIN: LinkTable(schema, PLAIN, directed=False)}

    def named(self, name: Any) -> LinkTable:
        if not isinstance(name, str):
            raise InputError(f"a kind of link is named by a string, such as 'link', not {name!r}")
        if name not in self.tables:
            hint = did_you_mean(name, self.tables) or (
                f"; declare it with [links.{name}] in the preset, or world.add_link_kind({name!r})"
            )
            raise InputError(f"there is no kind of link {name!r}{hint}")
        return self.tables[name]

    def declare(self, name: Any, directed: bool) -> LinkTable:
        """It may be there already. While it has no links, its direction can change."""
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError(f"a kind of link is named by one word, such as 'friend', not {name!r}")
        old = self.tables.get(name)
        if old and old.directed == directed:
            return old
        if old and old.living:
            raise InputError(
                f"links of kind {name!r} are {'' if old.directed else 'un'}directed, and that "
                "cannot change while there are any"
            )
        if not old and len(self.tables) >= MOST_LINK_KINDS:
            raise InputError(f"a world may have {MOST_LINK_KINDS} kinds of link")
        self._schema.undo_log.on_undo(partial(self._install, self.tables))
        self._install(self.tables | {name: LinkTable(self._schema, name, directed)})
        return self.tables[name]

    def keep_only(self, names: list[str]) -> None:
        """In that order, after the plain kind. There is no undo."""
        tables = {name: self.tables[name] for name in (PLAIN, *names)}
        if list(tables) != list(self.tables):
            self._install(tables)

    def _install(self, tables: dict[str, LinkTable]) -> None:
        self.tables = tables
        self._on_change()
        self._schema.number += 1

    def remove_agents(self, ids: np.ndarray) -> None:
        for table in self.tables.values():
            if table.living:
                table.keep()
                table.adjacency.remove_agents(ids)
