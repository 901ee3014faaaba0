"""Two sets of changes to one preset, made into one. Presets here are tables, as TOML gives them."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any

from sandbox.formats.presets.schema import PLACEMENTS, SECTIONS

Keys = tuple[str, ...]
Table = dict[str, Any]
ABSENT: Any = ...

_OF_VALUES = ("params", "fields")


def same(a: Any, b: Any) -> bool:
    """Equal, and of the same types: 1, 1.0 and true make different worlds."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return repr(a) == repr(b)


def is_value(keys: Keys) -> bool:
    """Whether these keys lead to one parameter or field, which is whole even if it is a table."""
    within = keys[2:] if keys[:1] == ("kinds",) else keys
    return len(within) == 2 and within[0] in _OF_VALUES


def value_at(table: Any, keys: Keys) -> Any:
    for key in keys:
        table = table.get(key, ABSENT) if isinstance(table, dict) else ABSENT
    return table


def put(table: Table, keys: Keys, value: Any) -> None:
    for key in keys[:-1]:
        if not isinstance(table.get(key), dict):
            if value is ABSENT:
                return
            table[key] = {}
        table = table[key]
    if value is ABSENT:
        table.pop(keys[-1], None)
    else:
        table[keys[-1]] = copy.deepcopy(value)


def differences(old: Table, new: Table, above: Keys = ()) -> Iterator[Keys]:
    """The keys that differ. A kind, layer or nested world that only one has counts as one key."""
    for key in old | new:
        keys, was, now = (*above, key), old.get(key, ABSENT), new.get(key, ABSENT)
        if is_value(keys):
            if repr(was) != repr(now):  # a dict's order counts
                yield keys
            continue
        if not (len(keys) == 2 and keys[0] in SECTIONS) and key in (*SECTIONS, *_OF_VALUES):
            was, now = ({} if each is ABSENT else each for each in (was, now))
        if isinstance(was, dict) and isinstance(now, dict):
            yield from differences(was, now, keys)
        elif not same(was, now):
            yield keys


def merged(base: Table, ours: Table, theirs: Table) -> tuple[Table, list[Keys]]:
    """`theirs` with our changes to `base`, and those of ours left out because theirs clash."""
    result, clashes = copy.deepcopy(theirs), []
    disputed = list(differences(ours, theirs))
    edits = [keys for keys in differences(base, theirs) if any(overlap(keys, d) for d in disputed)]
    for keys in differences(base, ours):
        if not any(overlap(keys, each) for each in disputed):
            continue
        if any(overlap(keys, edit) or tied(keys, edit) for edit in edits):
            clashes.append(keys)
        else:
            put(result, keys, value_at(ours, keys))
    return result, clashes


def overlap(a: Keys, b: Keys) -> bool:
    """Whether they are one key, or a table and a key within it."""
    return a[: len(b)] == b[: len(a)]


def tied(a: Keys, b: Keys) -> bool:
    """Whether one key loses its sense if the other changes, as parameters do with their file."""
    if a[0] == b[0] == "kinds" and len(a) > 2 and len(b) > 2 and a[1] == b[1]:
        pair = {a[2], b[2]}
        files = {"behaviour", "behavior"}
        return pair <= set(PLACEMENTS) or bool(pair & files and pair <= {*files, "params"})
    return {a[0], b[0]} in (
        {"rules", "params"},
        {"map", "walls"},
        {"map", "size"},
        {"walls", "size"},
    )
