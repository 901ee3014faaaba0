"""What the front process and the engine process say to each other. All of it is plain data."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from sandbox.errors import Problem
from sandbox.live.agent_trace import AgentTrace, FailedText
from sandbox.picture.camera import Camera
from sandbox.picture.records import Picture
from sandbox.sounds import Levels, Timed

# What a `Request` may name: the methods of `entries.controls.Commands`, and the REPL's two.
CommandName = Literal[
    "complete", "editable", "evaluate", "evaluate_for", "fade", "file_to_edit", "file_to_show",
    "hold", "keep", "load", "mute", "new_kind", "paint", "pause", "pause_when", "phase",
    "preset_to_edit", "press", "redo", "reset", "resume", "save", "seek", "set_field", "set_gain",
    "set_parameter", "set_rate", "set_tempo", "set_volume", "solo", "split", "step", "step_back",
    "step_version", "take_over", "type_parameter", "typed_over", "undo", "write_parameter",
]  # fmt: skip


class Launch(Struct, tag=True):
    """How a session begins."""

    world: str | None = None  # a name or a path; None is an empty world
    seed: int | None = None
    settings: dict[str, Any] = {}  # as --set gives them
    tier: str = "auto"
    threads: int | None = None
    record: bool = True
    paused: bool = False
    record_as: str | None = None
    replay_to: int | None = None  # where to pause, if `world` is a recording
    plays_on: bool = False  # from there, instead of pausing
    died: int | None = None  # the exit status of the engine process that this one replaces


class RerunRow(Struct):
    """Calls of a kind's `act` that clashed at one line."""

    kind: str
    file: str | None
    line: int | None
    count: int
    lately: float = 0.0  # the mean for a tick


class KindRow(Struct):
    name: str
    count: int
    file: str | None
    version: int
    tier: str
    why: Problem | None  # the line that keeps it interpreted
    seconds: float  # its cost in the last tick
    set_aside: bool
    rounds: list[str] = []
    acts_at_once: bool = True  # it has an `act` that is no round
    sounds: bool = False  # its code bleeps or plays
    gain: float = 1.0
    muted: bool = False
    solo: bool = False


class Parameter(Struct):
    kind: str
    name: str
    text: str  # the value as Python
    value: bool | int | float | str | None  # None for anything that is not one of those
    in_file: str | None = None  # what the file says, as Python
    range: tuple[int | float, int | float] | None = None  # a slider's, if its comment gives one
    choices: list[str] = []  # a chooser's, each as Python


class Button(Struct):
    kind: str
    name: str


class Replaying(Struct):
    path: str
    first: int
    last: int
    file: str = ""  # the code that changed last, with its text before and after
    before: str = ""
    source: str = ""


class WorldFile(Struct):
    """One that the world is made from."""

    path: str
    sort: Literal["kind", "rules", "module", "preset", "other"]
    kind: str = ""  # the first that runs or imports it, or the name of the rules


class ChangedText(Struct):
    """What runs in a file's name, before and after a change."""

    file: str
    before: str
    source: str
    note: str = ""  # which version it is


class LeftSide(Struct):
    """Of a split stage. All else in a frame is of the right side."""

    since: int  # the tick of the split
    tick: int
    ended: str  # why it has stopped or failed
    first_difference: int | None
    agents: int  # how many differ now
    names: list[str]  # of some of the fields, layers and variables that do
    edits: list[tuple[str, str, str]]  # a parameter or a file, and what each side has for it
    picture: Picture | None = None


