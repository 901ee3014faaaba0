"""Length, indexing, slicing and membership."""

from __future__ import annotations

import operator
from enum import EnumType, Flag
from functools import partial
from typing import Any, NoReturn

from sandbox.compiler import alternatives, array_code, calls, flow, lists, memory, operators
from sandbox.compiler.context import Context, StartAgain
from sandbox.compiler.convert import as_int, convert, in_registers
from sandbox.compiler.library import hashed, prelude
from sandbox.compiler.runtime.records import Handles, RecordTable, Strings
from sandbox.compiler.values import (
    BOOL,
    FALSE,
    INT,
    NONE,
    TRUE,
    Array,
    Const,
    ListOf,
    Union,
    Unsupported,
    Value,
    at_run_time,
    class_of,
    const,
    is_compound,
    is_hashed,
    is_tuple,
    join,
    options_of,
    pack,
    unpack,
)

TABLES = (tuple, list, str, range)
MOST_CHOICES = 512  # entries that a lookup may test one by one
FOR_A_SLICE = "this slice does not compile; build a new list, or use a loop"
FOR_A_STRING = (
    "keep its parts in fields of their own, or look the string up in a fixed dict of answers"
)


def refuse_change(cx: Context, table: Value) -> NoReturn:
    if written_at := cx.lessons.fixed_dicts.get(id(table.constant)):
        cx.lessons.changed_dicts.add(written_at)
        raise StartAgain
    raise Unsupported(
        f"a {class_of(table).__name__} from outside the function compiles only while nothing "
        "changes it; use a local one, and keep lasting numbers in fields, layers or world.vars"
    )


def length(cx: Context, value: Value) -> Value:
    if isinstance(value.type, Union):
        return flow.split(cx, value, partial(length, cx))
    if method := operators.own_method(value, "len"):
        return calls.call(cx, method, [value])
    if value.known:
        return operators.fold(cx, len, value)
    if is_tuple(value):
        return const(len(unpack(value)))
    if isinstance(value.type, ListOf):
        return lists.length(cx, value)
    if isinstance(value.type, Array):
        return Value(INT, value.parts[1:])
    if is_hashed(value):
        return calls.call(cx, const(hashed.length), [value])
    if value.tag is range:
        return calls.call(cx, const(prelude.range_length), unpack(value))
    way = FOR_A_STRING if class_of(value) is str else "make it a list"
    operators.give_up(cx, len, f"len() of this does not compile; {way}", value)


def get_item(cx: Context, owner: Value, key: Value) -> Value:
    if isinstance(owner.type, Union) or isinstance(key.type, Union):
        return flow.split_all(cx, [owner, key], partial(get_item, cx))
    if method := operators.own_method(owner, "getitem"):
        return calls.call(cx, method, [owner, key])
    if key.tag is slice:
        return flow.split_all(cx, [owner, *unpack(key)], partial(get_slice, cx))
    cls, key = class_of(owner), operators.demoted(key)
    if isinstance(owner.type, Array):
        return memory.read_element(cx, owner, key)
    if cls is RecordTable:
        return memory.read_record(cx, owner, key)
    if cls is Handles:
        return pack(owner.constant.cls, [Value(INT, (as_int(cx, key),))])
    if issubclass(cls, Strings):
        return memory.string_for(cx, key)
    if owner.known and isinstance(owner.constant, EnumType):
        return look_up(cx, dict(owner.constant.__members__), key, cx.fault)
    if method := operators.special_method(owner, "getitem"):
        return calls.call(cx, method, [owner, key])
    if owner.tag is dict:
        return calls.call(cx, const(hashed.item), [owner, key])
    if owner.known and cls is dict:
        return look_up(cx, owner.constant, key, cx.fault)
    if not issubclass(cls, TABLES) or (cls is str and not owner.known):
        way = FOR_A_STRING if cls is str else alternatives.instead_of(cls)
        reason = f"indexing this {cls.__name__} does not compile; {way or 'use a list or dict'}"
        operators.give_up(cx, operator.getitem, reason, owner, const(0))
    if class_of(key) not in (int, bool):
        cx.fault()
    if owner.known and key.known:
        return operators.fold(cx, operator.getitem, owner, key)
    if is_tuple(owner) and key.known:
        items = unpack(owner)
        return items[key.constant] if -len(items) <= key.constant < len(items) else cx.fault()
    return item_at(cx, owner, _within(cx, key, length(cx, owner)))


