"""The presets there are, a folder of them to edit, and the offer of one that is not there."""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from sandbox.cli.terminal import say, tell
from sandbox.errors import InputError


def list_worlds() -> None:
    """Show the presets: those in ./worlds, and the bundled ones."""
    from sandbox.formats.workspace import list_presets

    presets = list_presets()
    width = max((len(name) for name, _, _ in presets), default=0)
    for name, about, _ in presets:
        say(f"{name:{width}}  {' '.join(about.split())}".rstrip())


def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to make or fill.")],
) -> None:
    """Make a workspace with copies of the bundled worlds and behaviours.

    A file that is already there is never replaced.
    """
    from sandbox.formats.workspace import BUNDLED, FORMAT_1, create

    for part in ("", "behaviours", "worlds", "sessions"):
        if (folder / part).exists() and not (folder / part).is_dir():
            raise InputError("a workspace needs a folder here, and this is a file", folder / part)
    originals = [
        path.relative_to(BUNDLED)
        for part in ("behaviours", "worlds")
        for path in sorted((BUNDLED / part).rglob("[!.]*"))
        if path.is_file() and {"__pycache__", FORMAT_1}.isdisjoint(path.relative_to(BUNDLED).parts)
    ]
    missing = [path for path in originals if not os.path.lexists(folder / path)]
    (folder / "sessions").mkdir(parents=True, exist_ok=True)
    for path in missing:
        create(folder / path, (BUNDLED / path).read_bytes(), durable=False)
    kept = len(originals) - len(missing)
    say(
        f"Copied {len(missing)} files to {folder}"
        + (f", and left the {kept} already there as they are." if kept else ".")
    )
    say(f"Next: cd {shlex.quote(str(folder))} && sandbox runaway, and edit behaviours/runaway.py")


def offer_to_make(name: str | None) -> Path | None:
    """Returns the new preset, if a person was there to want one. Otherwise opening will refuse."""
    if name is None or not all(each.isatty() for each in (sys.stdin, sys.stdout, sys.stderr)):
        return None
    from sandbox.formats import skeletons
    from sandbox.formats.workspace import find_world, near_miss

    with suppress(InputError):
        find_world(name)
        return None
    hint = near_miss(name)
    try:
        path = skeletons.new_preset_path(name)
    except InputError as error:
        if hint or Path(name).stem != name:  # it was meant as a world or a file that is there
            return None
        raise InputError(f"there is no such world, and {error}") from None
    tell(f"There is no world called {name!r}{hint}{'' if hint.endswith('?') else '.'}")
    try:
        wanted = typer.confirm(f"Make {path}{' all the same' * bool(hint)}?", not hint, err=True)
    except typer.Abort as abort:
        tell("")
        raise typer.Exit(130 if isinstance(abort.__context__, KeyboardInterrupt) else 2) from None
    if not wanted:
        raise typer.Exit(2)
    return skeletons.make_world(name)
