"""Headless Chromium, for the page's tests and its benchmark."""

import contextlib
import os
import shutil

from selenium import webdriver

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")
FLAGS = """
    --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-dev-shm-usage
"""


@contextlib.contextmanager
def chromium(width, height):
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Given the driver's path, selenium downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as browser:
        resize(browser, width, height)
        yield browser


def resize(browser, width, height):
    """The page itself, whatever the window puts around it."""
    window = browser.get_window_size()
    inner = browser.execute_script("return [innerWidth, innerHeight]")
    browser.set_window_size(
        window["width"] - inner[0] + width, window["height"] - inner[1] + height
    )
