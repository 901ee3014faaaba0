"""The enums and namedtuples that a version's files can name."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import Enum
from types import ModuleType
from typing import Any


def class_name(cls: type) -> str:
    """What a field knows it by, whichever file or function made it."""
    return cls.__qualname__.rpartition("<locals>.")[2]


def is_from_behaviour(cls: type) -> bool:
    return cls.__module__.startswith("<")


def is_named(value: Any) -> bool:
    """Whether it is a class whose instances a field holds by name."""
    if not isinstance(value, type):
        return False
    return issubclass(value, Enum) or (issubclass(value, tuple) and hasattr(value, "_fields"))


class OwnClasses(dict[str, list[Any]]):
    """By name. The behaviour's own file comes before those that it imports."""

    def __init__(self, namespaces: Iterable[Mapping[str, Any]]) -> None:
        self._modules: list[ModuleType] = []
        self.members: dict[tuple[str, str], Enum] = {}  # those found so far, by their names
        for namespace in namespaces:
            self._survey(namespace, "")

    def _survey(self, namespace: Mapping[str, Any], within: str) -> None:
        for value in list(namespace.values()):
            if isinstance(value, ModuleType):
                self._modules.append(value)
            elif is_named(cls := value if isinstance(value, type) else type(value)):
                found = self.setdefault(class_name(cls), [])
                found += [cls] * (cls not in found)
            elif cls is value and is_from_behaviour(cls) and class_name(cls).startswith(within):
                self._survey(vars(cls), f"{class_name(cls)}.")

    def __missing__(self, name: str) -> list[Any]:
        """A library's, as in `http.HTTPStatus`."""
        found = dict.fromkeys(c for each in self._modules if is_named(c := vars(each).get(name)))
        return self.setdefault(name, list(found))
