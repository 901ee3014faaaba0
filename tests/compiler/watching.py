"""What crosses the compiler's edge, for tests that must show a fast path was really taken.

Such paths give the same results as the slow ones, so results alone cannot tell.
"""

import copy
import threading
from typing import NamedTuple

from sandbox.compiler import program
from sandbox.compiler.runtime import kernels


class Run(NamedTuple):
    """One call of a behaviour's machine code, for some rows."""

    ir: str
    optimised: bool
    rows: int
    threaded: bool  # off the main thread


def off_the_main_thread():
    return threading.current_thread() is not threading.main_thread()


class Watch:
    """Make it before the worlds that it is to see."""

    def __init__(self, monkeypatch):
        self._forget()
        translate, linked = program.translate, program.Program.linked
        native_for = kernels.native_for

        def counted_translate(*arguments):
            self.translations += 1
            return translate(*arguments)

        def noted_linked(code, *arguments):
            optimised, entry = not code.rough, linked(code, *arguments)

            def run(start, stop):
                self.runs.append(Run(code.ir, optimised, stop - start, off_the_main_thread()))
                return entry(start, stop)

            return run

        def noted_native_for(*arguments):
            real = native_for(*arguments)

            def call(*values):
                self.kernels_threaded |= off_the_main_thread()
                return real.call(*values)

            noted = copy.copy(real)
            noted.call = call
            return noted

        monkeypatch.setattr(program, "translate", counted_translate)
        monkeypatch.setattr(program.Program, "linked", noted_linked)
        monkeypatch.setattr(kernels, "native_for", noted_native_for)

    def _forget(self):
        self.translations, self.runs, self.kernels_threaded = 0, [], False

    def take(self):
        """What has been seen since the last time."""
        seen = copy.copy(self)
        self._forget()
        return seen

    @property
    def programs(self):
        return {run.ir for run in self.runs}

    @property
    def unoptimised(self):
        return {run.ir for run in self.runs if not run.optimised}

    @property
    def threaded(self):
        return any(run.threaded for run in self.runs)
