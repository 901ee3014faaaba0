"""Spelling a member of an enum, and finding it again in another copy of its class."""

from __future__ import annotations

from contextlib import suppress
from enum import Enum, Flag
from functools import cache
from typing import Any

from sandbox.behaviour.own_classes import class_name
from sandbox.compiler.runtime.markers import constant

MOST_MEMBERS = 128  # that machine code tells apart


class LostMember:
    """Stands for a member that no class has now. It is stored again as it was."""

    def __init__(self, of_class: str, name: str) -> None:
        self._of_class, self.name = of_class, name

    def _frozen(self) -> tuple[str, str, str]:
        return "E", self._of_class, self.name

    @property
    def value(self) -> Any:
        raise ValueError(f"{self._of_class}.{self.name} is no longer defined, so it has no value")

    def __reduce__(self) -> tuple[Any, ...]:
        return lost_member, (self._of_class, self.name)

    def __repr__(self) -> str:
        return f"<{self._of_class}.{self.name}, no longer defined>"


lost_member = cache(LostMember)
MEMBERS = (Enum, LostMember)


@constant
def names_of(member: Any) -> tuple[str, str]:
    """Its class's and its own. Flags are joined by `|`, and bits with no name are a number."""
    if isinstance(member, LostMember):
        return member._frozen()[1:]
    cls, name = member.__class__, member._name_
    if isinstance(member, Flag) and name not in cls._member_map_:
        named = [each for each in cls if each._value_ & member._value_]
        rest = member._value_ & ~sum(each._value_ for each in named)
        name = "|".join([*sorted(each._name_ for each in named), *[str(rest)] * bool(rest)])
    return class_name(cls), name


def member_in(cls: Any, name: str) -> Enum | None:
    if name in cls._member_map_ or not issubclass(cls, Flag):
        return cls._member_map_.get(name)
    bits = 0
    with suppress(KeyError, ValueError):
        for part in filter(None, name.split("|")):
            bits |= int(part) if part.isdigit() else cls[part]._value_
        return cls(bits)
    return None


def members_of(cls: Any) -> list[Enum]:
    """With the combinations of flags. It stops once there are too many for machine code."""
    if not issubclass(cls, Flag):
        return list(cls)
    combined = [cls(0)]
    for flag in list(cls)[: MOST_MEMBERS.bit_length()]:
        combined += [each | flag for each in combined]
    return combined
