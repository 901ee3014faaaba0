"""The calls that cannot be inlined: to a kernel, and from a function to itself."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sandbox.compiler import calls, flow, memory, sources
from sandbox.compiler.builder import Builder
from sandbox.compiler.context import Activation, Context, Edge, StartAgain
from sandbox.compiler.convert import as_float, as_int, convert, in_registers
from sandbox.compiler.runtime import kernels
from sandbox.compiler.values import INT, Type, Unsupported, Value, at_run_time, join

# Deeper than this, Python takes over: well inside both its own limit and a thread's stack.
MOST_DEPTH = 200
MOST_VARIANTS = 16
_TOO_DEEP = "the recursion is too deep"


def call_kernel(cx: Context, function: Any, arguments: Sequence[Value]) -> Value:
    operands, examples = [], []
    for llvm, argument in zip(kernels.parameter_types(function), arguments, strict=True):
        if llvm == "ptr":
            operands.append(f"ptr {memory.address_of(cx, argument)}")
            examples.append(memory.example_of(argument))
        else:
            operands.append(f"{llvm} {(as_int if llvm == 'i64' else as_float)(cx, argument)}")
    cx.lasting_writes += 1
    address = cx.link(kernels.native_for(function, examples))
    return Value(INT, (cx.code.compute(f"call i64 {address}({', '.join(operands)})"),))


def call_recursive(
    cx: Context, node: sources.Function, function: Any, bound: dict[str, Value]
) -> Value:
    bound = {name: in_registers(cx, value) for name, value in bound.items()}
    key = (node, *(value.type for value in bound.values()))
    if key not in cx.routines:
        if len(cx.routines) >= MOST_VARIANTS:
            raise Unsupported("this function calls itself with ever new types; use a loop")
        cx.routines[key] = f"@routine{len(cx.routines)}"
        _define(cx, key, node, function, bound)
    returned = cx.lessons.return_types.get(key)
    if returned is None:  # no way out of the recursion has been seen
        cx.fault(why=_TOO_DEEP)
    code = cx.code
    code.require(code.compute(f"icmp slt i64 {cx.depth}, {MOST_DEPTH}"), why=_TOO_DEEP)
    flow.poll(cx)
    out = code.compute_once(f"alloca [{len(returned.layout)} x i64]")
    deeper = code.compute(f"add i64 {cx.depth}, 1")
    operands = [f"ptr %links, ptr %used, ptr {out}, i64 {deeper}", *_typed(bound)]
    status = code.compute(f"call i64 {cx.routines[key]}({', '.join(operands)})")
    onward, code.block = code.fork(code.compute(f"icmp eq i64 {status}, 0"))
    code.do(f"ret i64 {status}")
    code.block = onward
    places = zip(returned.layout, _words(code, out, returned), strict=True)
    return Value(returned, tuple(code.compute(f"load {t}, ptr {place}") for t, place in places))


def _typed(bound: dict[str, Value]) -> list[str]:
    pairs = (zip(value.type.layout, value.parts, strict=True) for value in bound.values())
    return [f"{llvm} {part}" for each in pairs for llvm, part in each]


def _words(code: Builder, start: str, type_: Type) -> list[str]:
    count = len(type_.layout)
    return [code.compute(f"getelementptr i64, ptr {start}, i64 {i}") for i in range(count)]


def _define(
    cx: Context, key: Any, node: sources.Function, function: Any, bound: dict[str, Value]
) -> None:
    around = cx.code, cx.variables, cx.frame, cx.depth, cx.changing
    code = Builder(cx.code.module, ["%links"])
    code.fault_code, cx.code = cx.code.fault_code, code
    root = Activation(node.args, frozenset(), None, None, None, user=False, checked=True)
    cx.frame, cx.variables, cx.depth = cx.lessons.frames.setdefault(key, root), {}, "%depth"
    parameters = {
        name: Value(value.type, tuple(code.name() for _ in value.parts))
        for name, value in bound.items()
    }
    ends: list[Edge] = []
    cx.node = node
    try:
        flow.follow(cx, lambda: calls.inline(cx, node, function, None, parameters), ends)
        for end in ends:
            before = cx.lessons.return_types.get(key)
            returned = join(before, end.value.type) if before else at_run_time(end.value.type)
            if returned != before:
                cx.lessons.return_types[key] = returned
                raise StartAgain
            cx.resume(end)
            parts, places = convert(cx, end.value, returned).parts, _words(code, "%out", returned)
            for llvm, part, place in zip(returned.layout, parts, places, strict=True):
                code.do(f"store {llvm} {part}, ptr {place}")
            code.do("ret i64 0")
    finally:
        cx.code, cx.variables, cx.frame, cx.depth, cx.changing = around
    head = ", ".join(["ptr %links, ptr %used, ptr %out, i64 %depth", *_typed(parameters)])
    code.finish(f"internal i64 {cx.routines[key]}({head})")
