"""The `--set` keys of one world and what they take, as far as can be told without running it."""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sandbox import parsing
from sandbox.behaviour.coercion import shaped_like
from sandbox.behaviour.source import find_behaviour, read_python
from sandbox.errors import BehaviourError, InputError, did_you_mean
from sandbox.formats.presets.merging import Keys
from sandbox.formats.presets.overrides import table_for
from sandbox.formats.presets.reading import check_key, key_paths, make_preset
from sandbox.formats.presets.schema import SECTIONS, Preset
from sandbox.formats.snapshot import read_snapshot
from sandbox.formats.text import quoted
from sandbox.formats.workspace import behaviour_folders, find_map, find_network, sniff

_TEXT_KEYS = ("about", "walls", "symbols", "map", "file", "behaviour", "rules", "preset", "nodes")
_WHOLE_KEYS = {"count": 0, "seed": 0, "max_agents": 0, "channel": 0, "size": [0]}
_OF_SNAPSHOTS = ("seed", "rate", "timeout", "max_agents")


class FileParameter(NamedTuple):
    default: Any  # or ..., if only running the file would tell
    counts_at: str | None  # the file and line of a `range` that takes it


FileParameters = dict[str, FileParameter]


class WorldKeys:
    def __init__(self, world: Path, settings: Mapping[str, Any]) -> None:
        self._world, self._settings = world, dict(settings)
        self._table = None if sniff(world) == "snapshot" else table_for(world)
        self._of_files: dict[str, FileParameters | None] = {}
        self._owners = self._in_snapshot() if self._table is None else {}
        self._parameters: dict[str, tuple[str | None, str] | None] = {}
        preset = Preset()
        if self._table is not None:
            with suppress(InputError):  # the points may give what it lacks
                preset = make_preset(self._table, settings).preset
                self._owners = self._owners_in(preset)
        self._rules = Path(preset.rules).stem if preset.rules else "rules"
        self._spellings: dict[str, list[str]] = {}
        for key in dict.fromkeys(self._every_key(preset)):
            self._spellings.setdefault(key.lower(), []).append(key)
        self._heads = {key.split(".")[0].lower(): key.split(".")[0] for key in self._known()}
        self._heads |= {name.lower(): name for name in (*SECTIONS, *filter(None, self._owners))}

    def spelt(self, heading: str) -> str | None:
        """Whatever the case of its letters, unless that tells two keys apart."""
        if len(same := self._spellings.get(heading.lower(), [])) == 1:
            return same[0]
        head, dot, rest = heading.partition(".")
        return (
            f"{self._heads[head.lower()]}.{rest}" if dot and head.lower() in self._heads else None
        )

    def check_key(self, key: str, beside: Mapping[str, Any]) -> None:
        """Refuse one that is no key. The settings `beside` it may bring other kinds or code."""
        if self._table is not None:
            check_key(self._table, self._settings | dict(beside), key)
        elif key not in _OF_SNAPSHOTS and not self._parameter_of(key):
            others = ", ".join(_OF_SNAPSHOTS)
            raise InputError(f"{key}: of a snapshot, only parameters, {others} can be set")
        if not any(each.endswith(("behaviour", "behavior", "rules")) for each in beside):
            self.check(key, ..., self._owners)

    def takes_text(self, key: str) -> bool:
        if self._parameter_of(key):
            return isinstance(self._parameter(key).default, str)
        return key.rpartition(".")[2] in _TEXT_KEYS

    def is_whole_in_its_file(self, key: str) -> bool:
        return type(self._parameter(key).default) is int

    def fitted(self, key: str, value: Any) -> Any:
        """10.0 as 10, where the key takes a whole number, and 10 as 10.0 where it takes a float."""
        if self._parameter_of(key):
            return _typed_like(self._parameter(key).default, value)
        return _typed_like(_WHOLE_KEYS.get(key.rpartition(".")[2]), value)

    def structure(self, point: Mapping[str, Any]) -> str:
        """The same for two points that differ only in their parameters' values."""
        return repr([key if self._parameter_of(key) else (key, v) for key, v in point.items()])

    def owners_with(self, overrides: Mapping[str, Any]) -> dict[str | None, FileParameters | None]:
        """The parameters of each kind and of the rules. Refuses what would not make a preset."""
        if self._table is None:
            return self._owners
        preset = make_preset(self._table, self._settings | dict(overrides)).preset
        if preset.map:
            find_map(preset.map, self._world)
        for name in preset.link_files.values():
            find_network(name, self._world)
        return self._owners_in(preset)

    def check(self, key: str, value: Any, owners: dict[str | None, FileParameters | None]) -> None:
        """Refuse a parameter that is not there, or a value other than ... that it cannot take."""
        if not (found := self._parameter_of(key)):
            return
        owner, name = found
        if (parameters := owners.get(owner)) is None:
            return
        if name not in parameters:
            hint = did_you_mean(name.upper(), parameters)
            hint = hint or f"; it has {', '.join(parameters) or 'none'}"
            raise InputError(f"--set {key}: {owner or self._rules} has no parameter {name!r}{hint}")
        default, counts_at = parameters[name]
        if type(default) is int and type(value) is float and counts_at:
            message = f"{key} must be a whole number, not {value!r}: {counts_at} counts up to it"
            raise InputError(message)
        if isinstance(default, int | float) and isinstance(value, list | dict):
            raise InputError(f"{key} is a number ({default!r}), so it cannot be {quoted(value)}")
        if ... not in (default, value) and type(default) is not type(value):
            try:
                shaped_like(default, value, key)
            except (TypeError, ValueError) as error:
                raise InputError(f"{key} cannot be {value!r}: {error}") from None

    def _parameter(self, key: str) -> FileParameter:
        owner, name = self._parameter_of(key) or (None, "")
        return (self._owners.get(owner) or {}).get(name, _UNKNOWN)

    def _parameter_of(self, key: str) -> tuple[str | None, str] | None:
        """Its kind, or None for the rules, and its name."""
        if key not in self._parameters:
            match self._path_of(key):
                case ("kinds", kind, "params", name):
                    self._parameters[key] = kind, name
                case ("params", name):
                    self._parameters[key] = None, name
                case _:
                    self._parameters[key] = None
        return self._parameters[key]

    def _path_of(self, key: str) -> Keys:
        if self._table is not None:
            return key_paths(self._table, self._settings | {key: 0}).get(key, ())
        parts = [part for part in key.split(".") if part not in ("kinds", "params")]
        if not (parts and "." in key and parts[-1].isupper()):
            return ()
        of_rules = len(parts) == 1 or (parts[0] == "rules" and "rules" not in self._owners)
        return ("params", parts[-1]) if of_rules else ("kinds", parts[0], "params", parts[-1])

    def _known(self) -> Iterator[str]:
        return (key for keys in self._spellings.values() for key in keys)

    def _every_key(self, preset: Preset) -> Iterator[str]:
        yield from Preset.__struct_fields__
        for section, spec in SECTIONS.items():
            for name in getattr(preset, section):
                heads = [f"{section}.{name}", *[name] * (section == "kinds")]
                yield from (f"{head}.{key}" for head in heads for key in spec.__struct_fields__)
        for owner, parameters in self._owners.items():
            heads = [owner, f"kinds.{owner}.params"] if owner else [self._rules, "rules", "params"]
            yield from (f"{head}.{name}" for head in heads for name in parameters or ())

    def _owners_in(self, preset: Preset) -> dict[str | None, FileParameters | None]:
        files = {
            n: n if kind.behaviour is None else kind.behaviour for n, kind in preset.kinds.items()
        }
        owners = [(None, preset.rules), *files.items()]
        return {owner: self._of_file(name) for owner, name in owners if name}

    def _of_file(self, name: str) -> FileParameters | None:
        if name not in self._of_files:
            path = find_behaviour(name, behaviour_folders(self._world))
            self._of_files[name] = None
            with suppress(BehaviourError, OSError):  # the runs will report it
                self._of_files[name] = _parameters_in(read_python(path), path.name)
        return self._of_files[name]

    def _in_snapshot(self) -> dict[str | None, FileParameters | None]:
        owners: dict[str | None, FileParameters | None] = {}
        for name, role in read_snapshot(self._world)[0].get("code", {}).items():
            if version := role.get("version"):
                owners[name] = _parameters_in(version["text"], Path(version["file"]).name)
                if not role["kind"]:
                    owners[None] = owners[name]
        return owners


