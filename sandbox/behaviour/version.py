"""One loaded version of a behaviour."""

from __future__ import annotations

import ast
import builtins
import inspect
import os
import sys
import warnings
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from sandbox.behaviour.draws import stand_ins
from sandbox.behaviour.marks.buttons import buttons_in
from sandbox.behaviour.marks.rounds import rounds_in
from sandbox.behaviour.own_classes import OwnClasses
from sandbox.behaviour.parameters import Parameters
from sandbox.behaviour.runtime import make_builtins
from sandbox.behaviour.seeding import Seeded
from sandbox.behaviour.source import Source, holds_code, read_python
from sandbox.behaviour.syntax import analysis, array_flow, mutations
from sandbox.behaviour.syntax.array_uses import Field, Uses
from sandbox.behaviour.syntax.rewrite import rewritten
from sandbox.behaviour.syntax.trees import alike, tree_of
from sandbox.behaviour.top_level.iterators import ITERTOOLS
from sandbox.behaviour.top_level.statement_log import Statements, watched
from sandbox.behaviour.top_level.values import EncodedValue, EncodedValues, TopLevel
from sandbox.compiler import sources
from sandbox.compiler.runtime.markers import users_globals
from sandbox.errors import BehaviourError
from sandbox.parsing import remembered

VERSION = "__sandbox__"  # in the globals of each of a version's modules


def running_version() -> Version | None:
    """That whose code this thread is running or compiling."""
    namespace = users_globals()
    return namespace.get(VERSION) if namespace else None


