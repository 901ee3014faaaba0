"""Python text as logical lines. Unlike `tokenize`, this reads text that is unfinished or wrong."""

from __future__ import annotations

import os
import re
from typing import Literal, NamedTuple

_COMMENT_OR_STRING = r"""
    (?P<comment>\#[^\n]*)
  | (?P<long>"{3}|'{3}) (?:[^\\]|\\.)*? (?:(?P=long)|(?P<unended>\\?\Z))
  | "(?:[^"\\\n]|\\.)*+"?
  | '(?:[^'\\\n]|\\.)*+'?
"""
_TOKEN = re.compile(_COMMENT_OR_STRING + r"| \\\n | [][(){}\n]", re.DOTALL | re.VERBOSE)


class LogicalLine(NamedTuple):
    start: int  # in the text
    indent: str
    code: str  # without its indent and comments
    open: Literal["", "bracket", "string"] = ""  # what carries it past the end of the text

    @property
    def depth(self) -> int:
        return len(self.indent.expandtabs())


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def logical_lines(text: str) -> list[LogicalLine]:
    """Those that hold code, as if a line end followed the text. A backslash counts as a bracket."""
    text += "\n"
    lines = []
    start = copied = brackets = 0
    code, in_string = "", False
    for token in _TOKEN.finditer(text):
        in_string = token[0][0] in "\"'" and token.end() == len(text)
        if token["comment"]:
            code, copied = code + text[copied : token.start()], token.end()
        elif token[0] in "([{":
            brackets += 1
        elif token[0] in ")]}":
            brackets = max(0, brackets - 1)
        elif token[0] == "\n" and not brackets:
            code += text[copied : token.start()]
            if code.strip():
                lines.append(LogicalLine(start, indent_of(code), code.strip()))
            code, start, copied = "", token.end(), token.end()
    if code := code + text[copied:]:
        lines.append(
            LogicalLine(start, indent_of(code), code.strip(), "string" if in_string else "bracket")
        )
    return lines


def dedent(text: str) -> str:
    """Without the indent that its statements share. Comments have no say, and strings are kept."""
    margin = os.path.commonprefix([line.indent for line in logical_lines(text)])
    pattern = re.compile(
        rf"{_COMMENT_OR_STRING} | (?P<margin>^{re.escape(margin)})",
        re.DOTALL | re.VERBOSE | re.MULTILINE,
    )
    return pattern.sub(lambda found: "" if found["margin"] else found[0], text) if margin else text
