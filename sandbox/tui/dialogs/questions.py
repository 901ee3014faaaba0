"""The prompts that the view puts, and what it does with each answer."""

from __future__ import annotations

import asyncio
import math
import os
from collections.abc import Callable
from typing import Any

from sandbox.live.messages import Parameter
from sandbox.tui.dialogs.base import TextDialog
from sandbox.tui.feed import Feed

_A_VALUE = "A number, True or False, a word, or a Python literal such as (1, 2)."


async def _objection(feed: Feed, command: str, *args: Any) -> str | None:
    return (await asyncio.wrap_future(feed.do(command, *args))).error


def _number(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return None if math.isnan(value) else value


def save(feed: Feed) -> TextDialog:
    warned_of = ""

    async def submit(text: str) -> str | None:
        nonlocal warned_of
        if not text:
            return "Give the file a name."
        path = os.path.expanduser(text if os.path.splitext(text)[1] else f"{text}.npz")
        if os.path.exists(path) and warned_of != path:
            warned_of = path
            return f"{path} exists. Enter again replaces it."
        return await _objection(feed, "save", path)

    tick = f"-{feed.frame.tick}" if feed.frame.paused else ""  # a running world will have moved on
    name = f"{os.path.splitext(feed.frame.name)[0] or 'world'}{tick}.npz"
    advice = ".npz keeps this very moment; .toml the recipe, with today's parameters."
    return TextDialog("save as", name, advice, submit)


def parameter(feed: Feed, which: Parameter) -> TextDialog:
    return TextDialog(
        f"{which.kind}.{which.name}",
        which.text,
        _A_VALUE,
        lambda text: _objection(feed, "type_parameter", which.kind, which.name, text),
    )


def field(feed: Feed, agent: int, name: str, value: str, inside: list[list[int]]) -> TextDialog:
    return TextDialog(
        f"{name} of agent #{agent}",
        value,
        _A_VALUE,
        lambda text: _objection(feed, "set_field", agent, name, text, inside),
    )


def _numeric(feed: Feed, command: str, title: str, value: float, advice: str) -> TextDialog:
    async def submit(text: str) -> str | None:
        if (number := _number(text)) is None:
            return f"{text!r} is not a number."
        return await _objection(feed, command, number)

    return TextDialog(title, f"{value:g}", advice, submit)


def rate(feed: Feed) -> TextDialog:
    return _numeric(feed, "set_rate", "rate", feed.frame.rate, "Ticks a second; inf is flat out.")


def tempo(feed: Feed) -> TextDialog:
    frame = feed.frame
    advice = f"Beats a minute, at {frame.ticks_per_beat} ticks to a beat."
    return _numeric(feed, "set_tempo", "tempo", frame.tempo, advice)


def brush_value(value: float, accept: Callable[[float], None]) -> TextDialog:
    async def submit(text: str) -> str | None:
        if (number := _number(text)) is None:
            return f"{text!r} is not a number."
        accept(number)
        return None

    return TextDialog(
        "brush value", f"{value:g}", "What the brush sets a layer's cells to.", submit
    )