class Version:
    """A behaviour's module, with private copies of the modules beside it that it imports.

    Nothing comes from `sys.modules` or a `.pyc`, so a version never changes once it is loaded.
    """

    def __init__(
        self, source: Source, folders: Sequence[Path], name: str, seed: int, semantics: int
    ) -> None:
        """`name` is that of the file which it came from, even if it has been typed over."""
        self.source, self.seed, self.semantics, self._name = source, seed, semantics, name
        self.number = 0
        self.reruns = 0  # what calls that clash have cost in all, until that pays for compiling
        self.proven = False  # it has completed a tick
        self.trees: dict[str, ast.Module] = {}
        self.functions: dict[str, Any] = {}
        self.rounds: list[str] = []  # those of them that agents take turns at
        self.buttons: list[str] = []
        self.programs: dict[Any, Any] = {}  # the engine's machine code for each function
        self.sought: set[str] = set()  # files that would have satisfied an import
        self.folders = list(dict.fromkeys(folders))
        self.module = ModuleType(source.name)
        self.top_level = TopLevel(source.file, lambda: self._reaches)
        self._stored: Mapping[str, EncodedValue] = {}
        self._names_used: dict[str, set[str]] = {}
        self._modules = {self.module.__name__: self.module}
        self._classes: tuple[Any, OwnClasses] = None, OwnClasses([])
        self._builtins = make_builtins(self._import, semantics)

    def load(self) -> None:
        """Run the file. This enters users' code."""
        namespace, objects = vars(self.module), self.source.objects
        namespace.update(objects)
        with Seeded(self.seed, 1) if self.semantics == 1 else nullcontext():  # else `seeded_for`
            self.statements = self._execute(self.module, "", self.source.file, self.source.text)
        namespace.update(objects)
        self.top_level.survey("", self.module, list(namespace), objects)
        self.parameters = Parameters(self)
        self.top_level.rebound = self._rebound
        self.rounds = rounds_in(namespace, self.trees, self.source.file)
        self.buttons = buttons_in(namespace, self.tree, self.source.file)
        for name in self.buttons:
            self._check_signature(name, namespace[name])
        for name in dict.fromkeys((*analysis.FUNCTIONS, *self.rounds)):
            if callable(function := namespace.get(name)):
                self._check_signature(name, function)
                self.functions[name] = function
        self._carry_later_imports()

    def _rebound(self, holder: object, name: str) -> None:
        if holder is self.module:
            self.parameters.publish(name)

    def seeded_for(self, file: str) -> AbstractContextManager[None]:
        """Each file's top draws its own numbers, so a module is the same whoever imports it."""
        if self.semantics == 1:
            return nullcontext()
        name = self._name if file == self.source.file else Path(file).stem
        return Seeded(self.seed << 32 | zlib.crc32(os.fsencode(name)) ^ self.seed, self.semantics)

    def _carry_later_imports(self) -> None:
        """A module that a function will import is read now, and so goes wherever this does."""
        self.files = set(self.trees)
        waiting = list(self.trees.values())
        while waiting:
            for name in sorted(analysis.modules_imported(waiting.pop())):
                parts = self._without_folder(name).split(".")
                for end in range(0 if _is_reserved(parts[0]) else len(parts)):
                    file = self._locate(".".join(parts[: end + 1])) if parts[0] else None
                    if file and file not in self.files:
                        with suppress(OSError, SyntaxError, BehaviourError):  # the import will say
                            text = self.source.helpers.get(file) or read_python(file)
                            self.source.helpers[file] = text
                            self.files.add(file)
                            waiting.append(tree_of(file, text))

    def restore_values(self, values: EncodedValues) -> None:
        self._import_for(values)
        self.top_level.restore(values)

    def inherit_values(self, values: EncodedValues, same_code: bool) -> None:
        """What other code had cached may not be what this would work out."""
        self._import_for(values)
        changed = any(each.changed for each in values.current.values())
        self.top_level.inherit(values, self._caches if changed and not same_code else ())

    def _import_for(self, values: EncodedValues) -> None:
        """A module that a function had imported by then."""
        for name in dict.fromkeys(label.rpartition(":")[0] for label in values.current):
            if name and name not in self._modules and self._locate(name) in self.source.helpers:
                with (
                    suppress(Exception),
                    self.standing_in(values.current),
                    Seeded(0, self.semantics),
                ):
                    self._helper(name)

    @contextmanager
    def standing_in(self, stored: Mapping[str, EncodedValue]) -> Iterator[None]:
        """These stand in for what a top-level statement would read from a file that has gone."""
        before, self._stored = self._stored, stored
        try:
            yield
        finally:
            self._stored = before

    @property
    def namespaces(self) -> list[dict[str, Any]]:
        return [vars(module) for module in self._modules.values()]

    @property
    def classes(self) -> OwnClasses:
        """A late import may add one, and a parameter may make one anew."""
        if (stamp := (len(self._modules), self.parameters.stamp)) != self._classes[0]:
            self._classes = stamp, OwnClasses(self.namespaces)
        return self._classes[1]

    def may_change(self, name: str) -> bool:
        """Whether, by the look of it, a function changes the top-level value of that name."""
        return name in self._reaches

    @property
    def agent_functions(self) -> list[str]:
        return [name for name in self.functions if name not in analysis.WORLD_FUNCTIONS]

    @property
    def tree(self) -> ast.Module:
        return self.trees[self.source.file]

    @cached_property
    def _trees_by_file(self) -> dict[str, ast.Module]:
        """Its own first, and with those of modules that are yet to be imported."""
        trees = dict(self.trees)
        for file, text in self.source.helpers.items():
            with suppress(SyntaxError, BehaviourError):
                trees[file] = trees.get(file) or tree_of(file, text)
        return trees

    @property
    def _all_trees(self) -> list[ast.Module]:
        return list(self._trees_by_file.values())

    @cached_property
    def field_uses(self) -> Mapping[Field, Uses]:
        """Those that tell an array from a Vec."""
        return array_flow.uses_in(self.tree, *self._trees_by_file.items())

    @cached_property
    def lists_agents(self) -> bool:
        """Whether, by the look of it, agents' code calls `world.agents` in each tick."""
        names = (name for name in self.agent_functions if name != "init")
        behind = (each for name in names for each in analysis.statements_behind(self.tree, name))
        calls = (call for each in behind for call in analysis.nodes_in(each, ast.Call))
        return any(analysis.name_called(call) == "agents" for call in calls)

    @cached_property
    def own_reads(self) -> set[str]:
        """The fields of its own that `sense` or `act` may read."""
        return set(_own_reads(*self._all_trees))

    @cached_property
    def _reaches(self) -> Mapping[str, mutations.Reach]:
        return mutations.reaches(*self._all_trees)

    @cached_property
    def _caches(self) -> Set[str]:
        return mutations.caches(*self._all_trees)

    @cached_property
    def may_read_outside(self) -> bool:
        """Whether running a tick again might give another result."""
        own = {part for file in self.source.helpers for part in Path(file).with_suffix("").parts}
        outside = any(analysis.may_read_outside(tree, own) for tree in self._all_trees)
        return outside or not self.top_level.all_stored_at_first

    @cached_property
    def holds_outside_code(self) -> bool:
        return holds_code(self.source.objects)

    def way_back(self, function: str) -> Callable[[], None] | None:
        """What would undo whatever that function now does to the values at the top of its files."""
        if function not in self._names_used:
            behind = analysis.statements_behind(self.tree, function)
            self._names_used[function] = set().union(*map(analysis.names_read, behind))
        return self.top_level.way_back(
            self._names_used[function], len(self.trees) < len(self.files)
        )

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
        statements = analysis.statements_behind(self.tree, "init")
        imports = any(isinstance(each, (ast.Import, ast.ImportFrom)) for each in statements)
        return [*map(analysis.dumped, statements)], imports and dict(self.source.helpers)

    def _execute(self, module: ModuleType, prefix: str, file: str, text: str) -> Statements:
        self.trees[file] = tree_of(file, text)
        code, index = _runnable(self.trees[file], file)
        namespace = vars(module)
        namespace |= {"__file__": file, "__source__": text, "__builtins__": self._builtins}
        # The compiler tells functions apart by their nodes, and two kinds may share a file.
        namespace[sources.FUNCTIONS] = {key: [*map(alike, nodes)] for key, nodes in index.items()}
        namespace[VERSION] = self
        statements = Statements(namespace, self.trees[file], partial(self._recover, module, prefix))
        # `dataclass` looks for the module that is being run, so it is listed just for that long,
        # under a name that no import can ask for.
        listed = namespace["__name__"] = f"<{module.__name__}>"
        may_draw = self.source.objects or not analysis.only_defines(self.trees[file])
        sys.modules[listed] = module
        try:
            with self.seeded_for(file) if may_draw else nullcontext():
                exec(code, namespace)
        finally:
            sys.modules.pop(listed, None)
        return statements

    def _recover(self, module: ModuleType, prefix: str, names: set[str]) -> bool:
        stored = {
            name: self._stored[prefix + name] for name in names if prefix + name in self._stored
        }
        self.top_level.survey(prefix, module, list(vars(module)))
        try:
            vars(module).update({k: self.top_level.decoded(v.data) for k, v in stored.items()})
        except (LookupError, ValueError):
            return False
        return bool(stored)

    def _check_signature(self, name: str, function: Any) -> None:
        of_world = name in (*analysis.WORLD_FUNCTIONS, *self.buttons)
        wanted = ("world",) if of_world else ("me", "world")
        if _takes_just(function, wanted):
            return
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
            if name in self.buttons:
                hint = "; a button is given the world, and finds agents with world.agents()"
            raise BehaviourError(
                f"write it as `def {name}({', '.join(wanted)}):`{hint}", *place
            ) from None

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        package = globals.get("__package__") if level and globals else None
        if package:
            name = ".".join(filter(None, [*package.split(".")[: 1 - level or None], name]))
        if not level and name != (within := self._without_folder(name)):
            found = self._import(within, None, None, fromlist, 1)
            return found if fromlist else _Folder(self._helper)
        if name == "itertools" and not level:
            return ITERTOOLS
        top = name.partition(".")[0]
        reserved = not level and _is_reserved(top)
        if name and (reserved or self._helper(top) is None):
            try:
                found = builtins.__import__(name, globals, locals, fromlist, 0)
                return stand_ins.for_module(found) if self.semantics > 1 else found
            except ModuleNotFoundError:
                self.sought.update(str(folder / f"{top}.py") for folder in self.folders[:1])
                raise
        module = self._helper(name) if name else ModuleType("beside")
        if module is None:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        for member in fromlist or ():
            if not hasattr(module, member) and (
                inner := self._helper(f"{name}.{member}".strip("."))
            ):
                setattr(module, member, inner)
        return module if fromlist or not name else self._modules[top]

    def _without_folder(self, name: str) -> str:
        """`behaviours.aid`, as an editor would have it, is the module `aid` in that folder."""
        top, _, rest = name.partition(".")
        named = any(folder.name == top for folder in self.folders) and not _is_reserved(top)
        inside = self._locate(top) or self._is_folder_of_modules(top) if named else None
        return (
            rest if named and not inside and (top == "behaviours" or self._locate(rest)) else name
        )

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
            try:
                self._execute(module, f"{name}:", file, self.source.helpers[file])
            except BaseException:
                del self._modules[name]  # or the next import would find it half made
                raise
            self.top_level.survey(f"{name}:", module, list(vars(module)))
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


