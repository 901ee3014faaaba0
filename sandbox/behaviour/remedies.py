"""A way forward, to follow Python's own message for a common mistake."""

from __future__ import annotations

import inspect
import math
import re
import sys
from collections.abc import Iterator
from types import FrameType, FunctionType
from typing import Any

import numpy as np

import sandbox
from sandbox.behaviour.name_hints import CALLS_OR_FIELDS
from sandbox.errors import did_you_mean
from sandbox.space.vec import Vec

Names = dict[str, Any]

_VEC_HAS = [name for name in vars(Vec) if not name.startswith("_")]
_BAD_CALL = re.compile(r"\b(\w+)\.(\w+)\(\) (?:takes|missing|got) ")
_UNCALLED = re.compile(r"\b(\w+)\.(\w+)\b(?!\s*\()")
_CALLED = re.compile(r"\b(\w+)\.(\w+)\(")
_SPAWNED = re.compile(r"\b(\w+) *= *me\.spawn\(")
_PART_SET = re.compile(r"([\w.]+)(?:\.([xyz])|\[([012])\]) *([-+*/%]?)=(?!=)([^#;]+)")
_AS_AN_ARRAY = (
    "; take np.array() of it first. A stored array of up to three numbers is a Vec, unless "
    "behaviours use it only as an array"
)
_FOR_NAME = {
    "self": "; the agent is called `me`",
    "random": "; add `import random` at the top, or use me.random(), me.randint() or me.choice()",
    "np": "; add `import numpy as np` at the top",
    "numpy": "; add `import numpy` at the top",
    "sandbox": "; add `import sandbox` at the top",
    "me": "; init, sense and act are given `me`; elsewhere pass it on, or use world.agent(id)",
    "world": "; a behaviour's own functions are given `world`; pass it on to a helper",
}


def remedy(error: BaseException, message: str, frame: FrameType, source: str) -> str:
    """What to append to the `message` of an error raised in `frame`, on the line `source`."""
    names = {**frame.f_globals, **frame.f_locals}
    if isinstance(error, UnboundLocalError):
        return _for_unbound(message, frame, names)
    if isinstance(error, NameError) and error.name:
        return _for_name(error.name, names, frame, source)
    if isinstance(error, ImportError) and error.name == "sandbox":
        return f"; it has {', '.join(sandbox.__all__)}"
    if isinstance(error, IndexError) and "too many indices" in message and "[me." in source:
        return "; a Vec has one index for each axis, so to pick several items take np.array() of it"
    if not isinstance(error, (AttributeError, TypeError, ValueError)):
        return ""
    return (
        _for_none(message, names, source)
        or _for_place(message, source)
        or _for_many(message, names, source)
        or _for_colour(message)
        or _for_array(message)
        or _for_vec(message, names, source)
        or _for_sound(message, source)
        or _for_arguments(message, names)
        or _for_brackets(message, names, source)
    )


def _for_unbound(message: str, frame: FrameType, names: Names) -> str:
    name = next(iter(re.findall(r"'(\w+)'", message)), "")
    if name in frame.f_globals:
        return f"; a value that changes goes in a field or in world.vars.{name.lower()}"
    return f"; a field is written me.{name}" if _member(names.get("me"), name) else ""


def _for_name(name: str, names: Names, frame: FrameType, source: str) -> str:
    if name in _FOR_NAME:
        return _FOR_NAME[name]
    for owner in ("me", "world"):
        if _member(names.get(owner), name):
            return f"; did you mean {owner}.{name}?"
    if name in sandbox.__all__:
        return f"; add `from sandbox import {name}` at the top"
    close = did_you_mean(name, [*names, *frame.f_builtins])
    if name in sys.stdlib_module_names and f"{name}." in source and (name == "math" or not close):
        return f"; add `import {name}` at the top"
    used_as_math = name in ("pi", "tau", "inf") or f"{name}(" in source
    if used_as_math and name in vars(math):
        return f"; add `from math import {name}` at the top"
    return close


def _for_none(message: str, names: Names, source: str) -> str:
    code = str(names.get("__source__", ""))
    if "'NoneType' object has no attribute" in message:
        children = _SPAWNED.findall(code)
        if any(f"{child}." in source and names.get(child, 0) is None for child in children):
            return "; spawn() gives nothing back, so pass it the child's fields by keyword"
        if "link_to(" in code:
            return "; link_to() gives None when there is no link, so test for that first"
        return (
            "; a query gives None when it finds nobody, so test for that first. "
            "A stored agent is None once it has died"
        )
    if re.search(r"iterable, not NoneType|'NoneType' object is not iterable", message):
        return (
            "; world.path() gives None when there is no way, so test it" if ".path(" in code else ""
        )
    if "None is not a place" in message:
        if ".intended" in source:
            return "; me.intended is None until me.intend() in sense(), so test me.granted first"
        return "; a query gives None when it finds nothing, so test for that first"
    return ""


def _for_place(message: str, source: str) -> str:
    if re.search(r"not slice|\(slice\(", message) and re.search(r"\bworld\.\w+\[[^]]*:", source):
        return "; an agent reads a layer cell by cell, so loop over world.surrounding(me.pos)"
    if ".claim(" in source and re.search(r": [\[({](Vec|\(|<|\[|[])]).* is not a place", message):
        return "; to claim each of several, write me.claim(*things)"
    if re.search(r": <\w+ \d+ at .*> is not a place", message):
        return "; an agent's place is its .pos"
    if re.search(r": -?[\d.]+ is not a place in", message):
        if layer := re.search(r"\bworld\.\w+(?=\[[^][]*\]\[)", source):
            return f"; a layer takes one index, as in {layer[0]}[x, y]"
        return "; give the coordinates together, in brackets of their own: (x, y)"
    return ""


