"""The keys of a preset: their types, ranges and defaults, and how a table is held to them."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, TypeVar, get_args

import msgspec
from msgspec import Meta, Struct

from sandbox import colours
from sandbox.errors import InputError, did_you_mean
from sandbox.formats.text import quoted
from sandbox.sounds import CHANNELS, MOST_GAIN

VERSION = 1
MOST_CELLS = 2**40
MOST_AGENTS = 2**31 - 1
MOST_COLOURS = 256

Refuse = Callable[..., InputError]  # (message, *keys)
Spec = TypeVar("Spec", bound=Struct)


def _says(description: str) -> Meta:
    return Meta(description=description)


Flag = Annotated[bool, _says("true or false")]
Text = Annotated[str, _says("text in quotes")]
Name = Annotated[str, Meta(min_length=1)]
Share = Annotated[float, Meta(ge=0, le=1), _says("a number from 0 to 1")]
Positive = Annotated[float, Meta(gt=0), _says("a number above 0")]
Values = Annotated[dict[str, Any], _says("a table, such as { NAME = 1 }")]
Count = Annotated[int, Meta(ge=0, le=MOST_AGENTS)]
Size = Annotated[list[Annotated[int, Meta(ge=1)]], Meta(min_length=1, max_length=3)]
Seed = Annotated[int, Meta(ge=0, le=2**63 - 1)]

SPELLINGS = {"behavior": "behaviour", "color": "colour"}
PLACEMENTS = ("count", "fill", "at", "symbols")
CHOICES = {
    "space": ("grid", "continuous"),
    "edges": ("wrap", "closed"),
    "occupancy": ("single", "multi"),
}


class KindSpec(Struct):
    behaviour: Annotated[str | None, _says("a behaviour's name in quotes")] = None
    count: Annotated[Count | None, _says(f"a whole number from 0 to {MOST_AGENTS:,}")] = None
    fill: Flag = False
    at: Annotated[
        list[list[int | float]] | None, _says("a list of places, such as [[1, 2], [3, 4]]")
    ] = None
    symbols: Text = ""
    solid: Flag = True
    gain: Annotated[float, Meta(ge=0, le=MOST_GAIN), _says(f"a number from 0 to {MOST_GAIN:g}")] = 1
    channel: Annotated[
        Annotated[int, Meta(ge=1, le=CHANNELS)] | None,
        _says(f"a whole number from 1 to {CHANNELS}"),
    ] = None
    params: Values = {}
    fields: Values = {}


class LayerSpec(Struct):
    initial: Annotated[bool | int | float, _says("a number, true or false")] = 0.0
    diffuse: Share = 0.0
    decay: Share = 0.0
    colour: Annotated[
        str | Annotated[list[str], Meta(min_length=1, max_length=MOST_COLOURS)] | None,
        _says(f'a colour in quotes, or a list of up to {MOST_COLOURS}, such as ["navy", "gold"]'),
    ] = None
    range: Annotated[
        Annotated[list[int | float], Meta(min_length=2, max_length=2)] | None,
        _says("two numbers, the lower first, such as [0, 10]"),
    ] = None
    show: Flag = True


class LinkSpec(Struct):
    directed: Flag = False
    file: Annotated[Name | None, _says("a file's name in quotes")] = None
    nodes: Annotated[Name | None, _says("a kind's name in quotes")] = None
    header: Annotated[bool | None, _says("true or false")] = None  # None tells it from the rows


class NestSpec(Struct):
    preset: Annotated[Name, _says("a preset's name in quotes")]
    at: Annotated[list[int], _says("a place in whole numbers, such as [4, 5]")]


class Preset(Struct):
    version: Annotated[int, Meta(ge=1), _says("a whole number from 1")] = VERSION
    about: Text = ""
    size: Annotated[
        Size | None, _says("a list of one to three whole numbers from 1, such as [64, 32]")
    ] = None
    space: str = "grid"
    edges: str | list[str] | None = None  # None wraps, but is closed with a map
    occupancy: str | None = None  # None is single on a grid, else multi
    seed: Annotated[Seed | None, _says("a whole number from 0 to 2**63 - 1")] = None
    rate: Positive = 30
    rules: Annotated[Name | None, _says("a behaviour's name in quotes")] = None
    map: Annotated[Name | None, _says("a file's name in quotes")] = None
    walls: Annotated[str | None, _says('the wall characters in quotes, such as "#"')] = None
    timeout: Positive = 5
    max_agents: Annotated[Count, _says(f"a whole number from 0 to {MOST_AGENTS:,}")] = 5_000_000
    params: Values = {}
    kinds: dict[str, KindSpec] = {}
    layers: dict[str, LayerSpec] = {}
    links: dict[str, LinkSpec] = {}
    worlds: dict[str, NestSpec] = {}

    @property
    def dims(self) -> int:
        return len(self.size) if self.size else 2

    @property
    def link_files(self) -> dict[str, str]:
        return {name: spec.file for name, spec in self.links.items() if spec.file}

    def nodes_of(self, links: str) -> str:
        """The kind whose agents are the nodes of that file."""
        return self.links[links].nodes or next(iter(self.kinds))

    @property
    def wrapping(self) -> list[bool]:
        """Whether each axis wraps."""
        edges = self.edges or ("closed" if self.map else "wrap")
        return [
            edge == "wrap" for edge in ([edges] * self.dims if isinstance(edges, str) else edges)
        ]


SECTIONS: dict[str, type[Struct]] = {
    "kinds": KindSpec,
    "layers": LayerSpec,
    "links": LinkSpec,
    "worlds": NestSpec,
}


@functools.cache
def _fields(spec: type[Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.name: field for field in msgspec.structs.fields(spec)}


@functools.cache
def _required(spec: type[Struct]) -> list[str]:
    return [name for name, field in _fields(spec).items() if field.required]


@functools.cache
def _alone(spec: type[Struct], key: str) -> Any:
    """A struct of just that key. msgspec studies any other type anew for each value."""
    return msgspec.defstruct(key, [("value", _fields(spec)[key].type)], array_like=True)


def convert(table: Any, spec: type[Spec], refuse: Refuse, *keys: str) -> Spec:
    """Build `spec` key by key, so that each refusal knows which key it is about."""
    if isinstance(table, spec):
        return table
    if not isinstance(table, Mapping):
        name = ".".join(keys)
        raise refuse(f"{name} must be a table, [{name}], not {quoted(table)}", *keys)
    fields, values = _fields(spec), {}
    for written, value in table.items():
        key = SPELLINGS[written] if SPELLINGS.get(written) in fields else written
        if key not in fields:
            raise refuse(unknown_key(str(key), value, spec), *keys, key)
        values[key] = _value(value, spec, key, refuse, *keys, written)
    for key in _required(spec):
        if key not in values:
            raise refuse(f"[{'.'.join(keys)}] needs the key {key!r}", *keys)
    if spec is LayerSpec:
        _check_look(values, "color" if "color" in table else "colour", refuse, *keys)
    return spec(**values)


def _check_look(values: dict[str, Any], spelt: str, refuse: Refuse, *keys: str) -> None:
    given = values.get("colour")
    for text in [given] if isinstance(given, str) else given or ():
        if colours.named(text) is None:
            hint = colours.way_forward(text[:40].lower()) or "; use a CSS name or '#rrggbb'"
            raise refuse(f"{quoted(text)} is not a colour{hint}", *keys, spelt)
    if (ends := values.get("range")) and not -1e300 < ends[0] < ends[1] < 1e300:
        message = f"a range is two finite numbers, the lower first, not {quoted(ends)}"
        raise refuse(message, *keys, "range")


def _value(value: Any, spec: type[Struct], key: str, refuse: Refuse, *keys: str) -> Any:
    if key in SECTIONS:
        if not isinstance(value, Mapping):
            raise refuse(f"write each of the {key} as its own table, [{key}.NAME]", key)
        return {
            name: convert(table, SECTIONS[key], refuse, key, name) for name, table in value.items()
        }
    if key in CHOICES:
        if value is None and key != "space":
            return None
        if key == "edges" and isinstance(listed := _plain(value), list):
            return [_choice(each, "each of the edges", refuse, *keys) for each in listed]
        return _choice(value, key, refuse, *keys)
    wanted = _fields(spec)[key].type
    plain = value if wanted is Values else _plain(value)
    for whole in (False, True):  # 1e6 is a natural way to write a count
        try:
            return msgspec.convert([_whole(plain) if whole else plain], _alone(spec, key)).value
        except msgspec.ValidationError:
            continue
    description = get_args(wanted)[-1].description
    raise refuse(f"{'.'.join(keys)} must be {description}, not {quoted(value)}", *keys)


def _choice(value: Any, subject: str, refuse: Refuse, *keys: str) -> str:
    words = CHOICES[keys[-1]]
    if isinstance(value, str) and value.strip().lower() in words:
        return value.strip().lower()
    choices = " or ".join(f'"{word}"' for word in words)
    hint = did_you_mean(str(value).lower(), words)
    if subject == "edges" and (not hint or len(str(value).replace(",", " ").split()) > 1):
        hint = '; for one to each axis, write a list, such as ["wrap", "closed"]'
    raise refuse(f"{subject} must be {choices}, not {quoted(value)}{hint}", *keys)


def _plain(value: Any, depth: int = 2) -> Any:
    """Tuples, vectors, arrays and paths from Python, as TOML would have given them."""
    if type(value) in (bool, int, float, str):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if depth and isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return [_plain(item, depth - 1) for item in value]
    return value


def _whole(value: Any) -> Any:
    def whole(item: Any) -> Any:
        return int(item) if isinstance(item, float) and item.is_integer() else item

    return [whole(item) for item in value] if isinstance(value, list) else whole(value)


def unknown_key(key: str, value: Any, spec: type[Struct]) -> str:
    message = f"unknown key {quoted(key)}"
    sections = [name for name, other in SECTIONS.items() if key in other.__struct_fields__]
    if spec is KindSpec and key in ("colour", "color", "glyph", "shape"):
        return f"{message}; a field is set with fields = {{ {key} = … }}"
    if spec is not Preset and key in Preset.__struct_fields__:
        return f"{message} here; it belongs at the top of the file, above every [table]"
    if spec is Preset and key.lower() in ("tempo", "bpm"):
        return (
            f"{message}; give ticks a second: rate = 8 is 120 beats a minute, at 4 ticks to a beat"
        )
    if hint := did_you_mean(key.lower(), spec.__struct_fields__):
        return message + hint
    if sections:
        return f"{message} here; it belongs under [{sections[0]}.NAME]"
    if key.isupper() and "params" in spec.__struct_fields__:
        return f"{message}; a parameter is set with params = {{ {key} = … }}"
    if spec is Preset and key in ("width", "height", "depth"):
        return f"{message}; give them together, as in size = [64, 32]"
    if spec is Preset and isinstance(value, dict):
        return f"{message}; a kind is written [kinds.{key}], and a layer [layers.{key}]"
    return f"{message}; the keys here are {', '.join(spec.__struct_fields__)}"
