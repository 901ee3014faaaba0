"""The page's server, on a real engine process, with viewers that are not browsers."""

import asyncio
import contextlib
import os
import socket
import stat
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import pytest
from live.living import ask, command, do, until
from tui.driving import in_a_loop
from web.spectating import BLUE, GREEN, RED, lay_floor, name_of, share_of, spectating, tile

import sandbox
from sandbox.live.messages import PagePicture
from sandbox.picture.camera import Camera
from sandbox.web import audience
from sandbox.web.server import MOST_OTHER_CONNECTIONS, PageServer


@pytest.fixture
def floor(shared, file):
    session, tiles = shared[0], lay_floor()
    session.look(None)
    do(session, "load", "floor.toml")
    do(session, "resume")
    session.news.clear()
    yield tiles
    do(session, "pause")
    assert [news.text for news in session.news if "a fault in" in news.text] == []


@pytest.fixture
def session(shared, floor):
    return shared[0]


@pytest.fixture
def server(session):
    with contextlib.closing(PageServer(session, "0")) as server:
        yield server


def place_of(server):
    return "127.0.0.1", urlsplit(server.url).port


def paint(session, colour):
    ask(session, f"world.agents('tile').colour = {name_of(colour)!r}")


@in_a_loop
async def test_nothing_is_served_without_the_token(server):
    root, token = server.url.split("/?token=")
    async with aiohttp.ClientSession() as client:
        for query in (
            "",
            "?token=",
            f"?token={token[:-1]}",
            f"?token={token}a",
            "?token=%ff%C3%A9",
        ):
            for path in ("/", "/socket", "/page.js"):
                async with client.get(root + path + query) as response:
                    assert response.status == 403 and "<" not in await response.text()
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                await client.ws_connect(f"{root}/socket{query}")
        assert (await client.post(server.url)).status == 405
        assert (await client.get(f"{root}/page.js?token={token}")).status == 404
        async with client.get(server.url) as response:
            assert response.status == 200 and "<canvas" in await response.text()
            assert response.headers["Content-Security-Policy"].startswith("default-src 'none';")
            assert response.headers["Referrer-Policy"] == "no-referrer"


def test_a_token_lasts_for_its_port_until_the_secret_is_removed(session, tmp_path):
    def url_on(address):
        with contextlib.closing(PageServer(session, address)) as server:
            return server.url

    with contextlib.closing(PageServer(session, "0")) as first:
        assert url_on("0").split("=")[1] != first.url.split("=")[1]
    port = str(place_of(first)[1])
    assert url_on(port) == first.url
    secret = tmp_path / "state/sandbox/web/secret"
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    secret.unlink()
    assert url_on(port) != first.url


@pytest.mark.parametrize(
    "message",
    [
        "world.clear()",
        '{"type": "Request", "number": 1, "name": "evaluate", "args": ["world.clear()"]}',
        '{"width": 99, "height": 99, "done": 0, "name": "reset"}',
        '{"width": 0, "height": 99, "done": 0}',
        '{"width": 99, "height": 99, "done": 0}' + " " * 1000,
        b'{"width": 99, "height": 99, "done": 0}',
    ],
    ids=["code", "request", "more", "empty", "long", "binary"],
)
@in_a_loop
async def test_a_page_that_says_anything_else_is_dropped(session, server, message):
    do(session, "pause")
    before = ask(session, "world.digest()")
    async with spectating(server.url) as other, spectating(server.url) as viewer:
        send = viewer.socket.send_bytes if type(message) is bytes else viewer.socket.send_str
        await send(message)
        assert await viewer.closed() in (1008, 1009)
        await other.sees(RED)
    assert ask(session, "world.digest()") == before


def test_a_bad_request_prints_nothing_and_idle_connections_are_bounded(server, capfd):
    with socket.create_connection(place_of(server), timeout=30) as connection:
        connection.sendall(b"\x16\x03\x01 as https:// would begin\r\n\r\n")
        assert b" 400 " in connection.recv(100)
    with contextlib.ExitStack() as stack:
        oldest = stack.enter_context(socket.create_connection(place_of(server), timeout=30))
        for _ in range(2 * MOST_OTHER_CONNECTIONS):
            with socket.create_connection(place_of(server), timeout=30) as connection:
                connection.sendall(b"HEAD / HTTP/1.1\r\nHost: here\r\n\r\n")
                connection.recv(1000)
                stack.enter_context(connection.dup())
        assert oldest.recv(1) == b""
    assert capfd.readouterr().err == ""


@in_a_loop
async def test_a_viewer_that_never_reads_holds_up_nobody(floor, server, monkeypatch):
    monkeypatch.setattr(audience, "STALLED_AFTER", 0.1)
    async with spectating(server.url, (800, 400)) as slow, spectating(server.url) as viewer:
        await viewer.until(lambda: viewer.done > 10 and viewer.picture.size == viewer.size)
        floor.write_text(tile(GREEN))
        await viewer.sees(GREEN)
        await slow.sees(GREEN)
        assert slow.done <= audience.UNDER_WAY + 1  # it skipped to the latest


