"""Loading versions off to the side, swapping them in, and setting them aside."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sandbox.behaviour.source import Source, is_on_disk, read_python
from sandbox.behaviour.syntax.advice import advice_on
from sandbox.behaviour.syntax.analysis import AGENT_FUNCTIONS
from sandbox.behaviour.top_level.values import EncodedValue
from sandbox.behaviour.version import Version
from sandbox.engine.code import migration, tiers
from sandbox.engine.code.roles import Failure, Role, failure
from sandbox.engine.code.runner import DoesNotCompile
from sandbox.engine.code.watchdog import Watchdog
from sandbox.errors import BehaviourError, InputError, Problem, located

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine

RECENT = 16  # versions kept loaded, so that a rewind need not compile them again


@dataclass
class Change:
    """A role's files as just read, and what came of them."""

    role: Role
    texts: dict[str, str]
    version: Version | None = None
    problem: Problem | None = None


class Reloader:
    def __init__(self, engine: Engine, folders: Sequence[Path]) -> None:
        self.engine, self.folders = engine, list(folders)
        self.watchdog = Watchdog([], engine.timeout)  # imports may run beside a tick
        self._recent: OrderedDict[Any, Version] = OrderedDict()

    def load(
        self,
        role: Role,
        source: Source,
        folders: Sequence[Path] | None = None,
        stored: Mapping[str, EncodedValue] = {},
    ) -> Version:
        """`stored` is as for `Version.standing_in`."""
        if folders is None:
            # The last folder, of bundled code, stays last: a user's copy of a module hides it.
            own = [Path(role.file).parent] if role.file else []
            folders = [*(each for each in own if each not in self.folders[-1:]), *self.folders]
        state, name = self.engine.state, Path(role.file).stem if role.file else role.name
        version = Version(source, folders, name, state.seed, state.semantics)
        version.top_level.agent = self.engine.agent_by_id
        self.watchdog.timeout = self.engine.timeout
        outer = self.watchdog.enter(source.file, role.name, "import", per_agent=False)
        try:
            try:
                with version.standing_in(stored):
                    version.load()
            finally:
                self.watchdog.leave(outer)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            found = failure(error, role, version, "import", self.engine.tick, self.engine.timeout)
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
        found = self._recent.get(_identity(role, source, self.engine.state.semantics))
        if found is None:
            alike = (each for each in self._recent.values() if each.source.text == source.text)
            source.lent = next((each.source.lent for each in alike), {})  # its files have moved
            found = self.load(role, source, folders, stored)
        self._remember(role, found)
        return found

    def start_afresh(self, role: Role) -> None:
        """For a reset: load the code again where putting its values back would not be enough."""
        state = self.engine.state
        for which in ("previous", "version"):
            old: Version | None = getattr(role, which)
            if old is None:
                continue
            usable = (old.seed, old.semantics) == (state.seed, state.semantics)
            if usable and not old.top_level.left_out().keys() - old.source.lent.keys():
                continue
            try:
                new = self.load(role, old.source, old.folders, old.top_level.first_values())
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
        key = _identity(role, version.source, version.semantics)
        self._recent[key] = version
        self._recent.move_to_end(key)
        while len(self._recent) > RECENT + len(self.engine.roles):
            self._recent.popitem(last=False)

    def watched(self) -> set[Path]:
        return {Path(file) for role in list(self.engine.roles.values()) for file in _files(role)}

    def prepare(self) -> list[Change]:
        """Read, import and compile what has changed. Ticks may go on in another thread."""
        changes = (self._prepare(role) for role in list(self.engine.roles.values()) if role.file)
        return [change for change in changes if change]

    def _prepare(self, role: Role) -> Change | None:
        assert role.file
        texts = {}
        for file in _files(role):
            try:
                texts[file] = _text_now(file) or role.seen.get(file, "")
            except BehaviourError as error:
                problem = Problem(error.message, error.file, error.line, role.name)
                return (
                    None
                    if problem in role.problems
                    else Change(role, role.seen | {file: "?"}, problem=problem)
                )
        if (
            all(text == role.seen.get(file, "") for file, text in texts.items())
            or not texts[role.file]
        ):
            return None
        helpers = {file: text for file, text in texts.items() if file != role.file and text}
        source = Source(role.file, texts[role.file], helpers)
        try:
            version = self.load(role, source)
        except Failure as error:
            return Change(
                role, dict.fromkeys(error.sought, "") | source.texts, problem=error.problem
            )
        source.helpers = {
            file: text for file, text in source.helpers.items() if file in version.files
        }
        if self.engine.runner.background:
            self._compile_ahead(role, version)
        return Change(role, source.texts, version)

    def _compile_ahead(self, role: Role, version: Version) -> None:
        """The kind keeps its old machine code until the new is ready."""
        state, kind = self.engine.state, role.kind
        if kind and self.engine.runner.tier != "interpreted":
            with suppress(Exception):  # at worst, the next tick compiles it
                _inherit_parameters(role.version, version)
                for name in set(AGENT_FUNCTIONS) & set(version.functions):
                    code = tiers.compiled(state, kind, version, name)
                    if name != "init":
                        code.load(hurry=kind.count <= tiers.HURRY_UP_TO)

    def adopt(self, changes: Sequence[Change]) -> None:
        for change in changes:
            role = change.role
            if self.engine.roles.get(role.name) is not role:
                continue
            role.seen = change.texts
            try:
                if change.version:
                    self.install(role, change.version)
                elif change.problem:
                    raise Failure(change.problem, role)
            except Failure as error:
                self.report(role, [error.problem])

    def retry(self) -> None:
        """Give the files that were set aside another go, though they have not changed."""
        for role in list(self.engine.roles.values()):
            if role.problems and role.version and role.version.source.file == role.file:
                role.seen = role.seen | role.version.source.texts
                if change := self._prepare(role):
                    self.adopt([change])

    def install(
        self, role: Role, version: Version | None, parameters: Mapping[str, Any] = {}
    ) -> None:
        """Swap the code, whole or not at all."""
        engine, old = self.engine, role.version
        undo_log = engine.state.undo_log
        engine.edits.borrowed.collect()
        engine.edited()
        with undo_log:
            undo_log.set(role, "version", version)
            if version is not None:
                _inherit_parameters(old, version)
                for name, value in parameters.items():
                    version.parameters.set(name, value)
                if old is not None:
                    version.inherit_values(old.top_level.values(), same_code=False)
                good, before = old is not None and old.proven, migration.types_of(role.kind)
                changed = old is None or old.init_fingerprint != version.init_fingerprint
                migration.migrate(engine, role, changed or role.owes_migration, old)
                undo_log.set(role, "owes_migration", False)
                if role.kind and role.kind.count:
                    self.insist_on_tier(role)
                undo_log.set(role, "previous", old if good else role.previous)
                made = dict.fromkeys(sorted(migration.types_of(role.kind).keys() - before.keys()))
                undo_log.set(
                    role, "previous_types", made | (before if good else role.previous_types)
                )
        self.report(role, [])
        engine.mended(role)
        if version is not None:
            self._announce(role, version, old)

    def _announce(self, role: Role, version: Version, old: Version | None) -> None:
        role.versions = version.number = role.versions + 1
        self._remember(role, version)
        state, file = self.engine.state, version.source.file
        if old is not None:
            state.notify(f"{role.name}: version {version.number} of {Path(file).name}", "reload")
            if version.definitions.get("setup") not in (None, old.definitions.get("setup")):
                call = f"world.behaviour({role.name!r}).setup(world)"
                state.notify(f"setup has changed, but runs only at a reset; {call} runs it now")
        for line, text in advice_on(version.tree, has_agents=role.kind is not None):
            state.notify(located(text, file, line))

    def insist_on_tier(self, role: Role) -> None:
        if self.engine.runner.tier == "compiled" and (why := self.engine.why_interpreted(role)):
            raise DoesNotCompile(why, role)

    def report(self, role: Role, problems: list[Problem]) -> None:
        """These are now what is wrong with a role's code."""
        errors = self.engine.errors
        errors[:] = [each for each in errors if not any(each is old for old in role.problems)]
        errors += problems
        for problem in problems:
            if problem not in role.problems:
                self.engine.state.notices.append(self.engine.state.notice(str(problem), "error"))
        role.problems = problems

    def fall_back(self, role: Role) -> bool:
        """Put the previous good version in the place of the current one, if there is one."""
        if role.previous is None:
            return False
        texts = role.version and role.version.source.texts
        for each in self.engine.roles.values():
            # Kinds that share a file go back together, since its `update` runs once for them all.
            twin = each.version and not each.version.proven and each.version.source.texts == texts
            if each is role or (twin and each.previous):
                self._go_back(each)
        return True

    def _go_back(self, role: Role) -> None:
        undo_log = self.engine.state.undo_log
        assert role.previous
        if role.version:
            role.previous.inherit_values(role.version.top_level.values(), same_code=False)
            if role.kind:
                migration.go_back(role.kind, role.previous_types, role.version.proven)
        undo_log.set(role, "previous_types", {})
        undo_log.set(role, "version", role.previous)
        undo_log.set(role, "previous", None)
        if role.kind:
            undo_log.set(role.kind, "resettable", set())

    def refuse(self, path: Path, problem: Problem) -> None:
        """Take a file's present text as read, and as wrong."""
        for role in self.engine.roles.values():
            if str(path) in _files(role):
                with suppress(BehaviourError):
                    role.seen = role.seen | {str(path): _text_now(str(path))}
                self.report(role, [replace(problem, kind=role.name)])

    def changed_files(self) -> list[str]:
        def differs(role: Role, file: str) -> bool:
            with suppress(BehaviourError):
                return _text_now(file) not in ("", role.seen.get(file, ""))
            return True

        roles = self.engine.roles.values()
        return sorted({file for role in roles for file in _files(role) if differs(role, file)})


def _identity(role: Role, source: Source, semantics: int) -> Any:
    return role.name, semantics, *source.texts.items()


def _files(role: Role) -> list[str]:
    if role.file is None:
        return []
    imported = role.version.source.helpers if role.version else {}
    role.seen = imported | role.seen  # a function may have imported one since
    return [file for file in dict.fromkeys([role.file, *role.seen]) if is_on_disk(file)]


def _text_now(file: str) -> str:
    """Nothing, for a file that is gone or blank: an editor is probably halfway through saving."""
    try:
        text = read_python(file)
    except OSError:
        return ""
    return text if text.strip() else ""


def _inherit_parameters(old: Version | None, new: Version) -> None:
    if old is not None:
        with suppress(InputError):  # the new file cannot work with them, so its own values stand
            new.parameters.apply(old.parameters.inherited_by(new.parameters))
