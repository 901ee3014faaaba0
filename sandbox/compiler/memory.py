"""Machine code's access to records and their arrays."""

from __future__ import annotations

from typing import Any

from sandbox.compiler.context import Context
from sandbox.compiler.convert import as_float, as_int
from sandbox.compiler.runtime.records import Record, RecordTable
from sandbox.compiler.values import (
    BOOL,
    FLOAT,
    INT,
    NONE,
    STR,
    Array,
    Pointer,
    Value,
    class_of,
    const,
    is_number,
    pack,
)

_BYTES_OF_A_LONG = memoryview(b"\0" * 8).cast("l").itemsize
ELEMENTS = {"?": "i8", "B": "i8", "H": "i16", "i": "i32", "q": "i64", "d": "double"}
ELEMENTS["l"] = f"i{8 * _BYTES_OF_A_LONG}"
_ALIGN = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "double": 8}


def example_of(record: Value) -> Any:
    return record.type.example if isinstance(record.type, Pointer) else record.constant


def address_of(cx: Context, record: Value) -> str:
    return cx.link(record.constant) if record.known else record.register


def read_attribute(cx: Context, record: Value, name: str) -> Value:
    example = example_of(record)
    current = getattr(example, name)
    if name not in example.OFFSETS or (record.known and isinstance(current, Record)):
        return const(current)
    code, address, offset = cx.code, address_of(cx, record), example.OFFSETS[name]

    def load(llvm: str, word: int = 0) -> str:
        if cx.in_kernel and name in example.VARYING:
            return code.compute(f"load {llvm}, {code.varying(address, offset + 8 * word)}")
        return code.slot(llvm, address, offset + 8 * word)

    def number(like: float, word: int = 0) -> Value:
        if isinstance(like, float):
            return Value(FLOAT, (load("double", word),))
        whole = load("i64", word)
        if name in example.SMALL:
            whole = code.compute_once(f"and i64 {whole}, {(1 << 52) - 1}", whole)
        if isinstance(like, bool):
            return Value(BOOL, (code.compute_once(f"icmp ne i64 {whole}, 0", whole),))
        return Value(INT, (whole,))

    if isinstance(current, Record):
        return Value(Pointer(current), (load("ptr"),))
    if isinstance(current, memoryview):
        array = Array(current.format, name, name in example.VOLATILE, name not in example.PER_ROW)
        return Value(array, (load("ptr"), load("i64", 1)))
    if isinstance(current, tuple):
        return pack(type(current), [number(each, i) for i, each in enumerate(current)])
    return number(current)


def write_attribute(cx: Context, record: Value, name: str, value: Value) -> Value:
    example, code = example_of(record), cx.code
    assert name in example.VARYING, name
    is_array = isinstance(value.type, Array)
    parts = zip(value.type.layout, value.parts, strict=True) if is_array else None
    for word, (llvm, part) in enumerate(parts or [("i64", as_int(cx, value))]):
        place = code.varying(address_of(cx, record), example.OFFSETS[name] + 8 * word)
        code.do(f"store {llvm} {part}, {place}")
    return NONE


def read_record(cx: Context, table: Value, index: Value) -> Value:
    example: RecordTable = example_of(table)
    address = read_element(cx, read_attribute(cx, table, "addresses"), index).register
    return Value(Pointer(example.filler), (cx.code.compute(f"inttoptr i64 {address} to ptr"),))


def element(cx: Context, array: Value, index: Value) -> tuple[Array, str, str]:
    """Only library code reaches an array, and it answers for staying within bounds."""
    kind = array.type
    assert isinstance(kind, Array)
    llvm = ELEMENTS[kind.format]
    offset = as_int(cx, index)
    place = cx.code.compute(f"getelementptr inbounds {llvm}, ptr {array.register}, i64 {offset}")
    return (
        kind,
        llvm,
        f"ptr {place}, align {_ALIGN[llvm]}, {cx.code.module.region(kind.name + llvm)}",
    )


def read_element(cx: Context, array: Value, index: Value) -> Value:
    kind, llvm, place = element(cx, array, index)
    loaded = cx.code.compute(f"load {'volatile ' * kind.volatile}{llvm}, {place}")
    cx.reading_bytes = llvm == "i8"
    if kind.format == "?":
        return Value(BOOL, (cx.code.compute(f"trunc nuw i8 {loaded} to i1"),))
    if llvm not in ("double", "i64"):
        extend = "zext" if kind.format.isupper() else "sext"
        loaded = cx.code.compute(f"{extend} {llvm} {loaded} to i64")
    return Value(FLOAT if llvm == "double" else INT, (loaded,))


def write_element(cx: Context, array: Value, index: Value, value: Value) -> None:
    kind, llvm, place = element(cx, array, index)
    if not is_number(value) or (class_of(value) is float and llvm != "double"):
        cx.fault()
    cx.lasting_writes += kind.lasting
    if not kind.lasting:
        cx.per_row.add(array.register)
    stored = as_float(cx, value) if llvm == "double" else as_int(cx, value)
    if llvm not in ("double", "i64"):
        stored = cx.code.compute(f"trunc i64 {stored} to {llvm}")
    cx.code.do(f"store {'volatile ' * kind.volatile}{llvm} {stored}, {place}")


def string_for(cx: Context, code: Value) -> Value:
    return Value(STR, (as_int(cx, code),))
