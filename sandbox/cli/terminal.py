"""What the command writes: results, messages and a progress bar, with users' text kept as text."""

from __future__ import annotations

import json
import math
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sandbox.files import naming

if TYPE_CHECKING:
    from rich.progress import Progress

_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_BAR_AFTER = 0.5  # seconds before a bar is worth showing


def harmless(text: str) -> str:
    """Text with any escape codes spelt out, so that a terminal shows them instead of obeying."""
    return _CONTROL_CODES.sub(lambda code: repr(code[0])[1:-1], text)


@contextmanager
def printing() -> Iterator[None]:
    """Standard output may be a file on a full disk."""
    try:
        with naming("standard output"):
            yield
    except OSError:  # or Python would try again as it exits, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def say(text: str) -> None:
    with printing():
        print(harmless(text), flush=True)


def tell(text: str) -> None:
    """A message that is no part of the result."""
    print(harmless(text), file=sys.stderr, flush=True)


def print_json(result: dict[str, Any]) -> None:
    say(json.dumps(_finite(result)))


def _finite(value: Any) -> Any:
    """JSON has no nan or inf."""
    if isinstance(value, dict):
        return {key: _finite(inner) for key, inner in value.items()}
    return None if isinstance(value, float) and not math.isfinite(value) else value


def is_standard_output(path: Path | None) -> bool:
    return str(path) in ("-", "/dev/stdout")


@contextmanager
def spooled(path: Path | None) -> Iterator[Path | None]:
    """An ordinary file to stand in for `-`, a pipe or a device, and be copied to it at the end.

    A table's header may have to be written again, which only an ordinary file allows.
    """
    special = path is not None and path.exists() and not (path.is_file() or path.is_dir())
    if path is None or not (special or is_standard_output(path)):
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="sandbox-") as folder:
        spool = Path(folder, "spool")
        try:
            yield spool
        finally:
            if spool.exists():
                _copy_out(spool, path)


def _copy_out(spool: Path, path: Path) -> None:
    with spool.open("rb") as source:
        if not is_standard_output(path):
            with naming(path), path.open("wb") as target:
                shutil.copyfileobj(source, target)
        elif sys.stdout.isatty():
            for line in source:
                say(line.decode().rstrip("\r\n"))
        else:
            with printing():
                shutil.copyfileobj(source, sys.stdout.buffer)
                sys.stdout.flush()


class ProgressBar:
    """Shown on standard error when that is a terminal and the work lasts; gone afterwards."""

    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._begun = time.monotonic()
        self._bar: Progress | None = None

    def close(self) -> None:
        if self._bar:
            self._bar.stop()

    def __call__(self, done: int, total: int) -> None:
        if self._bar is None:
            if not sys.stderr.isatty() or time.monotonic() - self._begun < _BAR_AFTER:
                return
            self._bar = self._start(done, total)
        self._bar.update(self._bar.task_ids[0], completed=done, total=total)

    def _start(self, done: int, total: int) -> Progress:
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            progress.BarColumn(),
            progress.TextColumn("{task.completed:,} of {task.total:,} {task.description}"),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),
            refresh_per_second=5,
        )
        bar.add_task(self._unit, completed=done, total=total)
        bar.start()
        return bar
