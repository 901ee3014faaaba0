"""A value from TOML takes the form of the behaviour's own, at every depth."""

import pytest

from sandbox import Vec
from sandbox.behaviour.coercion import shaped_like


@pytest.mark.parametrize(
    "default, given, expected",
    [
        (0.5, 2, 2.0),
        ((0.5, 0.5), [1, 2, 3], (1, 2, 3)),
        ({"a": Vec(1, 0)}, {"a": [0, 1], "b": [2, 2]}, {"a": Vec(0, 1), "b": Vec(2, 2)}),
        ({"a": Vec(1, 0)}, {"names": ["x", "y"]}, {"names": ["x", "y"]}),
        ({"a": Vec(1, 0), "n": 3}, {"new": [1, 2]}, {"new": [1, 2]}),
        ({"a": (1, 0)}, {"a": Vec(0, 1)}, {"a": Vec(0, 1)}),
        ({1: "a"}, {"1": "b", "-2": "c"}, {1: "b", -2: "c"}),
        ({"1": "a"}, {"1": "b", "2": "c"}, {"1": "b", "2": "c"}),
        ({Vec(0, 0): {1}}, {"[1, 2]": [3]}, {Vec(1, 2): {3}}),
        (("a", Vec(0, 0), [1]), ["b", [1, 1], [2]], ("b", Vec(1, 1), [2])),
        ([{"to": [Vec(0, 0)]}], [{"to": [[1, 2]]}, {}], [{"to": [Vec(1, 2)]}, {}]),
        (set(), [[1, 2]], {(1, 2)}),
        (None, (1, [Vec(2, 3)]), (1, [Vec(2, 3)])),
    ],
)
def test_a_value_takes_the_form_of_the_default(default, given, expected):
    assert repr(shaped_like(default, given, "P")) == repr(expected)


def test_a_vec_stays_a_vec():
    with pytest.raises(ValueError, match="one to three"):
        shaped_like(Vec(0, 1), [1, 2, 3, 4], "P")