class Frame(Struct, tag=True):
    """Everything a view shows of one moment."""

    name: str = ""
    about: str = ""
    epoch: int = 0  # rises when another world takes this one's place
    size: list[int] = []
    seed: int = 0
    tick: int = 0
    phase: str | None = None  # the phase just finished, while a tick is being stepped through
    paused: bool = False
    will_pause: bool = False  # when a condition holds
    stopped: str | None = None
    rate: float = 30.0  # ticks a second asked for; inf is flat out
    achieved: float = 0.0
    ticks_per_beat: int = 4
    beats_per_bar: int = 4
    has_tempo: bool = False  # the rate was given in beats
    hold: bool = False  # changes wait for the next bar
    held: int = 0  # how many are waiting now
    on_trial: bool = False  # slow new code is being tried, while older code plays
    volume: float = 1.0
    muted: bool = False
    camera: Camera | None = None  # the one that `picture` answers
    picture: Picture | None = None
    left: LeftSide | None = None
    kinds: list[KindRow] = []
    reruns: list[RerunRow] = []  # since any code last changed
    phase_reruns: list[RerunRow] = []  # in the tick being stepped through
    layers: list[str] = []
    errors: list[Problem] = []
    failed_texts: list[FailedText] = []
    parameters: list[Parameter] = []
    buttons: list[Button] = []
    span: tuple[int, int] = (0, 0)  # the ticks that `seek` can reach
    marks: list[int] = []  # ticks at which code changed
    can_undo: bool = False  # a reset or a change of world
    can_redo: bool = False
    recording: str | None = None
    replay: Replaying | None = None
    files: list[WorldFile] = []
    trace: AgentTrace | None = None  # if the camera asks for one
    changes: list[ChangedText] = []  # since the frame before

    @property
    def tempo(self) -> float:
        """Beats a minute."""
        return self.rate * 60 / self.ticks_per_beat


# News of a "world" has no text: it says that all the news before it was of another world.
Level = Literal["reload", "notice", "error", "print", "world"]


class News(Struct, tag=True):
    """Something that happened once. Unlike frames, none is dropped."""

    level: Level
    text: str
    tick: int = 0
    passing: bool = False  # soon to give way to what the world is about


class Sounds(Struct, tag=True):
    """What starts during one tick, with the moment at which the tick was due; or new levels."""

    due: float  # on time.monotonic(), which processes of one machine share
    tick: int
    timed: list[Timed]
    volume: float  # 0 while muted
    levels: Levels = {}
    folders: list[str] | None = None  # of the world's behaviours, if there are samples to find


class Reply(Struct, tag=True):
    """The outcome of a command or a REPL entry."""

    number: int = 0
    value: Any = None  # a command's result; an entry's repr
    output: str = ""  # what it printed
    error: str | None = None


class Request(Struct, tag=True):
    number: int
    name: str
    args: list[Any] = []
    keywords: dict[str, Any] = {}


class Look(Struct, tag=True):
    """Asks for one frame, as soon as there is something new to see."""

    camera: Camera | None = None
    at_once: bool = False  # even if the world has not changed


class PageLook(Struct, tag=True):
    """Asks for the next pictures for the audience's page, as there is something new to see."""

    size: tuple[int, int] | None  # in pixels; None says that nobody is watching
    up_to: int  # pictures in all, since this engine process began


class PagePicture(Struct, tag=True):
    jpeg: bytes


class PageCode(Struct, tag=True):
    """The code that changed last, with its text before and after. It goes ahead of a picture."""

    name: str = ""  # the file's, without its folder
    before: str = ""
    source: str = ""


class Cancel(Struct, tag=True):
    number: int | None = None  # None is whatever is running


class Ready(Struct, tag=True):
    """An engine process has its world. After a death, it says what was lost and why."""

    started: int = 0  # the last request that the dead process began
    cause: str = ""


class Refused(Struct, tag=True):
    """An engine process has no world to run."""

    message: str
    file: str | None = None
    line: int | None = None
    bad_input: bool = True


class Busy(Struct, tag=True):
    text: str | None  # why no frames are coming; None once they are again


ToEngine = Launch | Request | Look | PageLook | Cancel
FromEngine = Frame | PagePicture | PageCode | News | Sounds | Reply | Ready | Refused | Busy
Message = ToEngine | FromEngine
