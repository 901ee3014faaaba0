"""`sandbox replay`: play a recording in the view, or headless."""

from pathlib import Path
from typing import Annotated

import typer

from sandbox.cli.calling import call_in_a_child, exit_if_interrupted
from sandbox.cli.live import open_view, prepare_for_live
from sandbox.cli.options import ThreadsOption, Tier, TierOption, file_option
from sandbox.cli.terminal import print_json, tell


def replay(
    session: Annotated[
        str,
        typer.Argument(
            metavar="SESSION",
            help='A recording: its path, its name in sessions/, or "last".',
            show_default=False,
        ),
    ],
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
) -> None:
    """Play a recording from sessions/ exactly, showing the code as it changed."""
    given = {"save": save, "wav": wav, "midi": midi}
    files = {name: str(file) for name, file in given.items() if file}
    in_the_view = not as_json and not files
    if in_the_view:
        prepare_for_live()

    from sandbox.formats.reels import find_recording

    path = find_recording(session)
    if in_the_view:
        open_view(str(path), tier=tier.value, threads=threads, replay_to=to)
        return

    from sandbox.experiments.outputs.destinations import check_destinations

    check_destinations({f"--{name}": file for name, file in files.items()})
    outcome = call_in_a_child(
        "replay", path=str(path), to=to, tier=tier.value, threads=threads, files=files
    )
    tick = outcome["summary"]["tick"]
    if as_json:
        print_json(outcome["summary"])
    else:
        tell(f"played to tick {tick:,}, and wrote {', '.join(files.values())}")
    exit_if_interrupted(outcome)
