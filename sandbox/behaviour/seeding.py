"""Python's and numpy's global generators, seeded for users' code and then left as they were found.

Any library may draw from them, so all code that runs in Python gets this, whatever it looks like.
"""

from __future__ import annotations

import random
import threading
from typing import Any

import numpy as np

from sandbox.compiler.runtime.markers import constant, refuse

# Which format's rules of chance and order a run follows. A stored run goes on under its own.
SEMANTICS = 2
WAIT = 0.05  # seconds that a live world waits for another thread to finish with the generators


class _Generators:
    """One for the process, as they are."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.open: list[Seeded] = []  # of every thread
        self.keepers: set[object] = set()
        self.found: Any = None  # the program's own states, until they are put back
        self.live = False  # a slow import runs beside the ticks, and must not hold them up
        self.slow: Seeded | None = None  # has been waited for once already
        self.overlaps = 0  # times that two threads may have drawn each other's numbers

    def put_back(self) -> None:
        if self.found and not (self.open or self.keepers):
            _set_states(self.found)
            self.found = None


class _Running(threading.local):
    stream: Any = None  # that of the agent whose code this thread is running, or compiling


generators, running = _Generators(), _Running()


class Seeded:
    """`with Seeded(key, semantics):` around users' code. They nest, even in an agent's call."""

    __slots__ = ("key", "semantics", "thread", "locked", "_outer", "_fresh", "_stream")

    def __init__(self, key: int, semantics: int) -> None:
        self.key, self.semantics, self.thread = key, semantics, threading.get_ident()
        self.locked, self._outer, self._fresh = False, None, None

    def __enter__(self) -> None:
        shared, nested = generators, _innermost() is not None
        if not nested:
            self._take_turn()
        if shared.open:
            self._outer = _states()
        elif shared.found is None:
            shared.found = _states()
        shared.open.append(self)
        self._stream, running.stream = running.stream, None
        random.seed(self.key)
        np.random.seed(self.key & 0xFFFFFFFF)
        if not (nested or self.locked):
            self._fresh = position()

    def _take_turn(self) -> None:
        shared = generators
        if shared.slow in shared.open:
            return
        while not shared.lock.acquire(timeout=WAIT):
            if shared.live or not shared.open:
                shared.slow = next(iter(shared.open), None)
                return
        self.locked = True

    def __exit__(self, *_: object) -> None:
        running.stream = self._stream
        if self._fresh is not None and self._fresh != position():
            generators.overlaps += 1
        if self._outer:
            _set_states(self._outer)
        _close(generators.open.index(self))


def _close(first: int) -> None:
    """This thread's, from that one on: an interrupt may have left some open."""
    shared, thread = generators, threading.get_ident()
    closing = [each for each in shared.open[first:] if each.thread == thread]
    for each in closing:
        shared.open.remove(each)
    shared.put_back()
    if any(each.locked for each in closing):
        shared.lock.release()


class kept:
    """`with kept():` around many calls, so the program's states are read and put back only once."""

    __slots__ = ("_outermost",)

    def __enter__(self) -> None:
        self._outermost = not generators.open or _innermost() is None
        generators.keepers.add(self)

    def __exit__(self, *_: object) -> None:
        shared = generators
        shared.keepers.discard(self)
        if self._outermost and (shared.open or shared.found):
            _close(0)


def _innermost() -> Seeded | None:
    thread = threading.get_ident()
    for each in reversed(generators.open):
        if each.thread == thread:
            return each
    return None


def semantics_in_force() -> int:
    """That of the world whose code this thread is running."""
    return seeded.semantics if (seeded := _innermost()) else SEMANTICS


def _states() -> Any:
    return random.getstate(), np.random.get_state(legacy=False)


def _set_states(states: Any) -> None:
    python, numpy = states
    random.setstate(python)
    if numpy["bit_generator"] == "MT19937":  # it takes the words one by one, far faster from a list
        numpy = numpy | {"state": numpy["state"] | {"key": numpy["state"]["key"].tolist()}}
    np.random.set_state(numpy)


def position() -> Any:
    """Differs once either generator has been drawn from or seeded."""
    python, numpy = _states()
    inner = {name: np.asarray(part).tobytes() for name, part in numpy["state"].items()}
    return python, numpy | {"state": inner}


TAKING_A_SEED = (
    *("default_rng", "RandomState", "Random", "seed", "SeedSequence"),
    *("PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64"),
)


@constant
def never_unseeded(function: Any) -> Any:
    """Given no seed, these would ask the system for one. They get it from the world's instead."""
    homes = (np.random, random)
    known = (getattr(home, name, None) for home in homes for name in TAKING_A_SEED)
    if function is None or not any(function is each for each in known):
        return function

    def with_a_seed(*arguments: Any, **keywords: Any) -> Any:
        refuse("a generator of your own does not compile; use me.random() or random.random()")
        if not all(each is None for each in (*arguments, *keywords.values())):
            return function(*arguments, **keywords)
        if running.stream is None:
            return function(random.getrandbits(32))
        seed = running.stream.bits()
        return function(divmod(seed, 1 << 32) if function is np.random.RandomState else seed)

    return with_a_seed
