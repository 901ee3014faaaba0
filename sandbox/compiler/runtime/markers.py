"""Decorators and calls by which library code says how it is to be compiled."""

from __future__ import annotations

import struct
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])
_WORD, _REAL = struct.Struct("q"), struct.Struct("d")
FUNCTIONS = "__functions__"  # in the globals of users' code
FOR_COMPLEX = "keep the two parts as floats, or as a Vec, which has .length, .angle and .turned()"

# Arrays compile only in users' code whose built-ins set this. Their host then promises that Python
# gives what `library.arrays` does, and puts calls to these hooks in the tree to that end.
EXACT_ARRAYS = "__exact_arrays__"
PLAIN = "__plain__"  # (value): one of numpy's numbers as Python's
ITEMS = "__items__"  # (value[, True]): an array to take apart, with True its rows too
METHODS = "__methods__"  # (value): the owner of a method that arrays have
POWER, MATMUL = "__power__", "__matmul__"  # (a, b)
ARRAY_HOOKS = (PLAIN, ITEMS, METHODS, POWER, MATMUL)
NUMPYS_NUMBERS = (np.float64, np.int64, np.longlong, np.bool_)


def _marker(mark: str, **more: str) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        function.__dict__.update(more, compiled_as=mark)
        return function

    return decorate


def unchecked(function: F) -> F:
    """Ints wrap at 64 bits, `>>` is unsigned, divisors are trusted and loops cannot be stopped."""
    return _marker("unchecked")(function)


def interpreted(function: F) -> F:
    """A rare path: machine code that reaches this call faults, and Python takes over."""
    return interpreted_because(why="")(function)


def interpreted_because(why: str) -> Callable[[F], F]:
    """As `interpreted`, with a reason for a profile to show."""
    return _marker("interpreted", why=why)


def seldom(function: F) -> F:
    """A call that is made about once in a run, so Python may work out its awkward arguments."""
    return _marker("seldom")(function)


def beforehand(function: F) -> F:
    """A call with constant arguments that is made once before machine code runs, not by it."""
    return _marker("beforehand")(function)


def constant(function: F) -> F:
    """A call with constant arguments whose result is worked out while compiling."""
    return _marker("constant")(function)


class Replaced:
    """A callable for Python, in whose place machine code calls `in_machine_code`."""

    in_machine_code: Callable[..., Any]


def mark_of(function: object) -> str | None:
    return getattr(function, "compiled_as", None)


def compiling() -> bool:
    """True in machine code: for a step that Python can take a faster way."""
    return False


def first_time(condition: bool = True) -> bool:
    """The condition, but in machine code true only once here: so that it hands over but once."""
    return condition


def declare(subject: object, fact: object = None) -> None:
    """While compiling, make `declared` true of these constants throughout the program."""


def declared(subject: object, fact: object = None) -> bool:
    """False if no line of the program declares this, so that work for such a line can be left out.

    Python cannot tell, and gives True.
    """
    return True


def give_away(container: object) -> None:
    """Machine code faults at any later use of this local one, which Python would have shared."""


def as_word(number: float) -> int:
    """A float's bits."""
    return _WORD.unpack(_REAL.pack(number))[0]


def scalars_in(value: object) -> Any:
    """While compiling: its class, or for a tuple that and its parts' in turn; and a word for each.

    It gives None, None unless the value is only numbers and strings, of types that are known.
    """
    return None, None


def as_real(word: int) -> float:
    return _REAL.unpack(_WORD.pack(word))[0]


def users_line() -> str:
    """The innermost line of users' code that is running, as "file:line"."""
    frame: Any = sys._getframe(1)
    while frame and FUNCTIONS not in frame.f_globals:
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else ""


class _Walk(threading.local):
    context: Any = None  # of the function that this thread is compiling


walk = _Walk()


def users_globals() -> dict[str, Any] | None:
    """Those of the innermost users' code that is running or, for a `constant`, being compiled."""
    if walk.context:
        scope = walk.context.frame
        while scope and not scope.user:
            scope = scope.caller
        return scope and scope.function.__globals__
    frame: Any = sys._getframe(1)
    while frame and FUNCTIONS not in frame.f_globals:
        frame = frame.f_back
    return frame and frame.f_globals


def built_in(holder: Any, name: str) -> None:
    """In a `constant`: the machine code is outdated once `holder.get(name)` is another object."""
    if walk.context:
        walk.context.needs.globals[id(holder), name] = holder, name, holder.get(name)


def leave_users_code() -> None:
    """Machine code returns from the outermost of users' functions. Python goes on."""


def release_lists() -> None:
    """In machine code, reuse the memory of every list made so far."""


def vectorise() -> None:
    """LLVM may run this program's loops several rounds at once, where it finds that quicker."""


def instructions() -> int:
    """While compiling, about how many the program has so far."""
    return 0


def begin_row(index: int, inner: bool = False) -> None:
    """At the top of a program's loop over rows. `end_row` is at the bottom.

    A fault in an `inner` row only ends that row, unless the row writes to something lasting.
    """


def is_inner_row() -> bool:
    return False


def row_copy(record: Any, width: int, source: str, target: str | None = None) -> Any:
    """While compiling: an array of the row's elements of `record.source`, which is kept in
    registers. With a `target`, they are stored in the array of that name when the row ends."""


def end_row(shown: Any, value: int) -> bool:
    """If the row may never end, other threads can see `shown[0] = value` from its beginning.

    Returns whether a fault has ended it.
    """
    return False


def refuse(reason: str) -> None:
    """Reached while compiling, keep the caller interpreted for this reason."""


def hand_over(why: str = "", /) -> None:
    """Machine code faults here, but what follows is still compiled, so its refusals show."""


def fixed_list(items: tuple[Any, ...]) -> list[Any]:
    """A list that machine code keeps in registers, and unrolls, if nothing changes it."""
    return list(items)
