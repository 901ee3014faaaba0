"""The commands that open a running world: view and repl."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sandbox.cli.options import (
    OptionalWorldArgument,
    SeedOption,
    SetOption,
    ThreadsOption,
    Tier,
    TierOption,
    settings_from,
)
from sandbox.cli.workspace import offer_to_make
from sandbox.errors import InputError, SandboxError

if TYPE_CHECKING:
    from sandbox.live.client.session import Session
    from sandbox.live.messages import Launch
    from sandbox.web.server import PageServer

EXIT_SECONDS = 5  # for tidying up after a signal, once the session has closed
FIRST_WORLD = "boids"  # runs behind the picker


def prepare_for_live() -> None:
    """Refuse a system that cannot run a live command, before anything is imported for one."""
    if sys.platform == "win32":
        raise InputError(
            "The view, repl, attach, send and replay in the view need Linux, macOS or another "
            "Unix; on Windows, use WSL. run, sweep, check, list, new, replay --json and the Python "
            "API need no Unix, but have never been tried on Windows."
        )
    # After `>&-`, the next socket would take the place of standard output.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))


def _flag(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


def _text(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, show_default=False)


SilentOption = Annotated[bool, typer.Option("--silent", help="Leave the speakers alone.")]
WebOption = Annotated[
    str | None, _text("--web", "[HOST:]PORT", "Serve a page on which an audience can watch.")
]


def _opening(front: Callable[..., None]) -> Callable[..., None]:
    """Make a command of `front(launch, web, sound)`: the view and the REPL share options."""

    def command(
        world: OptionalWorldArgument = None,
        seed: SeedOption = None,
        settings: SetOption = None,
        tier: TierOption = Tier.auto,
        threads: ThreadsOption = None,
        paused: Annotated[bool, _flag("--paused", "Begin paused.")] = False,
        no_record: Annotated[
            bool, _flag("--no-record", "Write nothing to sessions/, as SANDBOX_RECORD=0 does.")
        ] = False,
        record: Annotated[
            str | None, _text("--record", "NAME", "Name the recording, so that it is always kept.")
        ] = None,
        silent: SilentOption = False,
        osc: Annotated[str | None, _text("--osc", "[HOST:]PORT", "Send sounds as OSC.")] = None,
        superdirt: Annotated[
            str | None, _text("--superdirt", "[HOST:]PORT", "Send sounds to SuperDirt.")
        ] = None,
        midi_out: Annotated[
            str | None, _text("--midi-out", "NAME", "Send sounds to a MIDI port, or to 'virtual'.")
        ] = None,
        osc_in: Annotated[
            str | None, _text("--osc-in", "[HOST:]PORT", "Let OSC messages set parameters.")
        ] = None,
        web: WebOption = None,
    ) -> None:
        prepare_for_live()
        from sandbox.live.messages import Launch

        if record and no_record:
            raise InputError("--record and --no-record contradict each other")
        if seed is not None and not -(2**63) <= seed < 2**64:
            raise InputError("--seed: a seed must fit in 64 bits")
        recording = bool(record) or not no_record and _records_by_default()
        launch = Launch(
            world, seed, settings_from(settings), tier.value, threads, recording, paused
        )
        launch.record_as = record
        sound = {"speakers": not silent, "osc": osc, "superdirt": superdirt, "midi": midi_out}
        front(launch, web, osc_in=osc_in, **sound)

    command.__name__, command.__doc__ = front.__name__.strip("_"), front.__doc__
    return command


def _records_by_default() -> bool:
    return os.environ.get("SANDBOX_RECORD") != "0"


@contextmanager
def _running(
    launch: "Launch", front: str, web: str | None, osc_in: str | None = None, **outputs: Any
) -> Iterator[tuple["Session", "PageServer | None"]]:
    """A session with its sound and page wired up, closed however this process is asked to end.

    The module named `front` is imported while the engine starts.
    """
    from sandbox.live.client.session import Session
    from sandbox.live.messages import News
    from sandbox.sound.live import LiveSound

    session = Session(launch, meanwhile=lambda: import_module(front))

    def notify(text: str) -> None:
        session.tell(News("notice", text, session.frame.tick))

    def set_parameter(kind: str, name: str, value: Any) -> None:
        # Waiting lets the listener coalesce a flood. It reports a failure once, so we do not.
        if error := session.do("fade", kind, name, value).result().error:
            raise SandboxError(error)

    def leave(number: int, _frame: object) -> None:
        # A terminal that closes sends SIGCONT too, at which the view would start afresh.
        signal.signal(signal.SIGCONT, lambda *_: None)
        try:
            session.close()
        finally:  # the exit is raised in whatever code was running, which may swallow it
            last_resort = threading.Timer(EXIT_SECONDS, os._exit, [128 + number])
            last_resort.daemon = True
            last_resort.start()
        sys.exit(128 + number)

    with ExitStack() as opened:
        sound = opened.enter_context(LiveSound(notify, **outputs))
        session.on_sounds.append(sound.follow)
        if osc_in is not None:
            from sandbox.sound.osc_in import OscIn

            opened.enter_context(OscIn(osc_in, set_parameter, notify))
        server = None
        if web is not None:
            from sandbox.web.server import PageServer

            server = PageServer(session, web)
            opened.callback(server.close)
        opened.enter_context(session)
        for number in (signal.SIGHUP, signal.SIGTERM):
            opened.callback(signal.signal, number, signal.signal(number, leave))
        yield session, server


def _view(launch: "Launch", web: str | None, **sound: Any) -> None:
    """Open a world in the live view, with its REPL. Without WORLD, choose from the presets."""
    picker = launch.world is None
    launch.world = launch.world or FIRST_WORLD
    has_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    launch.record &= has_terminal
    made = offer_to_make(launch.world)
    with _running(launch, "sandbox.tui.app", web, **sound) as (session, server):
        if not has_terminal:  # said only now, since a fault in the world matters more
            raise InputError("the view needs a terminal; `sandbox run` does not")
        from sandbox.tui.app import run
        from sandbox.tui.beginning import tell_first_steps

        if made:
            tell_first_steps(session, made)
        raise typer.Exit(run(session, picker=picker, server=server))


def _repl(launch: "Launch", web: str | None, **sound: Any) -> None:
    """Open the REPL alone, with the world running behind it. Without WORLD, an empty one."""
    made = offer_to_make(launch.world)
    with _running(launch, "sandbox.repl.terminal", web, **sound) as (session, server):
        from sandbox.live.messages import News
        from sandbox.repl.terminal import run

        if made:
            way = "world.add('wisp', 8) adds a kind; live.editable('wisp') writes its code"
            session.tell(News("notice", f"made {made}\n{way}"))
        if server:
            session.tell(News("notice", f"audience: {server.url}"))
        run(session)


view = _opening(_view)
repl = _opening(_repl)


def open_view(
    world: str,
    tier: str,
    threads: int | None,
    start: int | None,
    end: int | None,
    web: str | None,
    silent: bool,
) -> None:
    """Show a recording in the view: playing from its beginning or `start`, or paused at `end`."""
    from sandbox.live.messages import Launch

    launch = Launch(world, tier=tier, threads=threads, record=_records_by_default())
    launch.replay_to, launch.plays_on = (start, True) if end is None else (end, False)
    _view(launch, web, speakers=not silent)
