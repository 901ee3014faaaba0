"""The recording format: a folder of numbered reels, each a file of JSON lines."""

from __future__ import annotations

import base64
import io
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from sandbox.errors import InputError, did_you_mean
from sandbox.formats.snapshot import Arrays, pack, unpack
from sandbox.formats.text import too_new
from sandbox.sounds import Bleep, Sample

VERSION = 2
_FORMAT = "sandbox recording"
_DAMAGED = "this line of the recording is damaged"


class Entry(msgspec.Struct, omit_defaults=True):
    """One line: play on to `tick`, then take up `state` or `change`, then compare `digest`."""

    tick: int
    what: str = ""  # empty for a mere mark of progress
    text: str = ""
    digest: str = ""
    lands: int | None = None  # the tick after a state or change, where it is another
    state: str = ""  # a whole snapshot, in base 64
    change: str = ""  # the same container, holding a difference
    # Of the tick that a state or change takes the place of, if any.
    sounds: list[Bleep | Sample] | None = None


@dataclass(frozen=True)
class ReelLine:
    entry: Entry
    reel: Path
    number: int

    def refuse(self, message: str) -> InputError:
        return InputError(message, self.reel, self.number)

    def contents(self) -> tuple[dict[str, Any], Arrays]:
        try:
            return unpack(io.BytesIO(base64.b64decode(self.entry.state or self.entry.change)))
        except ValueError:
            raise self.refuse(_DAMAGED) from None
        except InputError as error:
            raise self.refuse(f"in this line of the recording, {error.message}") from None

    def sounds(self) -> list[Bleep | Sample] | None:
        """None unless this line takes the place of a tick."""
        fell_back = self.entry.what == "fallback" and self.entry.lands  # format 1 kept no sounds
        return [] if fell_back and self.entry.sounds is None else self.entry.sounds


def encoded(meta: dict[str, Any], arrays: Arrays) -> str:
    buffer = io.BytesIO()
    pack(buffer, meta, arrays)
    return base64.b64encode(buffer.getbuffer()).decode("ascii")


def header_line(automatic_name: str | None) -> bytes:
    """`automatic_name` is the folder's name if the program chose it, which makes it disposable."""
    header = {"format": _FORMAT, "version": VERSION, "automatic": automatic_name}
    return json.dumps(header).encode() + b"\n"


def entry_line(entry: Entry) -> bytes:
    return json.dumps(msgspec.to_builtins(entry)).encode() + b"\n"


def reel_path(folder: Path, number: int) -> Path:
    return folder / f"{number:06}.reel"


def reels_in(folder: Path) -> list[Path]:
    """In order. A reel that was copied or renamed is the user's, and is not among them."""
    reels = (path for path in folder.glob("*.reel") if re.fullmatch(r"[0-9]{6,}", path.stem))
    return sorted(reels, key=lambda path: int(path.stem))


def find_recording(name: str) -> Path:
    """By path, by name in `sessions/`, or "last" for the one there that was written last."""
    sessions = Path("sessions")
    for path in (Path(name), sessions / name):
        if os.path.isfile(path):
            read_header(path)
            return path
        if reels_in(path):
            return path
    known = {reel.parent: reel.stat().st_mtime_ns for reel in sorted(sessions.glob("*/*.reel"))}
    if name == "last" and known:
        return max(known, key=known.__getitem__)
    if os.path.isdir(name):
        raise InputError("this folder is not a recording: it holds no reels", name)
    hint = did_you_mean(Path(name).name, (path.name for path in known))
    if not known:
        hint = f"; a live run makes one in {sessions.name}/, and there are none there yet"
    raise InputError(f"there is no such recording{hint}", name)


def read_header(reel: Path) -> dict[str, Any]:
    try:
        with reel.open("rb") as file:
            header = json.loads(file.readline(4096))
    except OSError as error:
        raise InputError(f"cannot read this recording: {error.strerror}", reel) from None
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict) or header.get("format") != _FORMAT:
        raise InputError("this is not a sandbox recording", reel, 1)
    if header.get("version") not in range(1, VERSION + 1):
        raise InputError(too_new("recording", header.get("version"), VERSION), reel, 1)
    return header


def read_lines(path: Path) -> Iterator[ReelLine]:
    """The entries of a recording, or of one reel, read as they are needed."""
    for reel in reels_in(path) if path.is_dir() else [path]:
        read_header(reel)
        with reel.open("rb") as file:
            file.readline()
            for number, text in enumerate(file, 2):
                if not text.endswith(b"\n"):
                    break  # the writer was killed within this line
                try:
                    entry = msgspec.convert(json.loads(text), Entry)
                except (ValueError, RecursionError):
                    raise InputError(_DAMAGED, reel, number) from None
                yield ReelLine(entry, reel, number)
