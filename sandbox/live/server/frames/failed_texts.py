"""Finding the code that a failing agent ran, which may have been set aside since."""

from __future__ import annotations

from sandbox.behaviour.source import text_hash
from sandbox.behaviour.tracebacks import line_of
from sandbox.engine import Cause, Engine
from sandbox.errors import Problem
from sandbox.live.agent_trace import FailedText
from sandbox.process.printing import clipped

LONGEST_LINE = 400  # characters


def failed_texts(engine: Engine, errors: list[Problem]) -> list[FailedText]:
    found = []
    for at, problem in enumerate(errors):
        texts = _texts_of(engine, problem) if problem.steps else {}
        if texts and line_of(texts, problem.file, problem.line) == problem.source:
            lines = {file: text.split("\n") for file, text in texts.items()}
            sources = [
                clipped("".join(lines.get(file, [])[line - 1 : line]), LONGEST_LINE)
                for file, line, *_ in problem.steps
            ]
            found.append(FailedText(at, sources, {f: text_hash(t) for f, t in texts.items()}))
    return found


def _texts_of(engine: Engine, problem: Problem) -> dict[str, str]:
    """A kind's first problem is its newest code's. Any after that are of versions now gone."""
    for each in engine.family():
        if role := each.roles.get(problem.kind or ""):
            fatal = [p for p in each.problems.of(Cause.TICK) if p.kind == role.name]
            if role.version and fatal[:1] == [problem]:
                return role.version.source.texts
            if each.problems.of(role.name)[:1] == [problem]:
                return role.seen
    return {}
