"""The text of a behaviour and of the modules it imports."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from sandbox.errors import BehaviourError, InputError, did_you_mean

MOST_BYTES = 4_000_000
_USUAL_BYTES = 32_768


@dataclass
class Source:
    file: str  # a path, or a name in angle brackets for code that has no file
    text: str
    helpers: dict[str, str] = field(default_factory=dict)  # path -> text, filled by importing
    # Objects that code typed in refers to, and that no text can stand for. They are not saved.
    objects: dict[str, Any] = field(default_factory=dict)
    made_from: str = ""  # for typed code, `text_hash` of the file's text that it began as

    @property
    def name(self) -> str:
        return Path(self.file.strip("<>")).stem

    @property
    def texts(self) -> dict[str, str]:
        return {self.file: self.text, **self.helpers}


def holds_code(value: Any, depth: int = 4) -> bool:
    """Whether there is a function in it, or an object of a class that is not plain data."""
    if isinstance(value, (dict, list, tuple)):
        items = value.values() if isinstance(value, dict) else value
        return depth > 0 and any(holds_code(each, depth - 1) for each in items)
    home = type(value).__module__.partition(".")[0]
    return callable(value) or not (home in sys.stdlib_module_names or home in ("numpy", "sandbox"))


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]


def is_on_disk(file: str) -> bool:
    return not file.startswith("<")


def read_python(path: str | Path, data: bytes | None = None) -> str:
    """`data` is what the file holds, if that has been read already."""
    if data is None:
        with open(path, "rb") as file:
            data = file.read(_USUAL_BYTES)  # room for the most would take longer than the reading
            if len(data) == _USUAL_BYTES:
                data += file.read(MOST_BYTES + 1 - _USUAL_BYTES)
    if len(data) > MOST_BYTES:
        raise BehaviourError(f"a behaviour may be at most {MOST_BYTES:,} bytes", path, 1)
    try:
        return decode_source(data)
    except (SyntaxError, UnicodeDecodeError):
        text = data.decode(errors="replace")
        line = len(text[: text.find("\ufffd") + 1].splitlines()) or 1
        raise BehaviourError("this is not UTF-8 text; save the file as UTF-8", path, line) from None


def find_behaviour(name: str, folders: Iterable[Path]) -> Path:
    folders = list(folders)
    file = name if name.lower().endswith(".py") else f"{name}.py"
    here = [""] if file == name else []  # a file's own name beats the last folder, the bundled
    order: list[Path | str] = [*folders[:-1], *here, *folders[-1:]]
    for path in (os.path.join(folder, file) for folder in order):
        if os.path.isfile(path):  # Path.is_file raises for a name that is too long
            return Path(path).absolute()
    known = {path.stem for folder in folders for path in folder.glob("*.py")}
    hint = (
        did_you_mean(name, known)
        or '; write one, or give behaviour = "" to a kind that only lies there'
    )
    raise InputError(f"there is no behaviour {file!r}{hint}")
