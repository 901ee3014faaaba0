"""Everything a key can do, once. The bindings, the help and the command palette come from it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding

from sandbox.live.client.session import Session
from sandbox.tui import beginning
from sandbox.tui.dialogs import questions
from sandbox.tui.dialogs.help import HelpPage
from sandbox.tui.dialogs.sharing import AddressBar, Sharing
from sandbox.tui.panels.base import Panel
from sandbox.tui.panels.key_hints import HintBar
from sandbox.tui.panels.parameters import ParametersPanel
from sandbox.tui.panes.drafts import Drafts
from sandbox.tui.screen import LiveScreen
from sandbox.tui.stepping import VersionKeys

_LABELS = {"comma": ",", "escape": "esc", "left": "←↑↓→", "shift+left": "shift+←"}
_ARROWS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}


class Command(NamedTuple):
    keys: str  # with commas between
    does: str  # nothing, for one that the line above it explains
    run: Callable[[CommandScreen], object]
    # Where it would be a costly slip: R is near r, q is near w, and a list invites backspace.
    not_in: type[Panel] | None = None

    @property
    def label(self) -> str:
        first = self.keys.split(",")[0]
        return _LABELS.get(first, first)


def _arrows(prefix: str, does: str) -> list[Command]:
    def arrow(name: str, does: str) -> Command:
        return Command(prefix + name, does, lambda s: s.world_view.arrow(*_ARROWS[name], far))

    far = bool(prefix)
    return [arrow(name, does if name == "left" else "") for name in _ARROWS]


GROUPS: dict[str, list[Command]] = {
    "Time": [
        Command("space", "pause or resume", lambda s: s.playback.toggle()),
        Command(".", "step one tick", lambda s: s.feed.do("step", paused=True)),
        Command("comma", "go back one tick", lambda s: s.playback.back()),
        Command("p", "step one phase of a tick", lambda s: s.feed.do("phase", paused=True)),
        Command("+,=", "faster", lambda s: s.playback.change_speed(True)),
        Command("-", "slower", lambda s: s.playback.change_speed(False)),
        Command("#", "type a rate", lambda s: s.ask(questions.rate(s.feed))),
        Command("[", "scrub back", lambda s: s.playback.jump(-1)),
        Command("]", "scrub forward", lambda s: s.playback.jump(1)),
        Command("home", "go to the earliest tick", lambda s: s.playback.to_end(False)),
        Command("end", "go to the latest tick", lambda s: s.playback.to_end(True)),
        Command("T", "take over from a replay", lambda s: s.feed.do("take_over"), ParametersPanel),
    ],
    "Code and worlds": [
        Command(":", "type in the REPL", lambda s: s.open_repl()),
        Command("e", "edit the behaviour here", lambda s: s.edit()),
        Command("E", "edit it in $EDITOR", lambda s: s.edit(outside=True)),
        Command("y", "its code, one version back", lambda s: s.versions.step(s, -1)),
        Command("Y", "one version forward", lambda s: s.versions.step(s, 1)),
        Command("K", "new kind", lambda s: beginning.new_kind(s)),
        Command("P", "edit the preset", lambda s: beginning.edit_preset(s)),
        Command("O", "new world", lambda s: beginning.new_world(s)),
        Command("o", "open another world", lambda s: s.pick()),
        Command("s", "save the world", lambda s: s.ask(questions.save(s.feed))),
        Command("R", "reset to tick 0", lambda s: s.feed.do("reset"), Panel),
        Command("u", "undo a reset or world change", lambda s: s.feed.do("undo"), Panel),
        Command("U", "redo what u undid", lambda s: s.feed.do("redo"), Panel),
        Command("ctrl+c", "interrupt running code", lambda s: s.interrupt()),
        Command("q", "quit", lambda s: s.quit(), ParametersPanel),
    ],
    "Two futures": [
        Command("|", "split the stage", lambda s: s.feed.do("split")),
        Command("j", "keep the left, unchanged side", lambda s: s.feed.do("keep", "left"), Panel),
        Command("k", "keep the right, edited side", lambda s: s.feed.do("keep", "right"), Panel),
        Command("D", "pick out agents that differ", lambda s: s.world_view.toggle_differences()),
        Command("g", "go to where they first differ", lambda s: s.go_to_first_difference()),
    ],
    "Look": [
        Command("z", "zoom in", lambda s: s.control.zoom(True)),
        Command("x", "zoom out", lambda s: s.control.zoom(False)),
        Command("0", "fit the world, or its pattern", lambda s: s.control.fit()),
        *_arrows("", "pan, turn, or move the cursor"),
        *_arrows("shift+", "the same, further"),
        Command("i", "inspect the next agent", lambda s: s.control.select_next(1)),
        Command("I", "inspect the previous agent", lambda s: s.control.select_next(-1)),
        Command("f", "follow the inspected agent", lambda s: s.control.follow()),
        Command("v", "blocks, braille or density", lambda s: s.control.next_style()),
        Command("l", "which layer shows", lambda s: s.control.next_layer()),
        Command("L", "links", lambda s: s.control.toggle_links()),
        Command("t", "trails", lambda s: s.control.toggle_trails()),
        Command("*", "flashes for sounds", lambda s: s.control.toggle_flashes()),
        Command("n", "go into a nested world", lambda s: s.world_view.go_in()),
        Command("N", "come back out of it", lambda s: s.world_view.go_out()),
    ],
    "3D": [
        Command("d", "slices, or the whole", lambda s: s.control.toggle_slices()),
        Command("<,pageup", "previous slice", lambda s: s.control.move_slice(-1)),
        Command(">,pagedown", "next slice", lambda s: s.control.move_slice(1)),
        Command("a", "turn by itself, or stay", lambda s: s.world_view.toggle_spin()),
    ],
    "Paint": [
        Command("b", "next brush", lambda s: s.world_view.next_brush()),
        Command("c", "show the cursor", lambda s: s.world_view.toggle_cursor()),
        Command("enter", "paint or inspect at the cursor", lambda s: s.world_view.press()),
        Command("delete,backspace", "erase at the cursor", lambda s: s.world_view.erase(), Panel),
        Command("}", "wider brush", lambda s: s.world_view.widen(1)),
        Command("{", "narrower brush", lambda s: s.world_view.widen(-1)),
        Command("V", "value to paint on layers", lambda s: s.ask(questions.brush(s.world_view))),
    ],
    "Sound": [
        Command("m", "mute", lambda s: s.playback.mute()),
        Command("M", "mute the chosen kind", lambda s: s.sidebar.kinds.mute()),
        Command("S", "solo the chosen kind", lambda s: s.sidebar.kinds.solo()),
        Command(")", "louder", lambda s: s.playback.change_volume(0.1)),
        Command("(", "quieter", lambda s: s.playback.change_volume(-0.1)),
        Command("B", "tempo in beats a minute", lambda s: s.ask(questions.tempo(s.feed))),
        Command("H", "hold changes to the bar", lambda s: s.playback.hold()),
    ],
    "Audience": [
        Command(
            "W",
            "serve a page; see its address",
            lambda s: s.app.before_more_input(s.sharing.open(s)),
            ParametersPanel,
        ),
        Command("C", "code on that page, or none", lambda s: s.sharing.toggle_code(s)),
    ],
    "Panels": [
        Command("1", "kinds, tiers and costs", lambda s: s.toggle(s.sidebar.kinds)),
        Command("2", "plots", lambda s: s.toggle(s.sidebar.plots)),
        Command("3", "parameters", lambda s: s.toggle(s.sidebar.parameters)),
        Command("4", "inspector", lambda s: s.toggle(s.sidebar.inspector)),
        Command("5", "hide or show the REPL", lambda s: s.toggle_class("-no-repl")),
        Command("!", "errors in full, or hidden", lambda s: s.toggle_problems()),
        Command("F,f11", "full screen", lambda s: s.toggle_full_screen()),
        Command("escape", "back to the world", lambda s: s.back()),
        Command("?,f1", "help", lambda s: s.app.push_screen(HelpPage(_help()))),
    ],
}

COMMANDS = [command for group in GROUPS.values() for command in group]

MOUSE = [
    ("click", "inspect an agent, or paint"),
    ("drag", "pan, turn, paint or scrub"),
    ("right drag", "erase"),
    ("wheel", "zoom"),
    ("double", "go into a nested world"),
]


def _help() -> dict[str, list[tuple[str, str]]]:
    return {
        title: [(each.label, each.does) for each in commands if each.does]
        for title, commands in GROUPS.items()
    } | {"Mouse": MOUSE}


class CommandScreen(LiveScreen):
    sharing: Sharing
    versions: VersionKeys
    BINDINGS = [Binding(each.keys, f"key({at})", show=False) for at, each in enumerate(COMMANDS)]

    def __init__(self, session: Session, colours: str, drafts: Drafts, sharing: Sharing) -> None:
        super().__init__(session, colours, drafts)
        self.sharing, self.versions = sharing, VersionKeys()

    def compose(self) -> ComposeResult:
        if server := self.sharing.server:
            yield AddressBar(self.sharing, server)
        yield from super().compose()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        typing = self.repl.has_focus_within or self.editor.has_focus_within
        if action == "key" and typing and isinstance(index := parameters[0], int):
            return COMMANDS[index].keys == "escape"
        return True

    def action_key(self, index: int) -> None:
        command = COMMANDS[index]
        if command.not_in and isinstance(self.focused, command.not_in):
            self.say(f"{command.label} ({command.does}) is off in this panel; esc leaves it.")
        else:
            self.perform(command)

    def perform(self, command: Command) -> None:
        with self.feed.faults.survived():
            command.run(self)
            self.world_view.aim()
            self._offer_hints()

    def on_hint_bar_clicked(self, message: HintBar.Clicked) -> None:
        keys = next((each.keys for each in COMMANDS if each.label == message.key), message.key)
        binding, *_ = Binding.make_bindings([(keys, "")])  # for Textual's name of the key
        # Sent from here, the key would climb no further than this screen.
        self.app.call_later(self.app.simulate_key, binding.key)
