"""What crosses the compiler's edge, for tests that must show a fast path was really taken.

Such paths give the same results as the slow ones, so results alone cannot tell.
"""

import copy
import ctypes
import threading
import time
from collections import OrderedDict
from typing import NamedTuple

from sandbox.compiler import program
from sandbox.compiler.runtime import kernels
from sandbox.engine.code.cache import programs
from sandbox.engine.code.team import JOB_WORDS, POSTED, Team


class Run(NamedTuple):
    """One call of a behaviour's machine code, for some rows."""

    ir: str
    optimised: bool
    rows: int
    threaded: bool  # off the main thread


def off_the_main_thread():
    return threading.current_thread() is not threading.main_thread()


def watched(real, note):
    """Machine code that others call by its address, as they would the real one."""

    def call(*arguments):
        note(*arguments)
        return real.call(*arguments)

    noted = copy.copy(real)
    noted.call = type(real.call)(call)
    noted._as_parameter_ = ctypes.cast(noted.call, ctypes.c_void_p).value
    return noted


class Watch:
    """Make it before the worlds that it is to see."""

    def __init__(self, monkeypatch):
        self._forget()
        translate, linked = program.translate, program.Program.linked
        native_for, start, teams = kernels.native_for, Team.start, set()

        def counted_translate(*arguments):
            self.translations += 1
            return translate(*arguments)

        def noted_linked(code, *arguments):
            optimised, entry = not code.rough, linked(code, *arguments)

            def note(_links, start, stop):
                if not self.threaded:
                    wait_for_the_team()
                self.runs.append(Run(code.ir, optimised, stop - start, off_the_main_thread()))

            entry.code = watched(entry.code, note)
            return entry

        def noted_start(team):
            teams.add(team)
            start(team)

        def wait_for_the_team():
            """The thread that ticks would take the share of one that is slow to wake."""
            deadline = time.monotonic() + 2
            while not off_the_main_thread() and time.monotonic() < deadline:
                if not any(any(team.jobs[POSTED::JOB_WORDS]) for team in teams):
                    break
                time.sleep(0.0002)

        def note_kernel(*_):
            if not self.kernels_threaded:
                wait_for_the_team()
            self.kernels_threaded |= off_the_main_thread()

        def noted_native_for(kernel, records):
            real = native_for(kernel, records)
            over_rows = "stop" in kernel.__annotations__
            return watched(real, note_kernel) if over_rows else real

        monkeypatch.setattr(programs, "_entries", OrderedDict())
        monkeypatch.setattr(program, "translate", counted_translate)
        monkeypatch.setattr(program.Program, "linked", noted_linked)
        monkeypatch.setattr(Team, "start", noted_start)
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