def _for_many(message: str, names: Names, source: str) -> str:
    """A layer used as one cell, or a list of agents as one agent."""
    if "'Layer'" in message:
        layer = re.search(r"\bworld\.(?!vars\b)\w+\b(?!\s*[\[(.])", source)
        cell = f"{layer[0] if layer else 'world.NAME'}[me.pos]"
        return f"; an agent uses one cell, as in {cell}, and update(world) the whole layer"
    found = re.search(r"'list' object has no attribute '(\w+)'", message)
    if found and _member(names.get("me"), found[1]):
        return "; that is a list, so loop over it, or if it has any pick one with me.choice()"
    return ""


def _for_colour(message: str) -> str:
    """Red, green and blue, from 0 to 255 or from 0.0 to 1.0."""
    part = r"(\d+\.?\d*)"
    found = re.search(rf"\.colour is .*, not (?:Vec)?[(\[]{part}, {part}, {part}[^(]*$", message)
    if not found:
        return ""
    parts = [float(each) for each in found.groups()]
    scale = 255 if max(parts) <= 1 else 1
    return f"; write '#{bytes(round(min(each * scale, 255)) for each in parts).hex()}'"


def _for_array(message: str) -> str:
    """An array used as a Vec, or a Vec as an array."""
    if "truth value of an array" in message:
        return "; to ask whether two arrays are the same, write (a == b).all()"
    found = re.search(r"'(Vec|(?:numpy\.)?ndarray)' object has no attribute '(\w+)'", message)
    if found and found[1] != "Vec":
        return f"; it is an array, so write Vec(…).{found[2]}" if found[2] in _VEC_HAS else ""
    if found:
        return _AS_AN_ARRAY if hasattr(np.ndarray, found[2]) else ""
    operator = re.search(r"operand type.* for (unary ~|\*\*|[@&|^]).*'Vec'", message)
    return _AS_AN_ARRAY if operator else ""


def _for_vec(message: str, names: Names, source: str) -> str:
    if "Vec doesn't define __round__" in message:
        return "; round each part, as in Vec(round(x) for x in v)"
    if re.search(r"'Vec' object (has no setter|does not support item assignment)", message):
        return f"; a Vec does not change, so make a new one, as in {_remade(names, source)}"
    if found := re.search(r"'Vec' object has no attribute '(\w+)'", message):
        return did_you_mean(found[1], _VEC_HAS) or f"; it has {', '.join(_VEC_HAS)}"
    if "not supported between" in message and "'Vec'" in message:
        return "; compare its .x, .y or .length, or np.array() of it for each item"
    return ""


def _remade(names: Names, source: str) -> str:
    """A line that sets one part of a Vec, written to set the whole."""
    found = _PART_SET.search(source)
    if not found:
        return "v = Vec(1, v.y)"
    vec, part, operator, value = found[1], found[2] or found[3], found[4], found[5].strip()
    axis = int(part) if part.isdigit() else "xyz".index(part)
    dims = getattr(names.get("world"), "dims", 2)
    parts = [f"{vec}.{each}" for each in "xyz"[: max(dims, axis + 1)]]
    if operator in ("+", "-"):
        step = ", ".join(value if i == axis else "0" for i in range(len(parts)))
        return f"{vec} {operator}= ({step})"
    parts[axis] = f"{parts[axis]} {operator} ({value})" if operator else value
    maker = "" if vec.endswith(".pos") else "Vec"
    return f"{vec} = {maker}({', '.join(parts)})"


def _for_sound(message: str, source: str) -> str:
    if "sample()" in message and re.search(r"\.sample\(\s*['\"]", source):
        return "; me.sample picks items at random, and me.play plays a sound file"
    if ".bleep(" in source and re.search(r"real number, not (list|tuple)", message):
        return "; for a chord, call me.bleep once for each note"
    return ""


def _for_arguments(message: str, names: Names) -> str:
    if not (found := _BAD_CALL.search(message)):
        return ""
    for owner in ("me", "world"):
        method = _member(names.get(owner), found[2])
        if isinstance(method, FunctionType) and method.__qualname__ == f"{found[1]}.{found[2]}":
            taken = list(inspect.signature(method).parameters.values())[1:]
            plain = inspect.Signature([each.replace(annotation=each.empty) for each in taken])
            return f"; it is {owner}.{found[2]}{plain}"
    return ""


def _for_brackets(message: str, names: Names, source: str) -> str:
    if re.search(r"'(method|function)'", message):
        for written, member in _members(_UNCALLED, names, source):
            if isinstance(member, FunctionType):
                return f"; {written} is a function, so call it: {written}(…)"
    if "object is not callable" in message:
        for written, member in _members(_CALLED, names, source):
            if isinstance(member, property) and written.partition(".")[2] in CALLS_OR_FIELDS:
                return f"; {written} is a field here, so to have the call, rename the field"
            if isinstance(member, property):
                return f"; {written} is a value, so leave out the brackets"
    return ""


def _members(pattern: re.Pattern[str], names: Names, source: str) -> Iterator[tuple[str, Any]]:
    for owner, name in pattern.findall(source):
        yield f"{owner}.{name}", _member(names.get(owner), name) or vars(Vec).get(name)


def _member(value: object, name: str) -> Any:
    """What its class has by that name. Looking runs none of the user's code."""
    return None if name.startswith("_") else inspect.getattr_static(type(value), name, None)
