"""Every test runs in an empty workspace of its own. Some ask for a live world in it."""

import gc
import os
import signal

import forking
import pytest
from live.living import do, furnish

from sandbox.engine.code.cache import entries
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch

# In each process that the tests start, numpy's idle threads would spin for a while.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A shell starts a background job with Ctrl-C ignored, and tests of it would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)
gc.set_threshold(20_000)
if not os.environ.get("FRESH_PROCESSES"):
    forking.install()


@pytest.fixture(scope="module", autouse=True)
def _survivors_are_not_collected_again():
    """Or each full collection would walk all that earlier tests imported and cached."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def _in_a_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _no_programs_on_disk(monkeypatch):
    """Tests count translations, and patch constants that machine code is built on."""
    monkeypatch.setattr(entries, "read", lambda key, records: None)
    monkeypatch.setattr(entries, "write", lambda key, data: None)


@pytest.fixture(autouse=True)
def own_history(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One engine process for a module's tests, since starting one is the slow part."""
    folder, before = tmp_path_factory.mktemp("workspace"), os.getcwd()
    os.chdir(folder)
    try:
        with Session(Launch(record=False)) as session:
            os.chdir(before)
            yield session, folder
    finally:
        os.chdir(before)


@pytest.fixture
def file(shared, monkeypatch, _in_a_workspace):
    """The walkers' behaviour, as new."""
    session, folder = shared
    monkeypatch.chdir(folder)
    do(session, "load", None)
    return furnish(folder)


@pytest.fixture
def session(shared, file):
    """Twenty walkers, running."""
    session = shared[0]
    do(session, "load", "walk")
    do(session, "resume")
    session.news.clear()
    yield session
    do(session, "pause")  # or it would tick on through the module's other tests


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """A furnished current folder in which nothing is running."""
    monkeypatch.chdir(tmp_path)
    furnish(tmp_path)
    return tmp_path
