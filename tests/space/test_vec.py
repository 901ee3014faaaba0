"""`Vec`."""

import cmath
import copy
import itertools
import math
import random

import numpy as np
import pytest
from making import both_tiers, world_with

from sandbox import Vec

COMPASS = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]
STEPS_3D = [step for step in itertools.product((-1, 0, 1), repeat=3) if any(step)]


def test_it_is_an_immutable_hashable_unpackable_value():
    v = Vec(3, 4)
    x, y = v
    assert (x, y, v.x, v.y, v.z, v[1], len(v)) == (3, 4, 3, 4, 0, 4, 2)
    assert {v: "here"}[3, 4] == "here" and v == Vec([3, 4]) == Vec(np.array([3, 4]))
    assert copy.deepcopy(v) == v and repr(v) == "Vec(3, 4)"
    assert type(Vec(np.float32(1), np.int8(2)).y) is int
    with pytest.raises(AttributeError):
        v.x = 1


@pytest.mark.parametrize("dims", [1, 2, 3])
def test_arithmetic_is_numpys(dims):
    rng = np.random.default_rng(dims)
    for _ in range(50):
        a, b, k = rng.normal(size=dims), rng.normal(size=dims), float(rng.normal())
        v, w, plain = Vec(a), Vec(b), tuple(b.tolist())
        pairs = [(v + w, a + b), (v - w, a - b), (v * w, a * b), (-v, -a), (v % k, a % k)]
        pairs += [(v * k, a * k), (k * v, a * k), (v / k, a / k), (v // k, a // k), (2 * v, 2 * a)]
        pairs += [(v + plain, a + b), (plain + v, a + b), (plain - v, b - a), (sum([v, w]), a + b)]
        for ours, numpys in pairs:
            assert type(ours) is Vec and ours == tuple(numpys)
        assert (v.length, v.manhattan, v.dot(plain)) == pytest.approx(
            (np.linalg.norm(a), abs(a).sum(), a @ b)
        )
        assert v.unit() == pytest.approx(a / np.linalg.norm(a))
        assert v.limit(1) == pytest.approx(a / max(1, np.linalg.norm(a)))


def test_a_numpy_number_on_the_left_still_gives_a_vec():
    scaled = np.float64(2) * Vec(1, 2)
    assert type(scaled) is Vec and repr(scaled) == "Vec(2.0, 4.0)"


def test_with_an_array_of_places_it_works_row_by_row():
    rows = np.array([[1, 2], [3, 4], [5, 6]])
    assert (
        (Vec(5, 5) - rows).tolist() == (-(rows - Vec(5, 5))).tolist() == [[4, 3], [2, 1], [0, -1]]
    )


def test_zero_has_no_direction_to_lose():
    assert Vec(0, 0).unit() == Vec(0, 0).limit(0) == Vec(0, 0).turned(45) == (0, 0)


def test_different_dimensions_do_not_mix():
    with pytest.raises(ValueError, match="dimensions"):
        Vec(1, 2) + (1, 2, 3)


def test_a_grid_step_turns_round_the_compass():
    for (i, step), eighths in itertools.product(enumerate(COMPASS), range(-9, 10)):
        for degrees in (45 * eighths, 45.0 * eighths, 45 * eighths + 20, 45 * eighths - 20.0):
            turned = Vec(step).turned(degrees)
            assert turned == COMPASS[(i + eighths) % 8] and type(turned.x) is int


def test_any_other_vec_turns_exactly():
    rng = random.Random(1)
    for _ in range(100):
        z, degrees = complex(rng.gauss(0, 1), rng.gauss(0, 1)), rng.uniform(-720, 720)
        expected = z * cmath.exp(1j * math.radians(degrees))
        assert Vec(z.real, z.imag).turned(degrees) == pytest.approx((expected.real, expected.imag))
    assert Vec(1.0, 0.0).turned(90) == (0, 1)


def test_in_one_dimension_a_turn_reverses():
    assert [Vec(1).turned(degrees).x for degrees in (90, 180, -10, 0, 360)] == [-1, -1, -1, 1, 1]


@pytest.mark.parametrize("step", STEPS_3D, ids=str)
def test_in_three_dimensions_every_heading_turns(step):
    whole, real = Vec(step), Vec(step) * 0.7
    assert whole.turned(180) == -whole and real.turned(180) == -real
    assert whole.turned(90).dot(whole) == 0
    for degrees in (45, 90, 135, -45, -90):
        assert whole.turned(degrees) in set(STEPS_3D) - {step}
        turned = real.turned(degrees)
        assert turned.length == pytest.approx(real.length)
        assert turned.unit().dot(real.unit()) == pytest.approx(math.cos(math.radians(degrees)))


@both_tiers
@pytest.mark.parametrize("dims", [1, 2, 3])
def test_a_behaviours_vecs_are_pythons(tier, dims):
    code = """
        def act(me, world):
            me.step, me.turn = me.whole.turned(me.angle), me.real.turned(me.angle)
            me.mix = (me.real * 3 - me.whole).limit(2).unit() * me.real.dot(me.whole)
    """
    world, rng = world_with(code, count=40, tier=tier, size=[50] * dims), np.random.default_rng(0)
    bugs = world.agents()
    bugs.whole, bugs.real = rng.integers(-1, 2, (40, dims)), rng.normal(size=(40, dims))
    bugs.angle = rng.integers(-24, 24, 40) * 15
    world.step()
    for me in bugs:
        assert (me.step, me.turn) == (me.whole.turned(me.angle), me.real.turned(me.angle))
        assert me.mix == (me.real * 3 - me.whole).limit(2).unit() * me.real.dot(me.whole)


def test_angles_are_exact_on_the_compass_and_agree_with_turning():
    assert [Vec(step).angle for step in COMPASS] == [0, 45, 90, 135, 180, -135, -90, -45]
    assert [Vec.from_angle(90 * i) for i in range(-4, 8)] == COMPASS[::2] * 3
    assert (-Vec(1.0, 0.0)).angle == 180 and (-Vec(0.0, 0.0)).angle == 0
    assert (Vec(2).angle, Vec(-2).angle, Vec(0, 3, 7).angle) == (0, 180, 90)
    for degrees in range(-179, 180, 7):
        made = Vec.from_angle(degrees, length=3)
        assert complex(*made) == pytest.approx(cmath.rect(3, math.radians(degrees)))
        assert made == Vec(3.0, 0.0).turned(degrees) and made.angle == pytest.approx(degrees)
    assert repr(Vec.from_angle(np.int64(90), np.float32(2))) == "Vec(0.0, 2.0)"
    with pytest.raises(TypeError, match="expected a number"):
        Vec.from_angle("north")


@both_tiers
def test_a_behaviours_angles_are_pythons(tier):
    code = """
        from sandbox import Vec
        def act(me, world):
            me.way, me.unit = Vec.from_angle(me.angle, length=me.id), Vec.from_angle(me.angle / 7)
            me.back, me.bearing = me.unit.angle, (me.pos - 5).angle
    """
    world = world_with(code, count=40, tier=tier)
    world.agents().angle = np.arange(-20, 20) * 45
    world.step()
    for me in world.agents():
        assert (me.way, me.unit) == (Vec.from_angle(me.angle, me.id), Vec.from_angle(me.angle / 7))
        assert (me.back, me.bearing) == (me.unit.angle, (me.pos - 5).angle)
