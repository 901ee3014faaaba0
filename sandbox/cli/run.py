"""`sandbox run`: one headless run, in a child process."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from sandbox.cli.calling import call_in_a_child, exit_if_interrupted
from sandbox.cli.options import (
    JsonOption,
    PixelsOption,
    SeedOption,
    SetOption,
    ThreadsOption,
    TicksOption,
    Tier,
    TierOption,
    TrailsOption,
    WorldArgument,
    file_option,
    picture_options,
)
from sandbox.cli.terminal import is_standard_output, print_json, printing, say, spooled, tell
from sandbox.errors import InputError


def run(
    world: WorldArgument,
    ticks: TicksOption,
    seed: SeedOption = None,
    settings: SetOption = None,
    tier: TierOption = Tier.auto,
    threads: ThreadsOption = None,
    as_json: JsonOption = False,
    show: Annotated[bool, typer.Option("--show", help="Print the world at the end.")] = False,
    save: Annotated[Path | None, file_option("The end: a snapshot (.npz) or preset.")] = None,
    csv: Annotated[Path | None, file_option("Counts and measures by tick.")] = None,
    fields: Annotated[Path | None, file_option("Every agent's fields by tick, as CSV.")] = None,
    events: Annotated[Path | None, file_option("Births, deaths and logs, as JSON Lines.")] = None,
    plot: Annotated[Path | None, file_option("A chart of counts and measures.")] = None,
    png: Annotated[Path | None, file_option("A picture of the world at the end.")] = None,
    gif: Annotated[Path | None, file_option("An animation of the world.")] = None,
    video: Annotated[Path | None, file_option("The picture and the sound, as .mp4.")] = None,
    pixels: PixelsOption = None,
    trails: TrailsOption = False,
    code: Annotated[bool, typer.Option("--code", hidden=True)] = False,
    wav: Annotated[Path | None, file_option("The sound, as audio.")] = None,
    midi: Annotated[Path | None, file_option("The sound, as notes.")] = None,
    every: Annotated[
        int,
        typer.Option(metavar="N", min=1, help="Ticks between --csv, --fields and --gif entries."),
    ] = 1,
    checkpoint: Annotated[Path | None, file_option("A snapshot kept up to date.")] = None,
    checkpoint_every: Annotated[
        int, typer.Option(metavar="N", min=1, help="Ticks between checkpoints.")
    ] = 1000,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the checkpoint, if there is one yet.")
    ] = False,
    profile: Annotated[
        bool, typer.Option("--profile", help="Say where the time went, by function and step.")
    ] = False,
) -> None:
    """Run a world without the view, and write down what happened."""
    from sandbox.experiments.outputs.destinations import check_destinations

    if code:
        raise InputError("--code shows a performance's edits, so it goes with `sandbox replay`")
    if resume and checkpoint is None:
        raise InputError("--resume needs --checkpoint FILE")
    if checkpoint and checkpoint.is_file() and not resume:
        raise InputError(
            "this checkpoint is already there. Add --resume to go on from it; to start again, "
            "delete it or give --checkpoint another name",
            checkpoint,
        )
    streams = {"csv": csv, "fields": fields, "events": events}
    piped = [f"--{name}" for name, path in streams.items() if is_standard_output(path)]
    piped += ["--json"] if as_json else []
    if len(piped) > 1:
        raise InputError(f"{piped[0]} and {piped[1]} cannot share standard output")
    picture_stream = sys.stderr if piped else sys.stdout

    with ExitStack() as stack:
        files = {name: stack.enter_context(spooled(path)) for name, path in streams.items()}
        files |= {"save": save, "checkpoint": checkpoint, "plot": plot, "png": png, "gif": gif}
        files |= {"video": video, "wav": wav, "midi": midi}
        pictures = picture_options(files, pixels, trails=trails)
        check_destinations({f"--{name}": path for name, path in files.items()})
        outcome = call_in_a_child(
            "run",
            tell if piped else say,
            source={"world": world, "seed": seed, "tier": tier.value, "threads": threads},
            settings=settings or [],
            ticks=ticks,
            files={name: str(path) for name, path in files.items() if path},
            every=every,
            checkpoint_every=checkpoint_every,
            resume=resume,
            profile=profile,
            screen=_screen(picture_stream) if show else None,
            **pictures,
        )

    if show:
        with printing():
            print(outcome["picture"], file=picture_stream, flush=True)
    if as_json:
        print_json(outcome["summary"])
    elif not piped:
        say(_in_words(outcome["summary"]))
    if profile and not as_json:
        from sandbox.cli.profile_table import profile_in_words

        (tell if piped else say)("\n" + profile_in_words(outcome["summary"]["profile"]))
    exit_if_interrupted(outcome)


def _screen(stream: Any) -> dict[str, Any]:
    columns, lines = typer.get_terminal_size((100, 52))
    coloured = stream.isatty() and not os.environ.get("NO_COLOR")
    return {"columns": columns, "lines": max(lines - 4, 1), "coloured": coloured}


def _in_words(summary: dict[str, Any]) -> str:
    ending = f", stopped: {summary['stopped']}" if summary["stopped"] is not None else ""
    kinds = [
        f"{count:,} {kind} ({summary['tiers'][kind]})" for kind, count in summary["counts"].items()
    ]
    measures = [
        f"{name} = {value:.6g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in summary["measures"].items()
    ]
    lines = [
        f"tick {summary['tick']:,} in {summary['seconds']:.3g} s{ending}",
        ", ".join(kinds),
        ", ".join(measures),
        f"seed {summary['seed']}, digest {summary['digest']}",
    ]
    return "\n".join(filter(None, lines))
