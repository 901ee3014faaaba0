"""A run's profile as a table for the terminal."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

Part = dict[str, Any]

_GROUPS = {
    "code": "Your code",
    "engine": "The engine",
    "outputs": "Outputs",
    "starting": "Starting up",
    "profiling": "Profiling itself",
}
_EXTRAS = {"handed over": "handed to Python", "run again": "run again after a clash"}
_TIERS = {"compiled": "compiled", "interpreted": "Python", "both": "partly Python"}
_NAME_WIDTH = 54


def profile_in_words(profile: dict[str, Any]) -> str:
    whole, parts = profile["seconds"], profile["parts"]

    def row(name: str, seconds: float, calls: int = 0) -> str:
        if len(name) > _NAME_WIDTH:
            return f"{name}\n{row('', seconds, calls)}"
        each = f"{calls:>14,}{_duration(seconds / calls):>10}" if calls else ""
        return f"{name:<{_NAME_WIDTH}}{_duration(seconds):>9}{seconds / whole:>7.1%}{each}"

    lines = [f"{'':<{_NAME_WIDTH}}{'time':>9}{'share':>7}{'calls':>14}{'a call':>10}"]
    for group, title in _GROUPS.items():
        if own := [part for part in parts if part["group"] == group]:
            lines.append(row(title, sum(part["seconds"] for part in own)))
            for part in own:
                lines.append(row(_label(part), part["seconds"], part["calls"]))
                lines += _notes(part)
    return "\n".join([*lines, row("In all", whole), "", *_about_ticks(profile["ticks"])])


def _label(part: Part) -> str:
    place = f"{os.path.basename(part['file'])}:{part['line']}" if part["line"] else ""
    if part["extra"]:
        return f"    {_EXTRAS[part['extra']]}{place and f' at {place}'}"
    return "  " + "  ".join(filter(None, [part["name"], place, _TIERS.get(part["tier"])]))


def _notes(part: Part) -> Iterator[str]:
    indent = " " * (6 if part["extra"] else 4)
    why = part["why"] and part["why"].replace(os.getcwd() + os.sep, "")
    return (indent + note for note in (part["source"], why) if note)


def _about_ticks(ticks: dict[str, int]) -> Iterator[str]:
    ways = {
        "whole in machine code": ticks["whole"],
        "in machine code as far as the births": ticks["partly"],
        "step by step from Python": ticks["from_python"],
    }
    if said := ", ".join(f"{count:,} {way}" for way, count in ways.items() if count):
        yield f"Ticks: {said}."
    if given_up := ticks["given_up"]:
        yield f"Machine code began {given_up:,} of those that Python ran."


def _duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= 0.9995 * size:
            return (
                f"{seconds / size:,.0f} {unit}"
                if seconds >= 100 * size
                else f"{seconds / size:.3g} {unit}"
            )
    return f"{seconds * 1e9:.0f} ns" if seconds >= 1e-8 else f"{seconds * 1e9:.2g} ns"
