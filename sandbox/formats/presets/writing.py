"""Writing a preset into TOML that a person wrote, changing only what differs."""

from __future__ import annotations

import codecs
import tomllib
from collections import Counter
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

import msgspec
import tomlkit
from msgspec import Struct
from tomlkit.items import InlineTable

from sandbox.errors import InputError
from sandbox.files import replacing, write_beside
from sandbox.formats.presets.merging import (
    ABSENT,
    Keys,
    Table,
    differences,
    is_value,
    same,
    value_at,
)
from sandbox.formats.presets.reading import MOST_BYTES, parse_toml, preset_text
from sandbox.formats.presets.schema import CHOICES, SECTIONS, SPELLINGS, Preset
from sandbox.formats.presets.toml_lines import comments


def write_recipe(path: Path, preset: Preset, template: str = "") -> Path | None:
    """The comments and layout are those of the file at `path`, or else of `template`.

    If that file has a value which the recipe has not, it is kept as a copy, which is returned.
    """
    there = preset_at(path)
    template = template if there is None else there
    old = tomllib.loads(template)
    new = as_table(preset, old)
    text, copy = laid_out(template, new, path), None
    if there and any(value_at(old, keys) is not ABSENT for keys in differences(old, new)):
        copy, _ = write_beside(path, ".toml.bak", path.read_bytes())
    write_preset(path, text)
    return copy


def preset_at(path: Path) -> str | None:
    """The text that a recipe would be written into, if there is any."""
    if not path.exists():
        return None
    text = preset_text(path)
    try:
        old = parse_toml(text, path)
    except InputError as error:
        message = f"not overwritten; mend this line, or save under another name: {error.message}"
        raise InputError(message, path, error.line) from None
    if old and not old.keys() & set(Preset.__struct_fields__):
        raise InputError("not overwritten: this TOML file is not a preset", path)
    return text


def as_table(preset: Preset, old: Table) -> Table:
    """Spelt as `old` is, wherever the two mean the same."""
    return _table(preset, old) | {"version": preset.version}


def laid_out(template: str, new: Table, path: Path) -> str:
    document = tomlkit.parse(template)
    _update(document, tomllib.loads(template), new, (), inline=False)
    text = tomlkit.dumps(document)
    if not _reads_as(text, new):
        # tomlkit can misplace a key among dotted keys or split tables: lay the file out afresh.
        document = tomlkit.document()
        _update(document, {}, new, (), inline=False)
        text = tomlkit.dumps(document)
    # A comment whose key has gone moves to the top.
    lost = Counter(comments(template)) - Counter(comments(text))
    text = "".join(f"{comment}\n" for comment in lost.elements()) + text
    if len(text) > MOST_BYTES:
        raise InputError("this world lists too many places for a preset; save it as .npz", path)
    return text


def write_preset(path: Path, text: str) -> None:
    data = _encoded_as(path.read_bytes() if path.exists() else b"", text)
    with replacing(path) as file:
        file.write(data)


def _encoded_as(old: bytes, text: str) -> bytes:
    """With the line ends that the file has, and its byte order mark."""
    text = text.replace("\n", "\r\n") if b"\r\n" in old else text
    return text.encode("utf-8-sig" if old.startswith(codecs.BOM_UTF8) else "utf-8")


def with_kind(path: Path, name: str, keys: Table) -> bytes:
    """What a preset's file would hold with one more kind."""
    old = preset_text(path)
    new = parse_toml(old, path)
    new["kinds"] = new.get("kinds", {}) | {name: keys}
    # At the very end, since a table put among the others can part one from the comment above it.
    data, added = path.read_bytes(), f"\n\n{tomlkit.dumps({'kinds': {name: keys}})}"
    if not _reads_as(old + added, new):  # its kinds are an inline table
        return _encoded_as(data, laid_out(old, new, path))
    return data.rstrip(b"\r\n\x1a") + _encoded_as(data, added).removeprefix(codecs.BOM_UTF8)


def as_line(table: Table, keys: Keys) -> str:
    """One key and its value, for a message or a comment."""
    name, value = tomlkit.key(list(keys)).as_string(), value_at(table, keys)
    if value is ABSENT:
        return f"no {name}"
    return f"{name} = {tomlkit.item(_item(value, len(keys), inline=True)).as_string()}"


def _table(spec: Struct, old: Any) -> dict[str, Any]:
    """A struct's keys as TOML holds them. A default is left out, unless it was written before."""
    old = old if isinstance(old, Mapping) else {}
    table: dict[str, Any] = {}
    for field in msgspec.structs.fields(spec):
        key, value = field.name, getattr(spec, field.name)
        key = next((each for each in old if SPELLINGS.get(each) == key), key)
        if key in SECTIONS:
            section = old[key] if isinstance(old.get(key), Mapping) else {}
            value = {name: _table(inner, section.get(name)) for name, inner in value.items()}
        default = value == {} or same(value, field.default)
        default |= key != "initial" and _same_number(value, field.default)
        if value is not None and (key in old or not default):
            whole = key != "initial" and key in old and _same_number(value, old[key])
            chosen = key in CHOICES and _as_read(old.get(key)) == value
            table[key] = old[key] if whole or chosen else value
    if isinstance(spec, Preset) and "rate" in table and float(table["rate"]).is_integer():
        table["rate"] = int(table["rate"])
    return table


def _as_read(choice: Any) -> Any:
    return list(map(_as_read, choice)) if isinstance(choice, list) else str(choice).strip().lower()


def _same_number(a: Any, b: Any) -> bool:
    return type(a) in (int, float) and type(b) in (int, float) and a == b


def _reads_as(text: str, table: dict[str, Any]) -> bool:
    try:
        read = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    # The order of kinds decides their agents' ids.
    return same(read, table) and list(read.get("kinds", ())) == list(table.get("kinds", ()))


def _update(
    target: MutableMapping[str, Any], old: Table, new: Table, above: Keys, inline: bool
) -> None:
    for key in old.keys() - new.keys():
        del target[key]
    for key, value in new.items():
        keys, was = (*above, key), old.get(key, ABSENT)
        ordered = any(is_value(keys[:end]) for end in range(2, len(keys) + 1))  # a dict's keys are
        if repr(was) == repr(value):
            continue
        both = isinstance(value, dict) and isinstance(was, dict)
        if both and not (ordered and list(was) != list(value)[: len(was)]):
            within = inline or isinstance(target[key], InlineTable) or key in ("params", "fields")
            _update(target[key], was, value, keys, within)
        else:
            target[key] = _item(value, len(above), inline or (not above and key not in SECTIONS))


def _item(value: Any, depth: int, inline: bool) -> Any:
    """`[kinds.bug]` gets a header; params and whatever lies deeper stay on one line."""
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(_item(item, depth + 1, True) for item in value)
        return array
    if not isinstance(value, dict):
        return value
    inline = inline or depth > 1
    table = tomlkit.inline_table() if inline else tomlkit.table(is_super_table=depth == 0)
    for key, item in value.items():
        table[key] = _item(item, depth + 1, inline)
    return table
