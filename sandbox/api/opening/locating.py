"""The line of a preset at which making its world went wrong."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from sandbox.engine import Overcrowded
from sandbox.errors import InputError
from sandbox.formats.presets.reading import PresetFile


@contextmanager
def located_at(file: PresetFile, *keys: str) -> Iterator[None]:
    """Gives the line of these keys to a refusal that has no line of its own."""
    try:
        yield
    except (InputError, Overcrowded) as error:
        if error.file:
            raise
        raise file.refuse(error.message, *keys) from None
