"""Starts the command, and a world's child, by forking a process that has done their imports.

Imports are most of the cost of the hundreds that the tests start. Each is still a process of its
own and a child of its starter, with the same descriptors, folder, environment and group. Any that
a fork could not stand for starts afresh, as do those of terminals, the docs and other scripts.
Set FRESH_PROCESSES=1 to have them all start afresh.
"""

import ctypes
import gc
import importlib
import inspect
import os
import pickle
import socket
import subprocess
import sys
import threading

from sandbox.process.starting import BOOTSTRAP

PREFIXES = {
    "child": [sys.executable, "-P", "-c", BOOTSTRAP],
    "command": [sys.executable, "-m", "sandbox"],
}
IMPORTS = """
    sandbox.live.server.main sandbox.process.calls sandbox.experiments.run.headless
    sandbox.experiments.sweep.trial sandbox.cli.app llvmlite.binding typer._adapters
"""
# No frame of this file may be left on the stack, where it would pass for users' code.
SERVER = """
import runpy, sys
sys.path.append(sys.argv[1])
import forking
sys.path.pop()
exec(forking.serve(int(sys.argv[2])))
"""
CODE = {"child": BOOTSTRAP, "command": "runpy.run_module('sandbox', run_name='__main__')"}
PR_SET_CHILD_SUBREAPER = 36

_afresh = subprocess.Popen._execute_child
_environment, _folder = {}, os.getcwd()
_lock = threading.RLock()
_server = _process = None  # its socket, and its Popen


def install():
    if sys.platform == "linux":  # elsewhere a process cannot adopt another's fork
        _environment.update(os.environ, PYTHONHASHSEED="0")
        subprocess.Popen._execute_child = _execute_child


def _read_at_start(environment):
    names = [name for name in environment if name.startswith(("PYTHON", "LC_", "LANG", "OPENBLAS"))]
    settings = {name: environment[name] for name in names if name != "PYTHONSAFEPATH"}
    return {"PYTHONHASHSEED": "0", "OPENBLAS_THREAD_TIMEOUT": "4"} | settings


def _execute_child(*arguments):
    given = inspect.signature(_afresh).bind(*arguments).arguments
    popen, line, environment = given["self"], given["args"], given["env"] or os.environ
    sort = next((s for s, prefix in PREFIXES.items() if line[: len(prefix)] == prefix), None)
    streams = [given[name] for name in ("p2cread", "c2pwrite", "errwrite")]
    streams = [own if each == -1 else each for own, each in enumerate(streams)]
    if (
        not sort
        or (sort == "command" and given["start_new_session"])
        or given["preexec_fn"]
        or given["pass_fds"]
        or given["process_group"] != -1  # it is to be sent signals
        or any(map(os.isatty, streams))
        or _read_at_start(environment) != _read_at_start(_environment)
    ):
        return _afresh(*arguments)
    words = [*map(os.fspath, line[len(PREFIXES[sort]) :])]
    request = sort, words, dict(environment), given["start_new_session"]
    popen.pid = _fork(request, streams, given["cwd"] or ".")
    popen._child_created = True
    ends = ("p2cread", "p2cwrite", "c2pread", "c2pwrite", "errread", "errwrite")
    popen._close_pipe_fds(*map(given.get, ends))


def _fork(request, streams, folder):
    """The server leaves its fork an orphan, and for that moment this process adopts orphans."""
    prctl = ctypes.CDLL(None).prctl
    with _lock:
        server, place = _server or _start_server(), os.open(folder, os.O_PATH)
        reading, writing = os.pipe()
        prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        try:
            with open(reading, "rb") as reply:
                with open(writing, "wb"):
                    socket.send_fds(server, [pickle.dumps(request)], [*streams, place, writing])
                return int(reply.read())
        finally:
            prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
            os.close(place)


def _start_server():
    global _server, _process
    _server, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        _process = subprocess.Popen(
            [sys.executable, "-P", "-c", SERVER, os.path.dirname(__file__), str(theirs.fileno())],
            cwd=_folder,
            env=_environment,
            pass_fds=[theirs.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
    return _server


def serve(descriptor):
    """Ends with its client. Returns only in a fork, with the code that it is to run."""
    global _server
    gc.disable()
    for name in IMPORTS.split():
        try:
            importlib.import_module(name)
        except ModuleNotFoundError:  # not every machine has LLVM, nor every typer that module
            assert not name.startswith("sandbox")
    gc.freeze()
    gc.enable()
    install()
    requests = socket.socket(fileno=descriptor)
    while True:
        message, descriptors, *_ = socket.recv_fds(requests, 1 << 18, 5)
        if not message:
            os._exit(0)
        if between := os.fork():
            os.waitpid(between, 0)
        elif os.fork():
            os._exit(0)
        else:
            requests.close()
            sort, *request = pickle.loads(message)
            if sort == "command":  # it can adopt only descendants, so it needs a server of its own
                _server, requests = socket.socketpair(type=socket.SOCK_SEQPACKET)
            if sort == "child" or os.fork():
                requests.close()
                _become(sort, *request, descriptors)
                return CODE[sort]
            _server.close()
        for each in descriptors:
            os.close(each)


def _become(sort, words, environment, new_session, descriptors):
    *streams, place, reply = descriptors
    for number, each in enumerate(streams):
        os.dup2(each, number)
    os.fchdir(place)
    os.environ.clear()
    os.environ.update(environment)
    if new_session:
        os.setsid()
    sys.argv[1:] = words
    if sort == "command" and not environment.get("PYTHONSAFEPATH"):
        sys.path.insert(0, os.getcwd())
    if chance := sys.modules.get("numpy.random"):
        chance.seed()  # or every fork would draw the same
    os.write(reply, b"%d" % os.getpid())
    for each in descriptors:
        os.close(each)
