"""A live-coding sandbox for agent worlds.

Only the names listed in `__all__` are public. They are imported when first used, so that the
command starts quickly.
"""

from importlib import import_module

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from typing import Any

    from sandbox.api.opening.load import load
    from sandbox.api.world import World
    from sandbox.behaviour.marks.buttons import button
    from sandbox.behaviour.marks.rounds import one_at_a_time
    from sandbox.engine import Me
    from sandbox.errors import BehaviourError, InputError, SandboxError
    from sandbox.experiments.sweep.sweep import sweep
    from sandbox.sound.notes import nearest_note, note, scale
    from sandbox.space.vec import Vec

__all__ = [
    "BehaviourError",
    "InputError",
    "Me",
    "SandboxError",
    "Vec",
    "World",
    "button",
    "load",
    "nearest_note",
    "note",
    "one_at_a_time",
    "scale",
    "sweep",
]
_HOMES = {
    "BehaviourError": "errors",
    "InputError": "errors",
    "Me": "engine",
    "SandboxError": "errors",
    "Vec": "space.vec",
    "World": "api.world",
    "button": "behaviour.marks.buttons",
    "load": "api.opening.load",
    "nearest_note": "sound.notes",
    "note": "sound.notes",
    "one_at_a_time": "behaviour.marks.rounds",
    "scale": "sound.notes",
    "sweep": "experiments.sweep.sweep",
}


def __getattr__(name: str) -> "Any":
    if name not in _HOMES:
        raise AttributeError(f"module 'sandbox' has no attribute {name!r}")
    found = globals()[name] = getattr(import_module(f"sandbox.{_HOMES[name]}"), name)
    return found


def __dir__() -> list[str]:
    return __all__
