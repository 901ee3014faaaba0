"""Shared plots, histograms and scatters; and layers' own colours."""

import enum
import math
from pathlib import Path

import numpy as np
import pytest
from making import save, world_with, write

import sandbox
from sandbox.api.world import engine_of
from sandbox.picture import palette
from sandbox.picture.camera import Camera
from sandbox.picture.cells.renderer import CellRenderer
from sandbox.picture.layers import ShownLayers
from sandbox.picture.plots import plot_groups
from sandbox.picture.scene import Scene

RED, LIME, BLUE = 0xFF0000, 0x00FF00, 0x0000FF
BACKGROUND = int(palette.pack(palette.BACKGROUND))


def scene(world):
    return Scene(engine_of(world))


def groups(world):
    found = plot_groups(scene(world))
    return {title: {each.name: each.colour for each in series} for title, series in found}


@pytest.fixture
def world():
    world = sandbox.World(size=[3, 1], seed=1)
    world.add("wolf", colour="red")
    return world


def test_measures_share_the_plot_they_name_in_colours_that_differ(world):
    digest = world.digest()
    world.measure("ill", 1, plot="people", colour="lime")
    world.measure("alone", 2)
    world.measure("well", 3, plot="people")
    world.measure("gone", 4, "people")
    world.measure("grass", 5, plot="agents", color="blue")
    world.measure("wolf", 6, plot="packs")
    found = groups(world)
    assert list(found) == ["agents", "people", "alone", "packs"]
    assert (found["agents"], found["packs"]) == ({"wolf": RED, "grass": BLUE}, {"wolf": RED})
    assert found["people"]["ill"] == LIME and len({*found["people"].values()}) == 3
    world.histogram("h", [1, 2])
    world.save("w.npz")
    assert groups(sandbox.load("w.npz")) == found and world.digest() == digest
    world.measure("ill", 1)
    assert list(groups(world)["people"]) == ["well", "gone"]


def test_a_kind_that_has_died_out_keeps_its_curves_colour(world):
    renderer = CellRenderer()
    renderer.draw(scene(world), Camera())
    world.clear()
    assert renderer.draw(scene(world), Camera()).plots[0].series[0].colour == RED


Mood = enum.Enum("Mood", "CALM CROSS")


@pytest.mark.parametrize(
    ("values", "bins", "edges", "counts"),
    [
        ([1, 3, 3], None, [0.5, 1.5, 2.5, 3.5], [1, 0, 2]),
        (np.array([True, False, True]), None, [-0.5, 0.5, 1.5], [1, 2]),
        (range(60), None, np.arange(21) * 3 - 0.5, [3] * 20),
        ([0.0, 0.9, 2.0, math.nan, math.inf, None], 2, [0, 1, 2], [2, 1]),
        ((x for x in (1, 5, 6, 99)), range(0, 11, 5), [0, 5, 10], [1, 2]),
        ([0.5, 0.5 + 1e-16], 1, [0.25, 0.75], [2]),
        ([], 2, [0, 0.5, 1], [0, 0]),
        (["b", "a", "b"], None, [0, 1, 2], [1, 2]),
        ([Mood.CROSS, Mood.CALM, Mood.CALM], None, [0, 1, 2], [2, 1]),
    ],
)
def test_a_histograms_bars(world, values, bins, edges, counts):
    world.histogram("h", values, bins)
    (plot,) = scene(world).distributions()
    assert plot.edges == pytest.approx(edges) and plot.counts.tolist() == counts


def test_a_scatter_keeps_its_own_copy_of_the_finite_pairs(world):
    x = np.array([1.0, 2.0, math.nan, 4.0])
    world.scatter("s", x, [5, None, 7, 8], colour="red")
    x[:] = 0
    world.scatter("many", np.arange(10**5), np.arange(10**5) * 2)
    few, many = scene(world).distributions()
    assert (few.x.tolist(), few.y.tolist(), few.colour) == ([1, 4], [5, 8], RED)
    assert len(many.x) == 5000 and many.x[-1] == 99_999 and (many.y == 2 * many.x).all()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda w: w.histogram("h", 3), "takes many values"),
        (lambda w: w.histogram("h", np.zeros((4, 2))), "of Vecs, give"),
        (lambda w: w.histogram("h", [1, "a"]), "takes numbers, not 'a'"),
        (lambda w: w.histogram("h", w.agents()), "takes numbers"),
        (lambda w: w.histogram("h", [1], 0), "bins is a number of bars"),
        (lambda w: w.histogram("h", [1], [3, 2]), "from low to high"),
        (lambda w: w.histogram([1, 2]), "name comes first"),
        (lambda w: w.scatter([1], [2]), "name comes first"),
        (lambda w: w.scatter("s", [1, 2], [1]), "as many x as y"),
        (lambda w: w.measure("m", 1, plot=True), "plot is a name"),
        (lambda w: w.measure("m", 1, colour=(1, 0, 0)), "a colour is"),
        (lambda w: w.measure("m", 1, label="a"), "no option 'label'"),
        (lambda w: w.add_layer("a", colour="gren"), "did you mean 'green'"),
    ],
)
def test_refusals(world, call, words):
    with pytest.raises(sandbox.InputError, match=words):
        call(world)


