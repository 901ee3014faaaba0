"""Loops over arrays' cells. These have no Python meaning: `array_code` gives them machine code.

An *operand* is an array, or a number that stands for every cell. A *kind* is bool, int or float.
"""

from __future__ import annotations

from typing import Any


def blank(kind: type, shape: Any) -> Any:
    """A local array in C order, whose cells are yet to be set."""


def strides_for(shape: Any) -> Any:
    """Those of C order, in cells."""


def broadcast(a: Any, b: Any, c: Any = 0) -> Any:
    """The shape that these operands have in common."""


def offsets(shape: Any, operands: Any) -> Any:
    """To loop over: for each place in `shape`, in C order, where each operand has its cell."""


def cell(operand: Any, offset: int) -> Any: ...
def set_cell(array: Any, offset: int, number: Any) -> None: ...
def cast(kind: type, number: Any) -> Any: ...
def kind_of(operand: Any) -> Any: ...


def widest_kind(items: Any) -> Any:
    """That of a local list or a tuple which can hold only numbers, and otherwise None."""
