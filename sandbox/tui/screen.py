"""The main screen: it lays the regions out and connects them to one another and to the world."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.timer import Timer
from textual.widget import Widget

from sandbox.errors import Problem
from sandbox.live.client.session import Session
from sandbox.live.messages import Frame, News, Parameter
from sandbox.picture.camera import Camera
from sandbox.tui.dialogs import questions
from sandbox.tui.dialogs.base import TextDialog
from sandbox.tui.feed import Feed, Say
from sandbox.tui.input_order import OrderedApp
from sandbox.tui.panels import key_hints
from sandbox.tui.panels.bars import NewsBar, StatusBar
from sandbox.tui.panels.base import Panel
from sandbox.tui.panels.inspector import Inspector
from sandbox.tui.panels.kinds import KindsPanel
from sandbox.tui.panels.parameters import ParametersPanel
from sandbox.tui.panels.problems import ProblemsPanel, standing
from sandbox.tui.panels.replay_code import ReplayPanel
from sandbox.tui.panels.sidebar import Sidebar
from sandbox.tui.panels.timeline import Timeline
from sandbox.tui.panes.drafts import Drafts
from sandbox.tui.panes.editor.box import EditorBox, SideColumn
from sandbox.tui.panes.editor.editing import Editing
from sandbox.tui.panes.repl import ReplBox
from sandbox.tui.playback import Playback
from sandbox.tui.world.sides import NOT_SPLIT
from sandbox.tui.world.view import WorldView

if TYPE_CHECKING:
    from sandbox.tui.panes.editor.pane import EditorPane

ROOMY = (110, 30)  # from this size up, the panels show unasked
PANEL_SECONDS = 0.1  # figures that change faster than this cannot be read
PLOT_POINTS = 96


class LiveScreen(Screen[None]):
    AUTO_FOCUS = "WorldView"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (ROOMY[0], "-medium"), (160, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (ROOMY[1], "-middling"), (46, "-tall")]

    app: OrderedApp

    def __init__(self, session: Session, colours: str, drafts: Drafts) -> None:
        super().__init__()
        self.feed = Feed(session, self.show, self.tell)
        self.playback = Playback(self.feed)
        self.status, self.news_bar = StatusBar(), NewsBar()
        self.timeline = Timeline(self.playback.seek)
        self.world_view = WorldView(colours, self._look, self.feed)
        self.control, self.camera = self.world_view.control, self.world_view.camera
        self.sidebar, self.hints = Sidebar(self.feed), key_hints.HintBar()
        self.problems, self.replay = ProblemsPanel(), ReplayPanel()
        self.repl, self.editor = ReplBox(session), EditorBox(session, drafts)
        self.side = SideColumn(self.editor, self.sidebar, self.world_view.canvas)
        self.editing = Editing(self.feed, self.editor, self.sidebar.kinds, self.world_view)
        self.camera.plot_points = PLOT_POINTS
        self._dismissed: list[Problem] = []
        self._selected: int | None = None
        self._warned_of_quitting = False
        self._panels_shown = 0.0
        self._panels_due: Timer | None = None

    def compose(self) -> ComposeResult:
        yield self.status
        with Horizontal():
            with Vertical(id="middle"):
                yield from (self.world_view, self.replay, self.repl)
            yield self.side
        yield from (self.problems, self.timeline, self.news_bar, self.hints)

    def on_mount(self) -> None:
        self._make_room()
        self.feed.open(self)

    def on_unmount(self) -> None:
        self.feed.close()

    def on_resize(self) -> None:
        self._make_room()

    def _make_room(self) -> None:
        width, height = self.app.size
        self.sidebar.make_room(width >= ROOMY[0] and height >= ROOMY[1])

    # From the world to the regions.

    def show(self, frame: Frame) -> None:
        with self.feed.faults.survived():
            self.world_view.show(frame)
        self.status.show(frame)
        self.timeline.show(frame)
        self.news_bar.busy = self.feed.session.busy
        self.news_bar.show(frame)
        self.editing.show(frame)
        wait = self._panels_shown + PANEL_SECONDS - time.monotonic()
        if wait <= 0 or frame.paused or frame.errors != self.problems.frame.errors:
            self._show_panels()
        elif self._panels_due is None:
            self._panels_due = self.set_timer(wait, lambda: self.feed.soon(self._show_panels))

    def _show_panels(self) -> None:
        if self._panels_due is not None:
            self._panels_due.stop()
        self._panels_shown, self._panels_due = time.monotonic(), None
        frame = self.feed.frame
        for panel in (*self.sidebar.panels, self.problems, self.replay):
            panel.show(frame)
        self.sidebar.share_height()
        self._place_errors()
        self.replay.display = frame.replay is not None
        if (agent := self.sidebar.inspector.agent) and not self.sidebar.kinds.has_focus:
            self.sidebar.kinds.point_at(agent.kind)
        self.world_view.with_kinds = not (
            self.sidebar.kinds.display and self.sidebar.kinds.size.width
        )
        self.world_view.caption()
        self._offer_hints()

    def _place_errors(self) -> None:
        """Each shows once: in a dialog, in the editor, in its panel, or else on the news line."""
        problems = standing(self.feed.frame)
        in_editor = None if self.focused is self.problems else self.editor.problem
        others = [each for each in problems if each != in_editor]
        self.problems.display = any(each not in self._dismissed for each in others)
        hidden = self.has_class("-full") or not self.problems.display
        self.news_bar.stand_in(others[0] if others and hidden else None)
        objections = [
            each.objection for each in self.app.screen_stack if isinstance(each, TextDialog)
        ]
        self.news_bar.leave_out([each.message for each in problems] + objections)

    def tell(self, news: News) -> None:
        self.news_bar.tell(news)

    def say(self, text: str) -> None:
        self.tell(News("notice", text, self.feed.frame.tick))

    def _offer_hints(self) -> None:
        if self.repl.has_focus_within:
            self.hints.offer(key_hints.IN_REPL)
        elif self.editor.has_focus_within:
            self.hints.offer(key_hints.IN_FIND if self.editor.finding else key_hints.IN_EDITOR)
        elif isinstance(self.focused, Panel):
            self.hints.offer((*self.focused.hints, key_hints.BACK, ("?", "help")))
        else:
            unsaved = bool(self.editor.drafts.held)
            self.hints.offer(key_hints.in_world(self.world_view, self.feed.frame, unsaved))

    def on_descendant_focus(self) -> None:
        self._offer_hints()

    def on_panel_moved(self) -> None:
        self._offer_hints()

    # From the regions to the world.

    def on_say(self, message: Say) -> None:
        news = News(message.level, message.text, self.feed.frame.tick)
        (self.feed.session.tell if message.level == "error" else self.tell)(news)

    def _look(self, camera: Camera) -> None:
        self.feed.look(camera)
        if (selected := camera.selected) != self._selected:
            self._selected = selected
            (self.sidebar.close if selected is None else self.sidebar.open)(self.sidebar.inspector)

    def on_panel_chosen(self, message: Panel.Chosen) -> None:
        match message.panel:
            case KindsPanel() | ProblemsPanel():
                self.edit()
            case ParametersPanel(current=Parameter() as parameter):
                self.ask(questions.parameter(self.feed, parameter))
            case Inspector(agent=agent, cursor=at) if agent and at < len(agent.fields):
                name, _, text = agent.fields[at]
                self.ask(questions.field(self.feed, agent.id, name, text, self.camera.inside))

    def on_editor_pane_asked(self, message: EditorPane.Asked) -> None:
        match message.wish:
            case "close":
                self._close_editor()
            case "leave":
                self.set_focus(self.world_view)
            case "full screen":
                self._fill_screen(not self.has_class("-full"))
            case "place errors":
                self._place_errors()
            case file:
                self.editing.switch_to(file)

    def _close_editor(self) -> None:
        self.set_focus(self.world_view)
        self.editor.close()
        self._place_errors()

    # Commands.

    def quit(self) -> None:
        """Unsaved text is on disk already, unless that failed."""
        unwritten = self.editor.drafts.unwritten
        if unwritten and not self._warned_of_quitting:
            self._warned_of_quitting, names = True, ", ".join(file.name for file in unwritten)
            self.say(f"The unsaved text of {names} cannot be kept on disk. Quit again to print it.")
        else:
            self.app.exit()

    def ask(self, prompt: TextDialog) -> None:
        prompt.objected = self._place_errors
        self.app.push_screen(prompt, lambda _: self._place_errors())

    def pick(self) -> None:
        from sandbox.tui.dialogs.picker import Picker

        def load(path: str | None) -> None:
            if path:
                self.feed.do("load", path)

        self.app.push_screen(Picker(self.feed.frame.name), load)

    def _fill_screen(self, full: bool) -> None:
        self.set_class(full, "-full")
        self._place_errors()

    def _bring_forward(self, widget: Widget) -> None:
        self._fill_screen(False)
        if widget in self.sidebar.panels and not self.side.has_room_for_panels:
            self._close_editor()
        self.set_focus(widget)

    def open_repl(self) -> None:
        self.remove_class("-no-repl")
        self.set_focus(self.repl.pane)

    def edit(self, outside: bool = False) -> None:
        self.editing.edit(outside)

    def edit_file(self, path: str, line: int | None = None) -> None:
        """Open any Python or TOML file in the built-in editor."""
        self.editing.edit_file(path, line)

    def go_to_first_difference(self) -> None:
        if (left := self.feed.frame.left) and left.first_difference is not None:
            self.playback.seek(left.first_difference)
        else:
            self.say("The two sides are the same so far." if left else NOT_SPLIT)

    def interrupt(self) -> None:
        if self.feed.session.busy:
            self.feed.session.cancel()
        else:
            self.say("Nothing to interrupt. q quits.")

    def toggle(self, panel: Panel) -> None:
        """A panel's key opens it and goes there; pressed there, it closes it."""
        if self.focused is panel:
            self.sidebar.close(panel)
            self.set_focus(self.world_view)
        else:
            self.sidebar.open(panel)
            self._bring_forward(panel)
        self.call_after_refresh(self._show_panels)  # a paused world sends no frame to do it

    def toggle_problems(self) -> None:
        if self.focused is self.problems:
            self._dismissed = standing(self.feed.frame)
            self.set_focus(self.world_view)
        elif standing(self.feed.frame):
            self._dismissed, self.problems.display = [], True
            self._bring_forward(self.problems)
        else:
            self.say("There are no errors.")
        self._show_panels()

    def toggle_full_screen(self) -> None:
        self._fill_screen(not self.has_class("-full"))
        self.set_focus(self.world_view)
        if self.has_class("-full"):
            self.say("F or esc leaves full screen.")

    def back(self) -> None:
        """Undo one level of being somewhere else."""
        if self.focused is not self.world_view:
            self.set_focus(self.world_view)
        elif self.camera.cursor:
            self.world_view.put_down()
        elif self.camera.selected is not None:
            self.control.let_go()
        elif self.editor.is_open:
            self._close_editor()
        elif self.has_class("-full"):
            self._fill_screen(False)
        elif self.camera.inside:
            self.world_view.go_out()
        else:
            self.sidebar.put_away()
