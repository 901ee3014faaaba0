"""Optimised machine code is kept on disk, and is trusted only while it is whole."""

import gc
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from llvmlite.binding import TargetMachine

import sandbox
from sandbox.compiler.runtime import native


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SANDBOX_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def load(cache, monkeypatch):
    """Loads a function as a new process would, and says where its code came from."""
    emit = Mock(side_effect=TargetMachine.emit_object)
    monkeypatch.setattr(TargetMachine, "emit_object", lambda *arguments: emit(*arguments))

    def load(answer=42, hurry=False):
        gc.collect()  # code that is still in memory would be used again
        emit.reset_mock()
        code = native.load(f"define i64 @entry() {{ ret i64 {answer} }} ; {cache}", [], hurry)
        assert code.call() == answer
        return "hurried" if code.rough else "compiled" if emit.called else "disk"

    return load


def test_code_is_compiled_once(load):
    assert [load(1), load(1), load(2), load(1)] == ["compiled", "disk", "compiled", "disk"]


def test_hurried_code_is_not_kept_and_kept_code_needs_no_hurry(load):
    assert [load(hurry=True), load(), load(hurry=True)] == ["hurried", "compiled", "disk"]


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-1] + bytes([data[-1] ^ 1]), lambda data: data[:100], lambda data: b""],
    ids=["one bit", "cut short", "empty"],
)
def test_a_damaged_file_is_made_again(load, cache, damage):
    load()
    (file,) = cache.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [load(), load()] == ["compiled", "disk"]


def test_a_cache_that_cannot_be_written_is_done_without(load, cache):
    cache.write_text("a file, where the folder should be")
    assert [load(), load()] == ["compiled", "compiled"]


KERNEL = """
from __future__ import annotations
from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.records import Record
from sandbox.numbers import EXTRA

class Scale(Record):
    CONSTANT = ("factor",)
    start: int

@kernel
def scaled(scale: Scale, n: int) -> int:
    return int(scale.start + scale.factor * n + EXTRA)
"""
PROGRAM = """
import sys
from sandbox.scaling import Scale, scaled
{before}
def answer(start, factor):
    scale = Scale()
    scale.start, scale.factor = start, factor
    return scaled(scale, 2)
print({answers}, "translated" if "sandbox.compiler.walking" in sys.modules else "found")
"""


@pytest.fixture
def run(cache):
    """In a new process, on a copy of the package that has one more kernel."""
    package = Path(sandbox.__file__).parent
    shutil.copytree(package / "compiler", "sandbox/compiler")
    for file in package.glob("*.py"):
        shutil.copy(file, "sandbox")
    Path("sandbox/scaling.py").write_text(KERNEL)
    Path("sandbox/numbers.py").write_text("EXTRA = 100")

    def run(answers, before=""):
        program = PROGRAM.format(answers=answers, before=before)
        done = subprocess.run([sys.executable, "-c", program], capture_output=True)
        assert done.stderr == b""
        return done.stdout.decode().strip()

    return run


def test_a_kernel_is_translated_once_for_each_shape_and_each_state_of_the_sources(run):
    assert run("answer(1, 3)") == "107 translated"
    assert run("answer(2, 3)") == "108 found"
    assert run("answer(1, 4), answer(2.5, 3)") == "109 108 translated"
    Path("sandbox/numbers.py").write_text("EXTRA = 2000")
    assert run("answer(1, 3)") == "2007 translated"


def test_code_that_the_sources_do_not_decide_is_not_found_by_others(run):
    upgrade = "open('sandbox/numbers.py', 'w').write('EXTRA = 2000')"
    assert run("answer(1, 3)", before=upgrade) == "107 translated"
    Path("sandbox/numbers.py").write_text("EXTRA = 100")
    assert run("answer(1, 3)") == "107 translated"
    own_class = "class Scale(Scale): __module__ = 'sandbox.scaling'; start: int"
    assert [run("answer(1, 3)", before=own_class) for _ in range(2)] == ["107 translated"] * 2
