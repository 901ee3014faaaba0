"""Loading versions off to the side, swapping them in, and setting them aside."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sandbox.behaviour.source import Source, is_on_disk, read_python
from sandbox.behaviour.syntax.advice import advice_on
from sandbox.behaviour.syntax.array_uses import mean_an_array
from sandbox.behaviour.top_level.values import EncodedValue
from sandbox.behaviour.version import Version
from sandbox.engine.agent.classes import AgentClasses
from sandbox.engine.code import migration, tiers
from sandbox.engine.code.cache.programs import write_new
from sandbox.engine.code.roles import Failure, Role, Roles, failure
from sandbox.engine.code.runner import Runner
from sandbox.engine.code.watchdog import Watchdog
from sandbox.engine.problems import Problems
from sandbox.engine.store import small_arrays
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State
from sandbox.errors import BehaviourError, InputError, Problem, located
from sandbox.space.shuffling import Shuffler

RECENT = 16  # versions kept loaded, so that a rewind need not compile them again
MOST_FORESEEN = 8  # functions that are made ready for an edit of their numbers


@dataclass
class Change:
    """A role's files as just read, and what came of them."""

    role: Role
    texts: dict[str, str]
    version: Version | None = None
    problem: Problem | None = None

    def new_texts(self) -> dict[str, str]:
        """By file. One that cannot be read is always new."""
        seen = self.role.seen
        return {f: text for f, text in self.texts.items() if text == "?" or text != seen.get(f, "")}


class SlowCall(NamedTuple):
    role: Role
    function: str  # "import" is the top of the file
    source: Source
    incoming: bool  # it is being loaded or swapped in, and is not yet the role's code


class _Incoming(NamedTuple):
    role: Role
    source: Source
    watchdog: Watchdog


class SavedTexts(dict[str, str]):
    """A file that is gone or blank has none: an editor is probably halfway through saving."""

    def __init__(self, read: Mapping[Path, bytes]) -> None:
        self._read = read

    def __missing__(self, file: str) -> str:
        text = ""
        with suppress(OSError):
            text = read_python(file, self._read.get(Path(file)))
        return self.setdefault(file, text if text.strip() else "")


