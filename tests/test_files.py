"""Drafts that a kill leaves behind, and writes that fail."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from sandbox.files import replacing, write_text

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs locks")

WRITER = """
from sandbox.files import replacing
with replacing("slow") as file:
    print(flush=True)
    file.write(input().encode())
"""


def test_the_next_write_removes_a_killed_writers_draft_and_no_other():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", WRITER], **pipes) as killed,
        subprocess.Popen([sys.executable, "-c", WRITER], **pipes) as living,
        replacing("ours") as ours,
    ):
        killed.stdout.readline(), living.stdout.readline()
        killed.kill()
        killed.wait()
        assert len(os.listdir()) == 3
        write_text("next", "")
        assert len(list(Path().glob(".*.part"))) == 2
        living.communicate(b"whole\n")
        ours.write(b"whole")
    assert sorted(os.listdir()) == ["next", "ours", "slow"]
    assert Path("slow").read_text() == Path("ours").read_text() == "whole"


def test_a_draft_with_no_lock_goes_once_it_is_old():
    old, fresh, foreign = (Path(f".{name}.part") for name in ("a" * 32, "b" * 32, "film"))
    for file in (old, fresh, foreign):
        file.touch()
    for file in (old, foreign):
        os.utime(file, (0, 0))
    write_text("next", "")
    assert [file.exists() for file in (old, fresh, foreign)] == [False, True, True]


def test_a_failure_names_the_file_and_not_its_draft():
    with pytest.raises(FileNotFoundError) as raised:
        write_text("absent/notes.txt", "")
    assert raised.value.filename == "absent/notes.txt"
