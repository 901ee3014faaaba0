"""A slider, chooser, switch or field for each of the behaviours' constants, and their buttons."""

from __future__ import annotations

import math
from dataclasses import dataclass

from textual import events
from textual.binding import Binding

from sandbox.live.messages import Button, Parameter
from sandbox.tui.feed import Feed
from sandbox.tui.panels.base import Expected, Hint, Panel
from sandbox.tui.text import Row, at_most, folded, number, padded, width_of, wrapped
from sandbox.tui.theme import ACCENT, FAINT, GOOD, MUTED, TEXT, VIOLET, WARNING

VALUE_WIDTH = 6
NARROWEST = 14  # columns for a control, beside which a longer name takes a row of its own
_IN_THE_FILE = (("w", "write to file"), ("r", "file's value"))


@dataclass(frozen=True)
class Slider:
    low: float
    high: float
    step: float
    given: bool = False  # by a comment; or else it is a guess, and keys may go beyond its top

    @classmethod
    def over(cls, low: float, high: float, whole: bool, given: bool = False) -> Slider:
        step = 10.0 ** math.floor(math.log10(max((high - low) / 20, 1e-300)))
        return cls(low, high, max(int(step), 1) if whole else step, given)

    @classmethod
    def around(cls, value: float, whole: bool) -> Slider:
        high = abs(value) * 4 or (100 if whole else 1)
        if whole:
            high = max(high, 10)
        elif abs(value) < 1:
            high = min(high, 1)  # most likely a share or a chance
        return cls(-high if value < 0 else 0, high, cls.over(0, high, whole).step)

    def snapped(self, value: float) -> float:
        if isinstance(self.step, int) and isinstance(value, int):
            return value
        return float(f"{round(value, 9 - math.floor(math.log10(self.step))):.12g}") + 0.0

    def _within(self, value: float) -> float:
        return min(max(value, self.low), self.high)

    def at(self, share: float) -> float:
        if self.given and not 0 < share < 1:  # an end need not be a multiple of the step
            return self.low if share <= 0 else self.high
        value = self.low + min(max(share, 0), 1) * (self.high - self.low)
        value = self.snapped(round(value / self.step) * self.step)
        return self._within(value) if self.given else value

    def moved(self, value: float, steps: int) -> float:
        to = self.snapped(value + steps * self.step)
        if not self.given:
            return max(to, type(value)(0)) if value >= self.low == 0 else to
        to = self._within(to)
        return to if (to - value) * steps > 0 else value  # from outside, the only way is in


def slider_for(parameter: Parameter) -> Slider | None:
    value = parameter.value
    if parameter.choices or isinstance(value, bool) or not isinstance(value, int | float):
        return None
    if not abs(value) < 1e300:
        return None
    if parameter.range:
        return Slider.over(*parameter.range, isinstance(parameter.range[0], int), given=True)
    try:
        anchor = float(parameter.in_file or value)
    except ValueError:
        anchor = value
    return Slider.around(anchor if 1e-300 < abs(anchor) < 1e300 else 0, isinstance(value, int))


def track(share: float, length: int) -> Row:
    at = round(min(max(share, 0), 1) * (length - 1))
    knob = ("●", ACCENT) if 0 <= share <= 1 else ("◀" if share < 0 else "▶", WARNING)
    return [("━" * at, ACCENT), knob, ("─" * (length - 1 - at), FAINT)]


def _label(choice: str) -> str:
    """A string without its quotes."""
    return choice[1:-1] if choice[0] in "'\"" and choice[1:-1].strip() else choice


def _figure(parameter: Parameter) -> str:
    """A whole number is given in full."""
    if len(parameter.text) <= VALUE_WIDTH or isinstance(parameter.value, int):
        return parameter.text
    return f"{parameter.value:.3g}".replace("e-0", "e-").replace("e+0", "e")


