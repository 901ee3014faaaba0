"""Reading a preset and its overrides, and refusing one whose keys do not fit together."""

from __future__ import annotations

import keyword
import math
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sandbox.errors import InputError, did_you_mean
from sandbox.formats.presets.schema import (
    MOST_CELLS,
    PLACEMENTS,
    SECTIONS,
    SPELLINGS,
    VERSION,
    KindSpec,
    Preset,
    convert,
    unknown_key,
)
from sandbox.formats.presets.toml_lines import line_of
from sandbox.formats.text import MEGABYTE, quoted, read_text, too_new

MOST_BYTES = 4 * MEGABYTE
MOST_KEY_PARTS = 32  # tomllib's time and memory grow with the square of this

_BARE_POINT = re.compile(r"[=,\[]\s*[-+]?(\.\d|\d+\.(?!\d))")
_LONG_KEY = re.compile(
    r"""(?:\.[ \t]*+(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+)""" + f"{{{MOST_KEY_PARTS}}}"
)


@dataclass
class PresetFile:
    """A preset, with what is needed to say where each of its keys came from."""

    preset: Preset
    path: Path | None = None
    text: str = ""
    overridden: dict[tuple[str, ...], str] = field(default_factory=dict)  # key path: --set key

    def refuse(self, message: str, *keys: str | int) -> InputError:
        """An error at the line, or the `--set`, that gave this path of keys."""
        line = line_of(self.text, keys)
        for path, setting in self.overridden.items():
            if keys[: len(path)] == path or (keys and line is None and path[: len(keys)] == keys):
                return InputError(f"--set {setting}: {message}", self.path)
        return InputError(message, self.path, line)


def read_preset(
    path: str | os.PathLike[str], overrides: Mapping[str, Any] | None = None
) -> PresetFile:
    path = Path(path)
    return parse_preset(preset_text(path), path, overrides)


def preset_text(path: Path) -> str:
    return read_text(path, "preset", MOST_BYTES, errors="strict")


def parse_preset(text: str, path: Path, overrides: Mapping[str, Any] | None = None) -> PresetFile:
    return _build(parse_toml(text, path), PresetFile(Preset(), path, text), overrides or {})


def make_preset(keys: Mapping[str, Any], overrides: Mapping[str, Any] | None = None) -> PresetFile:
    return _build(dict(keys), PresetFile(Preset()), overrides or {})


