"""What a behaviour gets by importing `random` or `numpy`.

While an agent runs, each function draws from that agent's stream, or is one of `numerics`. At any
other time it is the library's own. These are made once, and so are the same in every world.
"""

from __future__ import annotations

import copy
import random
import threading
from collections.abc import Callable
from functools import partial
from types import MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from sandbox.behaviour.draws import of_numpy, of_random
from sandbox.behaviour.draws.arguments import UnusualCall
from sandbox.behaviour.numerics.hooks import stand_ins_in
from sandbox.behaviour.seeding import never_unseeded, running
from sandbox.compiler.runtime.markers import compiling, constant, refuse

_OF_STATE = ("seed", "getstate", "setstate", "get_state", "set_state")
_ALIASES = {"numpy.random.ranf": "random_sample", "numpy.random.sample": "random_sample"}


class _Library(NamedTuple):
    module: Any
    ours: ModuleType  # the calls that are written in the subset
    shared: Any  # the generator behind the module's functions
    private: Callable[[int], Any]  # one for a single call
    seedable: Callable[[int], Any]  # one of the same sort as the shared one


class _Spare(threading.local):
    """One of numpy's generators, kept because making one takes ten times as long as most draws."""

    def __init__(self) -> None:
        self._generator = np.random.RandomState(np.random.PCG64(0))
        self._fresh: Any = self._generator.get_state(legacy=False)

    def seeded(self, seed: int) -> np.random.RandomState:
        self._fresh["state"]["state"] = seed << 64 | seed
        self._generator.set_state(self._fresh)
        return self._generator


_PYTHON = _Library(random, of_random, vars(random)["_inst"], random.Random, random.Random)
_NUMPY = _Library(
    np.random,
    of_numpy,
    np.random.mtrand._rand,
    _Spare().seeded,
    lambda seed: np.random.RandomState(np.random.MT19937(seed)),
)


@constant
def _stream() -> Any:
    return running.stream


def _stand_in(library: _Library, name: str, own: Any = None) -> Any:
    real, home = never_unseeded(getattr(library.module, name)), library.module.__name__
    method = _ALIASES.get(f"{home}.{name}", name)
    own = own or vars(library.ours).get(method)
    way = "make it from simpler draws, such as random(), uniform() and me.gauss()"
    if name in _OF_STATE:
        way = "remove it, since the world's seed settles an agent's draws"
    reason = f"{home}.{name}() does not compile; {way}"

    def call(_: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if compiling():
            if own is None:
                refuse(reason)
            return own(_stream(), *arguments, **keywords)
        stream = running.stream
        if stream is None:
            return real(*arguments, **keywords)
        if own and home not in stream.seeded:
            try:
                return own(stream, *arguments, **keywords)
            except UnusualCall:
                pass
            except TypeError as error:
                if error.__traceback__ and error.__traceback__.tb_next:
                    raise  # and otherwise the arguments do not fit, as the library will say
        return _by_library(library, method, arguments, keywords)

    call.__name__ = call.__qualname__ = name
    call.__doc__ = real.__doc__
    return MethodType(call, library.shared)  # as the library's is, which no class binds again


def _by_library(library: _Library, name: str, arguments: Any, keywords: Any) -> Any:
    stream, home = running.stream, library.module.__name__
    generator = stream.seeded.get(home)
    if name == "seed" and all(each is None for each in (*arguments, *keywords.values())):
        arguments, keywords = (stream.bits() & 0xFFFFFFFF,), {}
    if generator is None and name in _OF_STATE:
        generator = library.seedable(stream.bits())
        running.stream = copy.copy(stream)  # which is dropped when the agent's call ends
        running.stream.seeded = stream.seeded | {home: generator}
    return getattr(generator or library.private(stream.bits()), name)(*arguments, **keywords)


def _functions_of(library: _Library) -> dict[str, Any]:
    names = (name for name in library.module.__all__ if hasattr(library.shared, name))
    aliases = (name.rpartition(".")[2] for name in _ALIASES if library is _NUMPY)
    return {name: _stand_in(library, name) for name in (*names, *aliases)}


def _module_like(real: ModuleType, replaced: dict[str, Any]) -> ModuleType:
    made = _MODULES[real] = ModuleType(real.__name__)
    vars(made).update(vars(real) | replaced, __getattr__=partial(getattr, real))
    return made


_MODULES: dict[ModuleType, ModuleType] = {}
_FUNCTIONS: dict[ModuleType, dict[str, Any]]
_FUNCTIONS = {random: _functions_of(_PYTHON), np.random: _functions_of(_NUMPY)}
_FUNCTIONS[np.random]["default_rng"] = never_unseeded(np.random.default_rng)  # under any name
_FUNCTIONS |= {module: stand_ins_in(module) for module in (np, np.linalg)}
_PERMUTED_LIST = _stand_in(_NUMPY, "permutation", of_numpy.permuted_list)
_module_like(random, _FUNCTIONS[random])
_OLD_HOME = {"mtrand": _module_like(np.random.mtrand, _FUNCTIONS[np.random])}
_INNER = {
    "random": _module_like(np.random, _FUNCTIONS[np.random] | _OLD_HOME),
    "linalg": _module_like(np.linalg, _FUNCTIONS[np.linalg]),
}
_module_like(np, _FUNCTIONS[np] | _INNER)
_HOMES = {
    id(function): (module.__name__, name)
    for module, functions in _FUNCTIONS.items()
    for name, stand_in in functions.items()
    for function in (stand_in, getattr(module, name))
}


def for_module(module: ModuleType) -> ModuleType:
    return _MODULES.get(module, module) if type(module) is ModuleType else module


def home_of(value: Any) -> tuple[str, str] | None:
    """The module and name by which to import one of these functions, or the library's own."""
    return _HOMES.get(id(value))


@constant
def only_looped_over(function: Any) -> Any:
    """Then a list does as well as an array, and may hold anything."""
    return _PERMUTED_LIST if function is _FUNCTIONS[np.random]["permutation"] else function