class ParametersPanel(Panel):
    BORDER_TITLE = "³parameters"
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
        self._track = (0, 2)  # the controls' first column, and the sliders' length
        self._dragging = False
        self._expected = Expected(self)

    @property
    def controls(self) -> list[Parameter | Button]:
        """Each kind's parameters, then its buttons."""
        kinds, over = [kind.name for kind in self.frame.kinds], self._expected.over
        parameters = [over((each.kind, each.name), each) for each in self.frame.parameters]
        controls: list[Parameter | Button] = [*parameters, *self.frame.buttons]
        order = {kind: at for at, kind in enumerate(kinds)}
        return sorted(controls, key=lambda each: order.get(each.kind, len(kinds)))

    @property
    def current(self) -> Parameter | Button | None:
        controls = self.controls
        return controls[min(self.cursor, len(controls) - 1)] if controls else None

    @property
    def hints(self) -> tuple[Hint, ...]:
        match self.current:
            case Button():
                return ("↑↓", "choose"), ("enter", "press")
            case Parameter(value=bool()):
                return ("enter", "switch"), *_IN_THE_FILE
            case Parameter() as parameter if parameter.choices or slider_for(parameter):
                span = "..".join(map(number, parameter.range or ()))
                return ("←→", span or "change"), ("enter", "type"), *_IN_THE_FILE
        return ("enter", "type"), *_IN_THE_FILE

    def rows(self, width: int) -> list[Row]:
        controls, kind = self.controls, None
        parameters = [each for each in controls if isinstance(each, Parameter)]
        lengths = (width_of([(each.name, "")]) for each in parameters)
        names = max((each for each in lengths if each <= width - NARROWEST - 2), default=0)
        figures = [len(_figure(each)) for each in parameters if slider_for(each)]
        digits = max([VALUE_WIDTH, *(each for each in figures if each <= 10)])
        self._track = names + 2, max(width - names - digits - 3, 2)
        rows: list[Row] = []
        self.items = []
        for item, control in enumerate(controls):
            if len(self.frame.kinds) > 1 and control.kind != kind:
                kind = control.kind
                rows += wrapped(kind, f"italic {MUTED}", width)
            if isinstance(control, Button):
                label = (control.name, self.highlight(item, f"bold {VIOLET}"))
                own = folded([("[ ", VIOLET), label, (" ]", VIOLET)], width, 2)
            else:
                own = self._parameter_rows(item, control, width)
            self.items.append(range(len(rows), len(rows) + len(own)))
            rows += own
        return rows or wrapped("An UPPER_CASE constant in a behaviour appears here.", MUTED, width)

    def _parameter_rows(self, item: int, parameter: Parameter, width: int) -> list[Row]:
        start, changed = self._track[0], parameter.in_file not in (None, parameter.text)
        name = (padded(parameter.name, start - 2), self.highlight(item, TEXT))
        label = [name, ("* " if changed else "  ", WARNING)]
        style, room = f"bold {WARNING if changed else TEXT}", width - start
        control = self._control(parameter, style, room)
        if width_of(label) == start and width_of(control) <= room:
            return [[*label, *control]]
        below = [[(" " * start, ""), *control]]
        if width_of(control) > room:
            below = at_most(2, folded([("  ", ""), *control], width, 2), width)
        return [*folded(label, width), *below]

    def _control(self, parameter: Parameter, style: str, room: int) -> Row:
        value, length = parameter.value, self._track[1]
        if parameter.choices:
            return [(text, look) for text, look, _ in self._chooser(parameter, style, room)]
        if isinstance(value, bool):
            return [("■ " if value else "□ ", GOOD if value else MUTED), (parameter.text, style)]
        if not (slider := slider_for(parameter)) or not isinstance(value, int | float):
            return [(parameter.text[:400], style)]
        share = (value - slider.low) / (slider.high - slider.low)
        return [*track(share, length), (f" {_figure(parameter)}".rjust(room - length), style)]

    def _chooser(self, parameter: Parameter, style: str, room: int) -> list[tuple[str, str, str]]:
        """Pieces of a row, each with the choice that a click on it makes. All show if they fit."""
        choices, now = parameter.choices, parameter.text
        every = []
        for choice in choices:
            mark = ("● ", ACCENT) if choice == now else ("○ ", MUTED)
            every += [(*mark, choice), (_label(choice), style if choice == now else MUTED, choice)]
            every += [("  ", "", now)] * (choice != choices[-1])
        if now in choices and width_of([piece[:2] for piece in every]) <= room:
            return every
        before, after = _beside(parameter, -1), _beside(parameter, 1)
        one = [("‹ ", ACCENT, before), (_label(now)[:400], style, after), (" ›", ACCENT, after)]
        place = f"  {choices.index(now) + 1}/{len(choices)}" if now in choices else ""
        fits = width_of([piece[:2] for piece in one]) + len(place) <= room
        return [*one, (place * fits, MUTED, after)]

    def _change(self, parameter: Parameter, value: bool | float) -> None:
        if value != parameter.value:
            self._feed.do("set_parameter", parameter.kind, parameter.name, value)
            self._expected.set((parameter.kind, parameter.name), value=value, text=repr(value))

    def _pick(self, parameter: Parameter, choice: str) -> None:
        if choice != parameter.text:
            self._feed.do("type_parameter", parameter.kind, parameter.name, choice)
            self._expected.set((parameter.kind, parameter.name), text=choice)

    def action_nudge(self, steps: int) -> None:
        if not isinstance(parameter := self.current, Parameter):
            return
        value = parameter.value
        if parameter.choices:
            self._pick(parameter, _beside(parameter, 1 if steps > 0 else -1))
        elif isinstance(value, bool):
            self._change(parameter, steps > 0)
        elif (slider := slider_for(parameter)) and isinstance(value, int | float):
            self._change(parameter, slider.moved(value, steps))

    def action_choose(self) -> None:
        match self.current:
            case Button(kind, name):
                self._feed.do("press", name, kind)
            case Parameter(value=bool(on)) as parameter:
                self._change(parameter, not on)
            case Parameter():
                self._expected.clear()
                super().action_choose()

    def action_write(self) -> None:
        if isinstance(parameter := self.current, Parameter):
            self._feed.do("write_parameter", parameter.kind, parameter.name)

    def action_revert(self) -> None:
        if isinstance(parameter := self.current, Parameter) and parameter.in_file is not None:
            self._expected.clear()
            self._feed.do("type_parameter", parameter.kind, parameter.name, parameter.in_file)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (item := self.item_at(event)) is None or event.button != 1:
            return
        self.cursor, control = item, self.controls[item]
        x, y = event.get_content_offset_capture(self)
        if isinstance(control, Button):
            if x < width_of([(f"[ {control.name} ]", "")]):
                self.action_choose()
            return
        start, length = self._track
        if y + self.top != self.items[item][-1] or x < start:
            return
        if control.choices:
            pieces = self._chooser(control, "", self.size.width - start)
            for text, _, choice in pieces:
                if x < (start := start + width_of([(text, "")])):
                    self._pick(control, choice)
                    break
        elif isinstance(control.value, bool):
            self.action_choose()
        elif x < start + length:
            self._dragging = True
            self.capture_mouse()
            self.on_mouse_move(event)

    def double_clicked(self, event: events.Click) -> None:
        """On a control, each of the two clicks has acted already."""
        if isinstance(parameter := self.current, Parameter):
            on_name = event.get_content_offset_capture(self).x < self._track[0]
            if on_name or not (parameter.choices or isinstance(parameter.value, bool)):
                self.action_choose()

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        parameter, (start, length) = self.current, self._track
        if self._dragging and isinstance(parameter, Parameter):
            share = (event.get_content_offset_capture(self).x - start) / (length - 1)
            if slider := slider_for(parameter):
                self._change(parameter, slider.at(share))

    def on_mouse_up(self) -> None:
        self._dragging = False
        self.release_mouse()


def _beside(parameter: Parameter, by: int) -> str:
    """The next choice or the one before, going round."""
    choices = parameter.choices
    at = choices.index(parameter.text) if parameter.text in choices else -(by > 0)
    return choices[(at + by) % len(choices)]
