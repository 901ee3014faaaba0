"""A world's code: giving it to roles, setting its parameters, and running `setup` and `update`."""

from __future__ import annotations

import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from sandbox.behaviour.lending import is_behaviours
from sandbox.behaviour.seeding import SEMANTICS, Seeded
from sandbox.behaviour.source import Source, find_behaviour, read_python
from sandbox.behaviour.version import Version
from sandbox.engine.code import migration
from sandbox.engine.code.reloading import Change, Reloader, SavedTexts
from sandbox.engine.code.roles import Failure, Role, failure
from sandbox.engine.code.swaps import swapping
from sandbox.engine.code.watchdog import Timeout
from sandbox.engine.edits import Edits
from sandbox.engine.interrupts import deferring
from sandbox.engine.store.effects import Overcrowded
from sandbox.errors import InputError, Problem
from sandbox.space.chance import Occasion


class Behaviours:
    def __init__(
        self,
        reloader: Reloader,
        edits: Edits,
        world: Callable[[], Any],
        family: Callable[[], Iterator[Behaviours]],
    ) -> None:
        self.reloader, self._edits, self._world, self._family = reloader, edits, world, family
        self._runner = runner = reloader.runner
        self._state, self._roles, self._watchdog = runner.state, runner.roles, runner.watchdog
        self._undo_log, self._problems = runner.state.undo_log, reloader.problems

    @property
    def folders(self) -> list[Path]:
        """Where behaviours and the modules they import are looked for."""
        return self.reloader.folders

    # One role

    def add_role(self, name: str, solid: bool | None) -> Role:
        """With a kind of that name; or with `solid` as None, without one."""
        if name in self._roles:
            raise InputError(f"there is already a kind or rules file called {name!r}")
        self._undo_log.on_undo(lambda: self._roles.pop(name, None), arrays=False)
        self._roles[name] = Role(name, None if solid is None else self._state.add_kind(name, solid))
        return self._roles[name]

    def end_wait(self, role: Role) -> bool:
        """Whether its kind is made anew. It kept its code and parameters as the world went back."""
        if awaited := role.awaited:
            self._undo_log.set(role, "awaited", False)
        return awaited

    @deferring
    def use_file(self, role: Role, name: str) -> None:
        """Give a role the behaviour of that name or path; "" is none."""
        file = str(find_behaviour(name, self.folders)) if name else None
        self._edits.borrowed.collect()
        with swapping(self._undo_log, role):
            self._undo_log.set(role, "file", file)
            try:
                source = Source(file, read_python(file)) if file else None
            except OSError as error:
                raise InputError(f"cannot read this behaviour: {error.strerror}", file) from None
            self.reloader.install(role, self.reloader.load(role, source) if source else None)
            role.seen = source.texts if source else {}

    def use_source(self, role: Role, source: Source) -> None:
        """Code that fails to load is reported, and not raised."""
        self._edits.borrowed.collect()
        try:
            with swapping(self._undo_log, role):
                self.reloader.install(role, self.reloader.load(role, source))
        except Failure as error:
            self._problems.report(role.name, [error.problem])

    @deferring
    def set_parameter(self, role: Role, name: str, value: Any) -> None:
        if role.version is None:
            raise InputError(f"{role.name} has no behaviour, so it has no parameters")
        file, versions = role.version.source.file, [role.version]
        if role.previous and name in role.previous.parameters.in_file:
            versions.append(role.previous)
        self._edits.borrowed.parameters.pop((role.name, name), None)
        with self._undo_log:
            for parameters in (version.parameters for version in versions):
                self._undo_log.on_undo(parameters.way_back(), arrays=False)
                outer = self._watchdog.enter(file, role.name, "import", False)
                try:
                    try:
                        parameters.set(name, value, self._edits.by_model)
                    finally:
                        self._watchdog.leave(outer)
                except Timeout:
                    if outer:
                        raise
                    message = f"with {name} = {value!r}, the top of this file passes the timeout"
                    raise InputError(message, file) from None

    def reinit(self, role: Role, fields: list[str]) -> None:
        self._edits.borrowed.collect()
        with self._undo_log:
            migration.reinit(self._runner, role, fields)

    def set_aside(self, role: Role, problem: Problem) -> bool:
        """As if its code had failed. Returns whether a good version carries on."""
        self._undo_log.edited(arrays=False)
        self._problems.report(role.name, [*self._problems.of(role.name), problem])
        return self.reloader.fall_back(role)

    # This world's roles

    def run_hooks(self, name: str, roles: list[Role]) -> None:
        """Each file's `setup` or `update`, once however many kinds share it. The rules go last."""
        having = [role for role in roles if role.function(name) and not role.awaited]
        if not having:
            return
        state = self._state
        by_file: dict[Any, Role] = {}
        for role in sorted(having, key=lambda role: role.kind is None):
            by_file.setdefault(role.home_of(name), role)
        with self._edits.in_hook(Occasion.SETUP if name == "setup" else Occasion.UPDATE):
            for number, role in enumerate(by_file.values()):
                began = time.perf_counter()
                key = state.key(Occasion.UPDATE) + number
                if name == "setup" and state.semantics > 1:  # each file's may run by itself
                    key = state.key(Occasion.SETUP) + zlib.crc32(role.name.encode())
                with Seeded(key, state.semantics):
                    self._run_hook(role, name)
                role.seconds += time.perf_counter() - began

    def press(self, role: Role, button: str) -> Any:
        version = role.version
        assert version
        if version.way_back(button):  # it may change values at the top of its file, without a word
            self._state.undo_log.edited(arrays=False)
        return getattr(version.module, button)(self._world())

    def _run_hook(self, role: Role, name: str) -> None:
        version, watchdog = role.version, self._watchdog
        assert version
        self._runner.interpreter.keep_top_level(version, name)
        self._edits.borrowed.viewing = self._state.semantics > 1 and is_behaviours(
            version.functions[name]
        )
        outer = watchdog.enter(version.source.file, role.name, name, per_agent=False)
        try:
            try:
                version.functions[name](self._world())
                self._edits.borrowed.end()
            finally:
                watchdog.leave(outer)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            found = failure(error, role, version, name, self._state.clock.tick, watchdog.timeout)
            if isinstance(error, Overcrowded):
                raise Overcrowded(found.message, found.file, found.line) from None
            raise found from None

    @property
    def in_a_call(self) -> bool:
        """Whether this world's own code is running."""
        return self._watchdog.call is not None

    def compile(self) -> None:
        """Now, and not in the next tick."""
        for role in self._roles.values():
            self._runner.why_interpreted(role)

    def insist_on_tier(self) -> None:
        for role in self._roles.values():
            self._runner.insist_on_tier(role)

    def start_afresh(self) -> None:
        """For a reset, which also moves a stored world to today's rules."""
        self._state.semantics = SEMANTICS
        for role in self._roles.values():
            self.reloader.start_afresh(role)

    def retry(self) -> None:
        """Give the files that were set aside another go, though they have not changed."""
        self.adopt(self.reloader.prepare(self.reloader.read_again()))

    # With those of the worlds within it

    def running(self) -> tuple[str, str | None, str] | None:
        """The file, kind and function of the users' code that is running."""
        dogs = (w for each in self._family() for w in (each._watchdog, each.reloader.watchdog))
        return next(filter(None, (each.running() for each in dogs)), None)

    def versions(self) -> list[Version]:
        roles = (role for each in self._family() for role in each._roles.values())
        return [role.version for role in roles if role.version]

    def left_out(self) -> list[str]:
        """What a capture cannot hold of the values at the top of the files, each as a phrase."""
        found = []
        for version in self.versions():
            for label, value in version.top_level.left_out().items():
                module, _, name = label.rpartition(":")
                sort = type(value).__name__
                sort = "iterator" if isinstance(value, Iterator) else sort
                sort = "cache" if hasattr(value, "cache_info") else sort
                found.append(f"{name} ({sort}, in {module or version.source.name})")
        return list(dict.fromkeys(found))

    def watched(self) -> set[Path]:
        return set().union(*(each.reloader.watched() for each in self._family()))

    def read_saves(self, read: Mapping[Path, bytes] = {}) -> list[Change]:
        """The roles whose files have changed. Each is read once, unless it has been `read`."""
        texts = SavedTexts(read)
        return [change for each in self._family() for change in each.reloader.read(texts)]

    def changed_files(self) -> list[str]:
        return sorted({file for change in self.read_saves() for file in change.new_texts()})

    def prepare(self, changes: Sequence[Change]) -> list[Change]:
        """Import and compile them. Ticks may go on in another thread."""
        return [ready for each in self._family() for ready in each.reloader.prepare(changes)]

    def adopt(self, changes: Sequence[Change]) -> None:
        for each in list(self._family()):
            each._edits.borrowed.collect()
            each.reloader.adopt(changes)
