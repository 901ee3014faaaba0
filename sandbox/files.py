"""Writing a file whole or not at all, and naming it when that fails."""

from __future__ import annotations

import os
import re
import shutil
import sys
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

if sys.platform != "win32":
    import fcntl

Name = str | os.PathLike[str]

# A writer holds a lock on its draft, which ends with its process. A draft with no such mark in
# its name, or where there are no locks, can only be judged by its age.
_DRAFT = re.compile(r"\.(locked-)?[0-9a-f]{32}\.part")
_ABANDONED_AFTER = 3600  # seconds
_tidied: set[Path] = set()


def cache_folder() -> Path:
    import platformdirs

    folder = os.environ.get("SANDBOX_CACHE") or platformdirs.user_cache_dir("sandbox")
    return Path(folder).absolute()


@contextmanager
def naming(path: Name) -> Iterator[None]:
    """A failed `write` names no file, and a failed draft one that the user never asked for."""
    try:
        yield
    except OSError as error:
        named = error.filename and os.path.basename(str(error.filename))
        if error.errno and (not named or _DRAFT.fullmatch(named)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise


@contextmanager
def replacing(path: Name, durable: bool = True) -> Iterator[BinaryIO]:
    """Write to a file that takes the place of `path` only once the block has succeeded."""
    target = Path(path).resolve()  # a symlink stays a symlink
    if durable or target.parent not in _tidied:  # the others are many, and must be quick
        _tidied.add(target.parent)
        _remove_abandoned_drafts(target.parent)
    with naming(path), _draft_in(target.parent) as draft:
        with draft.open("r+b") as file:
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def write_text(path: Name, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def numbered(stem: str, mark: str, first: int = 1) -> Iterator[str]:
    """Names to try until one is free: with the mark "-", `stem`, `stem-2` and so on."""
    return (stem if n == 1 else f"{stem}{mark}{n}" for n in count(first))


def write_beside(path: Path, ending: str, content: bytes) -> tuple[Path, bool]:
    """A file named for `path` that replaces none, and whether it is new or had this content."""
    names = (path.with_name(stem + ending) for stem in numbered(path.stem, "-"))
    return write_first_free(names, content)


def write_first_free(names: Iterator[Path], content: bytes) -> tuple[Path, bool]:
    """Unless an earlier one has this content. Returns the file, and whether it is new."""
    while os.path.lexists(file := next(names)):
        if file.is_file() and file.stat().st_size == len(content) and file.read_bytes() == content:
            return file, False
    with replacing(file) as opened:
        opened.write(content)
    return file, True


def append(file: BinaryIO, pieces: Iterable[bytes]) -> None:
    """Add to the end of an unbuffered file. A full disk leaves no half of a piece in it."""
    with naming(file.name):
        for piece in pieces:
            end, rest = file.seek(0, os.SEEK_END), memoryview(piece)
            try:
                while rest:
                    rest = rest[file.write(rest) :]
            except OSError:
                file.truncate(end)
                raise


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    with ExitStack() as stack:
        while True:
            draft = folder / f".locked-{uuid.uuid4().hex}.part"
            holder = stack.enter_context(draft.open("xb"))
            stack.callback(draft.unlink, missing_ok=True)
            if sys.platform == "win32":  # where an open file cannot be renamed
                holder.close()
            else:
                with suppress(OSError):  # this disk has no locks
                    fcntl.flock(holder, fcntl.LOCK_EX)
            if draft.exists():  # else another writer took it for abandoned, just before the lock
                break
        yield draft


def _remove_abandoned_drafts(folder: Path) -> None:
    """Those of writers that were killed."""
    with suppress(OSError):
        for name in os.listdir(folder):
            if name.endswith(".part") and (found := _DRAFT.fullmatch(name)):
                with suppress(OSError):
                    _remove_if_abandoned(folder / name, lockable=bool(found[1]))


def _remove_if_abandoned(draft: Path, lockable: bool) -> None:
    if sys.platform != "win32" and lockable:
        with draft.open("r+b") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return
            except OSError:
                pass
            else:
                draft.unlink()
                return
    if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER:
        draft.unlink()