def test_a_plot_follows_a_rewind_and_goes_with_the_code_that_gave_it():
    code = """
        def setup(world):
            world.histogram("first", [1])

        def update(world):
            if world.tick % 2 == 0:
                world.scatter("now", [world.tick], [0])
    """
    world = world_with(code, count=1)

    def shown():
        return {each.title: each.tick for each in scene(world).distributions()}

    world.step(6)
    assert shown() == {"first": 0, "now": 5}
    world.rewind(3)
    assert scene(world).distributions()[1].x.tolist() == [2]
    save(world, code.replace('"now"', '"then"'))
    assert shown() == {"first": 0, "now": 3}
    world.step(2)
    assert shown() == {"first": 0, "then": 5}


def colours(world, choice=None):
    return ShownLayers(scene(world), choice).heat((np.arange(3), 0)).tolist()


def test_one_colour_rises_from_the_background_over_its_range(world):
    world.add_layer("a", colour="red", range=[10, 20])[:, 0] = 5, 15, 25
    low, middle, high = colours(world)
    assert (low, high) == (BACKGROUND, RED) and middle >> 16 == pytest.approx(135, abs=5)


def test_whole_numbers_keep_their_listed_colours_and_later_layers_lie_over(world):
    world.add_layer("state", 0, colour=["red", "lime", "blue"])[:, 0] = 0, 1, 1
    assert colours(world) == [RED, LIME, LIME]
    world.add_layer("mark", False, color="blue")[2, 0] = True
    world.add_layer("secret", 1.0, colour="white", show=False)
    assert colours(world) == [RED, LIME, BLUE] and colours(world, "secret") == [0xFFFFFF] * 3
    world.save("w.toml")
    world.reset()
    for again in (world, sandbox.load("w.toml")):
        assert colours(again) == [RED] * 3 and colours(again, "mark") == [BACKGROUND] * 3


def test_a_saved_preset_recolours_at_once_and_that_outlasts_a_rewind_and_a_snapshot():
    preset = write("w.toml", 'size = [3, 1]\n[layers.a]\ninitial = 1\ncolor = "red"\n')
    world = sandbox.load(preset)
    world.step(3)
    preset.write_text(preset.read_text().replace("red", "Blue"))
    world.reload()
    world.rewind(2)
    world.save("w.npz")
    assert colours(world) == colours(sandbox.load("w.npz")) == [BLUE] * 3
    world.save("w.toml")
    assert 'color = "Blue"' in preset.read_text() and "colour" not in preset.read_text()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('colour = ["red", "gren"]', "'gren' is not a colour; did you mean 'green'"),
        ("colour = 0.5", "must be a colour in quotes"),
        ("range = [3, 3]", "the lower first"),
        ("range = [0, nan]", "finite"),
        ("range = 10", "two numbers"),
        ('show = "no"', "true or false"),
    ],
)
def test_a_wrong_look_names_its_line(line, words):
    Path("w.toml").write_text(f"size = [3, 1]\n[layers.a]\n{line}\n")
    with pytest.raises(sandbox.InputError, match=words) as raised:
        sandbox.load("w.toml")
    assert raised.value.line == 3


def test_a_measure_that_only_repeats_a_count_is_plotted_once():
    code = """
        def act(me, world):
            if me.id == world.tick - 2:
                me.die()

        def update(world):
            world.measure("bugs", world.count())
            world.measure("alive", world.count())
            world.measure("nine", 9)
    """
    world = world_with(code, count=9)
    world.step(2)
    assert list(groups(world)) == ["agents", "alive", "nine"]
    world.step(2)
    assert list(groups(world)) == ["agents", "nine"] and world.measures["alive"] == 7


def test_without_colour_a_layers_values_are_shaded_in_order():
    world = sandbox.World(size=[4, 2])
    world.add_layer("state", 0, colour=["black", "green", "red", "grey"])[:] = [[0], [1], [2], [3]]
    picture = CellRenderer().draw(scene(world), Camera(4, 1, "none"))
    assert "".join(map(chr, picture.chars[0])) == " .:░"
