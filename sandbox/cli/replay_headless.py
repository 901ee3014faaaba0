"""The part of a headless replay that runs in a child process."""

from __future__ import annotations

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sandbox.api.history.replay import Replay
from sandbox.api.world import engine_of
from sandbox.experiments.outputs.destinations import check_apart
from sandbox.experiments.outputs.recorders import say_if_silent, sound_writers
from sandbox.experiments.run.summary import summary
from sandbox.process.calls import Caller

if TYPE_CHECKING:
    from sandbox.sound.outputs.file_writer import Writer


def play(
    caller: Caller, path: str, to: int | None, files: dict[str, str], **how: Any
) -> dict[str, Any]:
    recording = Path(path)
    check_apart({f"--{name}": file for name, file in files.items()}, [path, *recording.glob("*")])
    replay = Replay(recording, history=False, **how)
    told: set[str] = set()
    _pass_on_news(caller, replay, told)
    if to is not None:
        replay.check_reaches(to)
    with ExitStack() as stack:
        writers = [stack.enter_context(each) for each in sound_writers(files, replay.world.rate)]
        while not (replay.finished or caller.stopping or (to is not None and replay.is_at(to))):
            try:
                _step(caller, replay, writers)
                _pass_on_news(caller, replay, told)
            except KeyboardInterrupt:
                if not caller.stopping:
                    raise
    for writer in writers:
        say_if_silent(writer, caller.notice)
    if "save" in files:
        replay.world.save(files["save"])
        _pass_on_news(caller, replay, told)
    return {"summary": summary(replay.world, replay.seconds), "interrupted": caller.stopping}


def _pass_on_news(caller: Caller, replay: Replay, told: set[str]) -> None:
    """Each notice once, though every world that the recording loads may give it."""
    notices = engine_of(replay.world).notices
    while notices:
        if (notice := notices.popleft()).level == "notice" and notice.text not in told:
            told.add(notice.text)
            caller.notice(notice.text)


def _step(caller: Caller, replay: Replay, writers: list[Writer]) -> None:
    engine = engine_of(replay.world)  # a recorded load brings another
    caller.watch(engine)
    engine.hearing = bool(writers)
    before = engine.last_report
    for cue in replay.step():
        caller.notice(str(cue))
    for writer in writers:
        writer.rate = engine.rate
        if engine.last_report is not before:
            writer(engine.last_report)
