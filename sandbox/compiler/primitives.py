"""The functions whose machine code is written by hand. The rest are in `prelude`."""

from __future__ import annotations

import ast
import inspect
import math
import operator
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from sandbox.compiler import (
    arithmetic,
    array_code,
    attributes,
    calls,
    expressions,
    flow,
    iteration,
    lane_code,
    lists,
    machine_code,
    operators,
    ordering,
    rows,
    scopes,
    sequences,
)
from sandbox.compiler.builder import UNCOVERED
from sandbox.compiler.context import Context, Unreachable
from sandbox.compiler.convert import as_float, as_int, in_registers
from sandbox.compiler.library import deques, hashed, mappings, numeric, prelude, tuples
from sandbox.compiler.runtime import lanes, machine, markers
from sandbox.compiler.runtime.records import Strings, Visits, same
from sandbox.compiler.values import (
    FALSE,
    FLOAT,
    INT,
    NONE,
    TRUE,
    UNBOUND,
    ListOf,
    Scalar,
    Unsupported,
    Value,
    class_of,
    const,
    is_compound,
    is_handle,
    is_hashed,
    is_number,
    is_tuple,
    options_of,
    pack,
    unpack,
)
from sandbox.compiler.vectoriser import in_lanes

Primitive = Callable[..., Value]
_LIBM = "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp expm1 exp2 cbrt log2 log10"
WRITTEN_OUT = prelude.FUNCTIONS | numeric.FUNCTIONS | mappings.FUNCTIONS | {deque: deques.new_deque}
_FOLDED = {abs, bool, chr, divmod, float, int, len, max, min, ord, range, round, str, bin, format}


def call(
    cx: Context, function: Any, arguments: Sequence[Value], keywords: calls.Keywords
) -> Value | None:
    """The result of a built-in, or None if `function` is not one that compiles."""
    if type(function).__hash__ is None:
        return None
    if function in (abs, float, int, range, round) or getattr(function, "__module__", "") == "math":
        arguments = [operators.plainly(cx, each) for each in arguments]
    pure = function in _FOLDED or (
        getattr(function, "__module__", None) == "math" and function in _PRIMITIVES
    )
    if pure and not keywords and all(map(operators.is_plain, arguments)):
        return operators.fold(cx, function, *arguments)
    if function in WRITTEN_OUT:
        return _through_prelude(cx, function, arguments, keywords)
    primitive = _PRIMITIVES.get(function) or array_code.PRIMITIVES.get(function)
    if primitive is None:
        return None
    if keywords or len(arguments) not in _arity(primitive):
        name, plain = function.__name__, max(1, _arity(primitive).start)
        way = "use a fixed dict" if function is int else f"give it {plain}, without keywords"
        raise Unsupported(f"{name}() does not compile with these arguments; {way}")
    if function in _TAKE_UNIONS:
        return primitive(cx, *arguments)
    return flow.split_all(cx, arguments, partial(primitive, cx))


def _through_prelude(
    cx: Context, function: Any, arguments: Sequence[Value], keywords: calls.Keywords
) -> Value:
    if function is next and not (arguments and _can_be_advanced(arguments[0])):
        raise Unsupported("next() compiles on one generator or iter(); use list(items)[0]")
    if function in (zip, reversed) and not all(map(_can_be_indexed, arguments)):
        advice = "wrap the others in list()"
        raise Unsupported(f"{function.__name__}() compiles on tuples, lists and ranges; {advice}")
    if function is map and len(arguments) > 2:
        raise Unsupported("map() compiles over one sequence; use a comprehension and zip()")
    return calls.call(cx, const(WRITTEN_OUT[function]), arguments, keywords)


def _can_be_advanced(value: Value) -> bool:
    return iteration.is_iterator(value) and value.tag.what[0] not in hashed.VIEWS


def _can_be_indexed(value: Value) -> bool:
    options = [Value(option) for option in options_of(value.type)]
    return not any(
        iteration.is_iterator(each)
        or issubclass(getattr(each.tag, "stands_for", class_of(each)), (dict, set, frozenset))
        for each in options
    )


