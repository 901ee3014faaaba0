"""Running agents' calls in Python, and deciding what one that raises comes to."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from typing import Any

from sandbox.behaviour.lending import is_behaviours
from sandbox.behaviour.runtime import Interruption
from sandbox.behaviour.syntax import analysis
from sandbox.behaviour.version import Version
from sandbox.compiler.runtime.records import set_key, turn_into
from sandbox.engine.agent.agents import explained
from sandbox.engine.agent.classes import AgentClasses
from sandbox.engine.code.attempts import Retyped
from sandbox.engine.code.clashes.first_stores import FirstStores
from sandbox.engine.code.roles import Failure, Role, Roles, failure
from sandbox.engine.code.tracing.limits import TooLong
from sandbox.engine.code.watchdog import Timeout, Watchdog
from sandbox.engine.store.calls.notes import CutShort
from sandbox.engine.store.calls.turns import NoRoomForBirth
from sandbox.engine.store.effects import CLAIMS, DRAWS, Overcrowded
from sandbox.engine.store.roster import Kind
from sandbox.engine.store.state import State


class Interpreter:
    def __init__(
        self, state: State, roles: Roles, watchdog: Watchdog, agent_by_id: Callable[[int], Any]
    ) -> None:
        self._state, self._roles, self._watchdog = state, roles, watchdog
        self._agent_by_id = agent_by_id
        self.classes: AgentClasses | None = None  # of the call under way, or the last
        self.first_stores: FirstStores | None = None  # while `init` is being watched
        self.waiting: Failure | None = None
        self._may_come: set[str] = set()
        self._schema = 0
        self._kept: set[Version] = set()

    def begin_phase(self) -> None:
        self._schema, self.waiting = self._state.schema.number, None
        self._kept.clear()

    def keep_top_level(self, version: Version, name: str) -> Callable[[], None] | None:
        """Before that function runs in Python, which can change values at the top of its file."""
        undo_log = self._state.undo_log
        undone = self._state.semantics > 1 or self._state.tracer
        if undone and undo_log.recording and (undo := version.way_back(name)):
            undo_log.on_undo(undo, arrays=False)
            return undo
        return None

    def guarded(self, role: Role, name: str, run: Callable[[], None]) -> None:
        assert role.version
        outer = self._watchdog.enter(role.version.source.file, role.name, name, per_agent=True)
        try:
            run()
        except Timeout as error:  # it landed between two agents
            raise self._failure(error, role, name, None) from None
        finally:
            self._watchdog.leave(outer)

    def run(self, classes: AgentClasses, role: Role, name: str, rows: Iterable[int]) -> None:
        state, context = self._state, classes.context
        assert role.kind and role.version
        function = self._function(classes, role, name)
        me_class: Any = classes.me_classes[role.kind]
        me_class = self.first_stores.watched(me_class) if self.first_stores else me_class
        self.classes, me, world = classes, me_class(0), classes.world
        running, counters = state.workers[0].running, state.workers[0].counters
        references, notes = sys.getrefcount, context.notes
        alone = references(me) if state.semantics > 1 else sys.maxsize
        borrowed, views, shared = context.borrowed, context.direct.views, context.outbox.shared
        context.copying = not is_behaviours(role.version.functions[name])
        looked, marks, layers = notes.looked, notes.marks, notes.whole_layers
        context.end_call(keep=False)
        for row in rows:
            running[0], counters[DRAWS], counters[CLAIMS] = row, 0, 0
            set_key(me, row)
            try:
                function(me, world)
                if borrowed or views or marks or layers or shared.in_use:
                    context.end_call()
                elif looked:
                    looked.clear()
            except (KeyboardInterrupt, NoRoomForBirth, TooLong):
                raise
            except BaseException as error:
                if state.schema.number == self._schema or isinstance(error, Timeout):
                    self._failed(explained(error), role, name, state.roster.ids[row])
                context.end_call(keep=False)
            if state.schema.number != self._schema:
                raise Retyped
            if references(me) > alone:
                self._know_by_id(me)
                me = me_class(0)

    def _function(self, classes: AgentClasses, role: Role, name: str) -> Callable[..., Any]:
        assert role.version
        function, tracer = classes.context.stream.in_python(role.version, name), self._state.tracer
        return tracer.around(function, classes, role, name, self._watchdog) if tracer else function

    def init_of(self, kind: Kind, to_compile: bool) -> Any:
        """For a birth in a round, where it runs within the parent's call."""
        role = self._roles[kind.name]
        init, version = role.function("init"), role.version
        if to_compile or not (init and version):
            return init

        def run(me: Any, world: Any) -> None:
            if version not in self._kept:
                self._kept.add(version)
                self.keep_top_level(version, "init")
            try:
                assert self.classes
                self._function(self.classes, role, "init")(me, world)
            except (Interruption, KeyboardInterrupt):
                raise
            except Exception as error:
                raise self._failure(explained(error), role, "init", me.id) from None
            if version.top_level.may_change:
                self._know_by_id(me)

        return run

    def release_kept(self, classes: AgentClasses, version: Version) -> None:
        changing = version.top_level.may_change or any(v.top_level.may_change for v in self._kept)
        if self._state.semantics > 1 and changing:
            groups = dict.fromkeys(classes.context.groups.values())  # a lone kind's is there twice
            for handles in [group.agents for group in groups if group.agents]:
                for agent in handles.release_kept():
                    self._know_by_id(agent)

    def _know_by_id(self, agent: Any) -> None:
        """For an agent that code has kept, as in a list at the top of its file. Rows change."""
        turn_into(agent, self._agent_by_id(agent.id))

    def _failed(self, error: BaseException, role: Role, name: str, agent: int) -> None:
        """A later agent may yet make the field that this one lacks, and order must not tell."""
        notes, field = self._state.workers[0].notes, getattr(error, "missing_field", None)
        if isinstance(error, CutShort) or (self.waiting and field in self._may_come):
            return
        found = self._failure(error, role, name, agent)
        if isinstance(error, Overcrowded):
            raise Overcrowded(found.message, found.file, found.line)
        if notes.missed_own_change and name != "sense" and not isinstance(error, Timeout):
            notes.excuse(f"{found.file}:{found.line}")
            return
        tracer = self._state.tracer
        if tracer and not found.timed_out and tracer.awaits(self.classes, role, name):
            self.waiting = self.waiting or found  # or the agent in question might never run
            return
        if field:
            self._may_come = analysis.attributes_stored(
                tree
                for each in self._roles.values()
                if each.version
                for tree in each.version.trees.values()
            )
            if field in self._may_come:
                self.waiting = self.waiting or found
                return
        raise found from None

    def _failure(self, error: BaseException, role: Role, name: str, agent: int | None) -> Failure:
        assert role.version
        tick, timeout = self._state.clock.tick, self._watchdog.timeout
        return failure(error, role, role.version, name, tick, timeout, agent)
