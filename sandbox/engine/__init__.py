"""Columns, layers, the four phases and undo. Other packages use only the names listed here."""

import time
from typing import TYPE_CHECKING

from sandbox.engine.agent.agents import RowAgent
from sandbox.engine.agent.links import no_agent
from sandbox.engine.agent.me import Me
from sandbox.engine.agent.world import AgentWorld
from sandbox.engine.capture import (
    Capture,
    PendingCapture,
    digest,
    with_containers_as_json,
    without_past_versions,
)
from sandbox.engine.checksums import checksum
from sandbox.engine.code.reloading import Change, SlowCall
from sandbox.engine.code.roles import Role
from sandbox.engine.code.threads import CORES
from sandbox.engine.code.tiers import TIERS
from sandbox.engine.code.watchdog import on_slow_call, timeout_in_force
from sandbox.engine.engine import Engine
from sandbox.engine.forks.differences import Differences, are_alike, differences
from sandbox.engine.inspection import LinkLooks, Looks, Reruns
from sandbox.engine.interrupts import deferring
from sandbox.engine.parts import MOST_DEPTH
from sandbox.engine.problems import Cause
from sandbox.engine.restore import emptied, with_users_code
from sandbox.engine.store import field_types
from sandbox.engine.store.columns import bits
from sandbox.engine.store.containers import AnyAgent, flatten, plain, thaw
from sandbox.engine.store.effects import Overcrowded
from sandbox.engine.store.events import Events
from sandbox.engine.store.heap.columns import holds_sets
from sandbox.engine.store.links.table import LinkTable
from sandbox.engine.store.roster import BUILT_IN, Kind
from sandbox.engine.store.visuals.held import Distribution, LayerLook, MeasureLook
from sandbox.engine.tick.ticking import TickReport

if TYPE_CHECKING:
    from sandbox.engine.profiling.profiler import Profiler

__all__ = [
    "BUILT_IN", "CORES", "MOST_DEPTH", "TIERS", "AgentWorld", "AnyAgent", "Capture", "Cause",
    "Change", "Differences", "Distribution", "Engine", "Events", "Kind", "LayerLook", "LinkLooks",
    "LinkTable", "Looks", "Me", "MeasureLook", "Overcrowded", "PendingCapture", "Reruns", "Role",
    "RowAgent", "SlowCall", "TickReport", "are_alike", "bits", "checksum", "deferring",
    "differences", "digest", "emptied", "field_types", "flatten", "holds_sets", "no_agent",
    "on_slow_call", "plain", "start_profiler", "thaw", "timeout_in_force",
    "with_containers_as_json", "with_users_code", "without_past_versions",
]  # fmt: skip


def start_profiler() -> "Profiler":
    """For a process that has only started up so far. Other runs never import it."""
    # Not every system tells when a process began, but this one has been busy ever since.
    importing = time.process_time()
    from sandbox.engine.profiling.profiler import Profiler

    return Profiler(importing)
