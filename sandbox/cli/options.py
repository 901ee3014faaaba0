"""The arguments and options that several commands share."""

from enum import StrEnum
from typing import Annotated, Any

import typer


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


def file_option(about: str) -> Any:
    return typer.Option(metavar="FILE", help=about, show_default=False)


def settings_from(texts: list[str] | None) -> dict[str, Any]:
    """What `--set` was given, as `sandbox.load` takes it."""
    if not texts:
        return {}
    from sandbox.formats.presets.reading import parse_settings

    return parse_settings(texts)