class Reloader:
    def __init__(self, runner: Runner, problems: Problems, folders: Sequence[Path]) -> None:
        self.runner, self.problems, self.folders = runner, problems, list(folders)
        self._state, self._roles = runner.state, runner.roles
        # The latest import's. Each has its own, since it may run beside a tick or another import.
        self.watchdog = Watchdog([], runner.watchdog.timeout)
        self._recent: OrderedDict[Any, Version] = OrderedDict()
        self._incoming: dict[int, _Incoming] = {}  # by thread
        self._forked_objects: dict[str, dict[str, Any]] = {}  # copies of another world's `objects`

    def load(self, role: Role, source: Source) -> Version:
        """New code, as opposed to what the world has run before."""
        watchdog = Watchdog([], self.runner.watchdog.timeout)
        with self._taking_in(role, source, watchdog):
            return self._load(role, source, watchdog=watchdog)

    @contextmanager
    def _taking_in(self, role: Role, source: Source, watchdog: Watchdog) -> Iterator[None]:
        thread = threading.get_ident()
        try:
            self._incoming[thread] = _Incoming(role, source, watchdog)
            yield
        finally:
            self._incoming.pop(thread, None)

    def slow_calls(self, thread: int) -> list[SlowCall]:
        """Asked from another thread. One may lie within another, and then comes first."""
        if incoming := self._incoming.get(thread):
            call = incoming.watchdog.slow_call(thread)
            return [SlowCall(incoming.role, call.function, incoming.source, True)] if call else []
        watchdog, roster = self.runner.watchdog, self._state.roster
        if (call := watchdog.slow_call(thread)) is None:
            return []
        _, name, function = watchdog.running() or ("", None, "act")  # or else it is a rerun
        found = [] if call.per_agent else [(name, function)]
        if (row := watchdog.slowest_row()) >= 0:
            kind = roster.kinds[roster.kind_of[row]]
            found.insert(0, (kind.name, function if call.per_agent else "init"))
        return [
            SlowCall(role, function, version.source, False)
            for name, function in found
            if (role := self._roles.get(name or "")) and (version := role.version)
        ]

    def interrupt(self, thread: int) -> None:
        """End the top of a file that it is running, with a KeyboardInterrupt."""
        if incoming := self._incoming.get(thread):
            incoming.watchdog.cancel()

    def _load(
        self,
        role: Role,
        source: Source,
        folders: Sequence[Path] | None = None,
        stored: Mapping[str, EncodedValue] = {},
        watchdog: Watchdog | None = None,
    ) -> Version:
        """`stored` is as for `Version.standing_in`."""
        if folders is None:
            # The last folder, of bundled code, stays last: a user's copy of a module hides it.
            own = [Path(role.file).parent] if role.file else []
            folders = [*(each for each in own if each not in self.folders[-1:]), *self.folders]
        state, name = self._state, Path(role.file).stem if role.file else role.name
        version = Version(source, folders, name, state.seed, state.semantics)
        version.top_level.agent = self.runner.agent_by_id
        timeout = self.runner.watchdog.timeout
        self.watchdog = watchdog = watchdog or Watchdog([], timeout)
        outer = watchdog.enter(source.file, role.name, "import", per_agent=False)
        try:
            try:
                with version.standing_in(stored):
                    version.load()
            finally:
                watchdog.leave(outer)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            found = failure(error, role, version, "import", state.clock.tick, timeout)
            found.sought = version.sought
            raise found from None
        return version

    def recall(
        self,
        role: Role,
        source: Source,
        folders: Sequence[Path],
        stored: Mapping[str, EncodedValue],
    ) -> Version:
        """As `load`, but a version that ran lately is used again."""
        found = self._recent.get(_identity(role, source, self._state))
        if found is None:
            source.objects = self.objects().get(source.text, {})
            found = self._load(role, source, folders, stored)
        self._remember(role, found)
        return found

    def objects(self) -> dict[str, dict[str, Any]]:
        """`Source.objects` of recent versions. By text, since their files may have moved."""
        sources = (each.source for each in reversed(self._recent.values()))
        return self._forked_objects | {each.text: each.objects for each in sources if each.objects}

    def take_objects(self, objects: dict[str, dict[str, Any]]) -> None:
        """For a fork. A version that holds earlier copies must be loaded again."""
        self._forked_objects = objects
        for key in [key for key, each in self._recent.items() if each.source.objects]:
            del self._recent[key]

    def start_afresh(self, role: Role) -> None:
        """For a reset: load the code again where putting its values back would not be enough."""
        state = self._state
        for which in ("previous", "version"):
            old: Version | None = getattr(role, which)
            if old is None:
                continue
            usable = (old.seed, old.semantics) == (state.seed, state.semantics)
            if usable and not old.top_level.left_out().keys() - old.source.objects.keys():
                continue
            try:
                new = self._load(role, old.source, old.folders, old.top_level.first_values())
            except Failure:
                if which == "version":
                    raise
                role.previous = None
                continue
            new.number, new.proven = old.number, old.proven
            new.parameters.apply(old.parameters.settings)
            self._remember(role, new)
            setattr(role, which, new)

    def _remember(self, role: Role, version: Version) -> None:
        key = _identity(role, version.source, version)
        self._recent[key] = version
        self._recent.move_to_end(key)
        while len(self._recent) > RECENT + len(self._roles):
            self._recent.popitem(last=False)

    def watched(self) -> set[Path]:
        return {Path(file) for role in list(self._roles.values()) for file in _files(role)}

    def read(self, texts: SavedTexts) -> list[Change]:
        changes = (_read(role, texts) for role in list(self._roles.values()))
        return [change for change in changes if change.new_texts()]

    def read_again(self) -> list[Change]:
        """The files that were set aside, as if they had just been saved."""
        for role in self._roles.values():
            source = role.version and role.version.source
            if self.problems.of(role.name) and source and source.file == role.file:
                role.seen = role.seen | source.texts
        return [each for each in self.read(SavedTexts({})) if self.problems.of(each.role.name)]

    def prepare(self, changes: Sequence[Change]) -> list[Change]:
        """Those that are for this world, and would make a difference to it."""
        own = (each for each in changes if self._roles.holds(each.role))
        return [ready for each in own if (ready := self._prepare(each))]

    def _prepare(self, change: Change) -> Change | None:
        role, texts = change.role, change.texts
        if change.problem:
            return None if change.problem in self.problems.of(role.name) else change
        if not (role.file and texts.get(role.file)):
            return None
        helpers = {file: text for file, text in texts.items() if file != role.file and text}
        source = Source(role.file, texts[role.file], helpers)
        try:
            version = self.load(role, source)
        except Failure as error:
            sought = dict.fromkeys(error.sought, "")
            return Change(role, sought | source.texts, problem=error.problem)
        source.helpers = {file: t for file, t in source.helpers.items() if file in version.files}
        if self.runner.background:
            self._compile_ahead(role, version)
            # These are remembered, so they need not hold up the ticks.
            advice_on(version.tree, version.rounds, role.kind is not None)
            version.may_change("")
            version.field_uses.keys()
        return Change(role, source.texts, version)

    def _compile_ahead(self, role: Role, version: Version) -> None:
        """The kind keeps its old machine code until the new is ready."""
        kind = role.kind
        if kind and self.runner.tier != "interpreted":
            with suppress(Exception):  # at worst, the next tick compiles it
                _inherit_parameters(role.version, version)
                for name in version.agent_functions:
                    classes = self.runner.classes_for(version, name)
                    code = tiers.compiled(classes, self._roles, kind, version, name, live=True)
                    if name != "init":
                        code.load(hurry=kind.count <= tiers.HURRY_UP_TO)

    def _functions(self) -> list[tuple[AgentClasses, Roles, Kind, Version, str]]:
        """Those that run in each tick. The most often edited come first."""
        return [
            (self.runner.classes_for(version, name), self._roles, role.kind, version, name)
            for role in sorted(self._roles.values(), key=lambda role: -role.versions)
            if role.kind and (version := role.version) and self.runner.tier != "interpreted"
            for name in version.agent_functions
            if name != "init"
        ]

    @property
    def is_settled(self) -> bool:
        running = (tiers.current(each[0], *each[2:]) for each in self._functions())
        return all(each.is_final for each in running if each)

    def settling(self) -> Iterator[None]:
        """Beside the ticks, once a save has been seen: finish its code, and prepare for more.

        It yields before each long step, where it may be left.
        """
        functions = self._functions()
        for each in functions:
            yield from tiers.settle(*each)
        write_new()
        for each in functions[:MOST_FORESEEN]:
            yield
            tiers.foresee(*each)
        yield
        Shuffler().positions(0, np.arange(2))  # or the first round would wait for its kernel

    def adopt(self, changes: Sequence[Change]) -> None:
        for change in changes:
            role = change.role
            if not self._roles.holds(role):
                continue
            role.seen = change.texts
            try:
                if change.version:
                    self.install(role, change.version)
                elif change.problem:
                    raise Failure(change.problem, role)
            except Failure as error:
                self.problems.report(role.name, [error.problem])

    def install(self, role: Role, version: Version | None) -> None:
        """Swap the code, whole or not at all."""
        undo_log, old = self._state.undo_log, role.version
        with undo_log:
            undo_log.set(role, "version", version)
            if version is not None:
                _inherit_parameters(old, version)
                if old is not None:
                    version.inherit_values(old.top_level.values(), same_code=False)
                good, before = old is not None and old.proven, migration.types_of(role.kind)
                changed = old is None or old.init_fingerprint != version.init_fingerprint
                with self._taking_in(role, version.source, self.runner.watchdog):
                    migration.migrate(self.runner, role, changed or role.owes_migration, old)
                undo_log.set(role, "owes_migration", False)
                if role.kind and role.kind.count:
                    self.runner.insist_on_tier(role)
                undo_log.set(role, "previous", old if good else role.previous)
                made = dict.fromkeys(sorted(migration.types_of(role.kind).keys() - before.keys()))
                undo_log.set(
                    role, "previous_types", made | (before if good else role.previous_types)
                )
        self.problems.mended(role.name)
        if version is not None:
            self._announce(role, version, old)

    def _announce(self, role: Role, version: Version, old: Version | None) -> None:
        version.number = version.number or role.versions + 1  # it may be back from a trial
        role.versions = max(role.versions, version.number)
        self._remember(role, version)
        state, file = self._state, version.source.file
        if old is not None:
            state.notices.say(
                f"{role.name}: version {version.number} of {Path(file).name}", "reload"
            )
            if version.definitions.get("setup") not in (None, old.definitions.get("setup")):
                call = f"world.behaviour({role.name!r}).setup(world)"
                state.notices.say(
                    f"setup has changed, but runs only at a reset; {call} runs it now"
                )
        for line, text in advice_on(version.tree, version.rounds, has_agents=role.kind is not None):
            state.notices.say(located(text, file, line))

    def fall_back(self, role: Role) -> bool:
        """Put the previous good version in the place of the current one, if there is one."""
        if role.previous is None:
            return False
        texts = role.version and role.version.source.texts
        for each in self._roles.values():
            # Kinds that share a file go back together, since its `update` runs once for them all.
            twin = each.version and not each.version.proven and each.version.source.texts == texts
            if each is role or (twin and each.previous):
                self._go_back(each)
        return True

    def find_previous(self, role: Role) -> None:
        """After a fall back, since that version may have the same fault: any before it will do."""
        running = role.version.number if role.version else 0
        left = {each.number for each in role.history.versions if each.number < running}
        earlier = [
            version
            for key, version in self._recent.items()
            if key == _identity(role, version.source, self._state)
            if version.proven and version.number in left
        ]
        if earlier and role.previous is None:
            self._state.undo_log.set(role, "previous", max(earlier, key=lambda each: each.number))

    def _go_back(self, role: Role) -> None:
        undo_log = self._state.undo_log
        assert role.previous
        if role.version:
            role.previous.inherit_values(role.version.top_level.values(), same_code=False)
            if role.kind:
                migration.go_back(role.kind, role.previous_types, role.version.proven)
        meant = [each for each in small_arrays.arrays(self._state) if mean_an_array(each.uses)]
        undo_log.set(role, "previous_types", {})
        undo_log.set(role, "version", role.previous)
        undo_log.set(role, "previous", None)
        for column in meant:
            if not mean_an_array(column.uses, of_bools=True):
                small_arrays.make_vecs(column)
        if role.kind:
            undo_log.set(role.kind, "resettable", set())


def _identity(role: Role, source: Source, under: State | Version) -> Any:
    return role.name, under.seed, under.semantics, *source.texts.items()


def _files(role: Role) -> list[str]:
    if role.file is None:
        return []
    imported = role.version.source.helpers if role.version else {}
    role.seen = imported | role.seen  # a function may have imported one since
    return [file for file in dict.fromkeys([role.file, *role.seen]) if is_on_disk(file)]


def _read(role: Role, saved: SavedTexts) -> Change:
    texts = {}
    for file in _files(role):
        try:
            texts[file] = saved[file] or role.seen.get(file, "")
        except BehaviourError as error:
            problem = Problem(error.message, error.file, error.line, role.name)
            return Change(role, role.seen | {file: "?"}, problem=problem)
    return Change(role, texts)


def _inherit_parameters(old: Version | None, new: Version) -> None:
    if old is not None:
        with suppress(InputError):  # the new file cannot work with them, so its own values stand
            new.parameters.apply(old.parameters.inherited_by(new.parameters))