def arity_of(function: Any) -> range | None:
    """How many arguments a built-in compiles with."""
    primitive = _PRIMITIVES.get(function) if isinstance(function, Hashable) else None
    return _arity(primitive) if primitive else None


@cache
def _arity(primitive: Primitive) -> range:
    parameters = list(inspect.signature(primitive).parameters.values())[1:]
    return range(sum(each.default is each.empty for each in parameters), len(parameters) + 1)


def _floats(cx: Context, *values: Value) -> list[str]:
    return [as_float(cx, value) if is_number(value) else cx.fault() for value in values]


def _libm(name: str, arity: int = 1) -> Primitive:
    if arity == 1:
        return lambda cx, x: arithmetic.from_libm(cx, name, *_floats(cx, x))
    return lambda cx, x, y: arithmetic.from_libm(cx, name, *_floats(cx, x, y))


def _rounding(name: str) -> Primitive:
    def to_int(cx: Context, x: Value) -> Value:
        return arithmetic.whole(cx, name, x) if is_number(x) else cx.fault()

    return to_int


def _int(cx: Context, x: Value) -> Value:
    if class_of(x) is str:  # nearly always one digit of a rule
        return sequences.look_up(cx, {str(n): n for n in range(10)}, x, cx.fault)
    return _rounding("trunc")(cx, x)


def _float(cx: Context, x: Value) -> Value:
    if class_of(x) is str:
        raise Unsupported("reading a number from a string does not compile; use a constant dict")
    return Value(FLOAT, tuple(_floats(cx, x)))


def _cast(cx: Context, to: Scalar, operand: str) -> Value:
    return Value(to, (cx.code.compute(f"bitcast {operand} to {to.llvm}"),))


def _scalars_in(cx: Context, value: Value) -> Value:
    words: list[Value] = []

    def classes(part: Value) -> Any:
        cls = class_of(part)
        if is_tuple(part):
            inner = [*map(classes, unpack(part))]
            return None if None in inner else (cls, *inner)
        if cls is float:
            words.append(_cast(cx, INT, f"double {as_float(cx, part)}"))
        elif cls in (bool, int, str):
            word = in_registers(cx, part).register if cls is str else as_int(cx, part)
            words.append(Value(INT, (word,)))
        return cls if cls in (bool, int, float, str) else None

    found = classes(value)
    return pack(tuple, [const(found), pack(tuple, words) if found else NONE])


def _sqrt(cx: Context, x: Value) -> Value:
    (operand,) = _floats(cx, x)
    cx.code.require(cx.code.compute(f"fcmp uge double {operand}, 0.0"))
    return arithmetic.intrinsic(cx, "sqrt", operand)


def _range(cx: Context, a: Value, b: Value | None = None, step: Value | None = None) -> Value:
    bounds = [a, b, step or const(1)] if b else [const(0), a, const(1)]
    if any(class_of(bound) not in (int, bool) for bound in bounds):
        cx.fault()
    if step:
        cx.code.require(cx.code.compute(f"icmp ne i64 {as_int(cx, step)}, 0"))
    return pack(range, [each if each.known else Value(INT, (as_int(cx, each),)) for each in bounds])


def _tuple(cx: Context, cls: Value, items: Value) -> Value:
    fixed = iteration.fixed_items(cx, items)
    if fixed is None and cls.constant is tuple:
        return calls.call(cx, const(tuples.listed_tuple), [items])
    if fixed is None:
        raise Unsupported(
            "a tuple's length must be fixed to compile; use a list, or Vec() for a place"
        )
    return pack(cls.constant, fixed)


def _known(value: Value, what: str) -> Any:
    if not value.known:
        raise Unsupported(f"{what} must be fixed for this to compile; choose with `if`")
    return value.constant


def _class(cx: Context, value: Value) -> Value:
    if cx.frame.user and (is_handle(value) or class_of(value) is object):
        way = "compare .kind instead" if is_handle(value) else "keep a number that tells which"
        raise Unsupported(f"asking for this type does not compile; {way}")
    return const(value.tag.stands_for if cx.frame.user and is_compound(value) else class_of(value))


