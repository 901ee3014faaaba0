"""`sandbox list` and `sandbox new`: the presets there are, and a folder of them to edit."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from sandbox.cli.terminal import say
from sandbox.errors import InputError
from sandbox.files import replacing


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
    from sandbox.formats.workspace import BUNDLED, FORMAT_1

    for part in ("", "behaviours", "worlds", "sessions"):
        if (folder / part).exists() and not (folder / part).is_dir():
            raise InputError("a workspace needs a folder here, and this is a file", folder / part)
    originals = [
        path.relative_to(BUNDLED)
        for part in ("behaviours", "worlds")
        for path in sorted((BUNDLED / part).rglob("[!.]*"))
        if path.is_file() and {"__pycache__", FORMAT_1}.isdisjoint(path.relative_to(BUNDLED).parts)
    ]
    missing = [path for path in originals if not (folder / path).exists()]
    (folder / "sessions").mkdir(parents=True, exist_ok=True)
    for path in missing:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        with replacing(folder / path, durable=False) as copy:  # half a file would be kept for ever
            copy.write((BUNDLED / path).read_bytes())
    kept = len(originals) - len(missing)
    say(
        f"Copied {len(missing)} files to {folder}"
        + (f", and left the {kept} already there as they are." if kept else ".")
    )
    say(f"Next: cd {shlex.quote(str(folder))} && sandbox runaway, and edit behaviours/runaway.py")
