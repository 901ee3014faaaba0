"""Which code the keys step through its versions."""

from __future__ import annotations

import time

from sandbox.tui.panels.parameters import ParametersPanel
from sandbox.tui.panels.problems import standing
from sandbox.tui.screen import LiveScreen

RUN_OF_STEPS = 30.0  # seconds within which one step through versions follows on from another


class VersionKeys:
    def __init__(self) -> None:
        # The code at fault that was last stepped, the kind that was chosen then, and when.
        self._at_fault: tuple[str | None, str | None, float] = None, None, 0.0

    def step(self, screen: LiveScreen, by: int) -> None:
        """For the chosen parameter's code; else that which is at fault; else the chosen kind's."""
        frame, focused = screen.feed.frame, screen.focused
        kind = screen.sidebar.kinds.kind
        inside: list[list[int]] | None = screen.control.picture.inside
        faults = [each.kind for each in standing(frame) if each.kind not in (None, "preset")]
        chosen, now = kind, time.monotonic()
        if isinstance(focused, ParametersPanel) and focused.current:
            kind, inside = focused.current.kind, []
        elif focused is not screen.sidebar.kinds:
            # A step clears the fault, and the steps that follow it are for the same code.
            last, chosen_then, when = self._at_fault
            if last and chosen_then == chosen and now < when + RUN_OF_STEPS:
                faults.append(last)
            if faults:
                kind, inside, self._at_fault = faults[0], None, (faults[0], chosen, now)
        screen.feed.do("step_version", kind, by, inside)
