"""The framed picture of the world, and what pointing at it does: select, pan, zoom and paint."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict

from textual import events
from textual.app import ComposeResult
from textual.geometry import Offset
from textual.widget import Widget

from sandbox.live.messages import Frame
from sandbox.picture.camera import Camera
from sandbox.picture.records import Picture
from sandbox.tui.feed import Feed, Say
from sandbox.tui.text import Row, as_text
from sandbox.tui.world import captions
from sandbox.tui.world.brushes import Brush, brushes_for
from sandbox.tui.world.canvas import Canvas
from sandbox.tui.world.control import CameraControl
from sandbox.tui.world.sides import NOT_SPLIT, both_pictures, within_a_side

SPIN_RATE, SPIN_STEP = 20, 0.012  # steps a second; radians a step
MOST_REACH = 12
RIGHT_BUTTON = 3


class WorldView(Widget, can_focus=True):
    ALLOW_SELECT = False

    def __init__(self, colours: str, look: Callable[[Camera], None], feed: Feed) -> None:
        """`look` is called with each new camera: a message would queue behind the painting."""
        super().__init__()
        self._look, self._feed = look, feed
        self.control = CameraControl(colours)
        self.camera = self.control.camera
        self.canvas = Canvas()
        self.brush: Brush | None = None
        self.layer_value = 1.0
        self.with_kinds = True  # whether the caption lists them
        self._frame = Frame()
        self._sent: Camera | None = None
        self._captions: tuple[Row, Row] = ([], [])
        self._held: Offset | None = None  # where the mouse last was, while a button is down
        self._dragged = False

    def compose(self) -> ComposeResult:
        yield self.canvas

    def on_mount(self) -> None:
        self._spin = self.set_interval(1 / SPIN_RATE, self._turn, pause=True)

    def on_resize(self) -> None:
        self.aim()

    def aim(self) -> None:
        """Ask for a new picture, if the camera has changed."""
        self.camera.columns, self.camera.rows = self.size
        if self.size.area and self.camera != self._sent:
            self._sent = deepcopy(self.camera)
            self._look(self._sent)
        self.caption()

    def show(self, frame: Frame) -> None:
        if frame.epoch != self._frame.epoch and self.control.size:
            self.enter([])
        self._frame = frame
        if frame.picture:
            if frame.picture is not self.control.picture:
                self.canvas.show(both_pictures(frame) or frame.picture)
            self.control.picture, self.control.is_split = frame.picture, frame.left is not None
            if frame.camera == self._sent and frame.picture.inside != self.camera.inside:
                self.enter(frame.picture.inside)  # the nested world has gone
        if self.camera.phase != frame.phase:
            self.camera.phase = frame.phase
            self.aim()
        turning = self.control.projected and self.control.spinning and not frame.paused
        (self._spin.resume if turning else self._spin.pause)()

    def caption(self) -> None:
        width = self.size.width - 4
        title = captions.title(self.control, self.brush, self.layer_value, width)
        census = captions.census(self._frame, width) if self.with_kinds else []
        if (title, census) != self._captions:
            self._captions = title, census
            self.border_title, self.border_subtitle = as_text(title), as_text(census)

    def _turn(self) -> None:
        self.camera.yaw += SPIN_STEP
        self.aim()

    def toggle_spin(self) -> None:
        self.control.spinning = not self.control.spinning
        self.show(self._frame)

    def enter(self, inside: list[list[int]]) -> None:
        self.brush, self.camera.reach = None, 0
        self.control.start_afresh(inside)
        self.aim()

    def go_in(self) -> None:
        if nest := self.control.nest_near(self.camera.cursor):
            self.enter([*self.control.picture.inside, nest])
        else:
            self.post_message(Say("No world is nested in this one."))

    def go_out(self) -> None:
        if self.camera.inside:
            self.enter(self.camera.inside[:-1])

    def arrow(self, across: int, down: int, far: bool = False) -> None:
        if self.camera.cursor:
            self.control.move_cursor(across * (5 if far else 1), down * (5 if far else 1))
        else:
            self.control.pan(across * (24 if far else 6), down * (12 if far else 3))

    def toggle_differences(self) -> None:
        if self._frame.left:
            self.camera.differences = not self.camera.differences
        else:
            self.post_message(Say(NOT_SPLIT))

    def toggle_cursor(self) -> None:
        if self.camera.cursor:
            self.put_down()
        else:
            self.control.show_cursor()

    def put_down(self) -> None:
        self.brush, self.camera.cursor, self.camera.reach = None, None, 0

    def next_brush(self) -> None:
        brushes = brushes_for(self.control.picture)
        at = brushes.index(self.brush) + 1 if self.brush in brushes else 0
        if at < len(brushes):
            self.brush = brushes[at]
            self.control.show_cursor()
        else:
            self.put_down()

    def widen(self, by: int) -> None:
        if self.brush:
            self.camera.reach = min(max(self.camera.reach + by, 0), MOST_REACH)

    def press(self) -> None:
        """Do at the cursor what a click would."""
        if not (cursor := self.camera.cursor):
            self.control.select_next(1)
        elif self.brush:
            self._paint(cursor, cursor, erase=False)
        else:
            self._pick(*self.control.spot_of(cursor), enter=True)

    def erase(self) -> None:
        if self.brush and (cursor := self.camera.cursor):
            self._paint(cursor, cursor, erase=True)

    def _pick(self, column: int, row: int, enter: bool, among: Picture | None = None) -> None:
        cell = self.control.cell_at(column, row)
        reach = max(2 / self.control.picture.scale, 0.5)
        if enter and cell and (nest := self.control.nest_near(cell, reach)):
            self.enter([*self.control.picture.inside, nest])
        else:
            self.camera.selected = self.control.agent_near(column, row, picture=among)

    def _paint(self, start: list[int], end: list[int], erase: bool) -> None:
        assert self.brush is not None
        picture = self.control.picture
        stroke = {"from": list(start), "to": list(end), "erase": erase, "reach": self.camera.reach}
        stroke |= {"inside": picture.inside, **asdict(self.brush)}
        stroke["value"] = True if self.brush.name == "wall" else self.layer_value
        self._feed.do("paint", stroke)

    def _spot(self, event: events.MouseEvent) -> Offset:
        return self._place(event)[0]

    def _place(self, event: events.MouseEvent) -> tuple[Offset, Picture | None]:
        """Where that is in a picture, and which one if there are two."""
        return within_a_side(self._frame, event.screen_offset - self.content_region.offset)

    def _brush_to(self, spot: Offset, event: events.MouseEvent) -> None:
        if (end := self.control.cell_at(*spot)) is None:
            return
        self.camera.cursor = end
        if self._held is not None:
            start = self.control.cell_at(*self._held) or end
            # Across the seam the straight line between the two is the long way round.
            axes = zip(start, end, self.control.picture.axes, strict=False)
            crossed = any(axis.seam and abs(a - b) > axis.size / 2 for a, b, axis in axes)
            erase = event.button == RIGHT_BUTTON or event.ctrl
            self._paint(end if crossed else start, end, erase)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._held, self._dragged = self._spot(event), False
        self.capture_mouse()
        if self.brush:
            self._brush_to(self._held, event)
            self.aim()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        spot = self._spot(event)
        if spot == self._held or not (self.brush or self._held is not None):
            return
        if self.brush:
            self._brush_to(spot, event)
        elif self._held is not None:
            self.control.pan(*(self._held - spot))
        if self._held is not None:
            self._held, self._dragged = spot, True
        self.aim()

    def on_mouse_up(self) -> None:
        self._held = None
        self.release_mouse()

    def on_click(self, event: events.Click) -> None:
        if self.control.size and not (self.brush or self._dragged):
            spot, picture = self._place(event)
            self._pick(*spot, enter=event.chain == 2, among=picture)
            self.aim()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.control.zoom(True, self._spot(event))
        self.aim()

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.control.zoom(False, self._spot(event))
        self.aim()
