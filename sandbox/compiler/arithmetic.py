"""Operators on numbers, with Python's results where LLVM's would differ."""

from __future__ import annotations

import sys

from sandbox.compiler import calls
from sandbox.compiler.builder import float_literal
from sandbox.compiler.context import Context
from sandbox.compiler.convert import as_float, as_int, in_registers
from sandbox.compiler.library import numeric
from sandbox.compiler.values import BOOL, FLOAT, INT, Value, class_of, const

_FLOAT_OPS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}
_WRITTEN_OUT = {"mod": numeric.float_mod, "floordiv": numeric.float_floordiv}
# These rely on the accuracy of the pow that glibc and musl share.
_QUICK_POWERS = {2: numeric.squared, 0.5: numeric.rooted} if sys.platform == "linux" else {}
_BITWISE = ("and", "or", "xor")
_SIGNED = {"eq": "eq", "ne": "ne", "lt": "slt", "le": "sle", "gt": "sgt", "ge": "sge"}
_ORDERED = {"eq": "oeq", "ne": "une", "lt": "olt", "le": "ole", "gt": "ogt", "ge": "oge"}
_OVERFLOW = "an int passed 64 bits"


def binary(cx: Context, op: str, a: Value, b: Value) -> Value:
    if float in (class_of(a), class_of(b)):
        return _on_floats(cx, op, a, b)
    if op == "truediv":
        return _on_floats(cx, op, _exact_float(cx, a), _exact_float(cx, b))
    if op == "pow":
        return calls.call(cx, const(numeric.int_power), [a, b])
    if op in _BITWISE and class_of(a) is class_of(b) is bool:
        x, y = in_registers(cx, a).register, in_registers(cx, b).register
        return Value(BOOL, (cx.code.compute(f"{op} i1 {x}, {y}"),))
    return Value(INT, (_on_ints(cx, op, as_int(cx, a), as_int(cx, b)),))


def _on_floats(cx: Context, op: str, a: Value, b: Value) -> Value:
    x, y = as_float(cx, a), as_float(cx, b)
    if op in ("truediv", "mod", "floordiv") and cx.frame.checked:
        cx.code.require(cx.code.compute(f"fcmp une double {y}, 0.0"))
    if op in _FLOAT_OPS:
        return Value(FLOAT, (cx.code.compute(f"{_FLOAT_OPS[op]} double {x}, {y}"),))
    if op in _WRITTEN_OUT:
        return calls.call(cx, const(_WRITTEN_OUT[op]), [Value(FLOAT, (x,)), Value(FLOAT, (y,))])
    if op == "pow" and b.known and b.constant in _QUICK_POWERS:
        return calls.call(cx, const(_QUICK_POWERS[b.constant]), [Value(FLOAT, (x,))])
    if op == "pow":
        return from_libm(cx, "pow", x, y)
    cx.fault()


def _on_ints(cx: Context, op: str, x: str, y: str) -> str:
    code, checked = cx.code, cx.frame.checked
    if op == "add" and (small := sum_in_a_byte(cx, x, y)):
        return small
    if op in _BITWISE or (op in ("add", "sub", "mul") and not checked):
        return code.compute(f"{op} i64 {x}, {y}")
    if op in ("add", "sub") and cx.in_inner_row:  # LLVM cannot vectorise its own test
        result = code.compute(f"{op} i64 {x}, {y}")
        second = code.compute(f"xor i64 {y}, {result if op == 'add' else x}")
        signs = code.compute(f"and i64 {code.compute(f'xor i64 {x}, {result}')}, {second}")
        block, fits = code.block, code.compute(f"icmp sge i64 {signs}, 0")
        code.require(fits, why=_OVERFLOW)
        cx.overflow_tests.append((block, fits, code.block))
        return result
    if op in ("add", "sub", "mul"):
        both = code.call("{i64, i1}", f"llvm.s{op}.with.overflow.i64", ("i64", x), ("i64", y))
        overflowed = code.compute(f"extractvalue {{i64, i1}} {both}, 1")
        code.require(code.compute(f"xor i1 {overflowed}, true"), why=_OVERFLOW)
        return code.compute(f"extractvalue {{i64, i1}} {both}, 0")
    if op in ("floordiv", "mod"):
        return _divide(cx, op, x, y)
    if op not in ("lshift", "rshift"):
        cx.fault()
    if not checked:
        return code.compute(f"{'shl' if op == 'lshift' else 'lshr'} i64 {x}, {y}")
    if op == "rshift":
        code.require(code.compute(f"icmp sge i64 {y}, 0"))
        by = code.call("i64", "llvm.smin.i64", ("i64", y), ("i64", "63"))
        return code.compute(f"ashr i64 {x}, {by}")
    code.require(code.compute(f"icmp ult i64 {y}, 64"), why=_OVERFLOW)
    shifted = code.compute(f"shl i64 {x}, {y}")
    back = code.compute(f"ashr i64 {shifted}, {y}")
    code.require(code.compute(f"icmp eq i64 {back}, {x}"), why=_OVERFLOW)
    return shifted


