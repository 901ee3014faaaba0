"""Files from the wild against their published answers, where `../shared/data` is at hand."""

import json
import math
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import sandbox
from sandbox.errors import InputError
from sandbox.formats.patterns import read_pattern

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def each_file_in(folder):
    index = DATA / folder / "expected.json"
    expected = json.loads(index.read_text()) if index.exists() else {}
    cases = [pytest.param(DATA / folder / name, expected[name], id=name) for name in expected]
    return pytest.mark.parametrize("path, expected", cases)  # with none, pytest skips


@each_file_in("life")
def test_patterns_give_their_populations(path, expected):
    if expected["refusal_ok"]:
        with pytest.raises(InputError, match="multi-state|non-totalistic") as refusal:
            sandbox.load(path)
        assert expected["rule"] in str(refusal.value)
        return
    # The populations are those of a torus: the file's own, or one with 20 cells to spare.
    assert read_pattern(path).size() == expected["world"]
    settings = {} if expected["own_torus"] else {"size": expected["world"]}
    world = sandbox.load(path, tier="compiled", set=settings)
    assert list(world.size) == expected["world"]
    for tick, population in expected["population"].items():
        world.step(int(tick) - world.tick)
        assert world.measures["population"] == population


@each_file_in("maps")
def test_scenarios_give_their_lengths(path, expected):
    world = sandbox.load(path)
    assert list(world.size) == [expected["width"], expected["height"]]
    for scenario in expected["scenarios"]:
        places = world.path(tuple(scenario["start"]), tuple(scenario["goal"]), diagonal=True)
        length = sum(math.dist(a, b) for a, b in pairwise(places))
        assert length == pytest.approx(scenario["length"], abs=0.01)


@each_file_in("mazes")
def test_mazes_give_their_open_cells(path, expected):
    marker = {"behaviour": "", "symbols": "".join(expected["markers"])}
    world = sandbox.load(path, set={"kinds.marker": marker})
    open_cells = [(x, y) for y, x in np.argwhere(~world.wall.T).tolist()]
    assert (len(open_cells), list(open_cells[0])) == (
        expected["open_cells"],
        expected["first_open"],
    )
    assert sum(bool(world.path(open_cells[0], to)) for to in open_cells) == expected["reachable"]
    assert {each.symbol: list(each.pos) for each in world.agents()} == expected["markers"]
