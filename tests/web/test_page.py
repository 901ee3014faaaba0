"""The page in a real browser, served by the real command."""

import contextlib
import io
import os
import signal
import subprocess
from urllib.parse import urlsplit

import pytest
from live.living import SANDBOX, ask, until
from PIL import Image
from web.browsing import CHROMIUM, DRIVER, chromium, resize
from web.spectating import ADDRESS, BLUE, GREEN, RED, lay_floor, share_of, tile

from sandbox.live.client.attach import Attached

pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs Chromium and its driver")

MARKUP = "</script><img src=x onerror=\"document.title='ran'\">"
IN_SIGHT = """
const row = document.querySelector(".added"), box = row.getBoundingClientRect();
return row.contains(document.elementFromPoint(box.left + 5, (box.top + box.bottom) / 2));
"""


@contextlib.contextmanager
def serving(port):
    command = [*SANDBOX, "repl", "floor.toml", "--silent", "--no-record", "--web", str(port)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as repl:
        yield next(filter(None, map(ADDRESS.search, repl.stdout)))[0]


def sees(browser, colour):
    until(lambda: share_of(Image.open(io.BytesIO(browser.get_screenshot_as_png())), colour) > 0.2)


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
    return browser.execute_script(script, selector)


def test_a_saved_edit_arrives_and_the_page_outlasts_restarts():
    file, padding = lay_floor(), "\n    # far down" * 80
    file.write_text(tile(RED, padding))
    with chromium(640, 400) as browser:
        with serving(0) as address:
            browser.get(address)
            sees(browser, RED)
            until(lambda: texts(browser, "#title") == ["tile.py"])

            line = f'    me.colour = "#1edc1e"  # {MARKUP}'
            file.write_text(tile(RED, f"{padding}\n{line}"))
            sees(browser, GREEN)
            until(lambda: texts(browser, ".added") == [line])
            assert browser.execute_script(IN_SIGHT)
            assert texts(browser, "img") == [] and browser.title == "sandbox"
            assert browser.execute_script("return performance.getEntriesByType('resource')") == []
            assert browser.get_log("browser") == []  # where a breach of its policy would be

            resize(browser, 700, 300)
            until(
                lambda: browser.execute_script("return [world.width, world.height]") == [700, 300]
            )
            page = browser.find_element("tag name", "body")
            page.send_keys("c")
            assert not browser.execute_script(IN_SIGHT)
            page.send_keys("cf")
            until(lambda: browser.execute_script("return document.fullscreenElement !== null"))
            page.send_keys("f")

            with Attached() as client:
                engine = ask(client, "__import__('os').getpid()")
                os.kill(engine, signal.SIGKILL)
                until(lambda: any("engine" in news.text for news in list(client.news)))
            file.write_text(tile(BLUE))
            sees(browser, BLUE)

        until(lambda: texts(browser, "#note") == ["waiting for the sandbox"])
        file.write_text(tile(RED))
        with serving(urlsplit(address).port) as again:
            assert again == address
            sees(browser, RED)
            until(lambda: texts(browser, "#note") == [""])