class _Folder(ModuleType):
    def __init__(self, helper: Callable[[str], ModuleType | None]) -> None:
        super().__init__("behaviours")
        self.__dict__["__getattr__"] = lambda name: helper(name) or getattr(object(), name)


def _is_reserved(top: str) -> bool:
    return top in sys.stdlib_module_names or top in ("sandbox", "numpy")


@remembered
def _runnable(tree: ast.Module, file: str) -> tuple[CodeType, sources.Index]:
    runnable = rewritten(watched(tree), file)
    with warnings.catch_warnings(action="ignore"):  # they would be written over the view
        return compile(runnable, file, "exec", dont_inherit=True), sources.index(runnable)


@remembered
def _own_reads(tree: ast.Module, *helpers: ast.Module) -> Set[str]:
    behind = [analysis.statements_behind(tree, name) for name in ("sense", "act")]
    return analysis.own_attributes_read([*behind[0], *behind[1], *helpers])


def _takes_just(function: Any, names: tuple[str, ...]) -> bool:
    """Whether it is a plain function of these, which `inspect` is slow to tell."""
    if type(function) is not FunctionType or vars(function):
        return False
    code = function.__code__
    plain = not code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE)
    return plain and code.co_varnames[: code.co_argcount] == names and not code.co_kwonlyargcount
