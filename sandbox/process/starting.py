"""Starting a child. This imports little, so that a command can do it before its own imports."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Ctrl-C may reach the whole process group, and only the parent should act on it. Collecting
# garbage would scan the modules again and again as they are imported.
BOOTSTRAP = (
    "import gc, signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN);"
    "gc.disable(); sys.path[:] = sys.argv[3:];"
    "from sandbox.process.child import begin; begin(*sys.argv[1:3])"
)
started_early: list[tuple[subprocess.Popen[bytes], str]] = []  # for the next `HeadlessChild`


def start(main: str, folder: str, **options: Any) -> subprocess.Popen[bytes]:
    """Run `main`, a "module:function", on its standard input's descriptor and on `folder`, which
    is for its crash log. The options are Popen's."""
    # Numpy's idle threads would spin for a while, and take a core from the start.
    variables = {"OPENBLAS_THREAD_TIMEOUT": "4", **os.environ}
    return subprocess.Popen(
        [sys.executable, "-P", "-c", BOOTSTRAP, main, folder, *map(os.path.abspath, sys.path)],
        # The order of a set of strings must not differ from one run to the next.
        env=variables | {"PYTHONHASHSEED": "0"},
        **options,
    )


def start_headless(within: str | None = None) -> tuple[subprocess.Popen[bytes], str]:
    folder, pipe = tempfile.mkdtemp(prefix="sandbox-", dir=within), subprocess.PIPE
    return start("sandbox.process.calls:serve", folder, stdin=pipe, stdout=pipe), folder
