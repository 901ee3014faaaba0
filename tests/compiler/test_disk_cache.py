"""Optimised machine code is kept on disk, and is trusted only while it is whole."""

import gc
from unittest.mock import Mock

import pytest
from llvmlite.binding import TargetMachine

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
