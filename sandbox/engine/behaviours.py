"""A world's code: giving it to roles, setting its parameters, and running `setup` and `update`."""

from __future__ import annotations

import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sandbox.behaviour.lending import is_behaviours
from sandbox.behaviour.seeding import SEMANTICS, Seeded
from sandbox.behaviour.source import Source, find_behaviour, is_on_disk, read_python
from sandbox.behaviour.version import Version
from sandbox.engine.code import migration
from sandbox.engine.code.past_versions import CodeHistory, PastVersion, dropped_between
from sandbox.engine.code.reloading import Change, Reloader, SavedTexts
from sandbox.engine.code.roles import Failure, Role, failure
from sandbox.engine.code.swaps import swapping
from sandbox.engine.code.watchdog import Timeout
from sandbox.engine.edits import Edits
from sandbox.engine.interrupts import deferring
from sandbox.engine.problems import Cause
from sandbox.engine.store.effects import Overcrowded
from sandbox.errors import BehaviourError, InputError, Problem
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
        with self._remembering([role]), swapping(self._undo_log, role):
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
            with self._remembering([role]):
                self._install(role, self.reloader.load(role, source))
        except Failure as error:
            self._problems.report(role.name, [error.problem])

    def _install(self, role: Role, version: Version) -> None:
        """Code that no save has brought."""
        problems = self._problems
        with swapping(self._undo_log, role):
            self._undo_log.tidy_on_undo(partial(setattr, problems, "by_cause", problems.by_cause))
            self._undo_log.set(role, "versions", role.versions)
            self.reloader.install(role, version)
        role.written_again()  # only a save from now on takes over

    def _as_past(self, role: Role) -> PastVersion | None:
        """The running version, unless it has only failed, or the model is replacing its own."""
        version = role.version
        if version is None or (role.users_code and self._undo_log.outermost.hooks):
            return None
        failing = any(each.kind == role.name for each in self._problems.of(Cause.TICK))
        if failing and not version.proven:
            return None
        if version.source.objects:
            role.objects[version.number] = version.source.objects
        return PastVersion.of(version)

    @contextmanager
    def _remembering(self, roles: Iterable[Role]) -> Iterator[None]:
        """Around what may give these new code. The versions that it replaces join the history."""
        running = [(role, self._as_past(role)) for role in roles if role.version]
        yield
        for role, past in running:
            now = PastVersion.of(role.version) if role.version else None
            if past and (history := role.history.leaving(past, now)) is not role.history:
                self._undo_log.set(role, "history", history)
                kept = {each.number for each in history.versions}
                objects = {k: v for k, v in role.objects.items() if k in kept}
                self._undo_log.set(role, "objects", objects)

    def _source_of(self, role: Role, past: PastVersion) -> Source:
        folders = [*([Path(role.file).parent] if role.file else []), *self.folders]
        return past.source(role.file_for(past.text), folders, role.seen)

    def _step(self, role: Role, target: PastVersion) -> None:
        """To the version of its own that is like the target; or to that, as a new one."""
        self._edits.borrowed.collect()
        running = self._as_past(role)
        line = role.history.lined_up(running)
        own = target if target in line else next(filter(target.is_like, reversed(line)), None)
        source = self._source_of(role, target)
        source.objects = role.objects.get(own.number, {}) if own else {}
        # A module that only this version imports has not been saved, though it may differ.
        texts = SavedTexts({})
        for file in source.helpers.keys() - role.seen.keys():
            with suppress(BehaviourError):
                self._undo_log.set(role, "seen", role.seen | {file: texts[file]})
        old, new = role.version, self.reloader.load(role, source)
        if own is None:
            with self._remembering([role]):
                self._install(role, new)
        else:
            values, count = own.values(), role.versions
            names = dropped_between(line, running, own)
            names |= values.keys() - (
                old.parameters.unedited_in(new.parameters, values) if old else set()
            )
            with new.parameters.insisting(names, values):
                self._install(role, new)
            new.number, role.versions = own.number, count
            self._undo_log.set(role, "history", CodeHistory.of(line, tried=own.number))

    def follow_files(self, role: Role, like: Role) -> None:
        """Those of its twin in another world. Its own code runs on, as an earlier version does."""
        version = role.version
        if not version or (role.file, role.seen) == (like.file, like.seen):
            return
        self._undo_log.set(role, "file", like.file)
        self._undo_log.set(role, "seen", dict(like.seen))
        source = self._source_of(role, PastVersion.of(version))
        source.objects = version.source.objects
        self.use_source(role, source)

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
                with Seeded(key, state.semantics), self._runner.timer.hook(role, name):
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
        for each in self._family():
            each._notice_unchanged_saves()
        return [change for each in self._family() for change in each.reloader.read(texts)]

    def _notice_unchanged_saves(self) -> None:
        """A save takes over from code that was typed, sent or stepped to, whatever its text."""
        for role in list(self._roles.values()):
            saved, version = role.written_again(), role.version
            if not (saved and version) or role.users_code:
                continue
            if not (is_on_disk(version.source.file) and self._problems.of(role.name)):
                differing = role.files_that_differ()
                if role.file and differing and saved & {role.file, *differing}:
                    # So the file counts as changed, until it has been adopted.
                    role.seen = role.seen | {role.file: role.seen.get(role.file, "") + "\n"}

    def changed_files(self) -> list[str]:
        return sorted({file for change in self.read_saves() for file in change.new_texts()})

    def prepare(self, changes: Sequence[Change]) -> list[Change]:
        """Import and compile them. Ticks may go on in another thread."""
        return [ready for each in self._family() for ready in each.reloader.prepare(changes)]

    def adopt(self, changes: Sequence[Change]) -> None:
        for each in list(self._family()):
            each._edits.borrowed.collect()
            with each._remembering(c.role for c in changes if each._roles.holds(c.role)):
                each.reloader.adopt(changes)

    def roles(self) -> dict[Role, Behaviours]:
        """Each with the world that has it."""
        return {role: each for each in self._family() for role in each._roles.values()}

    @deferring
    def use_sent(self, sources: Mapping[Role, Source], constants: Set[str]) -> None:
        """For all of them or none. The constants have the values in the text."""
        owners = self.roles()
        with self._undo_log:
            for role, source in sources.items():
                owner = owners[role]
                owner._edits.borrowed.collect()
                try:
                    version = owner.reloader.load(role, source)
                    with owner._remembering([role]), version.parameters.insisting(constants, {}):
                        owner._install(role, version)
                except Failure as error:
                    raise Failure(error.problem, role) from None

    @deferring
    def step(self, role: Role, by: int) -> None:
        """Through its versions. Those that run the same text of the same file go with it."""
        if self._undo_log.outermost.hooks:
            raise InputError("code is stepped between ticks, not from inside setup or update")
        owners, notices = self.roles(), self._state.notices
        running, way = owners[role]._as_past(role), "earlier" if by < 0 else "later"
        twins = {
            each: owner
            for each, owner in owners.items()
            if each is not role and running and role.file and each.file == role.file
            if (other := owner._as_past(each)) and other.is_like(running)
        }
        group = {role: owners[role]} | twins
        failures = []
        for target in role.history.reached(running, by):
            heard = {owner: list(owner._state.notices) for owner in group.values()}
            try:
                with self._undo_log:
                    for each, owner in group.items():
                        owner._step(each, target)
            except Failure as error:
                failures.append(f"version {target.number} no longer loads ({error})")
                continue
            for owner, before in heard.items():  # one line says it all, in place of one for each
                for notice in set(owner._state.notices) - set(before):
                    if notice.level == "reload":
                        owner._state.notices.remove(notice)
            for text in failures:
                notices.say(f"{role.name}: {text}")
            notices.say(_stepped(list(group), back=by < 0), "reload")
            return
        raise InputError("; ".join([f"{role.name} has no {way} version", *failures]))


def _stepped(roles: Sequence[Role], back: bool) -> str:
    role, names = roles[0], ", ".join(dict.fromkeys(each.name for each in roles))
    assert role.version
    text = f"{names}: {'back' if back else 'forward'} to version {role.version.number}"
    if differing := [Path(file).name for file in role.files_that_differ()]:
        verb = "differ" if differing[1:] else "differs"
        return f"{text}; {' and '.join(differing)} {verb}, and the next save takes over"
    return f"{text}, as in {Path(role.file).name}" if role.file else text
