"""What an agent does beyond its own row is written down, and carried out later in id order."""

from __future__ import annotations

from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np

from sandbox.compiler.runtime.markers import beforehand, constant, interpreted, unchecked
from sandbox.compiler.runtime.records import Floats, Record, Scratch, Strings
from sandbox.engine.store.calls.log import WordLog
from sandbox.engine.store.calls.notes import Notes
from sandbox.engine.store.claims import CLAIM_WORDS, CLAIMANT
from sandbox.engine.store.heap.memory import Arena
from sandbox.engine.store.roster import Roster
from sandbox.errors import BehaviourError
from sandbox.space.answers import Found
from sandbox.space.paths import Search

# An effect is six words. The last three hold a value, as ints or as floats.
CHANNEL, WRITER, TARGET, VALUE, WIDTH = 0, 1, 2, 3, 6
# A drawn line is two effects, and so is a sound.
DIE, SPAWN, BECOME, STOP, LOG, LINE, LINE_END, SOUND, SOUND_END, FIRST_NAMED = range(10)
KIND_BITS = 11  # a spawn's target is the parent's row, the kind, and whether a place was given
# The verbs of the channels that write to a field, cell or variable. The last is within a container.
WRITES = ("set", "add", "combine", "change")
# A link made or removed, whose target is the other end; and a field of the last that was made.
LINKING = ("link", "attach")
MADE, NEAR_ROW, LINK_LINE = range(VALUE, WIDTH)  # the first one's value
DRAWS, WRITTEN, CLAIMS = range(3)  # a worker's counters
MOST_EFFECTS, MOST_EFFECTS_EACH = 1 << 23, 64  # in one phase, whichever is more


class Overcrowded(BehaviourError):
    """There would be too many agents or links. The code is not at fault, so none is set aside."""


class Channel(NamedTuple):
    """Where a value is bound for."""

    verb: str  # such as "set", "add", "give" (to the last spawn) or "log" (with the last event)
    table: Any  # or, for "log" and "play", the value's type
    name: str


class Channels:
    def __init__(self) -> None:
        self._numbers: dict[Channel, int] = {}
        self.by_number: dict[int, Channel] = {}

    def find(self, verb: str, table: Any, name: str) -> int | None:
        return self._numbers.get((verb, table, name))  # type: ignore[call-overload]

    @constant
    def number(self, verb: str, table: Any, name: str) -> int:
        number = self._numbers.get((verb, table, name))  # type: ignore[call-overload]
        if number is None:
            channel = Channel(verb, table, name)
            while (
                self.by_number.setdefault(number := FIRST_NAMED + len(self.by_number), channel)
                != channel
            ):
                pass  # the compiler's thread took that number just now
            self._numbers[channel] = number
        return number


class Worker(Record):
    """All that one thread writes while it runs agents."""

    PER_ROW = ("running", "counters")  # an effect changes `words` too
    running: memoryview  # the row, for the watchdog and for a fault
    counters: memoryview
    words: memoryview
    reals: Floats  # the same memory

    def __init__(self, roster: Roster, strings: Strings, arena: Arena) -> None:
        super().__init__()
        self.roster, self.arena, self.running = roster, arena, arena.running
        # Padded, so that two threads never share a line of the processor's cache.
        self.counters = np.zeros(24, np.int64)[8:16].data
        self.scratch, self.found, self.search = Scratch(), Found(roster), Search(roster.space)
        self.notes = Notes(self.running, strings)
        self.claims = WordLog(CLAIM_WORDS, "claims", 2 * MOST_EFFECTS)
        self.objects: list[Any] = []  # values that only Python can hold, by number
        self._hold(np.empty((256, WIDTH), np.int64))

    def _hold(self, array: np.ndarray) -> None:
        self.array = array
        self.words, self.reals = array.reshape(-1).data, array.reshape(-1).view(float).data

    @unchecked
    def begin(self, row: int) -> None:
        self.running[0] = row
        self.counters[DRAWS] = self.counters[CLAIMS] = 0

    @unchecked
    def note(self, channel: int, target: int) -> int:
        """Start an effect, and return where its value goes."""
        self.may_note()
        at = self.counters[WRITTEN] * WIDTH
        if at == len(self.words):
            self.grow()
        self.counters[WRITTEN] += 1
        words = self.words
        words[at], words[at + TARGET] = channel, target
        words[at + WRITER] = self.roster.ids[self.running[0]]
        return at + VALUE

    @beforehand
    def may_note(self) -> None:
        """Only tells whoever plans a tick."""

    @beforehand
    def may_claim(self) -> None:
        """Likewise."""

    @interpreted
    def note_object(self, channel: int, target: int, value: Any) -> None:
        at = self.note(channel, target)
        self.words[at] = len(self.objects)
        self.objects.append(value)

    def expect(self, effects: int, claims: int) -> None:
        """While it has none. Room takes no memory until it is used; lacking it costs a fault."""
        if len(self.array) < effects:
            self._hold(np.empty((effects, WIDTH), np.int64))
        self.claims.expect(claims)

    @property
    def may_grow(self) -> bool:
        return len(self.array) < max(MOST_EFFECTS, MOST_EFFECTS_EACH * self.roster.total)

    @interpreted
    def grow(self) -> None:
        length = len(self.array)
        if not self.may_grow:
            if np.count_nonzero(self.array[:, CHANNEL] == SPAWN) > 8 * self.roster.total:
                raise Overcrowded("agents are spawning without end")
            raise RuntimeError(
                f"over {length:,} writes, links, spawns, lines, sounds and logs in one phase"
            )
        # Where some agents have effects, most will. Rows take no memory until they are written.
        bigger = np.empty((max(2 * length, 2 * self.roster.total), WIDTH), np.int64)
        bigger[:length] = self.array
        self._hold(bigger)

    def make_room(self) -> bool:
        """After a fault, and before it is taken back. Returns whether room was lacking."""
        full = self.counters[WRITTEN] == len(self.array) and self.may_grow
        if full:
            self.grow()
        return self.notes.make_room() | self.arena.make_room() | self.claims.make_room() | full

    def forget_last_agent(self) -> None:
        """Take back the effects of the row that was running."""
        agent, writers = (
            self.roster.ids[self.running[0]],
            self.array[: self.counters[WRITTEN], WRITER],
        )
        self.counters[WRITTEN] = bisect_left(writers, True, key=lambda writer: writer == agent)
        claimants = self.claims.entries[:, CLAIMANT]
        self.claims.used[0] = bisect_left(claimants, True, key=lambda each: each == agent)
        self.notes.forget_last_call()
        self.arena.forget_last_call()

    def take(self) -> np.ndarray:
        """A view, which holds until the next effect."""
        written, self.counters[WRITTEN] = self.counters[WRITTEN], 0
        return self.array[:written]


def are_own(deaths: np.ndarray, roster: Roster) -> np.ndarray:
    """A mask of the `DIE` effects that the dying agent wrote itself."""
    return roster.id_array[deaths[:, TARGET]] == deaths[:, WRITER]
