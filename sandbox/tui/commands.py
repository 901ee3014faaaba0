"""Everything a key can do, once. The bindings, the help and the command palette come from it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from sandbox.tui.dialogs import questions
from sandbox.tui.panels.base import Panel
from sandbox.tui.panels.parameters import ParametersPanel

if TYPE_CHECKING:
    from sandbox.tui.screen import LiveScreen


class Command(NamedTuple):
    keys: str  # Textual's names for them, with commas between
    label: str  # the key as the help spells it; none for one that the line above it explains
    does: str
    run: Callable[[LiveScreen], object]
    # Where it would be a costly slip: R is near r, q is near w, and a list invites backspace.
    not_in: type[Panel] | None = None


def _arrows(prefix: str, label: str, does: str) -> list[Command]:
    def arrow(name: str, across: int, down: int) -> Command:
        shown = label if name == "left" else ""
        return Command(
            prefix + name, shown, does, lambda s: s.world_view.arrow(across, down, bool(prefix))
        )

    return [arrow("left", -1, 0), arrow("right", 1, 0), arrow("up", 0, -1), arrow("down", 0, 1)]


GROUPS: dict[str, list[Command]] = {
    "Time": [
        Command("space", "space", "pause or resume", lambda s: s.transport.toggle()),
        Command("full_stop", ".", "step one tick", lambda s: s.transport.step()),
        Command("comma", ",", "go back one tick", lambda s: s.transport.back()),
        Command("p", "p", "step one phase of a tick", lambda s: s.transport.phase()),
        Command("plus,equals_sign", "+", "faster", lambda s: s.transport.change_speed(True)),
        Command("minus", "-", "slower", lambda s: s.transport.change_speed(False)),
        Command("number_sign", "#", "type a rate", lambda s: s.ask(questions.rate(s.feed))),
        Command("left_square_bracket", "[", "scrub back", lambda s: s.transport.jump(-1)),
        Command("right_square_bracket", "]", "scrub forward", lambda s: s.transport.jump(1)),
        Command("home", "home", "go to the earliest tick", lambda s: s.transport.to_end(False)),
        Command("end", "end", "go to the latest tick", lambda s: s.transport.to_end(True)),
        Command(
            "T", "T", "take over from a replay", lambda s: s.feed.do("take_over"), ParametersPanel
        ),
    ],
    "Code and worlds": [
        Command("colon", ":", "type in the REPL", lambda s: s.open_repl()),
        Command("e", "e", "edit the behaviour here", lambda s: s.edit()),
        Command("E", "E", "edit it in $EDITOR", lambda s: s.edit(outside=True)),
        Command("o", "o", "open another world", lambda s: s.pick()),
        Command("s", "s", "save the world", lambda s: s.ask(questions.save(s.feed))),
        Command("R", "R", "reset to tick 0", lambda s: s.feed.do("reset"), Panel),
        Command("u", "u", "undo a reset or world change", lambda s: s.feed.do("undo"), Panel),
        Command("U", "U", "redo what u undid", lambda s: s.feed.do("redo"), Panel),
        Command("ctrl+c", "ctrl+c", "interrupt running code", lambda s: s.interrupt()),
        Command("q", "q", "quit", lambda s: s.quit(), ParametersPanel),
    ],
    "Look": [
        Command("z", "z", "zoom in", lambda s: s.world_view.steering.zoom(True)),
        Command("x", "x", "zoom out", lambda s: s.world_view.steering.zoom(False)),
        Command("0", "0", "fit the world, or its pattern", lambda s: s.world_view.steering.fit()),
        *_arrows("", "←↑↓→", "pan, turn, or move the cursor"),
        *_arrows("shift+", "shift+←", "the same, further"),
        Command("i", "i", "inspect the next agent", lambda s: s.world_view.steering.select_next(1)),
        Command(
            "I", "I", "inspect the previous agent", lambda s: s.world_view.steering.select_next(-1)
        ),
        Command("f", "f", "follow the inspected agent", lambda s: s.world_view.steering.follow()),
        Command(
            "v", "v", "blocks, braille or density", lambda s: s.world_view.steering.next_style()
        ),
        Command("l", "l", "which layer shows", lambda s: s.world_view.steering.next_layer()),
        Command("t", "t", "trails", lambda s: s.world_view.steering.toggle_trails()),
        Command(
            "asterisk", "*", "flashes for bleeps", lambda s: s.world_view.steering.toggle_flashes()
        ),
        Command("n", "n", "go into a nested world", lambda s: s.world_view.go_in()),
        Command("N", "N", "come back out of it", lambda s: s.world_view.go_out()),
    ],
    "3D": [
        Command("d", "d", "slices, or the whole", lambda s: s.world_view.steering.toggle_slices()),
        Command(
            "less_than_sign,pageup",
            "<",
            "previous slice",
            lambda s: s.world_view.steering.move_slice(-1),
        ),
        Command(
            "greater_than_sign,pagedown",
            ">",
            "next slice",
            lambda s: s.world_view.steering.move_slice(1),
        ),
        Command("a", "a", "turn by itself, or stay", lambda s: s.world_view.toggle_spin()),
    ],
    "Paint": [
        Command("b", "b", "next brush", lambda s: s.world_view.next_brush()),
        Command("c", "c", "show the cursor", lambda s: s.world_view.toggle_cursor()),
        Command("enter", "enter", "paint or inspect at the cursor", lambda s: s.world_view.press()),
        Command(
            "delete,backspace",
            "delete",
            "erase at the cursor",
            lambda s: s.world_view.press(erase=True),
            Panel,
        ),
        Command("right_curly_bracket", "}", "wider brush", lambda s: s.world_view.widen(1)),
        Command("left_curly_bracket", "{", "narrower brush", lambda s: s.world_view.widen(-1)),
        Command("V", "V", "value to paint on layers", lambda s: s.ask_brush_value()),
    ],
    "Sound": [
        Command("m", "m", "mute", lambda s: s.transport.mute()),
        Command("right_parenthesis", ")", "louder", lambda s: s.transport.change_volume(0.1)),
        Command("left_parenthesis", "(", "quieter", lambda s: s.transport.change_volume(-0.1)),
        Command("B", "B", "tempo in beats a minute", lambda s: s.ask(questions.tempo(s.feed))),
        Command("H", "H", "hold reloads to the bar", lambda s: s.transport.hold()),
    ],
    "Panels": [
        Command("1", "1", "kinds, tiers and costs", lambda s: s.toggle(s.sidebar.kinds)),
        Command("2", "2", "plots", lambda s: s.toggle(s.sidebar.plots)),
        Command("3", "3", "parameters", lambda s: s.toggle(s.sidebar.parameters)),
        Command("4", "4", "inspector", lambda s: s.toggle(s.sidebar.inspector)),
        Command("5", "5", "hide or show the REPL", lambda s: s.toggle_class("-no-repl")),
        Command(
            "exclamation_mark", "!", "errors in full, or hidden", lambda s: s.toggle_problems()
        ),
        Command("F,f11", "F", "full screen", lambda s: s.toggle_full_screen()),
        Command("escape", "esc", "back to the world", lambda s: s.back()),
        Command("question_mark,f1", "?", "help", lambda s: s.help()),
    ],
}

COMMANDS = [command for group in GROUPS.values() for command in group]

MOUSE = (
    ("click", "inspect an agent, or paint"),
    ("drag", "pan, turn, paint or scrub"),
    ("right drag", "erase"),
    ("wheel", "zoom"),
    ("double", "go into a nested world"),
)
