"""Doing a command's work in a child process, and what Ctrl-C does meanwhile."""

import signal
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any

import typer

from sandbox.cli.terminal import ProgressBar, tell

HEADLESS = "sandbox.experiments.run.headless:"  # a function for each command


def call_in_a_child(
    command: str, on_print: Callable[[str], None] = tell, /, **arguments: Any
) -> dict[str, Any]:
    """The first Ctrl-C or SIGTERM lets the run finish its files; a second does not wait."""
    from sandbox.process.child import HeadlessChild

    child = HeadlessChild()
    signals = (signal.SIGINT, signal.SIGTERM)

    def stop(*_: object) -> None:
        child.ask_to_stop()
        for number in signals:
            signal.signal(number, signal.default_int_handler)

    with closing(ProgressBar("ticks")) as progress, closing(child), ExitStack() as handlers:
        for number in signals:
            handlers.callback(signal.signal, number, signal.signal(number, stop))
        return child.call(HEADLESS + command, arguments, on_print, tell, progress)


def exit_if_interrupted(outcome: dict[str, Any]) -> None:
    if outcome["interrupted"]:
        tell(f"interrupted at tick {outcome['summary']['tick']}")
        raise typer.Exit(130)
