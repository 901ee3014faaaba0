"""Opening a network's file, as the format that it turns out to be."""

from __future__ import annotations

import os
import re
from pathlib import Path

from sandbox.errors import InputError
from sandbox.formats.networks.edge_lists import read_edge_list
from sandbox.formats.networks.graphml import read_graphml
from sandbox.formats.networks.network import Network
from sandbox.formats.text import MEGABYTE, read_start, read_text, unpacked_name

MOST_BYTES = 64 * MEGABYTE

_OTHER_FORMATS = {
    "a workbook or a zip file": r"\APK\x03\x04",
    "Pajek": r"^\*(vertices|network)\b",
    "GML": r"^graph\s*\[",
    "DOT": r"^(strict\s+)?(di)?graph\b[^\n,;]*\s*\{\s*$",
    "GEXF": r"<gexf\b",
    "GDF": r"\Anodedef>",
    "UCINET DL": r"\Adl\s+n\s*=",
    "JSON": r'\A\s*(\{\s*"|\[\s*[\[{])',
}


def read_network(path: str | os.PathLike[str], header: bool | None = None) -> Network:
    """`header` says whether an edge list has one; left out, that is told from its rows."""
    path = Path(path)
    start = read_start(path, "network", 4096)
    for name, sign in _OTHER_FORMATS.items():
        if re.search(sign, start, re.I | re.M):
            raise InputError(f"this is {name}; save it as an edge list (.csv) or GraphML", path)
    text = read_text(path, "network", MOST_BYTES, errors="strict")
    suffix = unpacked_name(path).suffix.lower()
    if suffix == ".graphml" or re.match(r"\s*<([?!]|graphml\b)", start):
        return read_graphml(text, path)
    return read_edge_list(text, path, header)
