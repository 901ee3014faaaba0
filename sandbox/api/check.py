"""`sandbox check`: a file's errors, tier and clashes, found by running it in a small world."""

from __future__ import annotations

import ast
import io
from collections import Counter
from collections.abc import Collection
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from sandbox.api.opening.load import load
from sandbox.api.world import World, engine_of
from sandbox.behaviour.syntax.analysis import name_called, nodes_in, statements_behind
from sandbox.behaviour.tracebacks import line_of
from sandbox.behaviour.version import Version
from sandbox.engine import Engine
from sandbox.errors import BehaviourError, InputError, Problem, located, problem_of
from sandbox.formats.presets.reading import read_preset
from sandbox.formats.workspace import list_presets

TICKS = 3
AGENTS = 20
MOST_TICKS, MOST_SECONDS = 300, 1.0  # for clashes, which may be rare

_Clashes = Counter[tuple[str, str | None, int | None]]  # by kind, file and line


@dataclass
class Findings:
    errors: list[Problem] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    tier: str = "interpreted"
    why: Problem | None = None
    world: str = ""  # where it was tried
    rounds: list[str] = field(default_factory=list)
    reruns: list[Problem] = field(default_factory=list)  # not errors, but each has its line


def check_all(path: Path) -> dict[str, Findings]:
    """A report for each kind of a world; for a behaviour, one under its own name."""
    if path.suffix.lower() == ".py":
        return {path.stem: check(path)}
    try:
        return _tried(load(path, seed=1), None)
    except BehaviourError as error:
        return {path.stem: Findings([problem_of(error)])}


def check(path: Path) -> Findings:
    """In a preset that uses it, since it may need its layers and other kinds; or else alone."""
    if not path.is_file():
        raise InputError("there is no such file", path)
    try:
        for preset, key in _uses(path):
            reports = _tried(load(preset, seed=1, set={key: str(path.absolute())}), path)
            if reports:
                return next(iter(reports.values()))
    except BehaviourError as error:
        if error.file and Path(error.file).resolve() == path.resolve():
            return Findings([problem_of(error)])
    except InputError:
        pass  # that preset's fault, not this file's
    return _alone(path)


def _uses(path: Path) -> list[tuple[Path, str]]:
    near = [*path.parent.glob("*.toml"), *(path.absolute().parent.parent / "worlds").glob("*.toml")]
    above = path.resolve().parents
    listed = [file for _, _, file in list_presets() if file.parent.parent.resolve() in above]
    found = []
    for file in sorted(near) + listed:
        try:
            preset = read_preset(file).preset
        except InputError:
            continue
        names = {
            f"kinds.{name}.behaviour": name if kind.behaviour is None else kind.behaviour
            for name, kind in preset.kinds.items()
        }
        names["rules"] = preset.rules or ""
        found += [(file, key) for key, name in names.items() if Path(name).stem == path.stem]
    return found


def _alone(path: Path) -> Findings:
    """Grid and continuous, in each number of dimensions, until one suits it."""
    reports = []
    for size, space in product(([24, 24], [200], [8, 8, 8]), ("grid", "continuous")):
        kinds = {path.stem: {"behaviour": str(path.absolute()), "count": AGENTS}}
        try:
            report = _tried(World(size=size, space=space, seed=1, kinds=kinds), path)[path.stem]
        except BehaviourError as error:
            report = Findings([problem_of(error)])
        if not report.errors:
            return report
        reports.append(report)
        if not any(word in report.errors[0].message for word in ("dimensions", "unpack")):
            break
    return reports[0]


def _tried(world: World, only: Path | None) -> dict[str, Findings]:
    engine, reports, clashes = engine_of(world), {}, _Clashes()
    began = engine.tick
    engine.listeners.append(
        lambda _: clashes.update({each[:3]: len(each.ids) for each in engine.inspection.reruns()})
    )
    try:
        for _ in range(TICKS):
            engine.step()
    except BehaviourError:
        pass  # it is in `world.errors`
    for version in (role.version for role in engine.roles.values() if role.version):
        for file, tree in version.trees.items():
            engine.mistakes.read(file, version.source.texts[file], tree)
    notices = [notice.text for notice in engine.notices if notice.level == "notice"]
    for name, role in engine.roles.items():
        if only is None or (role.file and Path(role.file).resolve() == only.resolve()):
            tier, why = engine.inspection.tier_of(role)
            errors = [
                each for each in world.errors if each.kind == name or each.kind not in engine.roles
            ]
            rounds = role.version.rounds if role.version else []
            if role.version and role.version.buttons:
                notices = [f"buttons, not pressed: {', '.join(role.version.buttons)}", *notices]
            notices += _loops_in_update(role.version) if role.version else []
            reports[name] = Findings(errors, notices, tier, why, engine.name, rounds)
            notices = []
    if not world.errors and any(engine.roles[name].joins("act") for name in reports):
        next(iter(reports.values())).notices += _go_on(engine, began + MOST_TICKS)
    for name, report in reports.items():
        kinds = list(reports) if only else [name]  # a file's report is for all that share it
        report.reruns = _reruns(engine, clashes, kinds, engine.tick - began)
    return reports


def _loops_in_update(version: Version) -> list[str]:
    """The first over agents or links, which "compiled" would otherwise seem to cover."""
    lines = []
    for function in statements_behind(version.tree, "update"):
        stores = [each for each in nodes_in(function, ast.Assign) if _lists_many(each.value, ())]
        names = [name.id for each in stores for name in each.targets if isinstance(name, ast.Name)]
        walked = [each.iter for each in nodes_in(function, ast.For)]
        walked += [each.iter for each in nodes_in(function, ast.comprehension)]
        lines += [each.lineno for each in walked if _lists_many(each, names)]
    text = (
        "this loop in update is Python, at microseconds for each field that it touches; if it is "
        "slow, move it to act, or use whole arrays, as in world.agents().energy += 1"
    )
    return [located(text, version.source.file, min(lines))] if lines else []


def _lists_many(node: ast.expr, names: Collection[str]) -> bool:
    if isinstance(node, ast.Call) and name_called(node) in ("enumerate", "zip", "list", "sorted"):
        return any(_lists_many(each, names) for each in node.args)
    if isinstance(node, ast.Call):
        return name_called(node) in ("agents", "links")
    return isinstance(node, ast.Name) and node.id in names


def _go_on(engine: Engine, last: int) -> list[str]:
    """Only to count clashes. How far it gets depends on the machine, so a failure is a notice."""
    enough = engine.seconds + MOST_SECONDS
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            while engine.tick < last and engine.seconds < enough and engine.stopped is None:
                engine.step()
    except BehaviourError as error:
        return [f"later, at tick {engine.tick}: {error}"]
    return []


def _reruns(engine: Engine, clashes: _Clashes, kinds: list[str], ticks: int) -> list[Problem]:
    texts = engine.roles.texts()
    counts = Counter[tuple[str | None, int | None]]()
    for (kind, file, line), count in clashes.items():
        if kind in kinds:
            counts[file or engine.roles[kind].file, line] += count
    found = []
    for (file, line), count in counts.most_common():
        calls, span = f"{count:,} call{'s' * (count != 1)}", f"{ticks} tick{'s' * (ticks != 1)}"
        message = f"{calls} ran again in {span}, so that no change was lost"
        found.append(Problem(message, file, line, source=line_of(texts, file or "", line)))
    return found
