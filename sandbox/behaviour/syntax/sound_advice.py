"""Notices about arguments of `me.play` that are taken, but do not do what was meant."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from sandbox.behaviour.syntax.analysis import nodes_in

_ELSEWHERE_CALLED = {"amp": "gain", "volume": "gain", "rate": "speed", "pitch": "speed"}


def sound_advice(tree: ast.Module) -> Iterator[tuple[int, str]]:
    for call in nodes_in(tree, ast.Call):
        match call.func:
            case ast.Attribute(ast.Name("me"), "play"):
                yield from ((call.lineno, text) for text in _of_play(call))


def _of_play(call: ast.Call) -> Iterator[str]:
    given = [each.arg for each in call.keywords if each.arg]
    for name in given:
        jumbled = (
            own for own in ("gain", "speed", "pan", "delay") if set(own) == set(name.lower())
        )
        if (meant := _ELSEWHERE_CALLED.get(name) or next(jumbled, None)) and meant not in given:
            yield f"me.play passes {name} only to SuperDirt; did you mean {meant}?"
    match call.args:
        case [_, ast.Constant(float(n)), *_] if n % 1:
            yield f"me.play's second argument picks a file; for loudness, write gain={n}"
