"""The prompts that the view puts, and what it does with each answer."""

from __future__ import annotations

import asyncio
import math
import os
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from sandbox.live.messages import CommandName, Parameter
from sandbox.tui.dialogs.base import TextDialog
from sandbox.tui.feed import Feed
from sandbox.tui.world.view import WorldView

_A_VALUE = "A number, True or False, a word, or a Python literal such as (1, 2)."


async def _objection(feed: Feed, command: CommandName, *args: Any) -> str | None:
    return (await asyncio.wrap_future(feed.do(command, *args))).error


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
    submit = partial(_objection, feed, "type_parameter", which.kind, which.name)
    return TextDialog(f"{which.kind}.{which.name}", which.text, _A_VALUE, submit)


def field(feed: Feed, agent: int, name: str, value: str, inside: list[list[int]]) -> TextDialog:
    return TextDialog(
        f"{name} of agent #{agent}",
        value,
        _A_VALUE,
        lambda text: _objection(feed, "set_field", agent, name, text, inside),
    )


def _numeric(
    title: str, value: float, advice: str, accept: Callable[[float], Awaitable[str | None]]
) -> TextDialog:
    async def submit(text: str) -> str | None:
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        return f"{text!r} is not a number." if math.isnan(number) else await accept(number)

    return TextDialog(title, f"{value:g}", advice, submit)


def rate(feed: Feed) -> TextDialog:
    advice = "Ticks a second; inf is flat out."
    return _numeric("rate", feed.frame.rate, advice, partial(_objection, feed, "set_rate"))


def tempo(feed: Feed) -> TextDialog:
    advice = f"Beats a minute, at {feed.frame.ticks_per_beat} ticks to a beat."
    return _numeric("tempo", feed.frame.tempo, advice, partial(_objection, feed, "set_tempo"))


def brush(view: WorldView) -> TextDialog:
    async def accept(value: float) -> None:
        view.layer_value = value
        view.caption()

    advice = "What the brush sets a layer's cells to."
    return _numeric("brush value", view.layer_value, advice, accept)
