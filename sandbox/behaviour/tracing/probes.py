"""A copy of a file's functions in which each statement reports what it does.

A probe is handed each value as the code uses it, so nothing is worked out twice. Unlike
`sys.settrace`, this sees a write that waits for update, and leaves a debugger's hook alone.
"""

from __future__ import annotations

import ast
import warnings
from collections.abc import Iterator
from types import CodeType
from typing import Any

from sandbox.behaviour.syntax.analysis import name_called, nodes_in
from sandbox.behaviour.syntax.rewrite import rewritten
from sandbox.behaviour.syntax.trees import copied
from sandbox.parsing import remembered

NEW_PROBE = "__new_probe__"  # a built-in, which each function calls as it starts
PROBE = "__probe__"  # and the local that holds what it gave
CodeKey = tuple[str, int, tuple[str, ...]]

_CHANGING = {"append", "appendleft", "extend", "extendleft", "insert", "add", "update", "clear"}
_CHANGING |= {"pop", "popleft", "popitem", "remove", "discard", "setdefault", "subtract"}
_CHANGING |= {"sort", "reverse", "rotate", "fill"}
# These have scopes of their own; and Python 3.11 does not know where an f-string's parts are.
_UNPROBED = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.JoinedStr)
_PARTS = (ast.Attribute, ast.Subscript)


def key_of(code: CodeType) -> CodeKey:
    return code.co_name, code.co_firstlineno, code.co_freevars


@remembered
def probed_code(tree: ast.Module, file: str, text: str) -> dict[CodeKey, CodeType]:
    """That of each `def`, with the same lines and the same meaning."""
    probed = copied(tree)
    _Prober(tree, text).definitions_in(probed)
    runnable = rewritten(ast.fix_missing_locations(probed), file)
    with warnings.catch_warnings(action="ignore"):
        module = compile(runnable, file, "exec", dont_inherit=True)
    return {key_of(code): code for code in _within(module) if PROBE in code.co_varnames}


def _within(code: CodeType) -> Iterator[CodeType]:
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield each
            yield from _within(each)


def _tell(method: str, at: ast.AST, *arguments: Any) -> ast.expr:
    given = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    function = ast.Attribute(ast.Name(PROBE, ast.Load()), method, ast.Load())
    return _on_line_of(at, ast.Call(function, given, []))


def _told(method: str, at: ast.AST, *arguments: Any) -> ast.stmt:
    return _on_line_of(at, ast.Expr(_tell(method, at, *arguments)))


def _on_line_of(at: Any, node: Any) -> Any:
    node.lineno = node.end_lineno = at.lineno
    node.col_offset = node.end_col_offset = at.col_offset
    return node


def _names_set(at: ast.AST, *targets: ast.AST | None) -> list[ast.stmt]:
    names = [name for target in targets for name in _names_in(target)]
    return [_told("has_set", at, name, ast.Name(name, ast.Load())) for name in names]


def _names_in(target: ast.AST | None) -> list[str]:
    match target:
        case ast.Name(name) | ast.ExceptHandler(name=str(name)):
            return [name]
        case ast.Tuple(parts) | ast.List(parts):
            return [name for part in parts for name in _names_in(part)]
        case ast.Starred(part):
            return _names_in(part)
        case ast.pattern():
            bound = (vars(each).get("name") or vars(each).get("rest") for each in ast.walk(target))
            return [*dict.fromkeys(filter(None, bound))]
    return []


