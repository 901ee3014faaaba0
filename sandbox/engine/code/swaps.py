"""A role's code as plain data. Code that `setup` or `update` gives a kind is state, so the user's
own is kept in that form, to go back to.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sandbox.behaviour.version import Version
from sandbox.engine.code.roles import Role
from sandbox.engine.store.containers import flatten
from sandbox.engine.store.undo import UndoLog

Meta = dict[str, Any]


def of_role(role: Role) -> Meta:
    return code_of(role) | {
        "kind": role.kind is not None,
        "owes_migration": role.owes_migration,
        "previous_types": dict(role.previous_types),
        "previous": _version(role.previous),
        "users_code": role.users_code,
        "made_by_update": role.made_by_update,
        "awaited": role.awaited,
    }


def code_of(role: Role) -> Meta:
    return {"file": role.file, "seen": dict(role.seen), "version": _version(role.version)}


def _version(version: Version | None) -> Meta | None:
    if version is None:
        return None
    source, settings = version.source, version.parameters.settings
    return {
        "file": source.file,
        "text": source.text,
        "helpers": dict(source.helpers),
        "folders": [str(folder) for folder in version.folders],
        "number": version.number,
        "proven": version.proven,
        "made_from": source.made_from,
        "parameters": {name: flatten(value) for name, value in settings.in_force().items()},
        "by_user": {name: flatten(value) for name, value in settings.by_user.items()},
        "times_set": dict(settings.times_set),
    }


@contextmanager
def swapping(undo_log: UndoLog, role: Role) -> Iterator[None]:
    """Around whatever gives a role other code."""
    before = code_of(role)
    with undo_log:
        yield
        if not undo_log.outermost.hooks:
            undo_log.set(role, "users_code", None)
        elif _identity(code_of(role)) != _identity(before):
            own = role.users_code or before | {"swaps": 0}
            undo_log.set(role, "users_code", own | {"swaps": own["swaps"] + 1})
            undo_log.outermost.unrepeatable += 1


def code_as_of(role: Role, then: Meta) -> Meta | None:
    """What a rewind to `then` should give this role; None if its present code stays."""
    now, earlier = role.users_code, then.get("users_code")
    if earlier is None or _identity(earlier) != _identity(now or code_of(role)):
        return now and now | {"users_code": None}
    return None if now and now["swaps"] == earlier["swaps"] else then


def _identity(code: Meta) -> tuple[str | None, str | None]:
    return code["file"], code["version"] and code["version"]["text"]