def get_cell(cx: Context, owner: Value, row: Value, key: Value) -> Value:
    """`owner[row][key]`. A constant table with rows of one length is looked up as one flat row."""
    rows: Any = owner.constant if owner.known and class_of(owner) in (list, tuple) else ()
    lengths = {len(each) if type(each) in (list, tuple, str) else None for each in rows}
    if (
        len(lengths) != 1
        or None in lengths
        or row.type not in (INT, BOOL)
        or class_of(key) is not int
    ):
        return get_item(cx, array_code.from_outside(cx, get_item(cx, owner, row)), key)
    width = len(rows[0])
    start = cx.code.compute(f"mul i64 {_within(cx, row, const(len(rows)))}, {width}")
    index = cx.code.compute(f"add i64 {start}, {_within(cx, key, const(width))}")
    return item_at(cx, const(tuple(item for each in rows for item in each)), index)


def _within(cx: Context, key: Value, count: Value) -> str:
    code, index, size = cx.code, as_int(cx, key), as_int(cx, count)
    from_the_end = code.compute(f"icmp slt i64 {index}, 0")
    index = code.select(from_the_end, "i64", code.compute(f"add i64 {index}, {size}"), index)
    code.require(code.compute(f"icmp ult i64 {index}, {size}"))
    return index


def item_at(cx: Context, owner: Value, index: str) -> Value:
    """The item at an index that is known to be within bounds."""
    if isinstance(owner.type, ListOf):
        return lists.read(cx, owner, index)
    if class_of(owner) is range:
        start, _, step = range_bounds(owner)
        steps = cx.code.compute(f"mul i64 {index}, {as_int(cx, step)}")
        return Value(INT, (cx.code.compute(f"add i64 {as_int(cx, start)}, {steps}"),))
    items = unpack(owner)
    if not items:
        cx.fault()
    element = items[0].type
    for item in items:
        element = join(element, item.type)
        if len(options_of(element)) > 64:  # at once, since each join takes longer than the last
            raise Unsupported(
                "a table of over 64 lists compiles only as table[i][j], with rows of one length; "
                "pad them, or use tuples of one length"
            )
    element = at_run_time(element)
    rows = [convert(cx, item, element).parts for item in items]
    columns = zip(element.layout, zip(*rows, strict=True), strict=True)
    return Value(element, tuple(_pick(cx, llvm, list(column), index) for llvm, column in columns))


def _pick(cx: Context, llvm: str, choices: list[str], index: str) -> str:
    code = cx.code
    if not any(choice.startswith("%") for choice in choices):
        table = code.module.table(llvm, choices)
        place = code.compute(f"getelementptr {llvm}, ptr {table}, i64 {index}")
        return code.compute(f"load {llvm}, ptr {place}")
    picked = choices[0]
    for i, choice in enumerate(choices[1:], 1):
        picked = code.select(code.compute(f"icmp eq i64 {index}, {i}"), llvm, choice, picked)
    return picked


def range_bounds(value: Value) -> list[Value]:
    if value.known:
        return [const(getattr(value.constant, name)) for name in ("start", "stop", "step")]
    return unpack(value)


def look_up(cx: Context, table: dict[Any, Any], key: Value, missing: flow.Arm) -> Value:
    if class_of(key) is list:
        cx.fault()
    if key.known:
        found = operators.fold(cx, table.__contains__, key).constant
        return const(table[key.constant]) if found else missing()
    if len(table) > MOST_CHOICES:
        raise Unsupported(
            f"a dict of over {MOST_CHOICES} entries does not compile; "
            "number its keys and index a list"
        )
    cases = [
        (partial(operators.same_item, cx, key, const(each)), partial(const, value))
        for each, value in table.items()
    ]
    return flow.first_of(cx, cases, missing)


def _write_element(cx: Context, array: Value, index: Value, value: Value) -> Value:
    memory.write_element(cx, array, index, operators.demoted(value))
    return NONE


