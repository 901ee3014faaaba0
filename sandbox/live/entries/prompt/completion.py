"""What could follow at the prompt or in the editor, from the running world. It changes nothing."""

from __future__ import annotations

import ast
import builtins
import inspect
import keyword
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sandbox import parsing
from sandbox.api.world import world_of
from sandbox.engine import AgentWorld, Engine, Kind, Me, RowAgent, field_types
from sandbox.formats.sample_folders import SampleFolders
from sandbox.formats.workspace import list_presets
from sandbox.live.entries.prompt.help import call_form
from sandbox.process.printing import clipped
from sandbox.sounds import WAVES
from sandbox.space.vec import Vec

MOST = 300
# Methods of ours that only look, and so may be called to see what they give.
_LOOKING = {"agents", "agent", "params", "behaviour", "location", "inner", "at"}
_OPEN_STRING = re.compile(r"""(?:[^"']|"[^"]*"|'[^']*')*["']([^"']*)""")
_CLOSED = re.compile(r"""[(][^()"']*[)]|\[[^][()"']*]""")
_TEXT = re.compile(r""""[^"]*"|'[^']*'""")
# What comes before the quote, with what is `_CLOSED` and `_TEXT` taken out.
_EITHER = r"\s*(?:[^,()]*\belse\s*|me\.choice\(\s*[([][\s,]*)?$"
_BEFORE_SAMPLE = re.compile(rf"\.play\((?:[^()]*\bname\s*=)?{_EITHER}")
_BEFORE_WAVE = re.compile(rf"(?:\b(?:wave|WAVE)\s*[=!]?=|\.bleep\((?:[^,()]*,){{3}}){_EITHER}")

Choices = list[tuple[str, str]]  # a word, and a note on it


def complete_in(
    engine: Engine, names: dict[str, Any], line: str, file: str = "", for_agents: bool = False
) -> tuple[int, Choices]:
    """At the prompt, which has `names`; or in a `file`, where `world` may be the agents' one."""
    folders = engine.behaviours.folders  # a nested world plays the outer one's samples
    users = [(each, role) for each in engine.family() for role in each.roles.values()]
    users = [(each, role) for each, role in users if file in (role.file, *role.seen)]
    engine = users[0][0] if users else engine
    fields = _fields(engine.kinds.values())
    layers = dict.fromkeys(engine.inspection.layer_names(), "layer")
    words = fields | layers | dict.fromkeys(engine.roles, "kind")
    words |= {name: "button" for each in engine.behaviours.versions() for name in each.buttons}
    if file:
        version = next((role.version for _, role in users if role.version), None)
        names = {"math": math, "np": np, "Vec": Vec} | (vars(version.module) if version else {})
        world = names["world"] = world_of(engine)
        if for_agents:
            names["world"] = _stand_in(AgentWorld, layers | {"wall": "layer", "vars": world.vars})
    own = _fields(role.kind for _, role in users if role.kind) or fields
    always = {"pos": Vec(*engine.space.size)} | dict.fromkeys(field_types.FIXED, "field")
    agents = {"me": _stand_in(Me, own | always), "other": _stand_in(RowAgent, fields | always)}
    return complete(line, agents | names, words, folders)


def _fields(kinds: Iterable[Kind]) -> dict[str, str]:
    return {name: "field" for kind in kinds for name in kind.columns}


def _stand_in(original: type, more: dict[str, Any]) -> type:
    """The real ones exist only while an agent's code is running."""
    members = {name: getattr(original, name) for name in dir(original) if name[0] != "_"}
    return type(original.__name__, (), members | more)


def complete(
    line: str, names: dict[str, Any], words: dict[str, str], folders: Iterable[Path]
) -> tuple[int, Choices]:
    """How many characters at the end of `line` the choices replace, and the choices.

    `words` are what the world's strings may name (kinds, layers, fields), each with a note.
    Samples are in and beside the behaviours' `folders`.
    """
    line = line[-500:]
    if string := _OPEN_STRING.fullmatch(line):
        typed = string[1]
        words = _words_after(line[: string.start(1) - 1], folders, words)
        choices = [(clipped(word), clipped(note)) for word, note in sorted(words.items())]
        return len(typed), [each for each in choices if each[0].startswith(typed)]
    typed = re.split(r"\W", line)[-1]
    before = line[: len(line) - len(typed)]
    if not before.endswith("."):
        known = _starting(typed, [*names, *dir(builtins), *keyword.kwlist])
        return len(typed), [(name, "") for name in known]
    # The user's own objects may do anything when looked at.
    try:
        subject = _look_up(_last_expression(before[:-1]), names)
        known = _starting(typed, dir(subject))
        notes = [clipped(_note(subject, name) or words.get(name, "")) for name in known]
    except KeyboardInterrupt:
        raise
    except BaseException:
        return 0, []
    return len(typed), list(zip(known, notes, strict=True))


def _words_after(before: str, folders: Iterable[Path], usual: dict[str, str]) -> dict[str, str]:
    """What a string may name, given the code before its quote."""
    before, more = _TEXT.sub("", before), 1
    while more:
        before, more = _CLOSED.subn(" ", before)
    if before.endswith("load("):
        return {name: about for name, about, _ in list_presets()}
    if _BEFORE_SAMPLE.search(before):
        return dict.fromkeys(SampleFolders(folders).names(), "sample")
    return dict.fromkeys(WAVES, "wave") if _BEFORE_WAVE.search(before) else usual


def _starting(typed: str, names: list[str]) -> list[str]:
    names = [name for name in names if isinstance(name, str) and name.isidentifier()]
    wanted = {name for name in names if name.startswith(typed) and (typed or name[0] != "_")}
    return sorted(wanted)[:MOST]


def _last_expression(text: str) -> ast.expr:
    for start in re.finditer(r"(?<![\w.])\w", text):
        with suppress(SyntaxError):
            tree = parsing.parse(text[start.start() :], mode="eval").body
            if isinstance(tree, ast.Name | ast.Attribute | ast.Call | ast.Subscript):
                return tree
    raise LookupError(text)


def _look_up(node: ast.expr, names: dict[str, Any]) -> Any:
    match node:
        case ast.Name(name):
            return names[name] if name in names else getattr(builtins, name)
        case ast.Attribute(owner, name):
            return getattr(_look_up(owner, names), name)
        case ast.Subscript(owner, index) if not isinstance(found := _look_up(owner, names), dict):
            return found[_look_up(index, names)]
        case ast.Subscript(owner, index):
            return _look_up(owner, names).get(_look_up(index, names))  # a defaultdict would grow
        case ast.Call(ast.Attribute(attr=name) as method, args, []) if name in _LOOKING:
            function = _look_up(method, names)
            if function.__module__.startswith("sandbox."):
                return function(*(_look_up(arg, names) for arg in args))
    return ast.literal_eval(node)


def _note(subject: Any, name: str) -> str:
    if name.isupper():
        return clipped(repr(getattr(subject, name)), 40)
    member = inspect.getattr_static(subject, name, None)
    return call_form(member, name).removeprefix(name) if inspect.isfunction(member) else ""