class _Prober:
    """It changes the tree that it is given."""

    def __init__(self, tree: ast.Module, text: str) -> None:
        self._lines = text.split("\n")
        aliases = nodes_in(tree, ast.alias)
        self._imported = {each.asname or each.name.partition(".")[0] for each in aliases}

    def _written(self, node: ast.expr) -> str:
        if node.lineno != node.end_lineno:
            return ast.unparse(node)
        return self._lines[node.lineno - 1].encode()[node.col_offset : node.end_col_offset].decode()

    def definitions_in(self, node: ast.AST) -> None:
        if isinstance(node, ast.FunctionDef):
            start = int(ast.get_docstring(node) is not None)
            new = ast.Call(ast.Name(NEW_PROBE, ast.Load()), [], [])
            first = _on_line_of(node, ast.Assign([ast.Name(PROBE, ast.Store())], new))
            node.body[start:] = [first, *self._block(node.body[start:])]
        elif not isinstance(node, ast.expr):
            for child in ast.iter_child_nodes(node):
                self.definitions_in(child)

    def _block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return [made for each in statements for made in self._statement(each)]

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        begin, after = _told("begin", node, node.lineno), list[ast.stmt]()
        match node:
            case ast.If() | ast.While():
                test = [_tell("begin", node, node.lineno), self._value(node.test, operand=True)]
                node.test = ast.copy_location(ast.BoolOp(ast.And(), test), node.test)
                node.body = [_told("went", node, True), *self._block(node.body)]
                node.orelse = [_told("went", node, False), *self._block(node.orelse)]
                return [node]
            case ast.For():
                node.iter = self._value(node.iter)
                each = [_told("next_item", node, node.lineno), *_names_set(node, node.target)]
                node.body = each + self._block(node.body)
                node.orelse = self._block(node.orelse)
                begin = _told("begin_loop", node, node.lineno)
            case ast.Try() | ast.TryStar():
                node.body, node.orelse = self._block(node.body), self._block(node.orelse)
                node.finalbody = self._block(node.finalbody)
                for handler in node.handlers:
                    caught = [_told("caught", handler, handler.lineno)]
                    handler.body = caught + _names_set(handler, handler) + self._block(handler.body)
                return [node]
            case ast.With():
                names = _names_set(node, *(item.optional_vars for item in node.items))
                node.body = names + self._block(node.body)
            case ast.Match():
                node.subject = self._value(node.subject)
                for case in node.cases:
                    at = case.pattern
                    chosen = [_told("begin", at, at.lineno), _told("went", at, True)]
                    case.body = chosen + _names_set(at, at) + self._block(case.body)
            case ast.Assign():
                after = _names_set(node, *node.targets)
                node.targets = [*map(self._target, node.targets)]
                node.value = self._value(node.value)
            case ast.AugAssign() | ast.AnnAssign() if node.value:
                after = _names_set(node, node.target)
                node.target, node.value = self._target(node.target), self._value(node.value)
            case ast.Return():
                node.value = _tell("returning", node, self._value(node.value))
            case ast.Expr():
                node.value = self._value(node.value)
            case ast.Assert():
                node.test = self._value(node.test, operand=True)
            case ast.Delete():
                for item in node.targets:
                    if isinstance(item, ast.Subscript):
                        item.value = self._changing(item.value)
            case ast.Import() | ast.ImportFrom():
                after = [_told("imported", node)]
            case ast.Nonlocal() | ast.Global():
                return [node]
            case _:
                self.definitions_in(node)
        return [begin, node, *after]

    def _target(self, node: Any) -> Any:
        if isinstance(node, (ast.Tuple, ast.List)):
            node.elts = [*map(self._target, node.elts)]
        elif isinstance(node, ast.Starred):
            node.value = self._target(node.value)
        elif isinstance(node, _PARTS):
            written = self._written(node)
            self._inside(node)
            node.value = _tell("storing", node, written, node.value)
        return node

    def _changing(self, owner: ast.expr) -> ast.expr:
        written = self._written(owner)
        return _tell("changing", owner, written, self._inside(owner))

    def _value(self, node: Any, operand: bool = False) -> Any:
        """What a call gives is of interest where the line goes on to compare or combine it."""
        if isinstance(node, ast.NamedExpr):
            node.value = _tell("has_set", node, node.target.id, self._value(node.value))
            return node
        called = isinstance(node, ast.Call) and name_called(node) not in ("keys", "items")
        if isinstance(node, (ast.Name, *_PARTS)) or (called and operand):
            written = self._written(node)
            return _tell("reading", node, written, self._inside(node))
        return self._inside(node)

    def _inside(self, node: Any) -> Any:
        """The loader knows calls by their names, so no probe comes between those."""
        match node:
            case ast.Attribute():
                node.value = self._inside(node.value)
            case ast.Subscript():
                node.value, node.slice = self._inside(node.value), self._value(node.slice)
            case ast.Call(ast.Attribute(owner, name) as method) if self._may_change(owner, name):
                method.value = self._changing(owner)
                self._arguments(node)
            case ast.Call():
                node.func = self._inside(node.func)
                self._arguments(node)
            case ast.NamedExpr():
                return self._value(node)
            case ast.AST() if not isinstance(node, _UNPROBED):
                operand = isinstance(node, (ast.Compare, ast.BoolOp, ast.BinOp, ast.UnaryOp))
                for name, child in ast.iter_fields(node):
                    if isinstance(child, ast.expr):
                        setattr(node, name, self._value(child, operand))
                    elif isinstance(child, list):
                        child[:] = [self._value(each, operand) for each in child]
        return node

    def _arguments(self, call: ast.Call) -> None:
        call.args = [*map(self._value, call.args)]
        for keyword in call.keywords:
            keyword.value = self._value(keyword.value)

    def _may_change(self, owner: ast.expr, method: str) -> bool:
        """Whether it looks like a change to a container, and not like `np.add` or `np.sort`."""
        while isinstance(owner, _PARTS):
            owner = owner.value
        return (
            method in _CHANGING and isinstance(owner, ast.Name) and owner.id not in self._imported
        )