@in_a_loop
async def test_pictures_are_drawn_only_for_a_viewer_and_a_change(session, server):
    def settled():
        """The pictures so far, once the engine has had many turns in which to draw more."""
        for _ in range(10):
            do(session, "complete", "wor")
        return len(pictures)

    pictures = []
    session.on_page.append(lambda each: isinstance(each, PagePicture) and pictures.append(each))
    until(lambda: ask(session, "world.tick") > 5)
    assert pictures == []
    do(session, "pause")
    async with spectating(server.url) as viewer:
        await viewer.sees(RED)
        await asyncio.sleep(0.1)
        assert settled() == 1
        paint(session, BLUE)
        await viewer.sees(BLUE)
    until(lambda: not server.viewers)
    drawn, tick = settled(), ask(session, "world.tick")
    do(session, "resume")
    until(lambda: ask(session, "world.tick") > tick + 5)
    assert len(pictures) <= drawn + audience.AHEAD  # those may have been begun already
    session.on_page.pop()


@in_a_loop
async def test_pictures_suit_the_largest_wide_window_up_to_4k(session, server):
    do(session, "pause")
    async with spectating(server.url, (320, 160)) as projector:
        await projector.until(lambda: projector.picture.size == (320, 160))
        async with spectating(server.url, (400, 900)) as phone:
            await phone.sees(RED)
            assert phone.picture.size == (320, 160)
        async with spectating(server.url, (8000, 4000)):
            await projector.until(lambda: projector.picture.size == (3840, 1920))
        await projector.until(lambda: projector.picture.size == (320, 160))


@in_a_loop
async def test_a_viewer_too_many_is_turned_away(server, monkeypatch):
    monkeypatch.setattr(audience, "MOST_VIEWERS", 1)
    async with spectating(server.url) as first:
        await first.sees(RED)
        async with spectating(server.url) as second:
            assert await second.closed() == 1013 and second.picture is None


@in_a_loop
async def test_the_latest_change_is_marked_whether_saved_or_typed(session, floor, server):
    for colour in (BLUE, GREEN):  # while nobody watches
        floor.write_text(tile(RED, f"\n    me.mark = {colour[1]}"))
        until(lambda c=colour: f"= {c[1]}" in ask(session, "world.behaviour('tile').source"))
    async with spectating(server.url) as viewer:
        await viewer.sees(RED)
        assert viewer.code["title"] == "tile.py"
        assert viewer.lines("removed") == ["    me.mark = 30"]
        assert viewer.lines("added") == ["    me.mark = 220"]
        typed = f"    me.colour = {name_of(BLUE)!r}"
        ask(session, f"def act(me, world):\n{typed}\nworld.behaviour('tile').act = act")
        await viewer.sees(BLUE)
        await viewer.until(lambda: typed in viewer.lines("added"))
        server.show_code(False)
        await viewer.until(lambda: viewer.code == {"title": "", "rows": []})


@in_a_loop
async def test_the_code_has_the_values_that_run_and_says_when_a_change_is_undone(
    session, floor, server
):
    async with spectating(server.url) as viewer:
        floor.write_text("PACE = 1  # 0..9\n" + tile(BLUE))
        await viewer.sees(BLUE)
        do(session, "set_parameter", "tile", "PACE", 7)
        await viewer.until(lambda: viewer.lines("added") == ["PACE = 7  # 0..9"])
        floor.write_text("PACE = 1  # 0..9\n" + tile(BLUE, "\n    me.headng"))
        await viewer.until(lambda: viewer.code["title"] == "tile.py: the last change is undone")


@in_a_loop
async def test_a_replay_shows_each_change_as_it_comes(session, floor, server):
    recorded = subprocess.run(
        [sys.executable, "-m", "sandbox", "repl", "floor.toml", "--paused", "--record", "take"],
        input=f"world.step(3)\ndef act(me, world): me.colour = {name_of(BLUE)!r}\n\n"
        "world.behaviour('tile').act = act\nworld.step(3)\n",
        text=True,
        timeout=60,
    )
    assert recorded.returncode == 0
    do(session, "load", str(next(Path("sessions").glob("take*"))))
    do(session, "resume")
    async with spectating(server.url) as viewer:
        await viewer.sees(BLUE)
        await viewer.until(lambda: name_of(BLUE) in "".join(viewer.lines("added")))


@in_a_loop
async def test_the_page_follows_the_camera_into_a_nested_world(session, server):
    do(session, "pause")
    ask(session, "inner = sandbox.load('floor.toml'); world.nest(inner, (0, 0))")
    ask(session, f"inner.agents('tile').colour = {name_of(GREEN)!r}")
    async with spectating(server.url) as viewer:
        await viewer.sees(RED)
        session.look(Camera(inside=[[0, 0]]))
        await viewer.sees(GREEN)
        assert share_of(viewer.picture, RED) == 0


def test_a_busy_port_or_a_bad_address_is_one_message(workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = str(taken.getsockname()[1])
        for address, cause in ((busy, "already in use"), ("70000", "65535"), ("", "give PORT")):
            done = command("repl", "walk", "--web", address, input="")
            assert done.returncode == 2 and cause in done.stderr
            assert done.stderr.count("\n") == 1


def test_only_the_page_needs_the_extra(workspace):
    Path("without").mkdir()
    Path("without/aiohttp.py").write_text("raise ImportError")
    roots = [os.path.abspath("without"), str(Path(sandbox.__file__).parents[1])]
    script = (
        "import sys, sandbox.cli.app, sandbox.tui.app, sandbox.live.server.main\n"
        "print([m for m in sys.modules if 'sandbox.web' in m or 'page.pictures' in m])\n"
        "sys.argv[1:] = ['repl', '--web', '0']; sandbox.cli.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(roots)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (2, "[]\n")
    assert done.stderr.endswith("'web' extra: pip install aiohttp\n")
