"""Notices about code that loads and runs, and probably does not do what was meant."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Iterator, Sequence

from sandbox.behaviour.syntax.analysis import (
    AGENT_FUNCTIONS,
    FUNCTIONS,
    LIBRARIES,
    MARK,
    names_read,
    nodes_in,
    walked,
)
from sandbox.behaviour.syntax.drawing_advice import drawing_advice
from sandbox.behaviour.syntax.sound_advice import sound_advice
from sandbox.parsing import remembered

Advice = Iterator[tuple[int, str]]  # the line, and what to say
_OTHER_TOOLKITS = dict.fromkeys(("step", "go", "tick", "run", "main", "move", "advance"), "act")
_OTHER_TOOLKITS |= {"__init__": "init", "initialise": "init", "initialize": "init", "start": "init"}
_MERE_VALUES = (ast.BinOp, ast.Tuple, ast.Name, ast.Attribute, ast.Dict, ast.List)
_QUESTIONS = ("chance", "won", "neighbours", "within", "nearest")


def advice_on(tree: ast.Module, rounds: Sequence[str], has_agents: bool) -> Advice:
    return iter(_all_advice(tree, tuple(rounds), has_agents))


@remembered
def _all_advice(
    tree: ast.Module, rounds: Sequence[str], has_agents: bool
) -> Sequence[tuple[int, str]]:
    return list(_advice(tree, rounds, has_agents))


def _advice(tree: ast.Module, rounds: Sequence[str], has_agents: bool) -> Advice:
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    yield from _near_misses(tree, [each for each in functions if each.name not in rounds], rounds)
    yield from _without_effect(tree)
    yield from _never_moving(tree)
    yield from _never_asking(tree)
    yield from drawing_advice(tree)
    yield from sound_advice(tree)
    for call in nodes_in(tree, ast.Call):
        if isinstance(call.func, ast.Name) and call.func.id in rounds:
            yield call.lineno, f"{call.func.id}() is a round, and runs without this call as well"
    for_agents = [each for each in functions if each.name in (*AGENT_FUNCTIONS, *rounds)]
    yield from _returning(tree, for_agents)
    for function in () if has_agents else for_agents:
        yield function.lineno, f"rules have no agents, so nothing calls {function.name}()"
    if not rounds and not any(function.name in FUNCTIONS for function in functions):
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and node.name not in names_read(tree):
                yield node.lineno, "a behaviour is plain functions, such as act(me, world)"


def _near_misses(
    tree: ast.Module, functions: list[ast.FunctionDef], rounds: Sequence[str]
) -> Advice:
    """Functions that nothing calls, whose names look meant for the world to call."""
    used = names_read(tree)
    defined = {*rounds, *(each.name for each in functions)}
    missing = [name for name in FUNCTIONS if name not in defined]
    for function in functions:
        name = function.name
        if name in FUNCTIONS or name in used or _looks_like_a_button(function):
            continue
        close = difflib.get_close_matches(name.lower(), missing, n=1, cutoff=0.7)
        if meant := next(iter(close), _OTHER_TOOLKITS.get(name)):
            advice = f"did you mean {meant!r}?" if meant in missing else f"call it from {meant}()"
            yield function.lineno, f"nothing calls {name}(); {advice}"
        elif [each.arg for each in function.args.args] == ["me", "world"]:
            yield function.lineno, f"nothing calls {name}(); call it from act(), or mark it @{MARK}"


def _looks_like_a_button(function: ast.FunctionDef) -> bool:
    return bool(function.decorator_list) and len(function.args.args) == 1


def _without_effect(tree: ast.Module) -> Advice:
    sorts = (ast.Expr, ast.If, ast.While, ast.IfExp, ast.Call)
    for node in [each for each in walked(tree) if type(each) in sorts]:
        match node:
            case ast.Expr(ast.Attribute(attr="die" | "spawn" | "stop") as named):
                yield node.lineno, f"{ast.unparse(named)} does nothing until it is called with ()"
            case ast.Expr(ast.Call(ast.Attribute(vec, "turned" | "unit" | "limit" as name))):
                held = ast.unparse(vec)
                yield node.lineno, f"{name}() gives a new Vec; keep it: {held} = {held}.{name}(…)"
            case ast.Expr(ast.Compare(ops=[ast.Eq()])):
                yield node.lineno, "== only compares; to set something, write ="
            case ast.Expr(ast.BinOp() as value) if _only_reads(value):
                yield node.lineno, f"{ast.unparse(value)} is thrown away; keep it with = or +="
            case ast.If(test) | ast.While(test) | ast.IfExp(test):
                for method in _uncalled(test):
                    yield test.lineno, f"{method} is always true until it is called with ()"
            case ast.Call(ast.Attribute(attr="chance"), [ast.Constant(int() | float() as p)]):
                if p > 1:
                    yield node.lineno, f"a chance is from 0 to 1, so chance({p}) is always true"


def _only_reads(value: ast.expr) -> bool:
    """A call may be there for what it does, and so may a bare `1 / 0`."""
    return bool(nodes_in(value, ast.Name)) and not nodes_in(value, ast.Call)


def _uncalled(test: ast.expr) -> Iterator[str]:
    """The agent's questions that a condition names, and does not ask."""
    match test:
        case ast.Attribute(ast.Name("me"), name) if name in _QUESTIONS:
            yield f"me.{name}"
        case ast.UnaryOp(ast.Not(), operand):
            yield from _uncalled(operand)
        case ast.BoolOp(values=values):
            for value in values:
                yield from _uncalled(value)


def _never_moving(tree: ast.Module) -> Advice:
    """Attempts at a move, in a file that never sets `pos`."""
    attributes = nodes_in(tree, ast.Attribute)
    stored = [node for node in attributes if isinstance(node.ctx, ast.Store)]
    if any(node.attr == "pos" for node in stored):
        return
    # A file that reads `pos` knows of it, and means something else by its own `x`.
    knows = any(node.attr == "pos" for node in attributes)
    for node in stored:
        if _is_own(node) and node.attr in (["position"] if knows else ["position", "x"]):
            yield node.lineno, f"me.{node.attr} is only a field; to move, set me.pos"
            return


def _is_own(node: ast.Attribute) -> bool:
    return isinstance(node.value, ast.Name) and node.value.id == "me"


def _never_asking(tree: ast.Module) -> Advice:
    """Answers read in a file that asks nothing, and has no module that could ask for it."""
    modules = [each.name for node in nodes_in(tree, ast.Import) for each in node.names]
    modules += [node.module or "" for node in nodes_in(tree, ast.ImportFrom)]
    if any(name.partition(".")[0] not in LIBRARIES for name in modules):
        return
    attributes = nodes_in(tree, ast.Attribute)
    for answer, question in (("granted", "intend"), ("won", "claim")):
        lines = [node.lineno for node in attributes if node.attr == answer and _is_own(node)]
        if lines and all(node.attr != question for node in attributes):
            yield min(lines), f"me.{answer} is always false until sense() calls me.{question}()"


def _returning(tree: ast.Module, functions: list[ast.FunctionDef]) -> Advice:
    """A last line that returns a place or a state, as other toolkits ask."""
    used = names_read(tree)
    for function in functions:
        last = function.body[-1]
        if function.name in used:
            continue
        # A call may be there for what it does, as in `return me.die()`.
        if isinstance(last, ast.Return) and isinstance(last.value, _MERE_VALUES):
            yield last.lineno, f"nothing uses what {function.name}() returns; set me.pos or a field"
