"""The ways a Life-like rule is spelt, and the names of the rules that are not Life-like."""

from __future__ import annotations

import re
from typing import NamedTuple

from sandbox.errors import InputError
from sandbox.formats.text import quoted


class Rule(NamedTuple):
    born: tuple[int, ...] = (3,)
    survive: tuple[int, ...] = (2, 3)
    torus: tuple[int, int] | None = None  # a side of 0 is endless
    plane: tuple[int, int] | None = None  # a bounded one, in place of a torus

    def __str__(self) -> str:
        born, survive = ("".join(map(str, counts)) for counts in (self.born, self.survive))
        sides, letter = (self.plane, "P") if self.plane else (self.torus, "T")
        return f"B{born}/S{survive}" + (f":{letter}{sides[0]},{sides[1]}" if sides else "")


_NAMED = {
    "": "b3/s23",
    "life": "b3/s23",
    "conway": "b3/s23",
    "conwaylife": "b3/s23",
    "conwayslife": "b3/s23",
    "gameoflife": "b3/s23",
    "conwaysgameoflife": "b3/s23",
    "highlife": "b36/s23",
    "seeds": "b2/s",
    "daynight": "b3678/s34678",
    "dayandnight": "b3678/s34678",
    "replicator": "b1357/s1357",
    "lifewithoutdeath": "b3/s012345678",
    "2x2": "b36/s125",
    "34life": "b34/s34",
    "maze": "b3/s12345",
    "morley": "b368/s245",
    "move": "b368/s245",
    "diamoeba": "b35678/s5678",
}

_SPELLINGS = [
    r"b(?P<born>[0-8]*)(?:[/_\\,-]?s(?P<survive>[0-8]*))?/?",
    r"s(?P<survive>[0-8]*)(?:[/_\\,-]?b(?P<born>[0-8]*))?/?",
    r"b(?P<born>[0-8]*)/(?P<survive>[0-8]+)",
    r"s?(?P<survive>[0-8]*)/b?(?P<born>[0-8]*)",
    r"(?P<born>[0-8]+)/s(?P<survive>[0-8]*)",
]

_OTHER_FAMILIES = [
    (r"[^/]*/[^/]*/[cg]?\d+[hv]?|g\d+b.*|b\d*s\d*[cg]\d+", "is a multi-state (Generations) rule"),
    (r".*(history|super|investigator)|wireworld|jvn.*|.*brain", "is a multi-state rule"),
    (r"r\d+,.*", "is a Larger than Life rule"),
    (r"w\d+", "is a one-dimensional rule"),
    (r"[bs\d/]+[hvl]", "has a hexagonal, triangular or von Neumann neighbourhood"),
    (r"map.+|[bs/]?\d[bs\d/_ceaiknjqrytwzompxh-]*|b/s\d.*", "is a non-totalistic rule"),
]

_OTHER_GRIDS = {"k": "Klein bottle", "c": "cross-surface", "s": "sphere"}


def parse_rule(written: str) -> Rule:
    """Raises an InputError that names the rule; the caller knows the file and line."""
    name, _, grid = re.sub(r"[\s\"']", "", written[:200].lower()).partition(":")
    name = _NAMED.get(re.sub(r"[&_-]", "", name), name)
    # Generations with two states is Life-like.
    two_state = name.rpartition("/")[0] if re.fullmatch(r".*/.*/[cg]?2", name) else name
    for spelling in _SPELLINGS:
        if found := re.fullmatch(spelling, two_state):
            sides = _sides(grid, written)
            torus, plane = (None, sides) if grid.startswith("p") else (sides, None)
            return Rule(_counts(found["born"]), _counts(found["survive"]), torus, plane)
    if re.fullmatch(r"[bs\d/]*9[bs\d/]*", name) and name.count("/") < 2:
        cause = "counts 9 neighbours, and a cell has 8"
    else:
        causes = (cause for family, cause in _OTHER_FAMILIES if re.fullmatch(family, name))
        cause = next(causes, "is not a two-state totalistic rule")
    raise InputError(
        f"the rule {quoted(written)} {cause}; only Life-like rules, such as B3/S23, can be opened"
    )


def _counts(digits: str | None) -> tuple[int, ...]:
    return tuple(sorted({int(digit) for digit in digits or ""}))


def _sides(grid: str, written: str) -> tuple[int, int] | None:
    if not grid:
        return None
    if found := re.fullmatch(r"[tp](\d{1,18})(?:[,x](\d{1,18}))?", grid):
        sides = int(found[1]), int(found[2] or found[1])
        return sides if any(sides) else None
    shifted = grid[0] == "t" and re.search(r"[+-]", grid)
    shape = "shifted torus" if shifted else _OTHER_GRIDS.get(grid[0], "grid that is not understood")
    raise InputError(
        f"the rule {quoted(written)} asks for a {shape}; only a plain torus or a bounded plane, "
        "such as :T48,48 or :P48,48, can be opened"
    )
