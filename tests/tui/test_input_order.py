"""Input that arrives in one burst, as over a slow line, does what it would do key by key."""

import asyncio
import contextlib
from pathlib import Path

from textual import events
from tui.driving import FIELD, WALKER, in_a_loop, viewing, write


def burst(view, *keys):
    for key in keys:
        view.send(key)


@in_a_loop
async def test_a_key_that_opens_a_prompt_does_not_overtake_the_keys_before_it():
    async with viewing() as view:
        burst(view, "b", "b", "b", "b", "V")
        await view.sees("brush value", "painting scent")


@in_a_loop
async def test_keys_after_a_prompts_answer_go_to_the_world():
    async with viewing() as view:
        burst(view, "#", *"129", "backspace", "enter", ".", ".", "B", *"60", "enter", ".")
        await view.becomes("world.rate, world.tick", (4.0, 3))


@in_a_loop
async def test_letters_go_to_the_prompt_or_editor_that_is_being_opened():
    async with viewing() as view:
        burst(view, ".", "3", "down", "down", "down", "enter", *"Rq", "enter", "escape")
        burst(view, "e", *"#Rq", "enter", "ctrl+s", "escape", ".")
        await view.becomes("world.params('walker').WORD, world.tick", ("Rq", 2))
        assert Path("behaviours/walker.py").read_text() == "#Rq\n" + WALKER


@in_a_loop
async def test_the_mouse_does_not_overtake_the_choice_of_a_brush():
    async with viewing() as view:
        burst(view, "b", "b")
        for kind in (events.MouseDown, events.MouseUp):
            view.app.post_message(kind(None, *view.over(1, 3), 0, 0, 1, False, False, False))
        burst(view, "b", "up", "enter")
        await view.becomes("world.count('rock'), bool(world.wall[1, 2])", (2, True))


@in_a_loop
async def test_work_that_outlasts_the_screen_is_no_fault():
    async def until_the_editor_has_gone(box):
        while box.is_attached:
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.sleep(0)
        return box.screen

    write({"behaviours/walker.py": WALKER, "worlds/field.toml": FIELD})
    async with viewing() as view:
        view.app.before_more_input(until_the_editor_has_gone(view.live.editor))
    assert view.app.fault is None
