"""What only machine code can do: call an address, and share an array's element between threads.

Python runs only those that have a body, on one thread. `machine_code.py` has their IR. Each that
touches an element orders all of its thread's other reads and writes around itself.
"""

from __future__ import annotations

from typing import Any


def call_at(address: int, a: int, b: int, c: int, d: int, e: int, f: int) -> Any:
    """A C function of up to six ints or addresses, which ignores those that it does not take."""


def read_at_once(array: Any, at: int) -> Any: ...


def exchange(array: Any, at: int, value: int) -> Any:
    """Returns what the element was."""


def add_at_once(array: Any, at: int, value: int) -> int:
    """Returns what the element was."""
    array[at] += value
    return array[at] - value


def relax() -> None:
    """Tell the processor that this loop is waiting for another thread."""
