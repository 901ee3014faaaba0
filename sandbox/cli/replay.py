"""`sandbox replay`: play a recording in the view, or headless."""

from pathlib import Path
from typing import Annotated

import typer

from sandbox.cli.calling import call_in_a_child, exit_if_interrupted
from sandbox.cli.live import SilentOption, WebOption, open_view, prepare_for_live
from sandbox.cli.options import (
    PixelsOption,
    ThreadsOption,
    Tier,
    TierOption,
    TrailsOption,
    file_option,
    picture_options,
)
from sandbox.cli.terminal import print_json, tell
from sandbox.errors import InputError


def replay(
    session: Annotated[
        str,
        typer.Argument(
            metavar="SESSION",
            help='A recording: its path, its name in sessions/, or "last".',
            show_default=False,
        ),
    ],
    start: Annotated[
        int | None,
        typer.Option("--from", metavar="TICK", min=0, help="Begin on first reaching this tick."),
    ] = None,
    to: Annotated[
        int | None, typer.Option(metavar="TICK", min=0, help="Stop on first reaching this tick.")
    ] = None,
    tier: TierOption = Tier.auto,
    threads: ThreadsOption = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Play it headless, and print the result as JSON.")
    ] = False,
    save: Annotated[Path | None, file_option("Play it headless, and save where it ends.")] = None,
    wav: Annotated[Path | None, file_option("Play it headless, into a sound file.")] = None,
    midi: Annotated[Path | None, file_option("Play it headless, into a file of notes.")] = None,
    video: Annotated[Path | None, file_option("Play it headless, into an .mp4 with sound.")] = None,
    gif: Annotated[Path | None, file_option("Play it headless, into an animation.")] = None,
    png: Annotated[Path | None, file_option("Play it headless, and draw where it ends.")] = None,
    pixels: PixelsOption = None,
    trails: TrailsOption = False,
    code: Annotated[
        bool, typer.Option("--code", help="Lay the code over those pictures, as it changed.")
    ] = False,
    web: WebOption = None,
    silent: SilentOption = False,
) -> None:
    """Play a recording from sessions/ exactly, showing the code as it changed."""
    given = {"save": save, "wav": wav, "midi": midi, "video": video, "gif": gif, "png": png}
    files = {name: str(file) for name, file in given.items() if file}
    pictures = picture_options(files, pixels, trails=trails, code=code)
    in_the_view = not as_json and not files
    if in_the_view:
        if start is not None and to is not None:
            raise InputError("the view opens at one tick: give --from or --to, not both")
        prepare_for_live()
    elif web is not None:
        raise InputError("--web shows a replay in the view, and this one is headless")

    from sandbox.formats.reels import find_recording

    path = find_recording(session)
    if in_the_view:
        open_view(str(path), tier.value, threads, start, to, web, silent)
        return

    from sandbox.experiments.outputs.destinations import check_destinations, require_extra

    check_destinations({f"--{name}": file for name, file in files.items()})
    if code:
        require_extra("--code")
    how = {"tier": tier.value, "threads": threads, **pictures}
    outcome = call_in_a_child("replay", path=str(path), files=files, start=start, end=to, **how)
    tick = outcome["summary"]["tick"]
    if as_json:
        print_json(outcome["summary"])
    elif outcome["written"]:
        tell(f"played to tick {tick:,}, and wrote {', '.join(files.values())}")
    exit_if_interrupted(outcome)
