"""`sandbox check`: a file's errors, and the tier that its code would run in."""

from contextlib import closing
from typing import Annotated

import typer

from sandbox.cli.calling import HEADLESS
from sandbox.cli.terminal import say, tell
from sandbox.errors import BehaviourError


def check(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Behaviours or worlds, by name or path.")
    ],
) -> None:
    """Report a file's errors, tier and rounds, and the lines at which calls run again."""
    from sandbox.process.child import HeadlessChild

    failed = False
    for file in files:
        with closing(HeadlessChild()) as child:
            try:
                findings = child.call(HEADLESS + "check", {"file": file}, tell, tell)
            except BehaviourError as error:
                findings = {"lines": [], "errors": [str(error)]}
        for line in findings["lines"]:
            say(line)
        for line in findings["errors"]:
            tell(line)
            failed = True
    if failed:
        raise typer.Exit(1)
