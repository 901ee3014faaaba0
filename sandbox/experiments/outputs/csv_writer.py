"""CSV files written a few rows at a time: always valid, and safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
import json
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any

from sandbox.files import append, replacing

_FORMULA_STARTS = ("=", "+", "-", "@")
_PADDING = re.compile(rb"(?<!,),++\r\n")
_BATCH = 4096  # rows a write


def cell(value: Any) -> Any:
    """A value as the csv module should get it. Text that looks like a formula gains a `'`."""
    if isinstance(value, str):
        risky = value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))
        return "'" + value if risky else value
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return value


def _encoded(rows: Iterable[Iterable[Any]]) -> Iterator[bytes]:
    """Whole rows in batches, so that no write ends in the middle of one."""
    rows = iter(rows)
    while batch := list(islice(rows, _BATCH)):
        text = io.StringIO()
        csv.writer(text).writerows(batch)
        yield text.getvalue().encode(errors="backslashreplace")


def _with_rows(checksum: int, rows: bytes) -> int:
    """The same however many blank cells a wider header has added."""
    padded = b",\r\n" in rows  # seldom, and far quicker to find than the pattern
    return zlib.crc32(_PADDING.sub(b"\r\n", rows) if padded else rows, checksum)


def _read(path: Path) -> Iterator[list[str]]:
    csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        yield from csv.reader(file)


def checksum_of(path: Path, keep: Callable[[list[str]], bool]) -> int:
    """What `CsvWriter.checksum` was when only these rows had been written."""
    rows = (row for row in islice(_read(path), 1, None) if keep(row))
    return reduce(_with_rows, _encoded(rows), 0)


class CsvWriter:
    """A CSV file whose columns are the keys of its rows, in the order they first appear.

    A column may appear late, such as a measure first taken at tick 50. The file is then written
    again under the wider header: at once if it has doubled since the last time, else at the end.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        first_columns: Iterable[str] = (),
        keep: Callable[[list[str]], bool] | None = None,
    ) -> None:
        """`keep` carries on with an existing file, and picks which of its rows stay."""
        self._path = Path(path)
        self._columns = dict.fromkeys(map(cell, first_columns))
        self._rows = self._rows_at_rewrite = self._width = 0
        if keep and self._path.exists():
            self._columns = dict.fromkeys(next(_read(self._path), [])) | self._columns
        else:
            self._path.write_bytes(b"")
        self._file = self._path.open("ab", buffering=0)
        self.checksum = self._rewrite(keep)

    def __contains__(self, column: str) -> bool:
        return cell(column) in self._columns

    def add(self, row: Mapping[str, Any]) -> None:
        self.add_columns({name: [value] for name, value in row.items()})

    def add_columns(self, columns: Mapping[str, list[Any]]) -> None:
        """Add rows, given as lists of equal length."""
        columns = {cell(name): values for name, values in columns.items()}
        self._columns |= dict.fromkeys(columns)
        if len(self._columns) > self._width and self._rows >= 2 * self._rows_at_rewrite:
            self._rewrite()
        count = len(next(iter(columns.values())))
        blank = [None] * count
        cells = (map(cell, columns.get(name, blank)) for name in self._columns)
        for rows in _encoded(zip(*cells, strict=True)):
            append(self._file, [rows])
            self.checksum = _with_rows(self.checksum, rows)
        self._rows += count

    def close(self) -> None:
        if len(self._columns) > self._width:
            self._rewrite()
        self._file.close()

    def _rewrite(self, keep: Callable[[list[str]], bool] | None = None) -> int:
        """Returns the checksum of the rows."""
        self._file.close()
        width = self._width = len(self._columns)
        rows = filter(keep, islice(_read(self._path), 1, None))
        checksum = 0
        with replacing(self._path) as file:
            file.writelines(_encoded([self._columns]))
            for batch in _encoded(row + [""] * (width - len(row)) for row in rows):
                file.write(batch)
                checksum = _with_rows(checksum, batch)
        self._rows_at_rewrite = self._rows
        self._file = self._path.open("ab", buffering=0)
        return checksum
