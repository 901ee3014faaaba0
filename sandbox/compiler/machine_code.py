"""The IR for `runtime/machine.py`."""

from __future__ import annotations

from sandbox.compiler.context import Context
from sandbox.compiler.convert import as_int
from sandbox.compiler.memory import element
from sandbox.compiler.runtime.native import architecture
from sandbox.compiler.values import INT, NONE, Value

# The intrinsic, its parameters and its arguments.
_HINTS = {"x86_64": ("x86.sse2.pause", "", ""), "aarch64": ("aarch64.hint", "i32", "i32 1")}


def call_at(
    cx: Context, address: Value, a: Value, b: Value, c: Value, d: Value, e: Value, f: Value
) -> Value:
    function = cx.code.compute(f"inttoptr i64 {as_int(cx, address)} to ptr")
    operands = ", ".join(f"i64 {as_int(cx, each)}" for each in (a, b, c, d, e, f))
    return Value(INT, (cx.code.compute(f"call i64 {function}({operands})"),))


def _word(cx: Context, array: Value, at: Value) -> str:
    _, llvm, place = element(cx, array, at)
    assert llvm == "i64"
    return place.partition(",")[0]


def read_at_once(cx: Context, array: Value, at: Value) -> Value:
    place = _word(cx, array, at)
    return Value(INT, (cx.code.compute(f"load atomic i64, {place} seq_cst, align 8"),))


def at_once(operation: str, cx: Context, array: Value, at: Value, value: Value) -> Value:
    operands = f"{_word(cx, array, at)}, i64 {as_int(cx, value)}"
    return Value(INT, (cx.code.compute(f"atomicrmw {operation} {operands} seq_cst, align 8"),))


def relax(cx: Context) -> Value:
    if hint := _HINTS.get(architecture()):
        name, parameters, arguments = hint
        cx.code.module.declarations[name] = f"declare void @llvm.{name}({parameters})"
        cx.code.do(f"call void @llvm.{name}({arguments})")
    return NONE
