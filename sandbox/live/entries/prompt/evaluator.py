"""Running a REPL entry's text, and saying what came of it."""

from __future__ import annotations

import ast
import linecache
import reprlib
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType
from typing import Any
from weakref import ref

from sandbox import parsing
from sandbox.behaviour.remedies import remedy
from sandbox.engine import Engine
from sandbox.errors import Problem, SandboxError
from sandbox.live.entries.prompt.hints import for_missing_name
from sandbox.live.logical_lines import dedent
from sandbox.process.printing import clipped
from sandbox.process.stacks import is_users

LONGEST_REPR = 20_000
FRAMES_SHOWN = 12
_CHECK = "__interrupted__"


class _Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlist = self.maxtuple = self.maxset = self.maxfrozenset = 200
        self.maxdict = self.maxdeque = 200
        self.maxstring = self.maxother = self.maxlong = LONGEST_REPR
        self.maxlevel = 12

    def repr_dict(self, value: dict[Any, Any], level: int) -> str:
        small = len(value) <= self.maxdict  # and so can keep its order, which reprlib sorts away
        return repr(value) if small else super().repr_dict(value, level)

    def repr_instance(self, value: object, level: int) -> str:
        return repr(value)  # reprlib would hide an exception


def brief(value: object) -> str | None:
    """A result as it is shown."""
    return None if value is None else clipped(_Brief().repr(value), LONGEST_REPR)


def as_written(code: str) -> str:
    """An editor's selection, as it would stand at the top of a file."""
    text = code.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return dedent(text).rstrip() + "\n"


class _Interruptible(ast.NodeTransformer):
    """Starts each `except` and each turn of a `while` with a check, so none swallows Ctrl-C."""

    def _checked(self, node: ast.ExceptHandler | ast.While) -> ast.AST:
        self.generic_visit(node)
        check = ast.Expr(ast.Call(ast.Name(_CHECK, ast.Load()), [], []))
        node.body.insert(0, ast.copy_location(check, node.body[0]))
        return node

    visit_ExceptHandler = visit_While = _checked


def _with_inner(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner(constant)


class Evaluator:
    def __init__(self, names: dict[str, Any], check: Callable[[], None], entries: int = 0) -> None:
        """`check` raises once the running entry must end."""
        self.names = names | {"__name__": "__main__", _CHECK: check}
        self.entries = entries
        self._code: dict[str, list[ref[CodeType]]] = {}  # of each entry whose text is kept

    @property
    def file(self) -> str:
        """What tracebacks call the latest entry."""
        return f"<repl {self.entries}>"

    def admit(self, code: str) -> str:
        """Number an entry and keep its text, where tracebacks and `inspect` will look for it.

        An earlier entry's is kept for as long as any function that it defined.
        """
        for file in [file for file, code in self._code.items() if not any(c() for c in code)]:
            del self._code[file]
            linecache.cache.pop(file, None)
        self.entries += 1
        self._code[self.file] = []
        text = as_written(code)
        lines = [line + "\n" for line in text.split("\n")[:-1]]
        linecache.cache[self.file] = (len(text), None, lines, self.file)
        return text

    def run(self, text: str) -> str | None:
        """The repr of the admitted entry's last expression, if it ends in one with a value."""
        tree = ast.fix_missing_locations(_Interruptible().visit(parsing.parse(text, self.file)))
        last = tree.body[-1] if tree.body else None
        ending = None
        if isinstance(last, ast.Expr):
            tree.body.pop()
            ending = self._compiled(ast.Expression(last.value), "eval")
        exec(self._compiled(tree, "exec"), self.names)
        value = ending and eval(ending, self.names)
        if value is not None:
            self.names["_"] = value
        return brief(value)

    def _compiled(self, tree: ast.Module | ast.Expression, mode: str) -> CodeType:
        code = compile(tree, self.file, mode, dont_inherit=True)
        self._code[self.file] += map(ref, _with_inner(code))
        return code

    def explain(self, error: BaseException, engine: Engine, cause: str | None = None) -> Problem:
        """The failure as the user should read it: beginning at their line, without our frames."""
        frames = [f for f in traceback.extract_tb(error.__traceback__) if is_users(f.filename)]
        file, line, source = self.file, None, ""
        if frames:
            file, line, source = frames[-1].filename, frames[-1].lineno, frames[-1].line or ""
        ending = "".join(traceback.format_exception_only(error)).rstrip()
        message = cause or ending
        if isinstance(error, SyntaxError):
            file, line = error.filename or file, error.lineno or line
            source, message = (error.text or "").strip(), f"{type(error).__name__}: {error.msg}"
        elif cause:
            ending = cause
        elif isinstance(error, SandboxError):
            public = next(
                each for each in type(error).__mro__ if each.__module__ == "sandbox.errors"
            )
            message = ending = f"{public.__name__}: {error}"
        elif isinstance(error, SystemExit):
            message = ending = "SystemExit: an entry cannot end the sandbox; Ctrl-D leaves the REPL"
        elif frames:
            with suppress(Exception):  # the entry has yet to be undone, with or without advice
                message = ending = ending + self._remedy(error, ending, source, engine)
        if len(frames) > FRAMES_SHOWN:
            frames[FRAMES_SHOWN // 2 : -FRAMES_SHOWN // 2] = []
        shown = clipped("".join(traceback.format_list(frames)) + ending, LONGEST_REPR)
        message, source = clipped(message, 2000), clipped(source)
        return Problem(message, file, line, tick=engine.tick, source=source, traceback=shown)

    def _remedy(self, error: BaseException, message: str, source: str, engine: Engine) -> str:
        walked = traceback.walk_tb(error.__traceback__)
        *_, frame = (each for each, _ in walked if is_users(each.f_code.co_filename))
        if type(error) is NameError and error.name and frame.f_globals is self.names:
            return for_missing_name(error.name, self.names, engine)
        return remedy(error, message, frame, source)
