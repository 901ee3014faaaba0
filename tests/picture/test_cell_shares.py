"""Each colour's share of the ink, counted in pictures of many sizes."""

from collections import Counter

import numpy as np
import pytest
from picture.test_cells import pixels, watching

import sandbox
from sandbox.api.world import engine_of
from sandbox.picture import palette
from sandbox.picture.palette import PACKED_BACKGROUND, VOID
from sandbox.picture.scene import Scene

PANES = [(24, 8), (31, 20), (38, 8), (45, 20), (52, 24), (60, 22), (70, 13), (78, 18), (110, 30)]
RED, GREEN, BLUE = 0xFF0000, 0x00FF00, 0x0000FF


def ink(picture):
    """By colour, in braille dots, of which a half block or circle is four. Density dims it."""
    dotted = picture.chars >> 8 == 0x28
    circles = picture.chars == ord("●")
    found = Counter(picture.fg[circles].repeat(4).tolist())
    for colour, char in zip(picture.fg[dotted].tolist(), picture.chars[dotted], strict=True):
        found[colour] += (int(char) & 255).bit_count()
    for colour in pixels(picture)[~(dotted | circles).repeat(2, axis=0)].tolist():
        found[colour] += 4 * (colour not in (PACKED_BACKGROUND, VOID))
    return +found


def undimmed(found, colours):
    def towards(packed):
        return palette.unpack(np.array(list(packed))) - np.array(palette.BACKGROUND, float)

    seen, known, summed = towards(found), towards(colours), Counter()
    lengths = np.linalg.norm(known, axis=1)
    for along, amount in zip(seen @ known.T / lengths, found.values(), strict=True):
        nearest = along.argmax()
        summed[list(colours)[nearest]] += amount * along[nearest] / lengths[nearest]
    return summed


def visible(world):
    """The colour of each agent, or on a grid of the last on each cell."""
    agents = Scene(engine_of(world)).agents()
    shown = dict(zip(map(tuple, agents.pos.tolist()), agents.colour.tolist(), strict=True))
    return Counter(shown.values())


def check_shares(world, panes=PANES):
    truth, styles = visible(world), set()
    for pane in panes:
        draw = watching(world)
        picture = draw(*pane)
        found = undimmed(ink(picture), truth) if picture.style == "density" else ink(picture)
        assert set(found) <= set(truth)
        for colour, count in truth.items():
            share = count / truth.total()
            slack = 0.25 * min(share, 1 - share) + 0.01
            assert found[colour] / found.total() == pytest.approx(share, abs=slack), pane
        again = draw(*pane)
        assert (again.fg == picture.fg).all() and (again.chars == picture.chars).all()
        styles.add(picture.style)
    return styles


def crowd(size, places, space="grid", **keys):
    kinds = {
        f"kind{n}": {"behaviour": "", "at": at.tolist(), "fields": {"colour": f"#{colour:06x}"}}
        for n, (colour, at) in enumerate(places.items())
    }
    return sandbox.World(size=size, space=space, seed=1, kinds=kinds, **keys)


def scattered(size, count):
    cells = np.random.default_rng(1).permutation(np.prod(size))[:count]
    return np.stack(np.unravel_index(cells, size), axis=1)


@pytest.mark.parametrize(("name", "ticks"), [("wolf-sheep", 8), ("schelling", 1), ("epidemic", 60)])
def test_bundled_worlds_keep_their_shares_at_every_size(name, ticks):
    world = sandbox.load(name, seed=1)
    world.step(ticks)
    assert len(visible(world)) > 1 and len(check_shares(world)) > 1


@pytest.mark.parametrize("space", ["grid", "continuous"])
@pytest.mark.parametrize("count", [300, 1500, 5000])
def test_a_rare_kind_in_a_mixed_crowd_seems_no_commoner(space, count):
    red, green, blue = np.split(scattered([120, 60], count), [count // 15, count // 3])
    check_shares(crowd([120, 60], {RED: red, GREEN: green, BLUE: blue}, space))


def test_the_scattered_do_not_gain_on_the_huddled():
    huddle = np.argwhere(np.ones((25, 20))) + 5
    apart = scattered([60, 48], 120) + [36, 0]
    check_shares(crowd([96, 48], {BLUE: huddle, RED: apart}), PANES[2:])


def test_many_colours_are_shared_whatever_their_values():
    places = np.split(scattered([120, 60], 4000), 40)
    world = crowd([120, 60], {0x404040 + 0x040404 * n: at for n, at in enumerate(places)})
    for style in ("braille", "blocks"):
        found = ink(watching(world)(60, 15, style=style))
        darker = sum(amount for colour, amount in found.items() if colour < 0x909090)
        assert darker / found.total() == pytest.approx(0.5, abs=0.04)


def test_a_line_of_cells_keeps_its_shares():
    red, blue = np.split(scattered([3000], 2400), [480])
    world = crowd([3000], {RED: red, BLUE: blue})
    found = ink(watching(world)(400, 2))
    assert found[RED] / found.total() == pytest.approx(0.2, abs=0.05)


@pytest.mark.parametrize("space", ["grid", "continuous"])
@pytest.mark.parametrize("size", [[300], [60, 30], [12, 12, 12]])
def test_the_order_of_rows_makes_no_difference(space, size, monkeypatch):
    kinds = {"thing": {"behaviour": "", "count": 500}}
    world = sandbox.World(size=size, space=space, occupancy="multi", seed=1, kinds=kinds)
    world.agents().colour = np.arange(500) % 3 / 2
    cameras = [(columns, columns // 3) for columns in (12, 24, 40, 70, 150)]
    pictures = [watching(world)(*camera) for camera in cameras]
    agents = Scene(engine_of(world)).agents()
    monkeypatch.setattr(Scene, "agents", lambda _: agents.only(np.arange(500)[::-1]))
    for camera, picture in zip(cameras, pictures, strict=True):
        turned = watching(world)(*camera)
        assert (turned.chars == picture.chars).all() and ink(turned) == ink(picture)
        assert (turned.bg == picture.bg).all()
