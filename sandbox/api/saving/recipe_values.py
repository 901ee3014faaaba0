"""Parameters and fields as TOML that reads back as the same value, or else a refusal."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from sandbox.behaviour.coercion import key_as_text, shaped_like
from sandbox.behaviour.runtime import rank
from sandbox.behaviour.syntax import analysis
from sandbox.engine import Role, field_types, flatten, plain
from sandbox.errors import InputError


def parameters_of(role: Role, written: Mapping[str, Any]) -> dict[str, Any]:
    """What the user has set. `written` is how the preset has them, which stays where it can."""
    if role.version is None:
        return {}
    parameters, found = role.version.parameters, {}
    for key, value in parameters.overrides.items():
        default, name = parameters.in_file[key], f"{role.name}.{key}"
        try:
            spellings = [written.get(key, ...), _as_toml(value, name)]
        except InputError:
            if identical(value, default):  # the behaviour will give it by itself
                continue
            raise
        fitting = (each for each in spellings if _reads_as(each, default, value))
        if (spelling := next(fitting, ...)) is ...:
            raise InputError(
                f"{name} holds {value!r:.60}, which would come back from TOML with other types; "
                "give the behaviour's own value that form, or save a snapshot (.npz)"
            )
        found[key] = spelling
    return found


def fields_of(role: Role, fields: Mapping[str, Any]) -> dict[str, Any]:
    """A field has no default to take its form from, though one that `init` makes a Vec stays so."""
    found = {key: _as_toml(value, f"{role.name}.{key}") for key, value in fields.items()}
    tree = role.version.tree if role.version else None
    in_init = analysis.attributes_stored(analysis.statements_behind(tree, "init") if tree else [])
    for key, value in fields.items():
        column = role.kind.columns.get(key) if role.kind and key in in_init else None
        is_vec = column is not None and isinstance(column.type, field_types.Vector)
        if not (is_vec or key in ("colour", "color") or identical(value, found[key])):
            raise InputError(
                f"{role.name}.{key} holds {value!r:.60}, which would come back from TOML with "
                "other types; set it in init, or save a snapshot (.npz)"
            )
    return found


def identical(a: Any, b: Any) -> bool:
    """Equal, and of the same types at every depth."""
    with suppress(TypeError):
        return repr(flatten(a)) == repr(flatten(b))
    return False


def _reads_as(spelling: Any, default: Any, value: Any) -> bool:
    try:
        return identical(shaped_like(default, spelling, ""), value)
    except (InputError, TypeError, ValueError):
        return False


def _as_toml(value: Any, name: str) -> Any:
    value = plain(value)
    if isinstance(value, set | frozenset):
        value = sorted(value, key=rank)
    if isinstance(value, list | tuple):
        return [_as_toml(item, name) for item in value]
    if isinstance(value, dict):
        return {key_as_text(plain(key)): _as_toml(item, name) for key, item in value.items()}
    if isinstance(value, bool | int | float | str):
        return value
    raise InputError(f"{name} holds {value!r:.60}, which TOML cannot; save a snapshot (.npz)")