_UNKNOWN = FileParameter(..., None)


def _parameters_in(text: str, file: str) -> FileParameters | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = parsing.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    counted: dict[str, str] = {}
    for node in parsing.walk(tree):
        match node:
            case ast.Call(ast.Name("range"), arguments):
                names = (each.id for each in arguments if isinstance(each, ast.Name))
                counted = dict.fromkeys(names, f"{file}:{node.lineno}") | counted
    found = {}
    for statement in tree.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            default: Any = ...
            if statement.value and all(isinstance(each, ast.Name) for each in targets):
                with suppress(ValueError, TypeError, RecursionError):
                    default = ast.literal_eval(statement.value)
            for node in (node for target in targets for node in parsing.walk(target)):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    found[node.id] = FileParameter(default, counted.get(node.id))
    return {name: each for name, each in found.items() if name.isupper() and name[0] != "_"}


def _typed_like(default: Any, value: Any) -> Any:
    """With no default to go by it is made whole too, since a float parameter turns it back."""
    if type(default) is float and type(value) is int and abs(value) < 2**53:
        return float(value)
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        return int(value) if type(default) is int or default is ... else value
    if type(value) is list and isinstance(default, list | tuple) and default:
        alike = all(type(each) is type(default[0]) for each in default)
        if alike or len(default) == len(value):
            return list(map(_typed_like, [default[0]] * len(value) if alike else default, value))
    return value
