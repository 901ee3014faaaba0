"""Changing behaviour files on the user's behalf: a copy, or one constant's value."""

from __future__ import annotations

import ast
import io
import re
import tokenize
from itertools import count
from pathlib import Path

from sandbox import parsing
from sandbox.behaviour.source import read_python
from sandbox.errors import BehaviourError, InputError
from sandbox.files import replacing, write_first_free
from sandbox.formats.workspace import create, is_bundled_in

WORKSPACE = Path("behaviours")
_PLAIN_STRING = re.compile(r"""'[^'"]*'""")


def is_bundled(file: Path) -> bool:
    return is_bundled_in("behaviours", file)


def text_of(file: str | Path) -> str | None:
    """None only if writing there would lose nothing: the file is missing or blank."""
    try:
        text = read_python(file)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, BehaviourError):
        return "?"
    return text if text.strip() else None


def keep_copy(file: Path) -> Path:
    """Before it is overwritten: walker.py is kept as walker.py.1~, or the next free number."""
    names = (file.with_name(f"{file.name}.{n}~") for n in count(1))
    return write_first_free(names, file.read_bytes())[0]


def workspace_copy(file: Path, helpers: list[Path]) -> Path:
    """Copy a bundled behaviour, with the modules it imports. No file of the user's is replaced."""
    for original in (*helpers, file):
        if not (WORKSPACE / original.name).exists():
            create(WORKSPACE / original.name, original.read_bytes())
    return (WORKSPACE / file.name).absolute()


def _assigned(statements: list[ast.stmt]) -> dict[str, ast.expr]:
    """The expression last given to each name at the top of a file."""
    values = {}
    for statement in statements:
        match statement:
            case ast.AnnAssign(ast.Name(name), value=ast.expr() as value):
                values[name] = value
            case ast.Assign([ast.Name(name)], value):
                values[name] = value
            case ast.Assign([ast.Tuple(names)], ast.Tuple(parts)) if len(names) == len(parts):
                pairs = zip(names, parts, strict=True)
                values |= {each.id: part for each, part in pairs if isinstance(each, ast.Name)}
    return values


def constants_in(tree: ast.Module, source: str) -> dict[str, str]:
    """The names whose values `write_constant` can find, each with the comment that follows it."""
    lines = source.encode().splitlines()  # the tree's columns count UTF-8 bytes
    comments: dict[str, str] = {}
    for statement in tree.body:
        if names := _assigned([statement]):
            rest = lines[(statement.end_lineno or 1) - 1][statement.end_col_offset :].decode()
            code, _, comment = rest.partition("#")
            comments |= dict.fromkeys(names, "" if code.strip("; \t") else comment.strip())
    return comments


def write_constant(file: Path, name: str, text: str) -> None:
    """Replace one constant's value. Every other byte of the file stays as it is."""
    data = file.read_bytes()
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        source = data.decode(encoding)
        changed = with_constant(source, name, text)
    except (SyntaxError, UnicodeError) as error:
        line = getattr(error, "lineno", None)
        raise InputError(f"mend this file before writing {name} to it", file, line) from None
    if changed is None:
        raise InputError(f"there is no line `{name} = ...` to change", file)
    with replacing(file) as written:
        written.write(changed.encode(encoding))


def with_constant(source: str, name: str, text: str) -> str | None:
    """None if it has no line for that name."""
    value = _assigned(parsing.parse(source).body).get(name)
    if value is None or value.end_lineno is None:
        return None
    lines = source.encode().splitlines(keepends=True)  # the tree's columns count UTF-8 bytes
    before = b"".join(lines[: value.lineno - 1]) + lines[value.lineno - 1][: value.col_offset]
    after = lines[value.end_lineno - 1][value.end_col_offset :] + b"".join(
        lines[value.end_lineno :]
    )
    if lines[value.lineno - 1].startswith(b'"', value.col_offset) and _PLAIN_STRING.fullmatch(text):
        text = f'"{text[1:-1]}"'  # in the quotes that it had
    return before.decode() + text + after.decode()
