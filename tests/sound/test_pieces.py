"""The bundled pieces do what their docstrings say."""

import math
import re
from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest
from models.model_tools import CHECKOUT

import sandbox
from sandbox.api.world import engine_of


def play(world, ticks):
    """Each tick's sounds."""
    engine_of(world).hearing = True
    return [world.step() or engine_of(world).last_report.sounds for _ in range(ticks)]


@pytest.mark.parametrize(("strokes", "gaps"), [(4, [4] * 4), (5, [3, 3, 3, 3, 4]), (2, [8, 8])])
def test_calm_strokes_settle_into_the_even_rhythm(strokes, gaps):
    world = sandbox.load("drums", seed=1, set={"kick.STROKES": strokes, "kick.RESTLESS": 0})
    world.step(16 * 12)
    steps = defaultdict(list)
    for step, sounds in enumerate(play(world, 16)):
        for sound in sounds:
            steps[sound.kind, sound.name, sound.n].append(step)
    kicks = steps["kick", "bd", 0]
    assert kicks[0] == 0
    assert sorted(np.diff([*kicks, 16])) == gaps
    assert steps["snare", "sn", 0] == [4, 12]


def test_the_drone_keeps_its_ground_and_moves_among_the_harmonics():
    ticks = play(sandbox.load("drone", seed=1), 600)[60:]
    harmonics = np.array([sound.freq / 56 for sounds in ticks for sound in sounds])
    settled = harmonics[abs(harmonics - harmonics.round()) < 0.01].round()
    assert 0.5 < len(settled) / len(harmonics) < 0.95
    assert len(set(settled)) > 9
    assert np.count_nonzero(settled == 1) == np.count_nonzero(settled == 2) == len(ticks) / 2


def notes_of_the_canon(**settings):
    world = sandbox.load("canon", seed=1, set=settings)
    return [
        {each.kind: round(12 * math.log2(each.freq / 440)) for each in sounds}
        for sounds in play(world, 320)
    ]


def test_the_canon_is_strict_and_consonant_because_the_composer_listens():
    def clashes(ticks):
        pairs = [pair for notes in ticks for pair in combinations(notes.values(), 2)]
        return np.mean([abs(a - b) % 12 in (1, 2, 10, 11) for a, b in pairs])

    ticks = notes_of_the_canon()
    tune = [notes.get("composer") for notes in ticks]
    for kind, behind, shift in (("low", 8, -12), ("high", 16, 12)):
        imitation = [notes[kind] - shift if kind in notes else None for notes in ticks]
        assert imitation == [None] * behind + tune[:-behind]
    assert clashes(ticks) < 0.1 < 0.2 < clashes(notes_of_the_canon(**{"composer.CLASH": 1}))


@pytest.mark.parametrize(
    ("preset", "file", "old", "new"),
    [
        ("drums", "stroke", "speed=1", "speed=0.5 + me.pos.x / 16"),
        ("drone", "overtone", "me.randint(3, HIGHEST)", "me.choice([3, 5, 7, 9])"),
        ("canon", "imitator", "degree = world.size.y - 1 - row", "degree = row"),
    ],
)
def test_the_edit_that_a_docstring_suggests_changes_the_sound(
    tmp_path, monkeypatch, preset, file, old, new
):
    monkeypatch.chdir(tmp_path)
    before = play(sandbox.load(preset, seed=1, tier="interpreted"), 240)
    _, docstring, code = (CHECKOUT / "behaviours" / f"{file}.py").read_text().split('"""', 2)
    assert f"`{new}`" in re.sub(r"\s+", " ", docstring)
    (tmp_path / "behaviours").mkdir()
    (tmp_path / "behaviours" / f"{file}.py").write_text(code.replace(old, new))
    assert play(sandbox.load(preset, seed=1, tier="interpreted"), 240) != before
