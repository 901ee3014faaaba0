"""`sandbox run`, `replay` and `check`, as their child process does them."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from sandbox.api.plots import WorldPlots
from sandbox.api.world import engine_of
from sandbox.engine import start_profiler
from sandbox.errors import InputError
from sandbox.experiments.outputs.destinations import check_apart
from sandbox.experiments.outputs.playthrough import Playthrough
from sandbox.experiments.outputs.readings import Observer
from sandbox.experiments.outputs.summary import summary
from sandbox.experiments.run.driving import drive, expect_timeout_of, load_watched, pass_on_notices
from sandbox.formats.presets.reading import parse_settings
from sandbox.formats.workspace import find_world, sniff
from sandbox.process.calls import Caller


class Unprofiled:
    """What a run asks of a profiler, when it has none."""

    def loaded(self) -> None:
        pass

    def output(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        return function


def run(caller: Caller, *arguments: Any, profile: bool = False, **options: Any) -> dict[str, Any]:
    if not profile:
        return _run(Unprofiled(), caller, *arguments, **options)
    with closing(start_profiler()) as profiler:
        profiler.time_measuring(WorldPlots.measure)
        outcome = _run(profiler, caller, *arguments, **options)
    outcome["summary"]["profile"] = profiler.result()
    return outcome


def _run(
    profiler: Any,
    caller: Caller,
    source: dict[str, Any],
    settings: list[str],
    ticks: int,
    files: dict[str, str],
    every: int,
    checkpoint_every: int,
    resume: bool,
    screen: dict[str, Any] | None,
    size: list[int] | None = None,
    trails: bool = False,
) -> dict[str, Any]:
    # Absolute, in case a behaviour changes the current folder.
    files = {name: os.path.abspath(path) for name, path in files.items()}
    source = source | {"settings": parse_settings(settings)}
    _check_apart(source, files)
    resumed = resume and os.path.exists(files["checkpoint"])
    if "checkpoint" in files:
        from sandbox.experiments.run import resuming
    if resumed:
        world, ticks = resuming.resume(caller, source, files["checkpoint"], ticks)
        files = resuming.files_for_the_rest(caller, files, world, ticks)
    else:
        world = load_watched(caller, **source)
        if "checkpoint" in files:
            resuming.note_beginning(world, source)
    engine = engine_of(world)
    if caller.stopping:  # while loading: older files are worth more than a record of nothing
        files = {}
    if engine.stopped is not None and engine.tick and not resumed:
        caller.notice(f"{source['world']}: this world has already stopped: {engine.stopped}")

    playing = Playthrough(world, ticks)
    with ExitStack() as stack:
        # Those of saving, which comes last. An error that ends the run is reported by itself.
        stack.callback(pass_on_notices, caller.notice, world, errors=False)
        observers: list[Observer] = []
        if files:  # most of what these import, a plain run does without
            from sandbox.experiments.outputs.pictures import PictureOptions
            from sandbox.experiments.run.observing import recorders_for

            options = PictureOptions(size, trails)
            wanted = recorders_for(
                caller, playing, files, options, every, checkpoint_every, resumed
            )
            for option, recorder in wanted:
                observer = profiler.output(option, recorder.__enter__)()
                stack.push(profiler.output(option, recorder.__exit__))
                observers.append(profiler.output(option, observer))
        if screen:
            from sandbox.experiments.outputs.text_picture import TextPicture
            from sandbox.picture.scene import Scene

            picture = TextPicture(Scene(engine), **screen)
        profiler.loaded()
        drive(caller, playing, observers)
        if "save" in files:
            profiler.output("--save", world.save)(files["save"])
    return {
        "summary": profiler.output("the digest", summary)(world, engine.seconds),
        "interrupted": caller.stopping,
        "picture": profiler.output("--show", picture.text)() if screen else None,
    }


def _check_apart(source: dict[str, Any], files: dict[str, str]) -> None:
    existing = {f"--{name}": path for name, path in files.items() if os.path.isfile(path)}
    if not existing:
        return
    from sandbox.experiments.bundle import pack

    start = find_world(source["world"])
    bundle = pack(start, source["settings"], {}, [])
    if sniff(start) in ("preset", "snapshot") and start.samefile(existing.get("--save", os.curdir)):
        del existing["--save"]  # a recipe is merged into its preset, and a snapshot brought on
    bundle.check_apart(existing, source["settings"].values())


def replay(
    caller: Caller,
    path: str,
    files: dict[str, str],
    start: int | None = None,
    end: int | None = None,
    size: list[int] | None = None,
    trails: bool = False,
    code: bool = False,
    **how: Any,
) -> dict[str, Any]:
    from sandbox.api.history.replay import Replay
    from sandbox.experiments.outputs.pictures import PictureOptions
    from sandbox.experiments.outputs.recorders import lead_in
    from sandbox.experiments.run.observing import recorders_for
    from sandbox.experiments.run.replaying import ReplayPlaythrough

    files = {name: os.path.abspath(file) for name, file in files.items()}
    check_apart({f"--{name}": file for name, file in files.items()}, [path, *Path(path).glob("*")])
    replay = Replay(Path(path), history=False, **how)
    playing = ReplayPlaythrough(caller, replay, start, end)
    options = PictureOptions(size, trails, playing.code_overlay() if code else None)
    if start is not None:
        drive(caller, playing, lead_in(playing, files))
    if caller.stopping:  # older files are worth more than a record of nothing
        files = {}
    playing.until = end
    playing.listeners.append(lambda cue: caller.notice(str(cue)))
    with ExitStack() as stack:
        wanted = recorders_for(caller, playing, files, options)
        drive(caller, playing, [stack.enter_context(each) for _, each in wanted])
    if "save" in files:
        replay.world.save(files["save"])
        playing.pass_on_notices()
    return {
        "summary": summary(replay.world, replay.seconds),
        "interrupted": caller.stopping,
        "written": bool(files),
    }


def check(caller: Caller, file: str) -> dict[str, list[str]]:
    from sandbox.api.check import check_all

    path = _to_check(file)
    is_behaviour = path.suffix.lower() == ".py"
    if not is_behaviour:
        expect_timeout_of(caller, path, {})
    reports = check_all(path)
    lines = [] if reports else [f"{file}: no errors, and no code"]
    errors: list[str] = []
    for name, report in reports.items():
        errors += [f"{error}{_quoted(error.source)}" for error in report.errors]
        if not report.errors:
            tier = report.tier if report.tier == "compiled" or report.why else "plain Python"
            lines.append(f"{file if is_behaviour else name}: {tier}")
            if report.why:
                lines.append(f"  {report.why}{_quoted(report.why.source)}")
            if report.rounds:
                lines.append(f"  rounds, one at a time: {', '.join(report.rounds)}")
            lines += [f"  {each}{_quoted(each.source)}" for each in report.reruns]
        lines += [f"  {notice}" for notice in report.notices]
    return {"lines": lines, "errors": list(dict.fromkeys(errors))}


def _to_check(file: str) -> Path:
    """A world, or else a behaviour, by path or by name."""
    if file.lower().endswith(".py"):
        found = (path for path in (Path(file), Path("behaviours", file)) if path.is_file())
        return next(found, Path(file))
    try:
        return find_world(file)
    except InputError:
        if (path := Path("behaviours", f"{file}.py")).is_file():
            return path
        raise


def _quoted(source: str) -> str:
    return f"\n    {source.strip()}" if source.strip() else ""
