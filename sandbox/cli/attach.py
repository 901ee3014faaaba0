"""The commands that reach a running world: attach and send."""

import sys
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
) -> None:
    """Run code in the sandbox that is running in this folder, and print the result."""
    prepare_for_live()
    from sandbox.live.client.attach import Attached
    from sandbox.live.client.requester import LONGEST_ENTRY

    with Attached() as link:
        if code in (None, "-"):
            code = sys.stdin.read(LONGEST_ENTRY + 1)
        reply = link.wait_for(link.evaluate(code or ""))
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
