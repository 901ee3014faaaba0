"""Code that `setup` or `update` gives a kind is state. The user's own is kept, to go back to."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sandbox.engine.capture import Meta, code_of
from sandbox.engine.code.roles import Role

if TYPE_CHECKING:
    from sandbox.engine.engine import Engine


@contextmanager
def swapping(engine: Engine, role: Role) -> Iterator[None]:
    """Around whatever gives a role other code."""
    undo_log, before = engine.state.undo_log, code_of(role)
    with undo_log:
        yield
        if not engine.model_is_running:
            undo_log.set(role, "users_code", None)
        elif _identity(code_of(role)) != _identity(before):
            own = role.users_code or before | {"swaps": 0}
            undo_log.set(role, "users_code", own | {"swaps": own["swaps"] + 1})
            engine.outermost.swaps += 1


def code_as_of(role: Role, then: Meta) -> Meta | None:
    """What a rewind to `then` should give this role; None if its present code stays."""
    now, earlier = role.users_code, then.get("users_code")
    if earlier is None or _identity(earlier) != _identity(now or code_of(role)):
        return now and now | {"users_code": None}
    return None if now and now["swaps"] == earlier["swaps"] else then


def _identity(code: Meta) -> tuple[str | None, str | None]:
    return code["file"], code["version"] and code["version"]["text"]
