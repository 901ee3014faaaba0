"""The recorders for the files that a run or a replay is asked for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager

from sandbox.experiments.outputs import pictures, recorders, run_chart
from sandbox.experiments.outputs.playthrough import Playthrough
from sandbox.experiments.outputs.readings import Observer
from sandbox.process.calls import Caller


def recorders_for(
    caller: Caller,
    playing: Playthrough,
    files: dict[str, str],
    options: pictures.PictureOptions,
    every: int = 1,
    checkpoint_every: int = 1,
    resumed: bool = False,
) -> Iterator[tuple[str, AbstractContextManager[Observer]]]:
    """Each with the option that asked for it."""
    world = playing.world
    written: recorders.Written = {}
    # Sound and events come first: they may refuse the run, before any other file is touched.
    ticks = playing.length if playing.keeps_its_rate else None
    for writer in recorders.sound_writers(files, world.rate, ticks):
        yield "--wav and --midi", recorders.sound(playing, writer, caller.notice)
    if path := files.get("video"):
        yield (
            "--video",
            pictures.video(playing, path, options, ticks, caller.notice, lambda: caller.stopping),
        )
    if path := files.get("events"):
        yield "--events", recorders.events(world, path, resumed, written)
    if path := files.get("csv"):
        yield "--csv", recorders.counts_and_measures(world, path, every, resumed, written)
    if path := files.get("fields"):
        yield "--fields", recorders.fields(world, path, every, resumed, written)
    if path := files.get("plot"):
        yield "--plot", run_chart.chart(world, path)
    if path := files.get("png"):
        yield "--png", pictures.still(playing, path, options)
    if path := files.get("gif"):
        yield "--gif", pictures.animation(playing, path, options, every)
    if path := files.get("checkpoint"):  # last, so that the other files are never behind it
        yield "--checkpoint", recorders.checkpoints(world, path, checkpoint_every, written)
