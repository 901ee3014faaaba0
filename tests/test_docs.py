"""Every example in the docs runs, page by page and in order, in an empty folder.

A block whose first line is a comment naming a file is written to that file. `console` blocks need
a terminal, and the tests of the view and the REPL cover them.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
NAMES_A_FILE = re.compile(r"# ([\w./-]+\.\w+)\n")
HEADLESS = re.compile(r"sandbox (run|sweep|list|check|new|replay .*--json|--version)\b")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = []
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if named := NAMES_A_FILE.match(text):
            contents = text[named.end() :] if language == "text" else text
            script.append(f"_write({named[1]!r}, {contents!r})")
        elif language == "python":
            script.append(text)
        elif language == "sh":
            lines = text.replace("\\\n", " ").splitlines()
            script += [f"_shell({line!r})" for line in lines if HEADLESS.match(line)]
    Path("_page.py").write_text(PREAMBLE + "\n".join(script), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "_page.py"],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    lost = []
    for name, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / name if name else page
        if not target.exists() or (heading and heading not in anchors(target)):
            lost.append(f"{name}#{heading}")
    assert lost == []


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page).lower(), re.M)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


PREAMBLE = """
import pathlib as _pathlib
import subprocess as _subprocess


def _write(name, text):
    _pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
    _pathlib.Path(name).write_text(text, encoding="utf-8")


def _shell(line):
    _subprocess.run(line, shell=True, check=True)


"""
