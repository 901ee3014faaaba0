"""Notices about colours, shapes and headings that are written in a way that is not drawn."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from sandbox import colours, shapes
from sandbox.behaviour.syntax.analysis import name_called, nodes_in

_GIVE_NUMBERS = {"uniform", "randint", "random", "randrange", "gauss", "atan2", "radians"}


def drawing_advice(tree: ast.Module) -> Iterator[tuple[int, str]]:
    written = list(colours.written_in(tree, "shape"))
    for line, text in written:
        if slip := shapes.complaint(text):
            yield line, slip
    pointed = any(text in ("arrow", "triangle") for _, text in written)
    for node in nodes_in(tree, ast.Assign):
        match node.targets, node.value:
            case [ast.Attribute(ast.Name("me"), "heading")], value if pointed:
                if _is_number(value):
                    way = "Vec.from_angle(degrees) gives one"
                elif isinstance(value, ast.Tuple | ast.List):
                    way = f"write Vec({', '.join(map(ast.unparse, value.elts))})"
                else:
                    continue
                yield node.lineno, f"a shape points along a heading only if that is a Vec; {way}"
            case [ast.Attribute(ast.Name("me"), "colour" | "color")], ast.Constant(
                int(number) | float(number)
            ) if number > 1:
                said = f"a colour's number runs from 0 to 1, so {number} is drawn as 1"
                yield node.lineno, f"{said}; or give a name, such as 'red'"


def _is_number(value: ast.expr) -> bool:
    match value:
        case ast.Constant(int() | float()):
            return True
        case ast.UnaryOp(_, operand):
            return _is_number(operand)
        case ast.BinOp(left, _, right):
            return _is_number(left) and _is_number(right)
    return isinstance(value, ast.Call) and name_called(value) in _GIVE_NUMBERS