def sum_in_a_byte(cx: Context, x: str, y: str) -> str | None:
    """If it must fit in one, and may be vectorised: eight times as many then go at once."""
    a, b, code = cx.bound(x), cx.bound(y), cx.code
    if not (cx.in_inner_row and cx.reading_bytes) or a is None or b is None or a + b > 127:
        return None
    x, y = (code.compute(f"trunc nuw i64 {each} to i8") for each in (x, y))
    total = code.compute(f"zext i8 {code.compute(f'add nuw nsw i8 {x}, {y}')} to i64")
    cx.bounds[total] = a + b
    return total


def _divide(cx: Context, op: str, x: str, y: str) -> str:
    """LLVM rounds a quotient towards zero, and Python rounds it down."""
    code = cx.code
    if cx.frame.checked:
        code.require(code.compute(f"icmp ne i64 {y}, 0"))
        code.require(code.compute(f"icmp ne i64 {x}, {-(1 << 63)}"))
    rest = code.compute(f"srem i64 {x}, {y}")
    signs_differ = code.compute(f"icmp slt i64 {code.compute(f'xor i64 {rest}, {y}')}, 0")
    too_high = code.compute(f"and i1 {signs_differ}, {code.compute(f'icmp ne i64 {rest}, 0')}")
    if op == "mod":
        return code.compute(f"add i64 {rest}, {code.select(too_high, 'i64', y, '0')}")
    quotient = code.compute(f"sdiv i64 {x}, {y}")
    return code.compute(f"sub i64 {quotient}, {code.compute(f'zext i1 {too_high} to i64')}")


def _exact_float(cx: Context, value: Value) -> Value:
    """Python divides ints exactly, which floats can do only up to 2**53."""
    if class_of(value) is int and cx.frame.checked:
        shifted = cx.code.compute(f"add i64 {as_int(cx, value)}, {1 << 53}")
        exact = cx.code.compute(f"icmp ule i64 {shifted}, {1 << 54}")
        cx.code.require(exact, why="an int in a division passed 2**53")
    return Value(FLOAT, (as_float(cx, value),))


def _outgrows_a_word(value: Value) -> bool:
    return value.known and class_of(value) is int and abs(value.constant) >= 1 << 63


def compare(cx: Context, op: str, a: Value, b: Value) -> Value:
    code, classes = cx.code, (class_of(a), class_of(b))
    if float in classes or _outgrows_a_word(a) or _outgrows_a_word(b):
        x, y = as_float(cx, a), as_float(cx, b)
        small = any(each.known and abs(each.constant) < 2**53 for each in (a, b))
        if int in classes and cx.frame.checked and not small:
            # Rounding an int to a float keeps the order, so only a large tie can be a false one.
            differ = code.compute(f"fcmp une double {x}, {y}")
            sure = code.compute(f"or i1 {differ}, {magnitude_below(cx, x, 2.0**53)}")
            code.require(sure, why="an int beyond 2**53 was compared with a float")
        return Value(BOOL, (code.compute(f"fcmp {_ORDERED[op]} double {x}, {y}"),))
    x, y = as_int(cx, a), as_int(cx, b)
    return Value(BOOL, (cx.code.compute(f"icmp {_SIGNED[op]} i64 {x}, {y}"),))


def unary(cx: Context, op: str, value: Value) -> Value:
    if value.type is not FLOAT:
        left = {"neg": 0, "pos": 0, "invert": -1}[op]
        return binary(cx, "add" if op == "pos" else "sub", const(left), value)
    if op == "invert":
        cx.fault()
    if op == "pos":
        return value
    return Value(FLOAT, (cx.code.compute(f"fneg double {value.register}"),))


def intrinsic(cx: Context, name: str, *operands: str) -> Value:
    arguments = [("double", operand) for operand in operands]
    return Value(FLOAT, (cx.code.call("double", f"llvm.{name}.f64", *arguments),))


def magnitude_below(cx: Context, x: str, limit: float) -> str:
    size = intrinsic(cx, "fabs", x).register
    return cx.code.compute(f"fcmp olt double {size}, {float_literal(limit)}")


def from_libm(cx: Context, name: str, *operands: str) -> Value:
    """Call the C library that Python calls. Whether inf or nan is an error is left to Python."""
    result = cx.code.call("double", name, *(("double", operand) for operand in operands))
    cx.code.require(magnitude_below(cx, result, float("inf")), why="the result is inf or nan")
    return Value(FLOAT, (result,))


def whole(cx: Context, rounding: str, value: Value) -> Value:
    """An int, by LLVM's `floor`, `ceil`, `trunc` or `roundeven`."""
    if class_of(value) is not float:
        return Value(INT, (as_int(cx, value),))
    rounded = as_float(cx, value)
    if rounding != "trunc":  # which the conversion does itself
        rounded = intrinsic(cx, rounding, rounded).register
    if cx.frame.checked:
        cx.code.require(magnitude_below(cx, rounded, 2.0**63), why=_OVERFLOW)
    return Value(INT, (cx.code.compute(f"fptosi double {rounded} to i64"),))
