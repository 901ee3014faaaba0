"""The `sandbox` command."""

from __future__ import annotations

import gc
import os
import sys


def main(arguments: list[str] | None = None) -> None:
    """Run the command. Bad input exits 2, a behaviour's failure 1, and Ctrl-C 130."""
    if arguments is None and sys.argv[1:2] == ["run"] and not {"-h", "--help"} & set(sys.argv):
        from sandbox.process.starting import start_headless, started_early

        started_early.append(start_headless())  # so that its imports overlap these

    from sandbox.cli.app import app
    from sandbox.cli.terminal import tell
    from sandbox.errors import InputError, SandboxError

    if arguments is None:
        gc.freeze()  # or leaving would walk every imported module

    try:
        app(args=arguments, prog_name="sandbox")
    except SandboxError as error:
        tell(str(error))
        sys.exit(2 if isinstance(error, InputError) else 1)
    except OSError as error:
        file = error.filename and os.fsdecode(error.filename)
        tell(str(InputError(error.strerror or str(error), file)))
        sys.exit(2)
