"""`help` in the REPL."""

from __future__ import annotations

import inspect
import pydoc
from typing import Any

OVERVIEW = """\
`world` is the running world and `live` is what plays it. An entry runs between two ticks,
whole or not at all; Ctrl-C cancels it.

  world.agents("bug").energy         a field, as an array; assign to it too
  world.params("bug").TURN = 180     a parameter
  world.add_kind("ant"); world.add("ant", count=50); world.add_layer("scent")
  world.behaviour("bug").act = act   a function typed here; .save() writes the file
  world.behaviour("bug").eat = eat   a further round, if typed under @one_at_a_time
  world.pause(); world.step(); world.rewind(50); world.resume(); world.errors
  live.load("boids"); live.set_tempo(120); world.save("today.npz")
  live.press("stir")                 a behaviour's @button
  live.undo(); live.redo()           around a reset or a change of world

help(world), help(live) and help(world.add) say more; help(sandbox.Me) lists what `me` can do."""


class Help:
    def __repr__(self) -> str:
        return OVERVIEW

    def __call__(self, *subjects: Any) -> None:
        print("\n\n".join(map(_about, subjects)) or OVERVIEW)


def _about(subject: Any) -> str:
    if inspect.isroutine(subject):
        return f"{call_form(subject)}\n{inspect.getdoc(subject) or ''}".rstrip()
    kind = subject if inspect.isclass(subject) else type(subject)
    if not kind.__module__.startswith("sandbox."):
        return pydoc.plain(pydoc.render_doc(subject, "%s")).rstrip()
    lines = [inspect.getdoc(kind) or kind.__name__, ""]
    for name, member in inspect.getmembers(kind):
        if not name.startswith("_") and (inspect.isroutine(member) or isinstance(member, property)):
            form = name if isinstance(member, property) else call_form(member, name)
            lines.append(f"{form}\n    {summary(member)}".rstrip())
    return "\n".join(lines)


def call_form(function: Any, name: str = "") -> str:
    """Its name and parameters, without the annotations."""
    name = name or function.__name__
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return f"{name}(...)"
    plain = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(plain)}"


def summary(member: Any) -> str:
    return (inspect.getdoc(member) or "").partition("\n")[0]
