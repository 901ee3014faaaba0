"""The recorders for the files that a run is asked for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager

from sandbox.api.world import World
from sandbox.experiments.outputs import recorders
from sandbox.experiments.outputs.readings import Observer
from sandbox.process.calls import Caller


def recorders_for(
    caller: Caller,
    world: World,
    files: dict[str, str],
    ticks: int,
    every: int,
    checkpoint_every: int,
    resumed: bool,
) -> Iterator[AbstractContextManager[Observer]]:
    written: recorders.Written = {}
    # Sound and events come first: they may refuse the run, before any other file is touched.
    known = None if recorders.may_set_rate(world) else ticks
    for writer in recorders.sound_writers(files, world.rate, known):
        yield recorders.sound(world, writer, caller.notice)
    if path := files.get("events"):
        yield recorders.events(world, path, resumed, written)
    if path := files.get("csv"):
        yield recorders.counts_and_measures(world, path, every, resumed, written)
    if path := files.get("fields"):
        yield recorders.fields(world, path, every, resumed, written)
    if path := files.get("plot"):
        yield recorders.chart(world, path)
    if path := files.get("png"):
        yield recorders.still(world, path, ticks)
    if path := files.get("gif"):
        yield recorders.animation(world, path, every, ticks)
    if path := files.get("checkpoint"):  # last, so that the other files are never behind it
        yield recorders.checkpoints(world, path, checkpoint_every, written)
