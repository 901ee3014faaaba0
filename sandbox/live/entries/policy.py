"""What a live world does around each command."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from typing import Any, NamedTuple, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

# How its change outlives a crash: it makes none that is urgent; it is given again after the last
# checkpoint; or a checkpoint is written before it is answered.
Kept = Enum("Kept", "LATER REPEATED AT_ONCE")


class Policy(NamedTuple):
    kept: Kept = Kept.LATER
    quiet: bool = False  # whoever asked will report a failure, or not care
    timed: bool = False  # it runs what the user typed, under the timeout of an entry
    redraws: bool = True
    held: bool = False  # with hold on, it waits for the next bar


def command(kept: Kept = Kept.LATER, **rest: bool) -> Callable[[F], F]:
    """Gives a method a policy other than the usual."""

    def with_policy(method: F) -> F:
        vars(method)["policy"] = Policy(kept, **rest)
        return method

    return with_policy


def policy_of(method: object) -> Policy:
    return getattr(method, "policy", Policy())
