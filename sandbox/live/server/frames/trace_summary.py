"""An agent's steps, gathered by line into the short texts that stand beside its code."""

from __future__ import annotations

import ast
import os
from collections import Counter, defaultdict

from sandbox.api.world import world_of
from sandbox.behaviour.source import text_hash
from sandbox.behaviour.syntax.trees import tree_of
from sandbox.behaviour.tracing.steps import Trace, TraceStep
from sandbox.behaviour.tracing.text import shortened
from sandbox.engine import Engine
from sandbox.live.agent_trace import AgentTrace, TracedFile, TracedLine
from sandbox.live.source_files import text_of

FIRST_PASSES, LAST_PASSES = 80, 20  # of one line, that a frame carries
MOST_PASSES = 1500  # of all lines, after which each has only its first and last

_Pass = list[TraceStep]  # more than one step, where a line has several statements


def summary_of(engine: Engine, agent: int, tick: int) -> AgentTrace:
    """Of a call that clashes, only the run that counts."""
    trace = world_of(engine).trace(agent)
    version = engine.roles[trace.kind].version
    by_file: dict[str, list[TraceStep]] = defaultdict(list)
    for step in trace:
        if not step.taken_back:
            by_file[step.file].append(step)
    files, room = [], MOST_PASSES
    for file, steps in by_file.items():
        # A module that the traced call was the first to import has just been read.
        text = (version and version.source.texts.get(file)) or text_of(file) or ""
        lines = []
        for number, passes in _passes_by_line(steps, tree_of(file, text)).items():
            lines.append(_line(number, passes, brief=room <= 0))
            room -= len(lines[-1].passes)
        files.append(TracedFile(file, text_hash(text), lines))
    return AgentTrace(agent, trace.kind, tick, files, _notes(trace, engine))


def _passes_by_line(steps: list[TraceStep], tree: ast.Module) -> dict[int, list[_Pass]]:
    statements = Counter(n.lineno for n in ast.walk(tree) if isinstance(n, ast.stmt))
    found: dict[int, list[_Pass]] = defaultdict(list)
    for step in steps:
        passes = found[step.line]
        if passes and step.taken is None and len(passes[-1]) < statements[step.line]:
            passes[-1].append(step)
        else:
            passes.append([step])
    return found


def _text(steps: _Pass) -> str:
    return "; ".join(filter(None, (step.text for step in steps)))


def _line(number: int, passes: list[_Pass], brief: bool) -> TracedLine:
    count, (first, last) = len(passes), (1, 1) if brief else (FIRST_PASSES, LAST_PASSES)
    kept = sorted({*range(count)[:first], *range(count)[-last:]})
    texts = [(at + 1, _text(passes[at])) for at in kept]
    summary = texts[0][1] if count == 1 else _repeated(passes)
    return TracedLine(number, summary, count, texts)


def _repeated(passes: list[_Pass]) -> str:
    """How often a choice went each way; or else the first values and the last."""
    first, last, times = _text(passes[0]), _text(passes[-1]), f"×{len(passes):,}"
    heads = [steps[0] for steps in passes]
    is_choice = all(step.taken is not None and not (step.values or step.error) for step in heads)
    if is_choice and not heads[0].source.lstrip().startswith("for"):
        ways = Counter(step.taken for step in heads)
        return ", ".join(f"×{ways[way]:,} {way}" for way in (True, False) if ways[way])
    if all(_text(steps) == first for steps in passes):
        return f"{times} {first}".rstrip()
    if len(heads[0].values) == 1 and first.partition(" = ")[0] == last.partition(" = ")[0]:
        last = last.partition(" = ")[2]
    return f"{times} {first} → {last}"


def _notes(trace: Trace, engine: Engine) -> list[str]:
    notes = []
    if any(step.run == "rerun" for step in trace):
        notes.append("act runs again, and this is that run")
    rounds = dict.fromkeys(step.call for step in trace if step.run == "turn")
    notes += [f"{name} is its turn in a round" for name in rounds]
    files = {file for each in engine.behaviours.versions() for file in each.source.texts}
    for note in trace.notes:
        for file in files:
            note = note.replace(file, os.path.basename(file))
        notes.append(shortened(note))
    return notes
