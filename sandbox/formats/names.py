"""The names that a new world or kind may have. Each becomes a file's name, and a word to type."""

from __future__ import annotations

import keyword
import re
import sys

from sandbox.errors import InputError
from sandbox.formats.text import quoted
from sandbox.formats.workspace import find_world, is_bundled_in

LONGEST = 40
COMMANDS = ("attach", "check", "list", "new", "repl", "replay", "run", "send", "sweep", "view")
_NOT_KINDS = ("preset", "rules")  # either stands where a kind's name does, in errors and settings


def check_world_name(name: str) -> None:
    _check_spelling(name, "world", "_-")
    if name in COMMANDS:
        raise InputError(f"`sandbox {name}` is a command, so it would not open that world")
    try:
        found = find_world(name)
    except InputError:
        return
    where = "a bundled one" if is_bundled_in("worlds", found) else str(found)
    raise InputError(f"there is already a world called {name}: {where}")


def check_kind_name(name: str) -> None:
    _check_spelling(name, "kind", "_")
    if not name.isidentifier():
        raise InputError("a kind's name begins with a letter")
    if keyword.iskeyword(name):
        raise InputError(f"{name} is a keyword of Python; try {name}_1")
    if name in sys.stdlib_module_names or name in ("numpy", "sandbox"):
        raise InputError(f"{name}.py would have the name of a module of Python's; try {name}_1")
    if name in _NOT_KINDS:
        raise InputError(f"{name} already means a world's {name} file; try {name}_1")


def _check_spelling(name: str, what: str, marks: str) -> None:
    """Lower case, since some disks cannot tell Tide from tide."""
    if not name:
        raise InputError(f"give the {what} a name")
    if len(name) > LONGEST:
        raise InputError(f"a {what}'s name may have {LONGEST} characters at most")
    if "/" in name or "\\" in name:
        raise InputError(f"give the {what} a name, and no folder")
    word = re.sub(r"\.(py|toml)$", "", name.lower())
    word = re.sub(rf"[^\w{marks}]+", "_", word).strip(marks)
    if word != name:
        allowed = f"lower-case letters, digits{', - and _' if '-' in marks else ' and _'}"
        hint = f"; try {word}" if word else ""
        raise InputError(f"{quoted(name)} cannot name a {what}: use {allowed}{hint}")
