"""A place that knows which world it is in."""

from __future__ import annotations

from typing import Any

from sandbox.errors import InputError
from sandbox.space.vec import Vec


class Location(Vec):
    """Works wherever a place does. Two are equal if they are the same place in the same world."""

    world: Any

    def __new__(cls, world: Any, place: Vec) -> Location:
        location: Any = tuple.__new__(cls, place)
        location.world = world
        return location

    def distance(self, other: Any) -> float:
        """The length of the shortest way to another place."""
        if isinstance(other, Location) and other.world is not self.world:
            raise InputError("these locations are in different worlds, so no way joins them")
        return self.world.distance(self, other)

    def surrounding(self, area: int = 1, exclude: bool = True) -> list[Location]:
        """The cube of cells around it."""
        return [
            Location(self.world, place) for place in self.world.surrounding(self, area, exclude)
        ]

    def __eq__(self, other: object) -> bool:
        return (
            tuple.__eq__(self, other) is True and getattr(other, "world", self.world) is self.world
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return Vec, tuple(self)  # a copy may leave the process, and its world cannot

    def __repr__(self) -> str:
        return f"<location {tuple(self)}>"
