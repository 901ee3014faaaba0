"""Whether a field is meant as an array or as a Vec, by what the code does with it.

It matters only for an array of up to three numbers, which could be stored as either.
"""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto

OWN, ANY, VARS = "me", "any", "vars"  # whose field it is: the kind's, any agent's or link's
Field = tuple[str, str]  # one of those, and its name


class Use(Enum):
    ONLY_ARRAY = auto()  # an error on a Vec, as `.max()` is
    EACH_ITEM = auto()  # a wrong number from a Vec, as `np.sum(a == b)` is
    LIKELY_ARRAY = auto()  # it has a meaning for a Vec, but an odd one, as `wins = a > b` has
    EITHER = auto()  # it has a fair meaning for each, and they differ, as with `abs(a)`
    IF_BOOLS = auto()  # it differs only for bools, which a Vec holds as ints
    LIKELY_VEC = auto()  # as `me.pos += a`
    ONLY_VEC = auto()  # an error on an array, as `.length` is
    GIVEN_ARRAY = auto()
    GIVEN_VEC = auto()


Uses = Mapping[Use, tuple[str, int]]  # the file and line of the first of each sort


def mean_an_array(uses: Uses, of_bools: bool = False) -> bool:
    """Where uses disagree, those lose that will then fail at their line, and not go wrong."""
    if Use.EACH_ITEM in uses:
        return True
    if Use.ONLY_VEC in uses:
        return False
    if Use.ONLY_ARRAY in uses:
        return True
    as_bools = of_bools and Use.IF_BOOLS in uses
    return (as_bools or Use.LIKELY_ARRAY in uses) and Use.LIKELY_VEC not in uses


def doubt_about(title: str, uses: Uses) -> str:
    """What to say of a field whose array has become a Vec. Nothing, if that is plainly meant."""
    plainly = Use.ONLY_VEC in uses or Use.LIKELY_VEC in uses
    place = uses.get(Use.LIKELY_ARRAY) or (None if Use.ONLY_VEC in uses else uses.get(Use.EITHER))
    if plainly and not place:
        return ""
    return (
        f"{'{}:{}: '.format(*place) if place else ''}{title} holds a Vec, as an array of up to "
        "three numbers is stored unless a behaviour plainly uses it as an array. A Vec compares "
        "and indexes as a tuple does, and abs() is its length. To work item by item, take "
        "np.array() of it; if a Vec is meant, store Vec() of the array"
    )
