"""`sandbox check`: a file's errors, and the tier that its code would run in."""

from typing import Annotated

import typer

from sandbox.cli.terminal import say, tell


def check(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Behaviours or worlds, by name or path.")
    ],
) -> None:
    """Report a file's errors and tier, and the line that keeps it interpreted."""
    from sandbox.errors import BehaviourError
    from sandbox.process.child import Child

    failed = False
    for file in files:
        with Child(lambda text: tell(text[:-1]), tell) as guard:
            try:
                findings = guard.call("sandbox.experiments.run.headless:check", file=file)
            except BehaviourError as error:
                findings = {"lines": [], "errors": [str(error)]}
        for line in findings["lines"]:
            say(line)
        for line in findings["errors"]:
            tell(line)
            failed = True
    if failed:
        raise typer.Exit(1)
