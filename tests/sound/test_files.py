"""WAV and MIDI files are whole, however a run ends."""

import errno
import os
import signal
import subprocess
import sys

import mido
import pytest
from sound.listening import RATE, bleep, read_wav, tick

from sandbox.errors import BehaviourError, InputError
from sandbox.sound.outputs.midi_file import MidiWriter
from sandbox.sound.outputs.wav import WavWriter


@pytest.fixture(params=[WavWriter, MidiWriter])
def writer_type(request):
    return request.param


def seconds_in(path):
    if path.read_bytes().startswith(b"RIFF"):
        return len(read_wav(path)) / RATE
    return mido.MidiFile(path).length


@pytest.mark.parametrize("ticks", [0, 45])
def test_a_silent_run_gives_a_file_of_its_length(writer_type, tmp_path, ticks):
    with writer_type(tmp_path / "out", 30) as writer:
        for _ in range(ticks):
            writer(tick())
    assert seconds_in(tmp_path / "out") == pytest.approx(ticks / 30, abs=0.001)
    assert writer.sounds == 0


@pytest.mark.parametrize("ending", [KeyboardInterrupt(), BehaviourError("broken")])
def test_a_run_cut_short_keeps_what_it_played(writer_type, tmp_path, ending):
    path = tmp_path / "out"
    path.write_text("older")
    with pytest.raises(type(ending)), writer_type(path, 4) as writer:
        writer(tick(bleep()))
        writer(tick(bleep(), bleep(660)))
        assert path.read_text() == "older"
        raise ending
    assert seconds_in(path) == pytest.approx(0.5, abs=0.001)
    assert writer.sounds == 3
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_real_ctrl_c_in_the_midst_of_writing_leaves_a_valid_file(writer_type, tmp_path):
    script = f"""
import signal, types
from sandbox.sounds import Bleep
from {writer_type.__module__} import {writer_type.__name__} as Writer
signal.signal(signal.SIGINT, signal.default_int_handler)
report = types.SimpleNamespace(tick=0, levels={{}}, sounds=[Bleep(99.0 * k) for k in range(1, 33)])
with Writer("out", 30) as writer:
    for tick in range(100_000):
        writer(report)
        if tick == 30:
            print(flush=True)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].rstrip().endswith(b"KeyboardInterrupt")
    assert seconds_in(tmp_path / "out") >= 1
    assert os.listdir(tmp_path) == ["out"]


def test_a_run_that_never_began_leaves_the_older_file(writer_type, tmp_path):
    path = tmp_path / "out"
    path.write_text("older")
    with pytest.raises(BehaviourError), writer_type(path, 30):
        raise BehaviourError("broken")
    assert path.read_text() == "older"
    assert list(tmp_path.iterdir()) == [path]


def test_a_full_disk_is_reported_and_leaves_the_older_file(writer_type, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "out"
    path.write_text("older")
    monkeypatch.setattr(os, "fsync", full)
    with (
        pytest.raises(InputError, match="out: cannot write: No space"),
        writer_type(path, 30) as writer,
    ):
        writer(tick(bleep()))
    assert path.read_text() == "older"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("name", ["missing/out", "."])
def test_a_path_that_cannot_be_written_is_refused_before_the_run(writer_type, tmp_path, name):
    with pytest.raises(InputError, match="cannot write") as refusal:
        writer_type(tmp_path / name, 30).__enter__()
    assert refusal.value.file == str(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_run_too_long_for_the_format_is_refused(writer_type, tmp_path):
    with pytest.raises(InputError, match="longer than the .* hours"):
        writer_type(tmp_path / "out", 30, ticks=10**7)
    with pytest.raises(InputError, match="longer than"), writer_type(tmp_path / "out", 2) as writer:
        writer(tick(bleep()))
        writer.rate = 1e-6
        writer(tick(bleep()))
    assert seconds_in(tmp_path / "out") == pytest.approx(0.5, abs=0.001)
