"""What one agent does in a tick, or did before it failed, as a frame carries it."""

from __future__ import annotations

from msgspec import Struct


class TracedLine(Struct):
    line: int
    summary: str
    count: int = 1
    passes: list[tuple[int, str]] = []  # numbered from 1; of many, the first and the last


class TracedFile(Struct):
    path: str
    text_hash: str  # of the text that ran, which the file may no longer have
    lines: list[TracedLine]


class AgentTrace(Struct):
    agent: int
    kind: str = ""
    tick: int | None = None  # the world's, as the traced tick begins; None if there is no trace yet
    files: list[TracedFile] = []
    notes: list[str] = []
    obstacle: str = ""  # why no newer trace is coming, as words to follow the agent's name
    awaited: bool = False  # one is coming, and no tick is due to bring it


class FailedText(Struct):
    """The code that a problem's steps are of."""

    error: int  # its place in `Frame.errors`
    sources: list[str]  # the line of each step
    text_hashes: dict[str, str]  # by file
