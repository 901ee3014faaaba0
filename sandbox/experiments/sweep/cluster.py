"""Getting a sweep's runs done on a Dask cluster (the `cluster` extra) that shares no disk."""

from __future__ import annotations

import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from sandbox.errors import InputError, SandboxError
from sandbox.experiments.bundle import Bundle, Copy
from sandbox.experiments.sweep.pool import Outcome, Pool, Runner, run_all

CONNECTING_SECONDS = 10
FEWEST_QUEUED = 64  # runs offered at a time, so that workers who join late find some


class SweepPlugin(WorkerPlugin):
    """A sweep's files and processes on one worker. Dask gives it to latecomers too."""

    def __init__(self, bundle: Bundle) -> None:
        self.name = f"sandbox-sweep-{uuid.uuid4().hex}"
        self._bundle = bundle
        self._version = version("sandbox")

    def setup(self, worker: Any) -> None:
        self._root = tempfile.mkdtemp(prefix="sweep-", dir=worker.local_directory)
        self._copy = Copy(self._bundle, Path(self._root))
        self._pool = Pool()

    def teardown(self, worker: Any) -> None:
        self._pool.close()
        shutil.rmtree(self._root, ignore_errors=True)

    def perform(self, index: int, arguments: dict[str, Any]) -> Outcome:
        if (theirs := version("sandbox")) != self._version:
            raise InputError(f"a worker has sandbox {theirs}, and this is {self._version}")
        _, outcome = self._pool.perform(index, self._copy.redirect(arguments))
        outcome["said"] = list(map(self._copy.with_original_paths, outcome["said"]))
        if outcome["error"]:
            outcome["error"] = self._copy.with_original_paths(outcome["error"])
        return index, outcome


def _perform(name: str, index: int, arguments: dict[str, Any]) -> Outcome:
    plugin = get_worker().plugins[name]
    assert isinstance(plugin, SweepPlugin)
    return plugin.perform(index, arguments)


@contextmanager
def cluster_runner(
    address: str, jobs: int | None, bundle: Bundle, notify: Callable[[str], None]
) -> Iterator[Runner]:
    try:
        client = Client(address, timeout=CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers: {error}") from None
    plugin = SweepPlugin(bundle)
    try:
        try:
            client.register_plugin(plugin)
        except ImportError as error:
            raise InputError(f"--scheduler: every worker needs sandbox: {error}") from None
        threads = sum(client.nthreads().values())
        if not threads:
            notify(f"waiting for a worker to join {address}")
        queued = jobs if jobs and jobs > 0 else max(2 * threads, FEWEST_QUEUED)
        executor = client.get_executor(pure=False, retries=2)
        yield partial(run_all, executor, partial(_perform, plugin.name), queued)
    except (CancelledError, KilledWorker) as error:
        cause = "workers kept dying" if isinstance(error, KilledWorker) else "it was lost"
        raise SandboxError(f"the cluster at {address} could not finish: {cause}") from None
    finally:
        if client.status == "running":
            with suppress(OSError, ValueError):
                client.unregister_worker_plugin(plugin.name)
        client.close()