def set_item(cx: Context, owner: Value, key: Value, value: Value) -> Value:
    if isinstance(owner.type, Union) or isinstance(key.type, Union):
        return flow.split_all(cx, [owner, key], lambda o, k: set_item(cx, o, k, value))
    if method := operators.own_method(owner, "setitem"):
        calls.call(cx, method, [owner, key, value])
    elif key.tag is slice:
        raise Unsupported(FOR_A_SLICE)
    elif isinstance(owner.type, Array):
        flow.split(cx, value, partial(_write_element, cx, owner, key))
    elif isinstance(owner.type, ListOf) and class_of(key) in (int, bool):
        lists.write(cx, owner, _within(cx, key, lists.length(cx, owner)), value)
    elif owner.known and isinstance(owner.constant, (list, dict)):
        refuse_change(cx, owner)
    elif owner.tag is dict:
        calls.call(cx, const(hashed.put), [owner, key, value])
    elif method := operators.special_method(owner, "setitem"):
        flow.split(cx, value, lambda v: calls.call(cx, method, [owner, key, operators.demoted(v)]))
    elif owner.known and not operators.is_plain(owner):
        raise Unsupported("writing to this by index does not compile; use a local list or a layer")
    else:
        cx.fault()
    return NONE


def delete_item(cx: Context, owner: Value, key: Value) -> Value:
    if method := operators.own_method(owner, "delitem"):
        return calls.call(cx, method, [owner, key])
    if key.tag is slice:
        raise Unsupported(FOR_A_SLICE)
    return calls.call(cx, const(prelude.delete_item), [owner, key])


def get_slice(cx: Context, owner: Value, start: Value, stop: Value, step: Value) -> Value:
    bounds = [start, stop, step]
    if is_compound(owner):
        return get_item(cx, owner, pack(slice, bounds))
    if class_of(owner) is list or operators.is_library_sequence(owner):
        return calls.call(cx, const(prelude.list_sliced), [owner, *bounds])
    if all(bound.known for bound in bounds):
        if isinstance(owner.type, Const) and isinstance(owner.constant, TABLES):
            return operators.fold(cx, lambda items, *at: items[slice(*at)], owner, *bounds)
        if is_tuple(owner):
            items = unpack(owner)
            kept = operators.fold(cx, lambda *at: range(len(items))[slice(*at)], *bounds)
            return pack(tuple, [items[i] for i in kept.constant])
    way = "slice list() of it, or use fixed bounds"
    if class_of(owner) is str and not owner.known:
        way = FOR_A_STRING
    elif not issubclass(class_of(owner), TABLES):
        way = alternatives.instead_of(class_of(owner)) or "take the items one by one, in a loop"
    raise Unsupported(f"this slice does not compile; {way}")


def contains(cx: Context, owner: Value, item: Value) -> Value:
    if isinstance(owner.type, Union) or isinstance(item.type, Union):
        return flow.split_all(cx, [owner, item], partial(contains, cx))
    cls = class_of(owner)
    if method := operators.own_method(owner, "contains"):
        return calls.call(cx, method, [owner, item])
    if owner.known and (
        operators.is_plain(item) or (item.known and issubclass(cls, (EnumType, Flag)))
    ):
        return operators.fold(cx, operator.contains, owner, item)
    if cls is EnumType:  # its meaning changed in Python 3.12
        raise Unsupported("`in` on an enum does not compile; use a tuple of its members")
    if cls is range and class_of(item) is int:
        return calls.call(cx, const(prelude.range_contains), [*range_bounds(owner), item])
    if is_hashed(owner):
        return calls.call(cx, const(hashed.contains), [owner, item])
    if owner.known and cls is str:
        if class_of(item) is not str:
            cx.fault()
        return contains(cx, const(_substrings(owner.constant)), in_registers(cx, item))
    if owner.known and issubclass(cls, (dict, set, frozenset)):
        if class_of(item) is list:
            cx.fault()
        return contains(cx, const(tuple(sorted(owner.constant, key=repr))), item)
    if cls is str:
        raise Unsupported(
            "`in` compiles on a string only if that is fixed; compare with ==, or `in` a tuple"
        )
    if is_tuple(owner) and (not owner.known or len(owner.constant) <= 8):
        tests = [partial(operators.same_item, cx, item, each) for each in unpack(owner)]
        return flow.first_of(cx, [(test, lambda: TRUE) for test in tests], lambda: FALSE)
    return calls.call(cx, const(prelude.contains), [owner, item])


def _substrings(text: str) -> tuple[str, ...]:
    if len(text) > 64:
        raise Unsupported(
            "`in` on a long string does not compile; use a tuple of the strings that you seek"
        )
    return tuple(sorted({text[i:j] for j in range(len(text) + 1) for i in range(j + 1)}))