def key_paths(table: dict[str, Any], overrides: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    """What each override means in this preset's table, leaving out those that mean nothing."""
    table, file, paths = dict(table), PresetFile(Preset()), {}
    for setting, value in overrides.items():
        with suppress(InputError):  # an earlier one may add the kind that a later one names
            paths[setting] = _key_path(table, file, setting)
            _override(table, file, setting, value)
    return paths


def check_key(table: dict[str, Any], overrides: Mapping[str, Any], setting: str) -> None:
    """Refuse a key that no value would suit, after these overrides."""
    table, file = dict(table), PresetFile(Preset())
    for other, value in overrides.items():
        with suppress(InputError):
            _override(table, file, other, value)
    head, *rest = _key_path(table, file, setting)
    spec, key = (SECTIONS[head], rest[1]) if head in SECTIONS and rest[1:] else (Preset, head)
    if SPELLINGS.get(key, key) not in spec.__struct_fields__:
        raise InputError(f"--set {setting}: {unknown_key(key, None, spec)}")


def parse_settings(texts: Iterable[str]) -> dict[str, Any]:
    """What `--set` was given, as `sandbox.load` takes it."""
    settings: dict[str, Any] = {}
    for key, value in map(parse_setting, texts):
        if repr(settings.setdefault(key, value)) != repr(value):
            raise InputError(f"--set {key} is given twice, with different values; give one")
    return settings


def parse_setting(setting: str) -> tuple[str, Any]:
    """`KEY=VALUE` from a command line. The value is TOML, or else a bare word."""
    key, equals, text = (part.strip() for part in setting.partition("="))
    if not key or not equals:
        raise InputError(f"--set takes KEY=VALUE, such as size=[64,64], not {quoted(setting)}")
    if text in ("True", "False"):
        return key, text == "True"
    if re.fullmatch(r"[-+]?(\.\d+|\d+\.)", text):  # numbers to Python, but not to TOML
        return key, float(text)
    as_toml = f"[{text[1:-1]}]" if text.startswith("(") and text.endswith(")") else text
    if key == "edges" and re.fullmatch(r"\[[\w\s,]*\]", as_toml):  # a shell takes the quotes off
        return key, re.findall(r"\w+", as_toml)
    try:
        value = tomllib.loads(f"value = {as_toml}")["value"]
    except (ValueError, RecursionError):
        if as_toml.startswith(("[", "{", '"', "'")):
            raise InputError(f"--set {key}: {quoted(text)} is not a TOML value") from None
        return key, text
    return key, value if isinstance(value, int | float | str | list | dict) else text


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    if key := _LONG_KEY.search(text):
        line = text.count("\n", 0, key.start()) + 1
        raise InputError(f"a dotted key may have {MOST_KEY_PARTS} parts at most", path, line)
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError("lists or tables are nested too deeply", path) from None
    except ValueError as error:
        cause, _, where = str(error).partition(" (at ")
        lines = text.rstrip("\n").split("\n")
        found = re.match(r"line (\d+)", where)
        line = min(int(found[1]), len(lines)) if found else len(lines)
        if cause.startswith("Cannot overwrite"):
            cause = "this key is set twice"
        elif "\xa0" in lines[line - 1].partition('"')[0]:
            cause = "a no-break space, where an ordinary one belongs"
        elif cause == "Invalid value" and re.search(r"=\s*\(", lines[line - 1]):
            cause = "a list takes square brackets"
        elif _BARE_POINT.search(re.sub(r"\".*\"|'.*'|#.*", "", lines[line - 1])):
            cause = "a decimal point needs a digit on each side, as in 0.5 or 5.0"
        elif cause == "Invalid value":
            cause = "invalid value (text needs straight quotes; true and false are lower case)"
        message = f"{cause[0].lower()}{cause[1:]}: {quoted(lines[line - 1].strip())}"
        raise InputError(f"not valid TOML: {message}", path, line if where else None) from None


def _build(table: dict[str, Any], file: PresetFile, overrides: Mapping[str, Any]) -> PresetFile:
    version = table.get("version")
    if isinstance(version, int) and version > VERSION:
        raise file.refuse(too_new("preset", version, VERSION), "version")
    for key, value in overrides.items():
        _override(table, file, key, value)
    if type(table.get("walls")) is int:  # a shell takes the quotes off --set walls="1"
        table["walls"] = str(table["walls"])
    file.preset = convert(table, Preset, file.refuse)
    _check_size(file)
    _check_names(file)
    _check_placements(file)
    _check_crowding(file)
    _check_links(file)
    return file


def _override(table: dict[str, Any], file: PresetFile, setting: str, value: Any) -> None:
    keys = _key_path(table, file, setting)
    file.overridden[keys] = setting
    names_file = keys == ("map",) or keys[::2] == ("links", "file")
    if names_file and isinstance(value, str | os.PathLike) and os.path.isfile(value):
        value = Path(value).absolute()
    for key in keys[:-1]:
        inner = table.get(key, {})
        if not isinstance(inner, Mapping):
            raise file.refuse(f"{key} is not a table, so it has no keys", *keys)
        table[key] = dict(inner)  # a copy: the table may be the caller's
        table = table[key]
    if len(keys) == 3 and keys[0] == "kinds" and keys[2] in PLACEMENTS and value is not False:
        for placement in PLACEMENTS:  # a new way to place a kind replaces the file's
            table.pop(placement, None)
    table[keys[-1]] = value


def _key_path(table: dict[str, Any], file: PresetFile, setting: str) -> tuple[str, ...]:
    """Spell out the short forms `KIND.NAME` and `RULES.NAME`."""

    def names(section: str) -> list[str]:
        return list(table[section]) if isinstance(table.get(section), Mapping) else []

    def refuse(message: str) -> InputError:
        return InputError(f"--set {setting}: {message}", file.path)

    head, *rest = setting.split(".")
    rules = Path(str(table["rules"])).stem if table.get("rules") else None
    called_links = head == "links" and head in (rules, *names("kinds"))  # the user's name wins
    if head in SECTIONS and rest and not (called_links and rest[0] not in names(head)):
        if rest[0] not in names(head) and (hint := did_you_mean(rest[0], names(head))):
            raise refuse(f"there is no {head}.{rest[0]}{hint}")
        return (head, *rest)
    if rest and head in names("kinds"):
        own_key = rest[0] in (*KindSpec.__struct_fields__, "behavior")
        return ("kinds", head, *rest) if own_key else ("kinds", head, "params", *rest)
    if rest and head in (rules, "rules"):
        return ("params", *rest)
    owners = [*names("kinds"), *([rules] if rules else [])]
    if rest and head not in Preset.__struct_fields__:
        hint = did_you_mean(head, [*owners, *SECTIONS]) or f"; there are: {', '.join(owners)}"
        raise refuse(f"no kind or rules file is called {quoted(head)}{hint if owners else ''}")
    if head.isupper() and owners and head.lower() not in Preset.__struct_fields__:
        raise refuse(f"say whose parameter it is, as in {owners[0]}.{head}")
    return (head, *rest)


def _check_size(file: PresetFile) -> None:
    preset = file.preset
    if preset.size is None and preset.map is None:
        raise file.refuse("a world needs a size, such as size = [64, 32], or a map")
    if preset.size is not None and math.prod(preset.size) > MOST_CELLS:
        raise file.refuse("a world may have 2**40 cells at most", "size")
    if isinstance(preset.edges, list) and len(preset.edges) != preset.dims:
        raise file.refuse(
            f"edges has {len(preset.edges)} in its list, and this world is {preset.dims}D; "
            'give one for each axis, or "wrap" or "closed" for them all',
            "edges",
        )
    if preset.params and preset.rules is None:
        raise file.refuse(
            "these params are for a rules file, and there is none; a kind's go in [kinds.NAME]",
            "params",
        )


def _check_names(file: PresetFile) -> None:
    for section in SECTIONS:
        for name in getattr(file.preset, section):
            if not (isinstance(name, str) and name.strip() and name.isprintable()):
                raise file.refuse(f"{quoted(name)} cannot be a name", section, name)
    for name in file.preset.layers:
        if not name.isidentifier() or keyword.iskeyword(name):
            message = f"a layer is read as world.NAME, so {quoted(name)} cannot name one"
            raise file.refuse(message, "layers", name)


def _check_links(file: PresetFile) -> None:
    kinds = file.preset.kinds
    for name, spec in file.preset.links.items():
        if spec.nodes is not None and spec.nodes not in kinds:
            hint = did_you_mean(spec.nodes, kinds) or f"; add [kinds.{spec.nodes}]"
            message = f"nodes names a kind, and there is no {quoted(spec.nodes)}{hint}"
            raise file.refuse(message, "links", name, "nodes")
        if spec.file and spec.nodes is None and len(kinds) != 1:
            example = f'nodes = "{next(iter(kinds), "person")}"'
            message = f"say which kind's agents are this file's nodes, as in {example}"
            raise file.refuse(message, "links", name, "file")


def _check_placements(file: PresetFile) -> None:
    preset = file.preset
    for name, kind in preset.kinds.items():
        given = [key for key in PLACEMENTS if getattr(kind, key)]
        if len(given) > 1:
            message = f"{name} has both {given[0]} and {given[1]}; a kind is placed in one way"
            raise file.refuse(message, "kinds", name, given[1])
        if kind.symbols and preset.map is None:
            raise file.refuse("symbols need a map to be found on", "kinds", name, "symbols")
        for index, place in enumerate(kind.at or ()):
            _check_place(file, place, "kinds", name, "at", index)
    for name, nest in preset.worlds.items():
        _check_place(file, nest.at, "worlds", name, "at")


def _check_place(file: PresetFile, place: list[Any], *keys: str | int) -> None:
    size, dims = file.preset.size, file.preset.dims
    if len(place) != dims:
        raise file.refuse(f"{quoted(place)} is not a place in a world of {dims} dimensions", *keys)
    if not all(0 <= x < side for x, side in zip(place, size or [MOST_CELLS] * 2, strict=True)):
        within = f", of size {size}" if size else ""
        raise file.refuse(f"{quoted(place)} lies outside the world{within}", *keys)


def _check_crowding(file: PresetFile) -> None:
    """What can be told without the map; building the world counts its open cells."""
    preset = file.preset
    cells = math.prod(preset.size) if preset.size else None
    single = preset.occupancy == "single" or (preset.occupancy is None and preset.space == "grid")
    agents = solid = 0
    for name, kind in preset.kinds.items():
        key = "count" if kind.count else "at"
        placed = kind.count or len(kind.at or ())
        agents += placed
        solid += placed if kind.solid else 0
        if single and cells is not None and solid > cells:
            raise file.refuse(
                f"{solid:,} solid agents do not fit in {cells:,} cells; lower the {key}, "
                'enlarge the size, or set occupancy = "multi"',
                *("kinds", name, key),
            )
        if agents > preset.max_agents:
            message = f"{agents:,} agents are more than max_agents, {preset.max_agents:,}"
            raise file.refuse(message, "kinds", name, key)
