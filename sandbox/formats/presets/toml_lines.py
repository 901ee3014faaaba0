"""Finding the line of a key, and the comments, in valid TOML: tomllib reports neither."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Sequence

_TOKEN = re.compile(
    r'''\#[^\n]*
      | """(?:\\.|[^\\])*?"{3,5} | \'\'\'.*?\'{3,5}
      | "(?:\\.|[^"\\])*" | '[^']*'
      | [\w-]+ | [\n\[\]{}=,]''',
    re.VERBOSE | re.DOTALL,
)


def line_of(text: str, keys: Sequence[str | int]) -> int | None:
    """The line that sets this path of keys and list positions, or else its nearest parent."""
    best, best_depth = None, 0
    for path, line in _paths(text):
        depth = 0
        while depth < min(len(path), len(keys)) and path[depth] == keys[depth]:
            depth += 1
        if depth > best_depth:
            best, best_depth = line, depth
        if depth == len(keys):
            break
    return best


def _paths(text: str) -> Iterator[tuple[list[str | int], int]]:
    """Every table, key and list item in order, with its line."""
    table: list[str | int] = []
    path: list[str | int] = []  # of the key being read, or of the value it is given
    open_values: list[tuple[str, list[str | int]]] = []  # each bracket, and the path it opened at
    reading, line = "key", 1
    for match in _TOKEN.finditer(text):
        token = match.group()
        if token[0] == "#":
            continue
        if token == "\n":
            if not open_values:
                reading, path = "key", [*table]
        elif reading == "header":
            if token == "]":
                table = path
                yield table, line
            elif token != "[":
                path.append(_name(token))
        elif token in ("]", "}"):
            reading, path = "value", open_values.pop()[1]
        elif token == ",":
            bracket, parent = open_values[-1]
            if bracket == "[":
                path = [*parent, int(path[-1]) + 1]
            else:
                reading, path = "key", [*parent]
        elif reading == "key":
            if token == "[":
                reading, path = "header", []
            elif token == "=":
                reading = "value"
                yield path, line
            else:
                path.append(_name(token))
        else:
            yield path, line
            if token in ("[", "{"):
                open_values.append((token, path))
                reading, path = ("value", [*path, 0]) if token == "[" else ("key", [*path])
        line += token.count("\n")


def _name(token: str) -> str:
    return tomllib.loads(f"key = {token}")["key"] if token[0] in "\"'" else token


def comments(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token[0] == "#"]
