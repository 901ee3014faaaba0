"""The front's handle on a running world: it starts the engine process, and replaces a dead one."""

from __future__ import annotations

import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sandbox.errors import InputError, SandboxError
from sandbox.live.client import session_folder
from sandbox.live.client.attach import AttachServer
from sandbox.live.client.requester import Requester
from sandbox.live.messages import (
    Busy,
    Frame,
    Launch,
    Look,
    Message,
    News,
    PageCode,
    PageLook,
    PagePicture,
    Ready,
    Refused,
    Reply,
    Sounds,
)
from sandbox.live.own_faults import OwnFaults
from sandbox.live.wire import Wire
from sandbox.picture.camera import Camera
from sandbox.process.child import Child
from sandbox.process.stacks import dumped
from sandbox.process.starting import start

DEAF_AFTER = 3.0  # seconds that a cancelled request may go on before its process is replaced
FALSE_STARTS = 4  # engine processes in a row that may die before they have a world
MEND_EVERY = 0.5  # seconds between looks at the folder


class Session(Requester):
    """Use it in a `with` block, which begins once the first frame is in."""

    def __init__(self, launch: Launch, meanwhile: Callable[[], object] = lambda: None) -> None:
        """`meanwhile` is for slow work of the front's, done while the engine starts."""
        super().__init__()
        self._meanwhile = meanwhile
        self.launch = launch
        self.frame = Frame()
        self.busy: str | None = None  # why no frames are coming
        self.on_frame: list[Callable[[], None]] = []
        self.on_sounds: list[Callable[[Sounds], None]] = []
        self.on_page: list[Callable[[PagePicture | PageCode], None]] = []
        self._camera: Camera | None = None
        self._page_size: tuple[int, int] | None = None
        self._pictures = 0  # from this engine process
        self._asked = False
        self._refusal: Refused | None = None
        self._started = threading.Event()
        self._supervisor = threading.Thread(target=self._supervise, name="session", daemon=True)
        self._mender = threading.Thread(target=self._keep_mending, name="folder", daemon=True)
        self._closed = threading.Event()
        self._servers: list[AttachServer] = []  # clients stay with the one they attached to
        self._faults = OwnFaults(lambda text: self.tell(News("error", text)))

    def __enter__(self) -> Session:
        self._make_folder()
        try:
            self._spawn(self.launch)
        except BaseException:
            shutil.rmtree(self._folder)
            raise
        self._supervisor.start()
        self._mender.start()
        try:
            self._meanwhile()
            self._started.wait()
            if refusal := self._refusal:
                error = InputError if refusal.bad_input else SandboxError
                raise error(refusal.message, refusal.file, refusal.line)
            if self.ended:
                raise SandboxError(self.ended)
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the world, leaving no process or socket."""
        with self._lock:
            if self._closed.is_set():
                return
            self._closed.set()
        self._mender.join(timeout=2)
        self._engine.hang_up()
        self._child.end()
        self._supervisor.join(timeout=2)
        for server in self._servers:
            server.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    @property
    def pid(self) -> int:
        """The engine's process."""
        return self._child.process.pid

    def look(self, camera: Camera | None) -> None:
        """Say what frames should show from now on. One follows, even of a paused world."""
        with self._lock:
            self._camera = camera
            self._ask(at_once=True)

    def take_frame(self) -> Frame:
        """The latest frame. Taking it is what asks for the next, so frames never queue."""
        with self._lock:
            if not self._asked:
                self._ask(at_once=False)
            return self.frame

    def ask_for_pictures(self, size: tuple[int, int] | None, more: int) -> None:
        """That many may come to `on_page`, each of something new. No size: nobody watches."""
        with self._lock:
            self._page_size = size
            if self._wire:
                self._wire.send(PageLook(size, self._pictures + more))

    def cancel(self, future: Future[Reply] | None = None) -> None:
        super().cancel(future)
        if future is None:
            return
        process = self._child.process

        def insist() -> None:
            if not future.done():  # native code that holds the interpreter hears no message
                process.send_signal(signal.SIGALRM)

        timer = threading.Timer(DEAF_AFTER, insist)
        timer.daemon = True
        timer.start()

    def _ask(self, *, at_once: bool) -> None:
        self._asked = True
        if self._wire:
            self._wire.send(Look(self._camera, at_once))

    def _make_folder(self) -> None:
        folder = None
        try:
            folder = session_folder.make_folder()
            self._servers.append(AttachServer(folder, self))
        except OSError as error:
            self.tell(News("notice", f"attach and send cannot reach this sandbox: {error}"))
        self._folder = folder or Path(tempfile.mkdtemp(prefix="sandbox-"))  # wherever there is room

    def _keep_mending(self) -> None:
        while not self._closed.wait(MEND_EVERY):
            self._mend_folder()

    def _mend_folder(self) -> None:
        """Put back what a cleaner of temporary files has removed. The engine does its own part."""
        folder = self._folder
        with self._lock, suppress(OSError, SandboxError):
            if not folder.exists():
                session_folder.make_folder().rename(folder)  # made as privately as the first
            if self._servers and not ((folder / "socket").exists() and (folder / "key").exists()):
                (folder / "socket").unlink(missing_ok=True)
                self._servers.append(AttachServer(folder, self))

    def _spawn(self, launch: Launch) -> None:
        self._mend_folder()
        ours, theirs = Pipe()
        with theirs, ExitStack() as opened:
            stderr: Any = subprocess.DEVNULL
            with suppress(OSError):
                stderr = opened.enter_context((self._folder / "stderr").open("wb"))
            process = start(
                "sandbox.live.server.main:main",
                str(self._folder),
                stdin=theirs.fileno(),  # a socket, so it goes both ways
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                start_new_session=True,  # out of reach of the terminal's Ctrl-C and Ctrl-Z
            )
        self._child = Child(process, self._folder, leads=True)
        self._engine = Wire(ours)
        self._engine.send(launch)
        self._child.when_gone(self._engine.hang_up)

    def _supervise(self) -> None:
        false_starts = 0
        reason = "the sandbox has closed"
        try:
            while True:
                for message in self._engine:
                    with self._faults.survived():  # of a listener, such as the speakers
                        self._receive(message)
                status = self._child.end()
                with self._lock:
                    false_starts = 0 if self._wire else false_starts + 1
                    self._wire = None
                    if self._closed.is_set():
                        return
                    if self._refusal or false_starts >= FALSE_STARTS:
                        why = self._refusal and self._refusal.message
                        why = why or dumped(self._folder, "stderr").strip()
                        reason = f"the engine cannot start: {why or f'exit status {status}'}"
                        break
                    self._spawn(replace(self.launch, died=status))
                with self._faults.survived():
                    self._show_busy("restarting the engine")
            self.tell(News("error", reason))
            self._show_busy(reason)
        finally:
            self._end(reason)
            self._started.set()

    def _receive(self, message: Message) -> None:
        match message:
            case Frame():
                with self._lock:
                    self.frame, self._asked = message, False
                self._show_busy(None)
                self._started.set()
            case Sounds():
                for listener in list(self.on_sounds):
                    listener(message)
            case PagePicture() | PageCode():
                self._pictures += isinstance(message, PagePicture)
                for watcher in list(self.on_page):
                    watcher(message)
            case Reply():
                self._answer(message)
            case News():
                self.tell(message)
            case Busy():
                self._show_busy(message.text)
            case Refused():
                self._refusal = message
            case Ready():
                self._carry_on(message)

    def _carry_on(self, ready: Ready) -> None:
        with self._lock:
            self._wire = self._engine
            for number, (request, _) in list(self._pending.items()):
                if number <= ready.started:
                    self._answer(Reply(number, error=ready.cause))
                else:
                    self._post(request)
            self._ask(at_once=True)
            self._pictures = 0
            if self._page_size:
                self.ask_for_pictures(self._page_size, 1)

    def _show_busy(self, text: str | None) -> None:
        self.busy = text
        for listener in list(self.on_frame):
            listener()
