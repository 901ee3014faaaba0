"""What holds for every bundled world."""

import ast

import pytest
from models.model_tools import CHECKOUT, load

import sandbox

# Ticks enough for births, deaths and collisions, and few enough to interpret.
TICKS = {
    "ants": 70,
    "attachment": 40,
    "automaton": 20,
    "boids": 4,
    "bounce": 30,
    "bounce-1d": 60,
    "bounce-3d": 20,
    "brains": 40,
    "bugs": 16,
    "canon": 24,
    "chladni": 4,
    "drone": 8,
    "drums": 34,
    "dungeon": 24,
    "ecosystem": 10,
    "epidemic": 8,
    "flatland": 12,
    "gas": 10,
    "ising": 4,
    "life": 4,
    "nested": 6,
    "predators": 10,
    "rats": 60,
    "robot": 60,
    "runaway": 20,
    "runaway-1d": 20,
    "runaway-3d": 20,
    "runaway-smooth": 20,
    "schelling": 2,
    "sugarscape": 6,
    "termites": 40,
    "virus": 40,
    "wolf-sheep": 6,
}
SETTINGS = {"dungeon": {"tile.SMALLEST": 5, "tile.LARGEST": 9}}  # so that the moles have a turn


def test_every_preset_is_tested_and_in_the_gallery():
    assert {path.stem for path in (CHECKOUT / "worlds").glob("*.toml")} == set(TICKS)
    gallery = (CHECKOUT / "docs" / "gallery.md").read_text(encoding="utf-8")
    for name in TICKS:
        assert f"(gallery/{name}.png)" in gallery
        assert (CHECKOUT / "docs" / "gallery" / f"{name}.png").exists()


@pytest.mark.parametrize("name", TICKS)
def test_one_run_in_both_tiers_and_across_a_save(name):
    half = TICKS[name] // 2
    settings = SETTINGS.get(name)
    compiled, interpreted = load(name, settings), load(name, settings, tier="interpreted")
    start, measured = compiled.digest(), set(compiled.measures)
    compiled.step(2 * half)
    interpreted.step(half)
    interpreted.save("half.npz")
    resumed = sandbox.load("half.npz", tier="interpreted")
    resumed.step(half)

    assert resumed.digest() == compiled.digest() != start
    assert resumed.measures == compiled.measures
    assert set(compiled.measures) == measured
    assert compiled.errors == resumed.errors == []
    assert not compiled.notices


@pytest.mark.parametrize(("name", "limit"), [("life", 15), ("boid", 25)])
def test_the_usual_comparisons_stay_short(name, limit):
    text = (CHECKOUT / "behaviours" / f"{name}.py").read_text(encoding="utf-8")
    code = text.splitlines()[ast.parse(text).body[0].end_lineno :]
    assert sum(bool(line.strip()) for line in code) < limit
