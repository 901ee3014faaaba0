"""Record a stock SuperDirt playing our bleeps, and compare it with `sandbox run --wav`.

    python benchmarks/superdirt.py path/to/SuperDirt

It needs Linux, sclang, sc3-plugins and jackd, and the Vowel quark in the folder beside SuperDirt,
where Quarks puts it. It starts a JACK server of its own with no sound card, so nothing is heard.
"""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import miniaudio
import numpy as np

from sandbox.sound.outputs import osc_out
from sandbox.sounds import WAVES, Bleep

# Of each wave: freq, amp, length and pan.
TRIED = [
    (27.5, 0.5, 1.0, 0.0),
    (55.0, 1.0, 1.0, -1.0),
    (110.0, 0.25, 2.0, 0.5),
    (261.63, 0.05, 0.4, 1.0),
    (440.0, 0.5, 0.5, 0.0),
    (880.0, 0.5, 0.1, -0.5),
    (1760.0, 0.5, 0.03, 0.0),
    (2637.0, 0.5, 0.25, 0.0),
    (3136.0, 0.5, 0.25, 0.0),
    (4186.0, 0.5, 0.25, 0.25),
    (6272.0, 0.5, 0.25, 0.0),
    (9000.0, 0.5, 0.25, 0.0),
    (12000.0, 0.5, 0.25, 0.0),
    (16000.0, 0.5, 0.25, 0.0),
]
NOTES = [(freq, amp, length, wave, pan) for wave in WAVES for freq, amp, length, pan in TRIED]
GAP = 0.3  # seconds of silence, at least, by which notes are told apart
RATE = 0.4
COLUMNS = ("cents", "dB", "overtones, %", "length, ms", "rise, ms", "pan")
LIMITS = (2, 1, 12, 15, 30, 0.01)
NOISE_LIMITS = (500, 5, 40, 30, 250, 0.01)  # no two bursts of noise are alike

BEHAVIOUR = """
NOTES = {notes}

def init(me, world):
    me.played = 0

def act(me, world):
    me.bleep(*NOTES[me.played])
    me.played += 1
"""

# As the README of SuperDirt starts it, but on free ports, and recorded once it listens.
START = """
s.addr = NetAddr("127.0.0.1", {server_port});
s.recSampleFormat = "int32";
s.recHeaderFormat = "wav";
SuperDirt.start(numOrbits: 2, port: {port}, senderAddr: NetAddr("127.0.0.1"), path: "samples/*");
fork {{
    while {{ ~dirt.isNil or: {{ ~dirt.orbits.isNil }} }} {{ 0.1.wait }};
    s.prepareForRecord("superdirt.wav".absolutePath, 2);
    s.sync;
    s.record;
    s.sync;
    File.use("ready", "w", {{}});
    while {{ File.exists("finish").not }} {{ 0.1.wait }};
    s.stopRecording;
    1.wait;
    s.quit {{ 0.exit }};
}};
"""


def free_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, **options):
    """A process that is ended with its children."""
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def recording(checkout, sample_rate, folder):
    """Yields the port of a SuperDirt whose sound goes to superdirt.wav in `folder`."""
    port = free_port()
    (folder / "start.scd").write_text(START.format(port=port, server_port=free_port()))
    quarks = [str(checkout / "classes"), str(checkout.parent / "Vowel")]
    (folder / "quarks.yaml").write_text(f"includePaths: {quarks}")
    jack = f"sandbox-{os.getpid()}"
    settings = {
        "HOME": str(folder),  # so that no startup file or other quark of the user's is read
        "JACK_DEFAULT_SERVER": jack,
        "JACK_NO_START_SERVER": "1",
        "JACK_NO_AUDIO_RESERVATION": "1",
        "QT_QPA_PLATFORM": "offscreen",
        "QTWEBENGINE_DISABLE_SANDBOX": "1",
    }
    env = {key: os.environ[key] for key in ["PATH"]} | settings
    with ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("w"))
        options = {"cwd": folder, "env": env, "stdout": log, "stderr": log}
        dummy = ["-d", "dummy", "-r", str(sample_rate), "-p", "1024"]
        stack.enter_context(running(["jackd", "-r", "-S", "-n", jack, *dummy], **options))
        subprocess.run(["jack_wait", "-w", "-t", "20"], check=True, **options)
        sclang = ["sclang", "-l", "quarks.yaml", "-u", str(free_port()), "start.scd"]
        language = stack.enter_context(running(sclang, stdin=subprocess.PIPE, **options))
        deadline = time.monotonic() + 90
        while not (folder / "ready").exists():
            if time.monotonic() > deadline or language.poll() is not None:
                raise SystemExit(f"SuperDirt did not start:\n{(folder / 'log').read_text()}")
            time.sleep(0.1)
        yield port
        (folder / "finish").touch()
        language.wait(30)


