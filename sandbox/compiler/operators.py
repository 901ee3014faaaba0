"""Python's operators and truth, on values of any type."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence, Sized
from enum import Enum, Flag
from functools import partial
from types import FunctionType
from typing import Any, NoReturn

import numpy as np

from sandbox.compiler import alternatives, arithmetic, calls, flow, iteration, sequences, sources
from sandbox.compiler.context import Context
from sandbox.compiler.convert import convert, in_registers, option
from sandbox.compiler.library import prelude
from sandbox.compiler.values import (
    BOOL,
    FALSE,
    FLOAT,
    INT,
    NONE,
    NUMBERS,
    STR,
    TRUE,
    Const,
    ListOf,
    Union,
    Unsupported,
    Value,
    class_of,
    const,
    is_compound,
    is_handle,
    is_hashed,
    is_number,
    is_tuple,
    join,
    pack,
    unpack,
)

_EXAMPLES: dict[type, Any] = {bool: True, int: 1, float: 1.0, str: "a", list: [], tuple: ()}
_PLAIN = (bool, int, float, str, type(None))
_FOR_SETS = "compare len(), and the items with all(x in b for x in a)"
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}


# Collections that cannot change, or that `Program.outdated` looks at again.
_FOLDABLE = (str, bytes, range, frozenset, tuple, list, dict, set, type, Enum, np.dtype)


def is_plain(value: Value) -> bool:
    """Whether this is a constant that no code can change."""
    return value.known and _is_plain(value.constant)


def _is_plain(known: Any) -> bool:
    return all(map(_is_plain, known)) if isinstance(known, tuple) else type(known) in _PLAIN


def demoted(value: Value) -> Value:
    """A member of an IntEnum or StrEnum as the plain value that it equals."""
    if isinstance(value.type, Const) and isinstance(member := value.type.value, Enum):
        return const(member.value) if isinstance(member, (int, float, str)) else value
    return value


def _members(value: Value, cls: Any = Enum) -> bool:
    """Whether it is one of several members, or perhaps None."""
    options = value.type.options if isinstance(value.type, Union) else ()
    held = [each.value if isinstance(each, Const) else 0 for each in options if each != NONE.type]
    return bool(held) and all(isinstance(each, Enum) and isinstance(each, cls) for each in held)


def plainly(cx: Context, value: Value) -> Value:
    """As `demoted`, also for one of several members, so that its use is compiled only once."""
    return flow.split(cx, value, demoted) if _members(value, (int, float, str)) else demoted(value)


def _same_member(cx: Context, a: Value, b: Value) -> Value:
    both = join(a.type, b.type)
    x, y = convert(cx, a, both).register, convert(cx, b, both).register
    return Value(BOOL, (cx.code.compute(f"icmp eq i8 {x}, {y}"),))


def _is_flag(value: Value) -> bool:
    return issubclass(class_of(value), Flag) or _members(value, Flag)


def fold(cx: Context, function: Callable[..., Any], *values: Value) -> Value:
    for known in (value.constant for value in values):
        steady = isinstance(known, _FOLDABLE) or (function is len and hasattr(known, "shape"))
        if isinstance(known, Sized) and not steady:
            name = type(known).__name__
            raise Unsupported(f"a {name} does not compile; use a plain list, tuple or dict")
    try:
        return const(function(*(value.constant for value in values)))
    except Exception:
        cx.fault()


def special_method(value: Value, name: str) -> Value | None:
    method = getattr(class_of(value), f"__{name}__", None)
    return const(method) if isinstance(method, FunctionType) else None


def is_library_sequence(value: Value) -> bool:
    """Whether it is a constant whose own methods say what it holds at run time."""
    cls = class_of(value)
    return issubclass(cls, Sequence) and not is_tuple(value) and sources.is_library(cls)


def own_method(value: Value, name: str) -> Value | None:
    """The special method of a value about which the compiler itself knows nothing."""
    return special_method(value, name) if is_compound(value) or is_library_sequence(value) else None


def give_up(cx: Context, function: Callable[..., Any], reason: str, *values: Value) -> NoReturn:
    """Fault if Python would refuse values of these types too; otherwise refuse to compile."""

    def example(value: Value) -> Any:
        if is_handle(value) or (value.known and class_of(value) is object):
            return object()
        if value.known:
            return value.constant
        if is_hashed(value):
            return value.tag()
        if is_compound(value):
            raise Unsupported(reason)
        return _EXAMPLES[tuple if is_tuple(value) else class_of(value)]

    try:
        function(*map(example, values))
    except TypeError:
        cx.fault()
    except Exception:
        pass
    raise Unsupported(reason)


def truth(cx: Context, value: Value) -> Value:
    if isinstance(value.type, Union):
        return flow.split(cx, value, partial(truth, cx))
    if value.type is BOOL:
        return value
    if value.type in (INT, STR):
        return Value(BOOL, (cx.code.compute(f"icmp ne i64 {value.register}, 0"),))
    if value.type is FLOAT:
        return arithmetic.compare(cx, "ne", value, const(0.0))
    if method := own_method(value, "bool"):
        return calls.call(cx, method, [value])
    if own_method(value, "len"):
        return truth(cx, sequences.length(cx, value))
    if value.known:
        return fold(cx, bool, value)
    if is_tuple(value) or is_hashed(value) or class_of(value) in (list, range):
        return truth(cx, sequences.length(cx, value))
    if iteration.is_iterator(value):
        raise Unsupported("the truth of an iterator does not compile; make it a list")
    return TRUE


def negate(cx: Context, condition: Value) -> Value:
    if condition.known:
        return const(not condition.constant)
    return Value(BOOL, (cx.code.compute(f"xor i1 {condition.register}, true"),))


def unary(cx: Context, op: str, value: Value) -> Value:
    if op == "invert" and issubclass(class_of(value), Flag):
        return fold(cx, operator.invert, value)
    function, value = getattr(operator, op), demoted(value)
    if isinstance(value.type, Union):
        return flow.split(cx, value, partial(unary, cx, op))
    if is_plain(value):
        return fold(cx, function, value)
    if is_number(value):
        return arithmetic.unary(cx, op, value)
    if method := special_method(value, op):
        return calls.call(cx, method, [value])
    give_up(cx, function, "this operator compiles only on numbers and Vecs; use those", value)


def _as_float_beside(value: Value, other: Value) -> Value:
    """Next to a float, it makes no difference which kind of number a union holds."""
    union = value.type
    if class_of(other) is float and isinstance(union, Union) and FLOAT in union.options:
        numeric = all(each in NUMBERS for each in union.options)
        return option(value, union.options.index(FLOAT)) if numeric else value
    return value


def binary(cx: Context, op: str, a: Value, b: Value) -> Value:
    if op in ("and", "or", "xor") and _is_flag(a) and _is_flag(b):
        return flow.split_all(cx, [a, b], partial(fold, cx, getattr(operator, f"__{op}__")))
    a, b = plainly(cx, a), plainly(cx, b)
    a, b = _as_float_beside(a, b), _as_float_beside(b, a)
    if isinstance(a.type, Union):
        return flow.split(cx, a, lambda left: binary(cx, op, left, b))
    if isinstance(b.type, Union):
        return flow.split(cx, b, partial(binary, cx, op, a))
    function = getattr(operator, f"__{op}__")
    if is_plain(a) and is_plain(b) and not _could_be_vast(op, a, b):
        return fold(cx, function, a, b)
    if is_number(a) and is_number(b):
        return arithmetic.binary(cx, op, a, b)
    if all(
        issubclass(class_of(each), (set, frozenset, dict)) or iteration.is_iterator(each)
        for each in (a, b)
    ):
        raise Unsupported("combining sets or dicts does not compile; use a comprehension")
    method = special_method(a, op)
    if method and (result := calls.call(cx, method, [a, b])) != const(NotImplemented):
        return result
    if method := special_method(b, "r" + op):
        return calls.call(cx, method, [b, a])
    if op == "add" and is_tuple(a) and is_tuple(b):
        return pack(tuple, unpack(a) + unpack(b))
    if op == "add" and class_of(a) is class_of(b) is list:
        return calls.call(cx, const(prelude.list_concatenated), [a, b])
    if op == "mul" and {class_of(a), class_of(b)} == {list, int}:
        ordered = [a, b] if class_of(a) is list else [b, a]
        return calls.call(cx, const(prelude.list_repeated), ordered)
    if op == "mul" and is_tuple(a) and b.known and class_of(b) is int and b.constant <= 16:
        return pack(tuple, unpack(a) * b.constant)
    if str in (class_of(a), class_of(b)):
        give_up(cx, function, "building a string does not compile; choose among fixed ones", a, b)
    way = (
        alternatives.instead_of(class_of(a)) or alternatives.instead_of(class_of(b)) or "use those"
    )
    give_up(cx, function, f"this operator compiles only on numbers, Vecs and lists; {way}", a, b)


def _could_be_vast(op: str, a: Value, b: Value) -> bool:
    """Folding 9 ** 9 ** 9 would hang the compiler, even on a line that never runs."""
    large = [class_of(value) is int and abs(value.constant) > 1024 for value in (a, b)]
    if op == "mul":
        return any(large) and not (is_number(a) and is_number(b))
    return op in ("pow", "lshift") and (large[1] or (large[0] and abs(a.constant) > 1 << 64))


def compare(cx: Context, op: str, a: Value, b: Value) -> Value:
    """`op` is one of eq, ne, lt, le, gt and ge."""
    a, b = plainly(cx, a), plainly(cx, b)
    if op in ("eq", "ne") and _members(a) and _members(b):
        return _same_member(cx, a, b) if op == "eq" else negate(cx, _same_member(cx, a, b))
    if isinstance(a.type, Union) or isinstance(b.type, Union):
        return flow.split_all(cx, [a, b], partial(compare, cx, op))
    function = getattr(operator, op)
    for one, other, name in ((a, b, op), (b, a, _MIRRORED.get(op, op))):
        if method := own_method(one, name):
            return calls.call(cx, method, [one, other])
    if a.known and b.known:
        return fold(cx, function, a, b)
    if is_number(a) and is_number(b):
        return arithmetic.compare(cx, op, a, b)
    if op == "ne":
        return negate(cx, compare(cx, "eq", a, b))
    if is_tuple(a) and is_tuple(b):
        return _compare_tuples(cx, op, unpack(a), unpack(b))
    if op == "eq":
        return _equal(cx, a, b)
    if method := special_method(a, op):
        return calls.call(cx, method, [a, b])
    if method := special_method(b, _MIRRORED[op]):
        return calls.call(cx, method, [b, a])
    reason = "only numbers, tuples and agents can be put in order, as sorting and walking a set do"
    way = "number the strings, or walk a list or dict of them unsorted"
    if class_of(a) is list:
        way = "use tuples of a fixed length, or compare the items in a loop"
    elif issubclass(class_of(a), (set, frozenset)):
        way = _FOR_SETS
    give_up(cx, function, f"{reason}; {way}", a, b)


def _equal(cx: Context, a: Value, b: Value) -> Value:
    if class_of(a) is class_of(b) is str:
        x, y = in_registers(cx, a).register, in_registers(cx, b).register
        return Value(BOOL, (cx.code.compute(f"icmp eq i64 {x}, {y}"),))
    if class_of(a) is class_of(b) is list:
        return calls.call(cx, const(prelude.lists_equal), [a, b])
    if is_handle(a) or is_handle(b) or NONE in (a, b):
        return identical(cx, a, b)
    if all(
        is_tuple(x) or class_of(x) in _EXAMPLES or issubclass(class_of(x), Enum) for x in (a, b)
    ):
        return FALSE
    way = _FOR_SETS if is_hashed(a) or is_hashed(b) else "compare numbers, strings, tuples or lists"
    raise Unsupported(f"this comparison does not compile; {way}")


def same_item(cx: Context, a: Value, b: Value) -> Value:
    """Equality inside a container, where a nan equals itself if it is the same object."""

    def compare_options(x: Value, y: Value) -> Value:
        if np.ndarray in (getattr(each.tag, "stands_for", None) for each in (x, y)):
            raise Unsupported("arrays do not compile as items to compare; use (a == b).all()")
        if class_of(x) is class_of(y) is float:
            p, q = in_registers(cx, x).register, in_registers(cx, y).register
            cx.code.require(cx.code.compute(f"fcmp ord double {p}, {q}"), why="a nan was compared")
        return compare(cx, "eq", x, y)

    return flow.split_all(cx, [a, b], compare_options)


def _compare_tuples(cx: Context, op: str, left: list[Value], right: list[Value]) -> Value:
    def differ(x: Value, y: Value) -> Value:
        return negate(cx, same_item(cx, x, y))

    def decide(x: Value, y: Value) -> Value:
        return FALSE if op == "eq" else compare(cx, op, x, y)

    pairs = zip(left, right, strict=False)
    cases = [(partial(differ, x, y), partial(decide, x, y)) for x, y in pairs]
    return flow.first_of(cx, cases, lambda: const(getattr(operator, op)(len(left), len(right))))


def identical(cx: Context, a: Value, b: Value) -> Value:
    if _members(a) and _members(b):
        return _same_member(cx, a, b)
    if isinstance(a.type, Union) or isinstance(b.type, Union):
        return flow.split_all(cx, [a, b], partial(identical, cx))
    if is_handle(a) and is_handle(b):
        return arithmetic.compare(cx, "eq", unpack(a)[0], unpack(b)[0])
    if class_of(a) is not class_of(b):
        return FALSE
    if class_of(a) is bool:
        return compare(cx, "eq", a, b)
    if isinstance(a.type, ListOf) and isinstance(b.type, ListOf):
        cx.lessons.lists_read |= {a.type, b.type}  # so that each has an address of its own
        return Value(BOOL, (cx.code.compute(f"icmp eq ptr {a.register}, {b.register}"),))
    if a.known and b.known and (a == NONE or not is_plain(a)):
        return const(a.constant is b.constant)
    raise Unsupported("`is` on numbers, strings or tuples does not compile; use ==")
