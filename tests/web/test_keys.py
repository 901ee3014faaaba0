"""Serving the page from the view."""

import socket

import aiohttp
import pytest
from live.living import Terminal, until
from tui.driving import in_a_loop, viewing
from web.spectating import ADDRESS, RED, lay_floor, spectating

from sandbox.tui.dialogs import sharing


@in_a_loop
async def test_a_key_serves_the_page_and_another_hides_its_code(monkeypatch):
    lay_floor()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(sharing, "USUAL_PORT", str(taken.getsockname()[1]))
        async with viewing("floor.toml", size=(80, 24)) as view:
            await view.keys("C", "W")
            await view.sees("already in use")
            await view.enter("nonsense")
            await view.sees("give PORT")
            await view.keys("ctrl+u")
            await view.enter("0")
            await view.sees("0 watching")
            address = ADDRESS.search(view.text)[0]
            await view.keys("enter")
            assert view.app.clipboard == address

            async with spectating(address) as viewer:
                await viewer.sees(RED)
                assert viewer.code["rows"] == []
                await view.keys("C")
                await viewer.until(lambda: "def act(me, world):" in viewer.lines("same"))
                await view.keys("W")
                await view.sees(address, "1 watching")
                await view.keys("x")
                await viewer.closed()
            with pytest.raises(aiohttp.ClientConnectorError):
                async with spectating(address):
                    pass
            assert await view.value("world.tick") == "0"


@in_a_loop
async def test_the_option_shows_a_whole_address_in_a_small_terminal():
    lay_floor()
    with Terminal("floor.toml", "--silent", "--web", "0", size=(80, 24)) as terminal:
        terminal.shows("running")
        terminal.press("C")
        terminal.shows("without the code")  # news does not take its place
        terminal.shows("token=")
        async with spectating(ADDRESS.search(terminal.screen)[0]) as viewer:
            await viewer.sees(RED)
            until(lambda: "token=" not in terminal.screen)
