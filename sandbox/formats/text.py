"""Reading a user's text file, within a limit of size."""

from __future__ import annotations

import gzip
import io
import json
import zlib
from pathlib import Path

from sandbox.errors import InputError

MEGABYTE = 2**20


def unpacked_name(path: Path) -> Path:
    """`gun.rle` for `gun.rle.gz`; any other path as it is."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def read_start(
    path: Path, what: str, length: int, errors: str = "replace", any_unicode: bool = False
) -> str:
    """At most `length` characters, so a `.gz` is unpacked no further than that.

    `any_unicode` allows UTF-16 too, which a spreadsheet saves as "Unicode text".
    """
    opener = open if unpacked_name(path) == path else gzip.open
    try:
        with opener(path, "rb") as file:
            encoding = json.detect_encoding(file.peek(4)[:4]) if any_unicode else "utf-8-sig"
            with io.TextIOWrapper(file, encoding, errors) as text:
                return text.read(length)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        message = "this is not a whole gzip file; if it is text already, take .gz off its name"
        raise InputError(message, path) from None
    except OSError as error:
        raise InputError(f"cannot read this {what}: {error.strerror}", path) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"this is not UTF-8 text; save the {what} as UTF-8", path, line) from None


def read_text(
    path: Path, what: str, limit: int, errors: str = "replace", any_unicode: bool = False
) -> str:
    """The text of a `what` ("pattern", "map") of at most `limit` bytes, its lines ending in \\n."""
    text = read_start(path, what, limit + 1, errors, any_unicode)
    if len(text) > limit:
        raise InputError(f"a {what} may be {limit // MEGABYTE} MB at most", path)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"this is not UTF-8 text; save the {what} as UTF-8", path, line)
    return text.removesuffix("\x1a")  # DOS editors end a file with Ctrl-Z


def too_new(what: str, version: object, newest: int) -> str:
    """The refusal of a file that a later sandbox wrote."""
    return (
        f"this {what} is of format {version!r}, newer than the {newest} that this sandbox reads; "
        "upgrade sandbox"
    )


def quoted(value: object, limit: int = 60) -> str:
    """A user's value for a message: short, with control characters spelt out."""
    text = repr(value)
    return text if len(text) <= limit else text[: limit - 1] + "…"
