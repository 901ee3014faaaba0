"""The snapshot format: a JSON header and named arrays in one `.npz`, with no pickle."""

from __future__ import annotations

import json
import math
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from sandbox.errors import InputError
from sandbox.files import replacing
from sandbox.formats.text import MEGABYTE, too_new

VERSION = 2
HEADER = "sandbox"  # the array that holds the header's bytes

# Anything larger is stored uncompressed, so a small file can never unpack into a huge one.
MOST_COMPRESSED = 256 * MEGABYTE
_NPY_HEADER = 256  # bytes allowed for each array's own header

Arrays = dict[str, np.ndarray]


def write_snapshot(path: Path, meta: Mapping[str, Any], arrays: Arrays) -> None:
    with replacing(path) as file:
        pack(file, meta, arrays)


def read_snapshot(path: Path) -> tuple[dict[str, Any], Arrays]:
    try:
        with path.open("rb") as file:
            return unpack(file)
    except OSError as error:
        raise InputError(f"cannot read this snapshot: {error.strerror}", path) from None
    except InputError as error:
        raise InputError(error.message, path) from None


def pack(file: IO[bytes], meta: Mapping[str, Any], arrays: Arrays) -> None:
    header = {
        "format": "sandbox snapshot",
        "version": VERSION,
        "arrays": {name: [array.dtype.str, array.shape] for name, array in arrays.items()},
        "state": meta,
    }
    members = {HEADER: np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays}
    small = sum(array.nbytes + _NPY_HEADER for array in members.values()) <= MOST_COMPRESSED
    method = zipfile.ZIP_DEFLATED if small else zipfile.ZIP_STORED
    # Not savez_compressed: its level cannot be set, and is several times slower on floats.
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        for name, array in members.items():
            with archive.open(f"{name}.npy", "w", force_zip64=not small) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def unpack(file: IO[bytes]) -> tuple[dict[str, Any], Arrays]:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if not b"PK\x03\x04".startswith(file.read(4)):
        raise InputError("this is not a sandbox snapshot: it is not an .npz archive")
    try:
        with zipfile.ZipFile(file) as archive:
            return _unpack(archive, size)
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, OSError),  # the archive
        *(NotImplementedError, RuntimeError),  # its flags: an unknown method, a password
        *(ValueError, KeyError, TypeError, AttributeError),  # what it holds
    ) as error:
        cause = "" if "not a zip" in str(error) else f" ({str(error)[:120]})"
        raise InputError(f"this snapshot is truncated or damaged{cause}") from None


def as_format_1(state: dict[str, Any]) -> dict[str, Any]:
    """Without what format 2 added, which a change recorded in format 1 would leave stale."""

    def without(table: Any, *keys: str) -> Any:
        return table and {key: value for key, value in table.items() if key not in keys}

    def role(about: dict[str, Any]) -> dict[str, Any]:
        added = ("by_user", "times_set", "made_from")
        versions = {which: without(about[which], *added) for which in ("version", "previous")}
        return (
            without(about, "previous_types", "users_code", "made_by_update", "awaited") | versions
        )

    return without(state, "semantics", "draws", "users_rate", "top_level", "logs", "links") | {
        "kinds": [without(kind, "displaced") for kind in state["kinds"]],
        "code": {name: role(about) for name, about in state["code"].items()},
        "inner": [each | {"world": as_format_1(each["world"])} for each in state["inner"]],
    }


def check_state(state: Mapping[str, Any]) -> None:
    """Raise ValueError for what restoring would take as it is, only to fail in a later tick."""

    def whole(value: Any, least: int = 0) -> bool:
        return isinstance(value, int) and least <= value < 2**63

    def number(value: Any) -> bool:
        return isinstance(value, int | float)

    size, rates = state["space"]["size"], state["spreading"].values()
    wraps, roles = state["space"]["wraps"], state["code"].values()
    files = [role["file"] for role in roles if role["file"] is not None]
    files += [role[key]["file"] for role in roles for key in ("version", "previous") if role[key]]
    fits = {key: whole(state[key]) for key in ("seed", "tick", "next_id")}
    fits |= {key: number(state[key]) and state[key] > 0 for key in ("rate", "timeout")}
    fits |= {
        "size": 1 <= len(size) <= 3 and all(whole(side, 1) for side in size),
        "space": isinstance(wraps, bool) or list(map(type, wraps)) == [bool] * len(size),
        "name": isinstance(state["name"], str),
        "semantics": state.get("semantics", 1) in range(1, VERSION + 1),
        "stopped": isinstance(state["stopped"], str | None),
        "code": all(isinstance(file, str) for file in files),
        "max_agents": number(state["max_agents"]),
        "measures": all(map(number, state["measures"].values())),
        "spreading": all(number(rate) and 0 <= rate <= 1 for pair in rates for rate in pair),
    }
    if wrong := [key for key, fine in fits.items() if not fine]:
        raise ValueError(f"its {wrong[0]} is impossible")
    for nested in state["inner"]:
        check_state(nested["world"])


def _unpack(archive: zipfile.ZipFile, size: int) -> tuple[dict[str, Any], Arrays]:
    foreign = InputError("this is not a sandbox snapshot: the archive has no sandbox header")
    if f"{HEADER}.npy" not in archive.namelist():
        raise foreign
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > max(size, MOST_COMPRESSED):
        raise InputError(
            f"this file would unpack to {unpacked // MEGABYTE:,} MB; a compressed snapshot "
            f"holds {MOST_COMPRESSED // MEGABYTE} MB at most"
        )
    header = json.loads(_read_array(archive, HEADER).tobytes())
    if header.get("format") != "sandbox snapshot":
        raise foreign
    if header["version"] > VERSION:
        raise InputError(too_new("snapshot", header["version"], VERSION))
    arrays = {name: _read_array(archive, name) for name in header["arrays"]}
    for name, array in arrays.items():
        if [array.dtype.str, list(array.shape)] != header["arrays"][name]:
            raise ValueError(f"array {name!r} is not the one that the header describes")
    return header["state"], arrays


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    entry = archive.getinfo(f"{name}.npy")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"array {name!r} is compressed by an unknown method")
    with archive.open(entry) as member:
        # numpy allocates what an array's own header claims, so hold that to the real size.
        if np.lib.format.read_magic(member) == (1, 0):
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        else:
            shape, _, dtype = np.lib.format.read_array_header_2_0(member)
        if dtype.hasobject:
            raise ValueError(f"array {name!r} holds pickled objects, which are never loaded")
        if member.tell() + math.prod(shape) * dtype.itemsize != entry.file_size:
            raise ValueError(f"array {name!r} is not as long as it claims")
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)
