"""The arguments and options that several commands share."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Any

import typer

from sandbox.errors import InputError

SHORTEST_SIDE = 16
LARGEST_PICTURE = 4096, 2160  # either way up


class Tier(StrEnum):
    auto = "auto"
    interpreted = "interpreted"
    compiled = "compiled"


def complete_world(incomplete: str) -> list[str]:
    """Presets by name. When none matches, the shell goes on to offer files."""
    from sandbox.formats.workspace import list_presets

    return [name for name, _, _ in list_presets() if name.startswith(incomplete)]


_WORLD = typer.Argument(
    metavar="WORLD",
    help="A preset's name, or a preset, snapshot, pattern or map file.",
    autocompletion=complete_world,
    show_default=False,
)
WorldArgument = Annotated[str, _WORLD]
OptionalWorldArgument = Annotated[str | None, _WORLD]

SeedOption = Annotated[
    int | None,
    typer.Option("--seed", metavar="N", help="The seed. Left out: the preset's, or a fresh one."),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Override the preset, as in size=[64,64] or bug.TURN=180. May be repeated.",
    ),
]
TierOption = Annotated[
    Tier, typer.Option("--tier", help="How agent code runs. The result is the same.")
]
ThreadsOption = Annotated[
    int | None,
    typer.Option("--threads", metavar="N", min=1, help="Threads for compiled agent code."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
TicksOption = Annotated[
    int, typer.Option("--ticks", metavar="N", min=0, help="Ticks to run, unless the world stops.")
]
PixelsOption = Annotated[
    str | None,
    typer.Option(
        "--pixels",
        metavar="WIDTHxHEIGHT",
        help="The size of --video, --gif and --png, up to 4096x2160. A video's is 1280x720.",
    ),
]
TrailsOption = Annotated[
    bool, typer.Option("--trails", help="Draw where agents have been, in those pictures.")
]


def file_option(about: str) -> Any:
    return typer.Option(metavar="FILE", help=about, show_default=False)


def picture_options(
    files: Mapping[str, object], pixels: str | None, **flags: bool
) -> dict[str, Any]:
    """What a headless call takes for `--pixels` and such flags, provided that a file uses them."""
    given = [name for name, on in {"pixels": pixels is not None, **flags}.items() if on]
    if given and not any(map(files.get, ("video", "gif", "png"))):
        raise InputError(f"--{given[0]} needs a picture to act on: add --video, --gif or --png")
    return {"size": None if pixels is None else _size_from(pixels), **flags}


def _size_from(pixels: str) -> list[int]:
    if not (sides := re.fullmatch(r"\s*(\d{1,20})\s*[xX×*]\s*(\d{1,20})\s*", pixels)):
        raise InputError(f"--pixels takes a width and a height, as in 1920x1080, not {pixels!r}")
    size = [int(side) for side in sides.groups()]
    longer, shorter = LARGEST_PICTURE
    if min(size) < SHORTEST_SIDE or max(size) > longer or min(size) > shorter:
        raise InputError(
            f"--pixels goes from {SHORTEST_SIDE}x{SHORTEST_SIDE} to {longer}x{shorter}, or "
            f"{shorter}x{longer} upright, so {size[0]}x{size[1]} cannot be drawn"
        )
    return size


def settings_from(texts: list[str] | None) -> dict[str, Any]:
    """What `--set` was given, as `sandbox.load` takes it."""
    if not texts:
        return {}
    from sandbox.formats.presets.reading import parse_settings

    return parse_settings(texts)