def _isinstance(cx: Context, value: Value, classes: Value) -> Value:
    _known(classes, "the class")
    own = (value.tag, value.tag.stands_for) if is_compound(value) else (class_of(value),)
    return const(any(operators.fold(cx, issubclass, const(c), classes).constant for c in own))


def _name(cx: Context, name: Value) -> str:
    text = _known(name, "the attribute's name")
    if not isinstance(text, str):
        cx.fault()
    return expressions.public(cx, ast.Pass(), text)


def _getattr(cx: Context, owner: Value, name: Value, default: Value | None = None) -> Value:
    text = _name(cx, name)
    if default is None:
        return attributes.get(cx, owner, text)
    return calls.call(cx, const(prelude.attribute_or), [owner, name, default])


def _attrgetter(cx: Context, name: Value) -> Value:
    if "." in _name(cx, name):
        raise Unsupported("a dotted attrgetter() does not compile; use a lambda")
    return attributes.method(prelude.attribute_of, name)


def _string_code(cx: Context, strings: Value, text: Value) -> Value:
    text = operators.demoted(text)
    return Value(INT, in_registers(cx, text).parts) if class_of(text) is str else cx.fault()


def _shorten(cx: Context, items: Value, length: Value) -> Value:
    lists.shorten(cx, items, as_int(cx, length))
    return NONE


def _release_lists(cx: Context) -> Value:
    lists.release(cx)
    return NONE


def _vectorise(cx: Context) -> Value:
    cx.code.module.vectorised = True
    return NONE


def _refuse(cx: Context, reason: Value) -> Value:
    raise Unsupported(reason.constant)


def _first_time(cx: Context, condition: Value = TRUE) -> Value:
    place, cx.visits.places = cx.visits.places, cx.visits.places + 1
    return calls.call(cx, const(Visits.first), [const(cx.visits), const(place), condition])


def _declare(cx: Context, subject: Value, fact: Value = NONE) -> Value:
    cx.lessons.facts.add((subject.constant, fact.constant))
    return NONE


def _declared(cx: Context, subject: Value, fact: Value = NONE) -> Value:
    if (asked := (subject.constant, fact.constant)) in cx.lessons.facts:
        return TRUE
    if asked in cx.lessons.expected:
        cx.assumed.add(asked)
        return TRUE
    cx.denied.add(asked)
    return FALSE


def _give_away(cx: Context, value: Value) -> Value:
    if isinstance(value.type, ListOf):
        lists.give_away(cx, value)
    elif value.known and isinstance(value.constant, (list, dict, set)):
        sequences.refuse_change(cx, value)
    elif getattr(value.tag, "stands_for", None) is np.ndarray:
        if "outside" in getattr(unpack(value)[0].type, "name", ""):
            cx.fault(why="an array from outside the function was stored")
        scopes.give_away(cx, value)
    elif is_hashed(value) or is_compound(value):
        for part in unpack(value):
            _give_away(cx, part)
    return NONE


def _users_line(cx: Context) -> Value:
    file, line = cx.users_place()
    return const(f"{file}:{line}" if file else "")


def _leave_users_code(cx: Context) -> Value:
    frame, outermost = cx.frame, None
    while frame.caller:
        frame, outermost = frame.caller, frame if frame.user else outermost
    if outermost is None or cx.depth != "0":  # a recursive routine has no way out but a fault
        cx.fault()
    outermost.returns.append(cx.here())
    raise Unreachable


def _hand_over(cx: Context, why: Value = NONE) -> Value:
    cx.code.require("false", why=why.constant or UNCOVERED)
    return NONE


