"""Where an entry ends, and how its next line is indented."""

from __future__ import annotations

import codeop
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal

from sandbox.live.logical_lines import LogicalLine, dedent, indent_of, logical_lines

INDENT = "    "
_ENDS_A_BLOCK = {"return", "pass", "break", "continue", "raise"}
_CLAUSES = ("else", "elif", "except", "finally")
_CLAUSE = re.compile(rf"({'|'.join(_CLAUSES)})\b")
_DEFINITION = re.compile(r"@|(async\s+)?def\b|class\b")
_COMPOUND = re.compile(r"@|(async|def|class|if|for|while|try|with)\b")


def syntax_of(text: str) -> Literal["good", "unfinished", "wrong"]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return "good" if codeop.compile_command(dedent(text), symbol="exec") else "unfinished"
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        return "wrong"


def is_whole(text: str) -> bool:
    """Whether Enter should run it. As in Python's own REPL, a blank line ends a block."""
    *earlier, last = text.split("\n")
    lines, syntax = logical_lines(text), syntax_of(text)
    if syntax == "wrong" or not lines:
        return True  # running it shows what is wrong
    if syntax == "unfinished":
        return len(earlier) > 1 and not (earlier[-1] + last).strip() and lines[-1].open != "string"
    in_block = lines[-1].depth > lines[0].depth or is_block(lines[-1]) or _is_clause(lines[-1])
    return not in_block or not last.strip()


def is_block(first: LogicalLine) -> bool:
    """Whether more lines may belong to the statement that begins so."""
    return bool(_COMPOUND.match(first.code)) or first.code.endswith(":")


def is_definition(first: LogicalLine) -> bool:
    return bool(_DEFINITION.match(first.code))


def _is_clause(line: LogicalLine) -> bool:
    return bool(_CLAUSE.match(line.code))


def belongs_to(first: LogicalLine, line: LogicalLine) -> bool:
    return line.depth > first.depth or line.depth == first.depth and _is_clause(line)


def second_statement(lines: list[LogicalLine]) -> int | None:
    """Where it starts in the text. As in a file, only that ends a block: blank lines do not."""
    for before, line in pairwise(lines):
        awaited = before.code.startswith("@") or before.code.endswith(":")
        if not (awaited or belongs_to(lines[0], line)):
            return line.start
    return None


def may_become_a_clause(line: LogicalLine) -> bool:
    return any(clause.startswith(line.code) for clause in _CLAUSES)


def is_stray(statement: LogicalLine, line: LogicalLine) -> bool:
    """After a block and then `statement`, whether this is more of a body that `statement` cut."""
    return line.depth > statement.depth and not is_definition(line)


def entries_in(stream: Iterable[str]) -> Iterator[str]:
    """Each statement of a file, as soon as no later line can be part of it."""
    entry = ""
    after_block: LogicalLine | None = None  # the previous line's statement, if it ended a block
    for text in stream:
        entry += text
        lines = logical_lines(entry.removesuffix("\n"))
        if after_block and lines and is_stray(after_block, lines[0]):
            entry = f"{after_block.indent}...\n{entry}"  # an IndentationError, as in a file
            lines = logical_lines(entry)
        after_block = None
        if start := second_statement(lines):
            yield entry[:start]
            entry = entry[start:]
            lines = logical_lines(entry.removesuffix("\n"))
        if not lines:
            entry = ""
        elif not (lines[-1].open or is_block(lines[0])) and syntax_of(entry) == "good":
            yield entry
            entry, after_block = "", lines[0] if start else None
    yield entry


def next_indent(line: str) -> str:
    indent = indent_of(line)
    if line.rstrip().endswith((":", "(", "[", "{")):
        return indent + INDENT
    if line.split() and line.split()[0] in _ENDS_A_BLOCK:
        return indent.removesuffix(INDENT)
    return indent


def asks_to_leave(text: str) -> bool:
    return text.strip() in ("exit", "exit()", "quit", "quit()")
