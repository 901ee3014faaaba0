"""What is wrong with a world now, by what caused it."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from itertools import chain

from sandbox.engine.store.notices import Notices
from sandbox.errors import Problem

# Besides a role's code, which goes by the role's name: the last tick, which did not happen; the
# preset as last saved; and the last thing that a live world was asked to do.
Cause = Enum("Cause", "TICK PRESET REQUEST")


class Problems:
    def __init__(self, notices: Notices) -> None:
        self.outer: Problems | None = None  # of the world that this one is nested in
        self.by_cause: dict[Cause | str, list[Problem]] = {}  # replaced whole, so it can be kept
        self._notices = notices

    def __iter__(self) -> Iterator[Problem]:
        """The latest report comes last."""
        return chain.from_iterable(self.by_cause.values())

    def __bool__(self) -> bool:
        return bool(self.by_cause)

    def of(self, cause: Cause | str) -> list[Problem]:
        return self.by_cause.get(cause, [])

    def hold(self, cause: Cause | str, problems: list[Problem]) -> None:
        """These are now all that it has caused."""
        if problems != self.of(cause):
            others = {key: each for key, each in self.by_cause.items() if key != cause}
            self.by_cause = others | {cause: problems} if problems else others

    def report(self, cause: Cause | str, problems: list[Problem]) -> None:
        """As `hold`, with a notice of each that is new."""
        for problem in problems:
            if cause is Cause.TICK or problem not in self.of(cause):
                self._notices.add(str(problem), "error")
        self.hold(cause, problems)

    def mended(self, role: str) -> None:
        """It has new code, so nothing that its old code did stands."""
        self.hold(role, [])
        self._excuse(role)

    def _excuse(self, role: str) -> None:
        left = [each for each in self.of(Cause.TICK) if each.kind != role]
        if left != self.of(Cause.TICK):
            self.hold(Cause.TICK, left)
            if self.outer is not None:
                self.outer._excuse(role)
