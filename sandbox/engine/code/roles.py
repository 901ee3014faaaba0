"""A role is a name that outlives its code: a kind's behaviour, or the world's rules."""

from __future__ import annotations

import os
from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sandbox.behaviour.syntax.array_uses import ANY, OWN, VARS, Use, Uses
from sandbox.behaviour.tracebacks import problem_from
from sandbox.behaviour.version import Version
from sandbox.engine.code.past_versions import CodeHistory
from sandbox.engine.code.watchdog import Timeout
from sandbox.engine.store.columns import Table
from sandbox.engine.store.roster import Kind
from sandbox.errors import BehaviourError, InputError, Problem, did_you_mean, how_to_allow_longer


class Role:
    def __init__(self, name: str, kind: Kind | None) -> None:
        self.name, self.kind = name, kind
        self.version: Version | None = None
        self.previous: Version | None = None  # the good version to fall back on
        # Each field's type under that version; None for one that a later `init` made.
        self.previous_types: dict[str, str | None] = {}
        self.file: str | None = None  # where saves come from
        self.seen: dict[str, str] = {}  # the text of each file as last read, good or not
        self.written: dict[str, int] = {}  # when each of those was, by the last look
        self.history = CodeHistory()
        self.objects: dict[int, dict[str, Any]] = {}  # `Source.objects` of the history's versions
        self.users_code: dict[str, Any] | None = None  # as captured, if the model has swapped it
        # Whether `update` made the kind; and if the world has gone back to before it did so.
        self.made_by_update = self.awaited = False
        self.versions = 0
        self.owes_migration = False  # a rewind has brought back fields from before this code
        self.seconds = 0.0  # spent in the last tick

    def function(self, name: str) -> Any:
        return self.version.functions.get(name) if self.version else None

    def joins(self, name: str) -> bool:
        """Whether its agents run that function all at once."""
        version = self.version
        return version is not None and name in version.functions and name not in version.rounds

    def home_of(self, name: str) -> object:
        """The file whose `setup` or `update` this is, even once other functions are typed over."""
        assert self.version
        file = self.version.source.file
        if self.file is None or file == self.file:
            return file
        text = self.version.definitions.get(name)
        if not text:
            return file
        return self.file if text in self.seen.get(self.file, "") else (self.file, text)

    def file_for(self, text: str) -> str:
        """What a version with this text is said to come from."""
        return self.file if self.file and text == self.seen.get(self.file) else f"<{self.name}>"

    def files_that_differ(self) -> list[str]:
        """From the running code, as they were last read."""
        if not (self.version and self.file):
            return []
        source = self.version.source
        texts = {self.file: source.text} | source.helpers
        return [file for file, text in texts.items() if self.seen.get(file, text) != text]

    def written_again(self) -> set[str]:
        """The files that have been written since the last look, even if with the same text."""
        before, now = self.written, {}
        for file in list(self.seen):
            with suppress(OSError):
                now[file] = os.stat(file).st_mtime_ns
        self.written = {file: time for file, time in before.items() if file in self.seen} | now
        return {file for file, time in now.items() if before.get(file, time) != time}


class Roles(dict[str, Role]):
    def named(self, name: str) -> Role:
        rules = next((role for role in self.values() if role.kind is None), None)
        found = self.get(name) or (rules if name == "rules" else None)
        if found is None:
            hint = did_you_mean(str(name), self) or f"; there are: {', '.join(self) or 'none yet'}"
            raise InputError(f"there is no kind or rules file called {name!r}{hint}")
        return found

    def holds(self, role: Role) -> bool:
        return self.get(role.name) is role

    def versions(self) -> dict[str, Version]:
        return {name: role.version for name, role in list(self.items()) if role.version}

    def own_reads(self, kind: Kind) -> set[str]:
        """The fields of its own that the kind's code reads."""
        version = self[kind.name].version
        return version.own_reads if version else set()

    def uses_of(self, table: Table, name: str) -> Uses:
        """Values pass between kinds, so others' own uses count unless this one means a Vec."""
        found: dict[Use, tuple[str, int]] = {}
        others: dict[Use, tuple[str, int]] = {}
        for role in list(self.values()):
            uses = role.version.field_uses if role.version else {}
            found = {**uses.get((VARS if type(table) is Table else ANY, name), {}), **found}
            if isinstance(table, Kind):
                (found if role.kind is table else others).update(uses.get((OWN, name), {}))
        return found if found.keys() & {Use.ONLY_VEC, Use.LIKELY_VEC} else others | found

    def texts(self) -> Mapping[str, str]:
        """Of the files that are running, by name."""
        return ChainMap(
            *(each.version.source.texts for each in list(self.values()) if each.version)
        )

    def parameters(self) -> dict[str, dict[str, Any]]:
        return {name: r.version.parameters.values() for name, r in self.items() if r.version}


class Failure(BehaviourError):
    """Users' code failed. Whoever catches this may set the role's version aside."""

    def __init__(self, problem: Problem, role: Role | None = None) -> None:
        super().__init__(problem.message, problem.file, problem.line)
        self.problem, self.role = problem, role
        self.sought: set[str] = set()  # files whose arrival might mend a failed import
        self.timed_out = self.traced = False

    def __reduce__(self) -> tuple[Any, ...]:
        return BehaviourError, self.args  # a role cannot cross to another process


def failure(
    error: BaseException,
    role: Role,
    version: Version,
    function: str,
    tick: int,
    timeout: float,
    agent: int | None = None,
) -> Failure:
    if isinstance(error, Failure):
        return error
    code = getattr(version.functions.get(function), "__code__", None)
    where = (code.co_filename, code.co_firstlineno) if code else (version.source.file, 1)
    problem = problem_from(error, version.source.texts, *where)
    message = problem.message
    if isinstance(error, Timeout):
        message = f"{function} ran for longer than the timeout of {timeout:g} s"
        message += f"; is there an endless loop? {how_to_allow_longer(timeout)}"
    if agent is not None:
        message += f" (agent {agent}, {role.name})"
    found = Failure(replace(problem, message=message, kind=role.name, agent=agent, tick=tick), role)
    found.timed_out = isinstance(error, Timeout)
    return found