def from_the_mixer(folder):
    (folder / "behaviours").mkdir()
    (folder / "behaviours/notes.py").write_text(BEHAVIOUR.format(notes=NOTES))
    (folder / "notes.toml").write_text(f"size = [1]\nrate = {RATE}\n[kinds.notes]\ncount = 1\n")
    command = ["run", "notes.toml", "--ticks", str(len(NOTES)), "--wav", "mixer.wav"]
    subprocess.run(
        [sys.executable, "-m", "sandbox", *command], cwd=folder, check=True, stdout=subprocess.PIPE
    )
    return notes_in(folder / "mixer.wav")


def from_superdirt(checkout, sample_rate, folder):
    with (
        recording(checkout, sample_rate, folder) as port,
        closing(osc_out.OscOut(str(port), osc_out.superdirt, print)) as out,
    ):
        for number, (freq, amp, length, wave, pan) in enumerate(NOTES):
            bleep = Bleep(freq, length, wave, amp=amp, pan=pan, channel=number % 2 + 1)
            out.play([(time.monotonic(), bleep)])
            time.sleep(length + GAP)
    return notes_in(folder / "superdirt.wav")


def notes_in(path):
    sound = miniaudio.wav_read_file_f32(str(path))
    samples = np.reshape(sound.samples, (-1, 2))
    loud = np.flatnonzero(np.abs(samples).max(axis=1) > 1e-4)
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > sound.sample_rate * GAP / 3) + 1)
    if len(runs) != len(NOTES):
        raise SystemExit(f"{path.name} has {len(runs)} notes, not {len(NOTES)}")
    return [
        measure(samples[run[0] : run[-1] + 1], sound.sample_rate, note[3])
        for run, note in zip(runs, NOTES, strict=True)
    ]


def measure(samples, sample_rate, wave):
    """The COLUMNS. Overtones are a share of the whole amplitude, and the rise is to half."""
    mono = samples.sum(axis=1)
    power = np.abs(np.fft.rfft(mono * np.hanning(len(mono)), 1 << 21))[1:] ** 2
    cents = 1200 * np.log2(np.fft.rfftfreq(1 << 21, 1 / sample_rate)[1:])
    pitch = np.average(cents, weights=power) if wave == "noise" else cents[power.argmax()]
    overtones = 100 * (power[cents > pitch + 700].sum() / power.sum()) ** 0.5
    left, right = (samples.astype(float) ** 2).sum(axis=0) / sample_rate
    rise = np.argmax(np.abs(mono) > np.abs(mono).max() / 2)
    pan = np.arctan2(right**0.5, left**0.5) * 4 / np.pi - 1
    milliseconds = 1000 / sample_rate
    energy = 10 * np.log10(left + right)
    return pitch, energy, overtones, len(mono) * milliseconds, rise * milliseconds, pan


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path, help="SuperDirt's folder")
    parser.add_argument("--each", action="store_true", help="show every note")
    options = parser.parse_args()
    checkout = options.checkout.resolve()
    for needed in (checkout / "classes", checkout.parent / "Vowel"):
        if not needed.is_dir():
            parser.error(f"there is no folder {needed}")
    for program in ("sclang", "jackd", "jack_wait"):
        if not shutil.which(program):
            parser.error(f"{program} is not installed")

    with tempfile.TemporaryDirectory() as folder:
        wanted = np.array(from_the_mixer(Path(folder)))
    print("The furthest that SuperDirt is from the mixer:")
    print(f"{'':15}" + "".join(f"{name:>14}" for name in COLUMNS))
    within = True
    for sample_rate in (44_100, 48_000):
        with tempfile.TemporaryDirectory() as folder:
            errors = from_superdirt(checkout, sample_rate, Path(folder)) - wanted
        for wave in WAVES:
            own = [i for i, note in enumerate(NOTES) if note[3] == wave]
            worst = np.abs(errors[own]).max(axis=0)
            within &= (worst <= (NOISE_LIMITS if wave == "noise" else LIMITS)).all()
            print(f"{sample_rate} {wave:9}" + "".join(f"{each:14.2f}" for each in worst))
            for i in own if options.each else ():
                print(f"{'':15}" + "".join(f"{each:+14.2f}" for each in errors[i]), NOTES[i])
    raise SystemExit(0 if within else "That is past the limits.")


if __name__ == "__main__":
    main()
