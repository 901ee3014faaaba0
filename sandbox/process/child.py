"""A process that a behaviour can hang or crash, while its parent carries on.

The engine stops what can be interrupted. What is left (a native call that never returns, a loop
that swallows interrupts, `os._exit`, a segmentation fault) only another process can survive.
"""

from __future__ import annotations

import os
import pkgutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

PULSE = 0.1  # seconds between a child's looks at itself
HELD_FOR = 2.0  # seconds beyond the timeout that native code may keep every thread waiting
TIDYING = 2.0  # seconds that a child gets to leave by itself

# Ctrl-C may reach the whole process group, and only the parent should act on it. Collecting
# garbage less often saves scanning the modules again and again as they are imported.
_BOOTSTRAP = (
    "import gc, signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN);"
    "gc.set_threshold(20_000); sys.path[:] = sys.argv[3:];"
    "from sandbox.process.child import begin; begin(*sys.argv[1:3])"
)


class Child:
    """Runs `main`, a "module:function", on its standard input's descriptor and on `folder`, which
    is for its crash log. The options are Popen's."""

    def __init__(self, main: str, folder: Path, **options: Any) -> None:
        self.folder = folder
        self._leads_a_group = options.get("start_new_session", False)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOTSTRAP, main, folder, *map(os.path.abspath, sys.path)],
            # The order of a set of strings must not differ from one run to the next.
            env=os.environ | {"PYTHONHASHSEED": "0"},
            **options,
        )

    def when_gone(self, then: Callable[[], None]) -> None:
        """Its pipes cannot tell, since something that a behaviour forked may hold them open."""

        def wait() -> None:
            self.process.wait()
            if self._leads_a_group:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self.process.pid, signal.SIGKILL)  # whatever its behaviours started
            then()

        threading.Thread(target=wait, daemon=True).start()

    def end(self, patience: float = TIDYING) -> int:
        """Kill it, unless it leaves in time. Returns its exit status."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(patience)
        self.process.kill()
        return self.process.wait()


def begin(main: str, folder: str) -> None:
    """The first thing that a child does."""
    from_parent = os.dup(0)  # out of reach of code that reads standard input
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with suppress(OSError):
        sys.path.append(os.getcwd())  # for the user's own modules
    pkgutil.resolve_name(main)(from_parent, Path(folder))
