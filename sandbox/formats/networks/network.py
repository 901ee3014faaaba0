"""What a network's file holds, whatever its format."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

MOST_FIELDS = 256


@dataclass
class Network:
    """Fields have the file's own headings, and None where a link or node has no value."""

    nodes: list[Any]  # their names in order of appearance: all whole numbers, or all text
    pairs: np.ndarray  # (links, 2), of positions in `nodes`
    link_fields: dict[str, list[Any]] = field(default_factory=dict)
    node_fields: dict[str, list[Any]] = field(default_factory=dict)
    directed: bool | None = None  # if the file says
    remarks: list[str] = field(default_factory=list)  # on what was guessed


def numbered(names: list[str]) -> list[Any]:
    """As numbers, if they all are. "007" is a name."""
    whole = re.compile(r"0|-?[1-9][0-9]{0,17}").fullmatch
    return list(map(int, names)) if all(map(whole, names)) else names


def field_names(headings: Iterable[str], taken: Container[str]) -> list[str]:
    """Names that code can use: "Start Date" is `start_date`, and one that is taken ends in _."""
    names: list[str] = []
    for heading in headings:
        # Python reads the names in code in this form.
        letters = unicodedata.normalize("NFKC", heading).lower()
        spaced = "".join(
            each if each != "_" and f"_{each}".isidentifier() else " " for each in letters
        )
        name = "_".join(spaced.split())
        name = "colour" if name == "color" else name if name.isidentifier() else f"column_{name}"
        while name in taken or name in names or keyword.iskeyword(name):
            name += "_"
        names.append(name)
    return names