_PRIMITIVES: dict[Any, Primitive] = {
    bool: lambda cx, x=FALSE: operators.truth(cx, x),
    float: _float,
    getattr: _getattr,
    hasattr: lambda cx, owner, name: attributes.has(cx, owner, _name(cx, name)),
    setattr: lambda cx, owner, name, value: attributes.put(cx, owner, _name(cx, name), value),
    int: _int,
    isinstance: _isinstance,
    len: lambda cx, items: sequences.length(cx, items),
    range: _range,
    tuple: lambda cx, items=None: _tuple(cx, const(tuple), items or const(())),
    tuple.__new__: _tuple,
    type: _class,
    **{getattr(math, name): _libm(name) for name in _LIBM.split()},
    **{getattr(math, name): _libm(name, 2) for name in ("atan2", "fmod", "pow")},
    **{getattr(math, name): _rounding(name) for name in ("floor", "ceil", "trunc")},
    **{getattr(math, name): _libm(name) for name in ("erf", "erfc", "log1p")},
    operator.attrgetter: _attrgetter,
    operator.itemgetter: lambda cx, key: attributes.method(prelude.item_of, key),
    hashed.assembled: lambda cx, cls, lists: pack(cls.constant, unpack(lists)),
    hashed.is_local: lambda cx, table: const(is_hashed(table)),
    hashed.lists_of: lambda cx, table: pack(tuple, unpack(table)),
    math.copysign: lambda cx, x, y: arithmetic.intrinsic(cx, "copysign", *_floats(cx, x, y)),
    math.fabs: lambda cx, x: arithmetic.intrinsic(cx, "fabs", *_floats(cx, x)),
    math.sqrt: _sqrt,
    markers.as_real: lambda cx, x: _cast(cx, FLOAT, f"i64 {as_int(cx, x)}"),
    markers.as_word: lambda cx, x: _cast(cx, INT, f"double {as_float(cx, x)}"),
    markers.scalars_in: _scalars_in,
    markers.compiling: lambda cx: TRUE,
    markers.users_line: _users_line,
    lanes.each_lane: in_lanes.each_lane,
    lanes.for_all_lanes: in_lanes.for_all_lanes,
    lanes.in_lanes: in_lanes.in_lanes,
    lanes.is_in_lanes: in_lanes.is_in_lanes,
    lanes.lane: in_lanes.lane,
    lanes.lane_list: in_lanes.lane_list,
    lanes.lanes_where: in_lanes.lanes_where,
    lanes.bit_length: lane_code.bit_length,
    lanes.equal: lane_code.equal,
    lanes.handles_at: lane_code.handles_at,
    lanes.order_matters: ordering.order_matters,
    lanes.keep: lane_code.keep,
    lanes.near: lane_code.near,
    lanes.prefetch: lane_code.prefetch,
    lanes.sort_few: lane_code.sort_few,
    machine.add_at_once: partial(machine_code.at_once, "add"),
    machine.call_at: machine_code.call_at,
    machine.exchange: partial(machine_code.at_once, "xchg"),
    machine.read_at_once: machine_code.read_at_once,
    machine.relax: machine_code.relax,
    markers.begin_row: rows.begin_row,
    markers.instructions: lambda cx: const(sum(len(each.lines) for each in cx.code.blocks)),
    markers.is_inner_row: rows.is_inner_row,
    markers.end_row: rows.end_row,
    markers.row_copy: rows.row_copy,
    markers.vectorise: _vectorise,
    markers.declare: _declare,
    markers.declared: _declared,
    markers.give_away: _give_away,
    markers.first_time: _first_time,
    markers.fixed_list: lists.fixed,
    markers.hand_over: _hand_over,
    markers.leave_users_code: _leave_users_code,
    markers.refuse: _refuse,
    markers.release_lists: _release_lists,
    prelude.dict_get: lambda cx, table, key, default=NONE: sequences.look_up(
        cx, table.constant, key, lambda: default
    ),
    prelude.list_append: lambda cx, items, item: lists.append(cx, items, item),
    prelude.list_shorten: _shorten,
    numeric.natural_log: _libm("log"),
    numeric.nearest_whole: lambda cx, x: arithmetic.intrinsic(cx, "roundeven", *_floats(cx, x)),
    prelude.same_item: lambda cx, a, b: operators.same_item(cx, a, b),
    prelude.unset: lambda cx: UNBOUND,
    same: lambda cx, a, b: operators.identical(cx, a, b),
    Strings.code: _string_code,
}
_TAKE_UNIONS = {prelude.list_append, prelude.same_item, setattr, bool}
