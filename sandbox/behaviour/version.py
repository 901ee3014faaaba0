"""One loaded version of a behaviour."""

from __future__ import annotations

import ast
import builtins
import inspect
import sys
import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from sandbox import parsing
from sandbox.behaviour import reading
from sandbox.behaviour.parameters import Parameters
from sandbox.behaviour.rewrite import rewritten
from sandbox.behaviour.runtime import make_builtins
from sandbox.behaviour.source import Source, read_python
from sandbox.compiler import sources
from sandbox.errors import BehaviourError


class Version:
    """A behaviour's module, with private copies of the modules beside it that it imports.

    Nothing comes from `sys.modules` or a `.pyc`, so a version never changes once it is loaded.
    """

    def __init__(self, source: Source, folders: Sequence[Path]) -> None:
        self.source = source
        self.number = 0
        self.proven = False  # it has completed a tick
        self.trees: dict[str, ast.Module] = {}
        self.functions: dict[str, Any] = {}
        self.programs: dict[str, Any] = {}  # the engine's machine code for each function
        self.sought: set[str] = set()  # files that would have satisfied an import
        self.folders = list(dict.fromkeys(folders))
        self._modules: dict[str, ModuleType] = {}
        self._builtins = make_builtins(self._import)

    def load(self) -> None:
        """Run the file. This enters users' code."""
        module = self._modules[self.source.name] = ModuleType(self.source.name)
        vars(module).update(self.source.lent)
        self._execute(module, self.source.file, self.source.text)
        vars(module).update(self.source.lent)
        self.parameters = Parameters(vars(module), self.tree, self.source.file, self.functions)
        for name in reading.FUNCTIONS:
            if callable(function := vars(module).get(name)):
                self._check_signature(name, function)
                self.functions[name] = function

    @property
    def namespaces(self) -> list[dict[str, Any]]:
        return [vars(module) for module in self._modules.values()]

    @property
    def tree(self) -> ast.Module:
        return self.trees[self.source.file]

    @cached_property
    def uses_random(self) -> bool:
        return reading.mentions_random(self.trees.values())

    @cached_property
    def definitions(self) -> dict[str, str]:
        """The text of each top-level function."""
        lines = self.source.text.split("\n")
        functions = (each for each in self.tree.body if isinstance(each, ast.FunctionDef))
        return {
            each.name: "\n".join(lines[each.lineno - 1 : each.end_lineno]) for each in functions
        }

    @cached_property
    def init_fingerprint(self) -> object:
        """Equal in two versions only if `init` does the same in both."""
        statements = reading.statements_behind(self.tree, "init")
        imports = any(isinstance(each, (ast.Import, ast.ImportFrom)) for each in statements)
        return [ast.dump(each) for each in statements], imports and dict(self.source.helpers)

    def _execute(self, module: ModuleType, file: str, text: str) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they would be written over the view
            self.trees[file] = _parse(text, file)
            runnable = rewritten(_parse(text, file), file)  # parsing again is quicker than copying
            code = compile(runnable, file, "exec", dont_inherit=True)
        namespace = vars(module)
        namespace |= {"__file__": file, "__source__": text, "__builtins__": self._builtins}
        namespace[sources.FUNCTIONS] = sources.index(runnable)
        # `dataclass` looks for the module that is being run, so it is listed just for that long,
        # under a name that no import can ask for.
        listed = namespace["__name__"] = f"<{module.__name__}>"
        sys.modules[listed] = module
        try:
            exec(code, namespace)
        finally:
            sys.modules.pop(listed, None)

    def _check_signature(self, name: str, function: Any) -> None:
        wanted = ("world",) if name in reading.WORLD_FUNCTIONS else ("me", "world")
        code = getattr(function, "__code__", None)
        place = (code.co_filename, code.co_firstlineno) if code else (self.source.file, 1)
        if inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function):
            raise BehaviourError(
                f"{name}() must be a plain function, without yield or async", *place
            )
        try:
            given = inspect.signature(function).bind(*wanted).arguments
            if given.get("world") == "me" or given.get("me") == "world":
                raise TypeError("the names are in each other's places")
        except (TypeError, ValueError):
            hint = "; what each agent does goes in act(me, world)" if name == "update" else ""
            raise BehaviourError(
                f"write it as `def {name}({', '.join(wanted)}):`{hint}", *place
            ) from None

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        package = globals.get("__package__") if level and globals else None
        if package:
            name = ".".join(filter(None, [*package.split(".")[: 1 - level or None], name]))
        top = name.partition(".")[0]
        reserved = not level and (top in sys.stdlib_module_names or top in ("sandbox", "numpy"))
        if name and (reserved or self._helper(top) is None):
            try:
                return builtins.__import__(name, globals, locals, fromlist, 0)
            except ModuleNotFoundError:
                self.sought.update(str(folder / f"{top}.py") for folder in self.folders[:1])
                raise
        module = self._helper(name) if name else ModuleType("beside")
        if module is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        for member in fromlist or ():
            if not hasattr(module, member) and (
                found := self._helper(f"{name}.{member}".strip("."))
            ):
                setattr(module, member, found)
        return module if fromlist else self._modules[top]

    def _helper(self, name: str) -> ModuleType | None:
        if name in self._modules:
            return self._modules[name]
        package, _, last = name.rpartition(".")
        parent = self._helper(package) if package else None
        file = self._locate(name)
        if file is None and not self._is_folder_of_modules(name):
            return None
        module = self._modules[name] = ModuleType(name)
        if file:
            module.__package__ = name if Path(file).name == "__init__.py" else package
            if file not in self.source.helpers:
                self.source.helpers[file] = read_python(file)
            self._execute(module, file, self.source.helpers[file])
        if parent:
            setattr(parent, last, module)
        return module

    def _locate(self, name: str) -> str | None:
        stems = [folder.joinpath(*name.split(".")) for folder in self.folders]
        files = [str(path) for stem in stems for path in (f"{stem}.py", stem / "__init__.py")]
        carried = (file for file in files if file in self.source.helpers)
        return next(carried, None) or next((file for file in files if Path(file).is_file()), None)

    def _is_folder_of_modules(self, name: str) -> bool:
        inside = [folder.joinpath(*name.split(".")) for folder in self.folders[:1]]
        carried = any(Path(file).parent in inside for file in self.source.helpers)
        return carried or any(any(folder.glob("*.py")) for folder in inside)


def _parse(text: str, file: str) -> ast.Module:
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise BehaviourError("this is not UTF-8 text; save the file as UTF-8", file, line)
    try:
        return parsing.parse(text, file)
    except (RecursionError, MemoryError):
        raise BehaviourError("this file is nested too deeply for Python to read", file, 1) from None
