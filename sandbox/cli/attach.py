"""The commands that reach a running world: attach and send."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from sandbox.cli.live import prepare_for_live
from sandbox.cli.terminal import say, tell


def attach() -> None:
    """Open a REPL on the sandbox that is running in this folder."""
    prepare_for_live()
    from sandbox.live.client.attach import Attached
    from sandbox.repl.terminal import run

    with Attached() as link:
        run(link)


def send(
    code: Annotated[
        str | None, typer.Argument(help="Python. Left out, or -, it is read from standard input.")
    ] = None,
    kind: Annotated[
        str | None,
        typer.Option(
            "--kind",
            metavar="KIND",
            help="Put the code's functions and constants in the place of this kind's. "
            "A behaviour's file stands for every kind that runs it.",
            show_default=False,
        ),
    ] = None,
) -> None:
    """Run code in the sandbox that is running in this folder, and print the result."""
    prepare_for_live()
    from sandbox.live.client.attach import Attached
    from sandbox.live.client.requester import LONGEST_ENTRY

    # The world's process may be in another folder than the editor is.
    file = Path(os.path.abspath(kind)) if kind and _names_a_file(kind) else None
    with Attached(file and file.parent) as link:
        if code is None or code == "-":
            code = sys.stdin.read(LONGEST_ENTRY + 1)
        if kind is None or len(code) > LONGEST_ENTRY:  # which `evaluate` refuses
            reply = link.wait_for(link.evaluate(code))
        else:
            reply = link.wait_for(link.do("evaluate_for", str(file or kind), code))
    if reply.output:
        say(reply.output.removesuffix("\n"))
    if reply.value is not None:
        say(reply.value)
    for news in list(link.news):  # the sender may have no view in sight
        if news.level == "notice":
            tell(news.text)
    if reply.error:
        tell(reply.error)
        raise typer.Exit(1)


def _names_a_file(kind: str) -> bool:
    return kind.lower().endswith(".py") and os.path.isfile(kind)
