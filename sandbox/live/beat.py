"""The beat and the hold in words, the same in the view and at a prompt."""

from __future__ import annotations

import math

from sandbox.live.messages import Frame


def has_beat(frame: Frame) -> bool:
    return (frame.has_tempo or frame.hold) and math.isfinite(frame.rate)


def bar_and_beat(frame: Frame) -> tuple[int, int]:
    """Counted from 1, of the tick that was last heard."""
    bar, beat = divmod(max(frame.tick - 1, 0) // frame.ticks_per_beat, frame.beats_per_bar)
    return bar + 1, beat + 1


def tempo_in_words(frame: Frame) -> str:
    return f"{round(frame.tempo, 1):g} bpm"


def hold_in_words(frame: Frame) -> str:
    waiting = {0: "changes will wait", 1: "1 change waits"}
    return f"{waiting.get(frame.held, f'{frame.held:,} changes wait')} for the next bar"


def beat_in_words(frame: Frame) -> str:
    """All of it in one line; nothing if there is neither a beat nor a hold."""
    bar, beat = bar_and_beat(frame)
    parts = [tempo_in_words(frame), f"bar {bar}.{beat}"] * has_beat(frame)
    return "   ".join(parts + [f"hold: {hold_in_words(frame)}"] * frame.hold)
