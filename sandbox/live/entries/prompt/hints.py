"""Advice at the prompt, where the world's names are not variables."""

from __future__ import annotations

import ast
import inspect
import sys
from collections.abc import Iterator
from typing import Any

from sandbox.behaviour.syntax.analysis import FUNCTIONS, is_round, names_bound, names_read
from sandbox.engine import Engine
from sandbox.errors import did_you_mean


def for_missing_name(name: str, names: dict[str, Any], engine: Engine) -> str:
    """What to append to a NameError."""
    if name in ("me", "self"):
        return "; at the prompt, take one agent with world.agent(id), or all with world.agents()"
    meant = [f"world.params({kind!r}).{name}" for kind in _having(name, engine)]
    for kind, table in engine.kinds.items():
        if name in (kind, f"{kind}s"):
            meant.append(f"world.agents({kind!r})")
        elif name in table.columns:
            meant.append(f"world.agents({kind!r}).{name}")
    if name in engine.inspection.layer_names():
        meant.append(f"world.{name}")
    if name in engine.vars.columns:
        meant.append(f"world.vars.{name}")
    for owner in ("world", "live"):
        if name[0] != "_" and inspect.getattr_static(type(names.get(owner)), name, None):
            meant.append(f"{owner}.{name}")
    if meant:
        return f"; did you mean {meant[0]}?"
    if name in sys.stdlib_module_names:
        return f"; `import {name}` first"
    return did_you_mean(name, (each for each in names if isinstance(each, str)))


def without_effect(tree: ast.Module, engine: Engine) -> Iterator[str]:
    """Notices for an entry that looks like an edit of a behaviour, and only makes variables."""
    used = names_read(tree)
    for statement in tree.body:
        for name in sorted(names_bound(statement) - used):
            if isinstance(statement, ast.FunctionDef) and (
                name in FUNCTIONS or is_round(statement)
            ):
                kind = repr(next(iter(engine.roles))) if len(engine.roles) == 1 else "KIND"
                ways = f"world.behaviour({kind}).{name} = {name}, or sandbox send --kind {kind},"
                yield f"{name} is defined; {ways} puts it to work"
            elif kinds := _having(name, engine):
                place = f"world.params({kinds[0]!r}).{name}"
                yield f"{name} here is only a variable; the parameter is {place}"


def _having(parameter: str, engine: Engine) -> list[str]:
    return [kind for kind, values in engine.roles.parameters().items() if parameter in values]
