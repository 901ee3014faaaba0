"""A slider, switch or field for each of the behaviours' constants."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass

from msgspec.structs import replace
from textual import events
from textual.binding import Binding

from sandbox.live.messages import Parameter
from sandbox.tui.feed import PATIENCE, Feed
from sandbox.tui.panels.base import Panel
from sandbox.tui.text import Row, cut, fitted, wrapped
from sandbox.tui.theme import ACCENT, FAINT, GOOD, MUTED, TEXT, WARNING

VALUE_WIDTH = 7


@dataclass(frozen=True)
class Slider:
    """A range around the value in the file. Keys and typing may go beyond its top."""

    low: float
    high: float
    step: float

    @classmethod
    def around(cls, value: float, whole: bool) -> Slider:
        high = abs(value) * 4 or (100 if whole else 1)
        if whole:
            high = max(high, 10)
        elif abs(value) < 1:
            high = min(high, 1)  # most likely a share or a chance
        step = 10.0 ** math.floor(math.log10(high / 20))
        return cls(-high if value < 0 else 0, high, max(int(step), 1) if whole else step)

    def snapped(self, value: float) -> float:
        return value if isinstance(self.step, int) else float(f"{value:.10g}")

    def at(self, share: float) -> float:
        value = self.low + min(max(share, 0), 1) * (self.high - self.low)
        return self.snapped(round(value / self.step) * self.step)


def slider_for(parameter: Parameter) -> Slider | None:
    value = parameter.value
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e300:
        return None
    try:
        anchor = float(parameter.in_file or value)
    except ValueError:
        anchor = value
    return Slider.around(anchor if 1e-300 < abs(anchor) < 1e300 else 0, isinstance(value, int))


class ParametersPanel(Panel):
    BORDER_TITLE = "³parameters"
    HINTS = (("←→", "change"), ("enter", "type"), ("w", "write to file"), ("r", "file's value"))
    BINDINGS = [
        Binding("left", "nudge(-1)"),
        Binding("right", "nudge(1)"),
        Binding("shift+left", "nudge(-10)"),
        Binding("shift+right", "nudge(10)"),
        Binding("w", "write"),
        Binding("r", "revert"),
    ]

    def __init__(self, feed: Feed) -> None:
        super().__init__()
        self._feed = feed
        self._track = (0, 1)  # the sliders' first column and length
        self._dragging = False
        self._set: tuple[Parameter, float] | None = None  # shown until frames catch up with it

    @property
    def parameters(self) -> list[Parameter]:
        if self._set is None or time.monotonic() > self._set[1]:
            return self.frame.parameters
        new = self._set[0]
        return [
            replace(old, value=new.value, text=new.text)
            if (old.kind, old.name) == (new.kind, new.name)
            else old
            for old in self.frame.parameters
        ]

    @property
    def current(self) -> Parameter | None:
        parameters = self.parameters
        return parameters[min(self.cursor, len(parameters) - 1)] if parameters else None

    def rows(self, width: int) -> list[Row]:
        parameters, kind = self.parameters, None
        names = min(max((len(each.name) for each in parameters), default=0), width * 2 // 5)
        self._track = names + 2, max(width - names - VALUE_WIDTH - 3, 2)
        rows: list[Row] = []
        self.items = []
        for item, parameter in enumerate(parameters):
            if parameter.kind != kind:
                kind = parameter.kind
                rows.append(cut([(kind, f"italic {MUTED}")], width))
            self.items.append(len(rows))
            changed = parameter.in_file not in (None, parameter.text)
            name = (fitted(parameter.name, names), self.highlight(item, TEXT))
            control = self._control(parameter, f"bold {WARNING if changed else TEXT}")
            rows.append(cut([name, ("* " if changed else "  ", WARNING), *control], width))
        return rows or wrapped("An UPPER_CASE constant in a behaviour appears here.", MUTED, width)

    def _control(self, parameter: Parameter, style: str) -> Row:
        value, length = parameter.value, self._track[1]
        if isinstance(value, bool):
            return [("■ " if value else "□ ", GOOD if value else MUTED), (parameter.text, style)]
        if not (slider := slider_for(parameter)) or not isinstance(value, int | float):
            return [(parameter.text[:200], style)]
        share = (value - slider.low) / (slider.high - slider.low)
        at = round(min(max(share, 0), 1) * (length - 1))
        text = parameter.text if len(parameter.text) <= VALUE_WIDTH else f"{value:.3g}"
        track = [("━" * at + "●", ACCENT), ("─" * (length - 1 - at), FAINT)]
        return [*track, (text.rjust(VALUE_WIDTH + 1), style)]

    def _change(self, parameter: Parameter, value: bool | float) -> None:
        if value != parameter.value:
            changed = replace(parameter, value=value, text=repr(value))
            self._set = changed, time.monotonic() + PATIENCE
            self._feed.do("set_parameter", parameter.kind, parameter.name, value)
            self.redraw()
            self.set_timer(PATIENCE * 1.1, self.redraw)

    def action_nudge(self, steps: int) -> None:
        if (parameter := self.current) is None:
            return
        value = parameter.value
        if isinstance(value, bool):
            self._change(parameter, steps > 0)
        elif (slider := slider_for(parameter)) and isinstance(value, int | float):
            floor = type(value)(slider.low) if value >= slider.low == 0 else -math.inf
            self._change(parameter, max(slider.snapped(value + steps * slider.step), floor))

    def action_choose(self) -> None:
        if (parameter := self.current) and isinstance(parameter.value, bool):
            self._change(parameter, not parameter.value)
        elif parameter:
            self._set = None
            super().action_choose()

    def action_write(self) -> None:
        if parameter := self.current:
            self._feed.do("write_parameter", parameter.kind, parameter.name)

    def action_revert(self) -> None:
        if (parameter := self.current) and parameter.in_file is not None:
            self._set = None
            self._feed.do("type_parameter", parameter.kind, parameter.name, parameter.in_file)

    def _share(self, event: events.MouseEvent) -> float:
        start, length = self._track
        return (event.get_content_offset_capture(self).x - start) / (length - 1)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (item := self.item_at(event)) is None or not 0 <= self._share(event) <= 1:
            return
        self.cursor, parameter = item, self.parameters[item]
        if isinstance(parameter.value, bool):
            self._change(parameter, not parameter.value)
        self._dragging = True
        self.capture_mouse()
        self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self._dragging and (parameter := self.current) and (slider := slider_for(parameter)):
            self._change(parameter, slider.at(self._share(event)))

    def on_mouse_up(self) -> None:
        self._dragging = False
        self.release_mouse()
