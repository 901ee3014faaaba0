"""The fields that `init` would give an agent, told from its text, for a kind that has had none."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from types import FunctionType, ModuleType

from sandbox import parsing
from sandbox.behaviour.syntax.array_flow import GIVE_PLACES, KEEP_SHAPE
from sandbox.behaviour.version import Version
from sandbox.space.vec import Vec

_PLACES = ("pos", "zero")


def fields_of_init(version: Version, dims: int) -> dict[str, int]:
    """Each with its number of axes, or 0 if it is not plainly a Vec."""
    constants = {name: value for each in version.namespaces for name, value in each.items()}
    axes = {name: len(value) for name, value in constants.items() if isinstance(value, Vec)}
    fields: dict[str, int] = {}

    def axes_of(node: ast.expr) -> int:
        match node:
            case ast.Name(id=name):
                return axes.get(name, 0)
            case ast.Call(func=ast.Name(id="Vec"), args=[ast.Constant()]):
                return 1
            case ast.Call(func=ast.Name(id="Vec"), args=arguments):
                return len(arguments) if arguments[1:] else dims
            case ast.Call(func=ast.Attribute(attr=name)) if name in GIVE_PLACES:
                return dims
            case ast.Call(func=ast.Attribute(attr="choice"), args=[ast.Name(id=name)]):
                items = constants.get(name)
                first = items[0] if isinstance(items, list | tuple) and items else None
                return len(first) if isinstance(first, Vec) else 0
            case ast.Call(func=ast.Attribute(attr="choice"), args=[ast.List(e) | ast.Tuple(e)]):
                return max(map(axes_of, e), default=0)
            case ast.Call(func=ast.Attribute(attr=name, value=of)) if name in KEEP_SHAPE:
                return axes_of(of)
            case ast.Attribute(attr=name, value=of):
                if name in _PLACES or ast.unparse(node) == "world.size":
                    return dims
                return axes_of(of) if name in KEEP_SHAPE else fields.get(name, 0)
            case ast.BinOp(left=a, right=b) | ast.IfExp(body=a, orelse=b):
                return axes_of(a) or axes_of(b)
            case ast.UnaryOp(op=ast.USub() | ast.UAdd(), operand=of):
                return axes_of(of)
        return 0

    def bind(target: ast.expr, value: ast.expr | None, selves: set[str]) -> None:
        match target:
            case ast.Name(id=name):
                axes[name] = axes_of(value) if value else 0
            case ast.Attribute(value=ast.Name(id=owner), attr=name) if owner in selves:
                fields[name] = fields.get(name) or (axes_of(value) if value else 0)
            case ast.Tuple(elts=targets):
                values = value.elts if isinstance(value, ast.Tuple) else []
                for place, each in enumerate(targets):
                    bind(each, values[place] if len(values) == len(targets) else None, selves)

    for function, is_init in _functions_behind_init(version):
        selves = {"me", *(each.arg for each in function.args.args[:1] if is_init)}
        nodes = (n for n in ast.walk(function) if isinstance(n, ast.Assign | ast.AnnAssign))
        for node in sorted(nodes, key=lambda n: (n.lineno, n.col_offset)):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                bind(target, node.value, selves)
    return fields


def _functions_behind_init(version: Version) -> Iterator[tuple[ast.FunctionDef, bool]]:
    """`init` and the users' functions that it calls by name, in whichever module."""
    init = version.functions.get("init")
    queue, texts = [init] if isinstance(init, FunctionType) else [], version.source.texts
    for function in queue:
        code = function.__code__
        for node in ast.walk(parsing.parse(texts.get(code.co_filename, ""))):
            if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
                yield node, function is init
        named = [function.__globals__.get(name) for name in code.co_names]
        modules = [vars(each) for each in named if isinstance(each, ModuleType)]
        named += [module.get(name) for module in modules for name in code.co_names]
        for each in named:
            if isinstance(each, FunctionType) and each.__code__.co_filename in texts:
                queue += [] if each in queue else [each]
