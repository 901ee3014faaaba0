"""Putting together what a view shows of one moment."""

from __future__ import annotations

import ast
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from msgspec import structs

from sandbox.api.opening.resetting import preset_path
from sandbox.api.world import history_of
from sandbox.behaviour.syntax.analysis import nodes_in
from sandbox.behaviour.syntax.parameter_comments import choices_in, range_in
from sandbox.behaviour.version import Version
from sandbox.engine import Engine
from sandbox.errors import Problem
from sandbox.live.messages import Button, Frame, KindRow, Parameter, RerunRow, WorldFile
from sandbox.live.server.frames.failed_texts import failed_texts
from sandbox.live.server.frames.left_side import both_sides
from sandbox.live.server.frames.tracer import Tracer
from sandbox.live.server.player import Player
from sandbox.live.server.undo import Undo
from sandbox.live.source_files import constants_in
from sandbox.picture.camera import Camera
from sandbox.picture.scene import Scene
from sandbox.process.printing import clipped

LONGEST_VALUE = 10_000  # characters

_written: WeakKeyDictionary[Version, dict[str, Parameter]] = WeakKeyDictionary()


def frame_of(player: Player, undo: Undo, tracer: Tracer, camera: Camera | None, held: int) -> Frame:
    world, engine, clock = player.world, player.engine, player.clock
    recorder = player.recording.recorder
    # A typo at the prompt stays in `world.errors`, but leaves the screen with the next good entry.
    errors = [each for each in world.errors if each != player.dismissed]
    phase = "update" if player.stepped_to_update else player.phase
    stepped = engine.inspection.reruns() if phase else []
    if player.split:
        left, picture = both_sides(player, player.split, camera)
    else:
        left, picture = None, player.renderer.draw(Scene(engine), camera) if camera else None
    return Frame(
        name=clipped(engine.name),
        about=engine.origin.get("about", ""),
        epoch=player.epoch,
        size=list(engine.space.size),
        seed=engine.seed,
        tick=engine.tick,
        phase=phase,
        paused=bool(world.paused),
        will_pause=player.pause_condition is not None,
        stopped=engine.stopped and clipped(engine.stopped, LONGEST_VALUE),
        rate=float(world.rate),
        achieved=clock.achieved() if player.running else 0.0,
        ticks_per_beat=clock.ticks_per_beat,
        beats_per_bar=clock.beats_per_bar,
        has_tempo=clock.has_tempo,
        hold=player.hold,
        held=held,
        on_trial=bool(player.on_trial),
        volume=float(world.volume),
        muted=player.sounds.muted,
        camera=camera,
        picture=picture,
        left=left,
        kinds=[_with_sound(KindRow(*status), engine) for status in engine.inspection.status()],
        reruns=player.reruns.rows(steady=player.running),
        phase_reruns=[RerunRow(kind, file, line, len(ids)) for kind, file, line, ids in stepped],
        layers=engine.inspection.layer_names(),
        errors=[_sendable(problem) for problem in errors[:50]],
        failed_texts=failed_texts(engine, errors[:50]),
        parameters=_parameters(player),
        buttons=[
            Button(kind, name)
            for kind, version in engine.roles.versions().items()
            for name in version.buttons
        ],
        span=history_of(world).span(),
        marks=list(player.marks),
        can_undo=bool(undo.earlier),
        can_redo=bool(undo.later),
        recording=str(recorder.path) if recorder and recorder.recording else None,
        replay=player.replaying,
        files=_files(engine),
        trace=tracer.trace(camera),
        changes=player.code_changes.take_changes(engine),  # last, as each is given only once
    )


def _files(engine: Engine) -> list[WorldFile]:
    roles = [role for each in engine.family() for role in each.roles.values() if role.file]
    files: dict[str, WorldFile] = {}
    for role in sorted(roles, key=lambda role: role.kind is None):
        path = str(role.file)
        files.setdefault(path, WorldFile(path, "kind" if role.kind else "rules", role.name))
    for role in roles:
        for path in role.version.source.helpers if role.version else ():
            files.setdefault(path, WorldFile(path, "module", role.name))
    if (preset := preset_path(engine)) and preset.suffix.lower() == ".toml":
        files[str(preset)] = WorldFile(str(preset), "preset")
    return list(files.values())


def _with_sound(row: KindRow, engine: Engine) -> KindRow:
    version, settings = engine.roles[row.name].version, engine.sound_of(row.name)
    texts = version.source.texts.values() if version else ()
    row.sounds = any(".bleep" in text or ".play" in text for text in texts)
    row.gain, row.muted, row.solo = settings.gain, settings.muted, settings.solo
    return row


def _sendable(problem: Problem) -> Problem:
    return replace(problem, message=clipped(problem.message))


def _parameters(player: Player) -> list[Parameter]:
    rows = []
    for kind, version in player.engine.roles.versions().items():
        if version not in _written:
            _written[version] = _as_written(version)
        for name, value in version.parameters.values().items():
            simple = type(value) in (bool, float) or type(value) is int and abs(value) < 2**63
            simple |= type(value) is str and clipped(value, LONGEST_VALUE) == value
            now = {"kind": kind, "text": _text(value), "value": value if simple else None}
            rows.append(structs.replace(_written[version][name], **now))
    return rows


def _as_written(version: Version) -> dict[str, Parameter]:
    """What the file says of each parameter."""
    comments = constants_in(version.tree, version.source.text)
    strings = {node.value for node in nodes_in(version.tree, ast.Constant)}
    rows = {}
    for name, value in version.parameters.in_file.items():
        row = rows[name] = Parameter("", name, "", None)
        if (comment := comments.get(name)) is not None:
            row.in_file, row.range = _text(value), range_in(comment, value)
            row.choices = [*map(_text, choices_in(comment, value, strings))]
    return rows


def _text(value: Any) -> str:
    if isinstance(value, list | tuple | set | dict) and len(value) > LONGEST_VALUE // 3:
        return f"<{type(value).__name__} of {len(value):,}>"  # too slow to spell out in every frame
    return clipped(repr(value), LONGEST_VALUE)
