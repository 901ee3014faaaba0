"""Text sent from an editor to a kind: whose code it is for, and what is wrong with it."""

from __future__ import annotations

import ast
import builtins
import os
import symtable
import warnings
from collections.abc import Iterator
from pathlib import Path

from sandbox import parsing
from sandbox.behaviour.source import Source
from sandbox.behaviour.splicing import DEFINITIONS
from sandbox.behaviour.syntax import analysis
from sandbox.behaviour.syntax.trees import tree_of
from sandbox.behaviour.tracebacks import line_of
from sandbox.behaviour.typed_functions import with_text
from sandbox.engine import Engine, Role
from sandbox.errors import BehaviourError, InputError, did_you_mean
from sandbox.live.entries.prompt.evaluator import as_written
from sandbox.live.logical_lines import logical_lines

SENT = "<sent>"
MOST_STATEMENTS = 500  # at its top level; each is compared with all of the behaviour's
_A_PART = "this is from inside a function or class; send the whole of that"


def roles_meant(engine: Engine, name: str) -> list[Role]:
    """A kind, with its namesakes in nested worlds; or else every kind that runs that file."""
    roles = list(engine.behaviours.roles())
    rules = (role for role in roles if name == "rules" and role.kind is None)
    if first := next((role for role in roles if role.name == name), None) or next(rules, None):
        return [role for role in roles if (role.name, role.file) == (first.name, first.file)]
    if found := [role for role in roles if role.file and _is_file(role.file, name)]:
        if len(files := sorted({os.path.realpath(role.file or "") for role in found})) > 1:
            raise InputError(f"{name} could be {' or '.join(files)}; give its path")
        return found
    for role in roles:
        if role.version and any(_is_file(file, name) for file in role.version.source.helpers):
            raise InputError(f"{Path(name).name} is a module that {role.name} imports; save it")
    known = [*dict.fromkeys(role.name for role in roles)]
    hint = did_you_mean(name, known) or f"; there are: {', '.join(known) or 'none yet'}"
    raise InputError(f"no kind is called {name!r}, or runs a file of that name{hint}")


def _is_file(file: str, name: str) -> bool:
    path = Path(file)
    return name in (path.name, path.stem) or os.path.realpath(name) == os.path.realpath(file)


def send_to(engine: Engine, roles: list[Role], code: str) -> str:
    """To all of them or to none. Returns what came of it."""
    text = as_written(code)
    tree = _parsed(
        text, indented=any(each.indent for each in logical_lines(code.lstrip("\ufeff"))[:1])
    )
    sources, lines = {}, {}
    for role in roles:
        old = role.version.source if role.version else Source("", "")
        source, given = with_text(old, "", text)
        _check_names(tree, text, old, source)
        source.file = role.file_for(source.text)
        sources[role], lines[role] = source, given
    names = [name for each in tree.body for name in sorted(analysis.names_bound(each))]
    changed = {
        name for each in tree.body if not _is_definition(each) for name in analysis.altered(each)
    }
    if not (names or changed):
        raise InputError("there is no function or constant in this text", SENT, 1)
    try:
        engine.behaviours.use_sent(sources, {*names, *changed})
    except BehaviourError as error:
        role = getattr(error, "role", None) or roles[0]
        source, file, line = sources[role], error.file, error.line
        if file == source.file and line in lines[role]:
            raise _refusal(error.message, text, lines[role][line]) from None
        shown = line_of(source.texts, file, line).strip()
        raise InputError(f"{error.message}\n    {shown}".rstrip(), file, line) from None
    engine.load_ahead()  # rather than on the beat
    numbers = {role.name: role.version.number for role in reversed(roles) if role.version}
    return "; ".join(f"{name}: version {number}" for name, number in reversed(numbers.items()))


def _is_definition(statement: ast.stmt) -> bool:
    return isinstance(statement, DEFINITIONS)


def _refusal(message: str, text: str, line: int | None) -> InputError:
    shown = line_of({SENT: text}, SENT, line).strip()
    return InputError(f"{message}\n    {shown}".rstrip(), SENT, line)


def _parsed(text: str, indented: bool) -> ast.Module:
    try:
        tree = tree_of(SENT, text)
        with warnings.catch_warnings(action="ignore"):  # only this finds a stray `return`
            compile(tree, SENT, "exec", dont_inherit=True)
    except BehaviourError as error:
        raise InputError(error.message, SENT, error.line) from None
    except SyntaxError as error:
        message = f"{type(error).__name__}: {error.msg}"
        begins_well = text.lstrip().startswith(("def ", "class ", "@"))
        if " outside " in error.msg or "not properly in loop" in error.msg:
            message = _A_PART
        elif indented and not begins_well:
            message += "; if this is from inside a function, send the whole of that"
        raise _refusal(message, text, error.lineno) from None
    if len(tree.body) > MOST_STATEMENTS:
        message = f"at most {MOST_STATEMENTS} statements can be sent at once; save the file instead"
        raise InputError(message, SENT, tree.body[MOST_STATEMENTS].lineno)
    return tree


def _check_names(tree: ast.Module, text: str, old: Source, new: Source) -> None:
    """Python would take a function's lines at the top of a file, and look for a name only later."""
    before, after = parsing.parse(old.text), parsing.parse(new.text)
    on_top, known = _bound(before), {*_bound(after), *new.objects, *vars(builtins)}
    known |= {name for node in analysis.nodes_in(after, ast.Global) for name in node.names}
    inner = {"me", "world", *_inner_names(before)} - on_top
    used, lacked = _globals_read(new.text), _globals_read(old.text) - on_top
    missing = _globals_read(text) - known if "*" not in known else {"me", "world"} - known
    for statement in tree.body:
        read = (each for each in analysis.nodes_in(statement, ast.Name) if each.id in missing)
        for name in sorted(read, key=lambda each: each.lineno):
            if name.id in inner and not _is_definition(statement):
                raise _refusal(_A_PART, text, name.lineno)
            # One that the code lacked already has done no harm so far.
            if not name.id.startswith("__") and name.id not in lacked:
                hint = did_you_mean(name.id, known) or "; send what defines it too"
                raise _refusal(
                    f"NameError: name {name.id!r} is not defined{hint}", text, name.lineno
                )
    bound = {name: each for each in reversed(tree.body) for name in analysis.names_bound(each)}
    of_use = on_top | used | {*analysis.FUNCTIONS}
    marked = any(getattr(each, "decorator_list", None) for each in tree.body)
    if bound and not (marked or bound.keys() & of_use) and (strays := bound.keys() & inner):
        raise _refusal(_A_PART, text, min(bound[name].lineno for name in strays))


def _bound(tree: ast.Module) -> set[str]:
    return set[str]().union(*map(analysis.names_bound, tree.body))


def _inner_names(tree: ast.Module) -> Iterator[str]:
    for definition in filter(_is_definition, tree.body):
        for node in analysis.walked(definition)[1:]:
            match node:
                case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name):
                    yield name


def _globals_read(text: str) -> set[str]:
    with warnings.catch_warnings(action="ignore"):
        tables = [symtable.symtable(text, SENT, "exec")]
    for table in tables:
        tables += table.get_children()
    symbols = (symbol for table in tables for symbol in table.get_symbols())
    return {each.get_name() for each in symbols if each.is_global() and each.is_referenced()}
