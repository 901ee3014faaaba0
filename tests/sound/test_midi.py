"""MIDI files as mido reads them, and MIDI out through a backend that keeps what it is sent."""

import sys
import time
from itertools import accumulate
from types import SimpleNamespace

import mido
import numpy as np
import pytest
from sound.listening import SAW, WAVES, bleep, message, tick, wait_for

from sandbox.errors import InputError
from sandbox.sound.live import LiveSound
from sandbox.sound.outputs.midi_file import MidiWriter
from sandbox.sounds import Sample


@pytest.fixture
def record(tmp_path):
    def record(*ticks, rate=8):
        with MidiWriter(tmp_path / "out.mid", rate) as writer:
            for each in ticks:
                writer(each)
        return mido.MidiFile(tmp_path / "out.mid")

    return record


def notes_in(file):
    times = accumulate(message.time for message in file)
    return [
        (round(at, 3), message.type, message.channel, message.note)
        for at, message in zip(times, file, strict=True)
        if message.type.startswith("note")
    ]


def test_a_file_has_each_note_on_its_tick_for_its_length(record):
    file = record(tick(bleep(440, length=0.5)), tick(), tick(bleep(263, length=0.125, wave=SAW)))
    assert notes_in(file) == [
        (0, "note_on", 0, 69),
        (0.25, "note_on", 3, 60),
        (0.375, "note_off", 3, 60),
        (0.5, "note_off", 0, 69),
    ]


def test_amp_is_velocity_and_pan_is_the_pan_controller(record):
    file = record(*[tick(bleep(amp=a, pan=p)) for a, p in [(1, -1), (0.25, 0), (1e-9, 1)]])
    assert [each.velocity for each in file if each.type == "note_on"] == [127, 64, 1]
    assert [each.value for each in file if each.is_cc(10)] == [0, 64, 127]


def test_a_key_struck_again_is_let_go_first(record):
    file = record(tick(bleep(length=1), bleep(length=1)), tick(bleep(length=0.25)))
    assert [note[:2] for note in notes_in(file)] == [
        (0, "note_on"),
        (0.125, "note_off"),
        (0.125, "note_on"),
        (0.375, "note_off"),
    ]


@pytest.mark.parametrize(("rate", "tempo"), [(8, 120), (30, 112.5), (0.5, 120), (6, 90)])
def test_ticks_fall_on_the_grid_of_a_likely_tempo(record, rate, tempo):
    file = record(*[tick(bleep())] * 20, rate=rate)
    (track,) = file.tracks
    assert mido.tempo2bpm(track[0].tempo) == pytest.approx(tempo, abs=0.001)
    pulses = zip(accumulate(message.time for message in track), track, strict=True)
    starts = [pulse for pulse, message in pulses if message.type == "note_on"]
    assert len(starts) == 20
    assert all(start * 16 % file.ticks_per_beat == 0 for start in starts)


def played(file):
    """Channel, program and key, as a General MIDI player would have them and musicians count."""
    programs, notes = {}, []
    for each in file:
        if each.type == "program_change":
            programs[each.channel] = each.program + 1
        elif each.type == "note_on":
            notes.append((each.channel + 1, programs.get(each.channel), each.note))
    return notes


def test_each_wave_has_a_channel_and_a_program_named_once(record):
    file = record(*[tick(bleep(wave=wave)) for wave in WAVES * 2])
    assert played(file) == [(1, 80, 69), (2, 74, 69), (3, 81, 69), (4, 82, 69), (5, 122, 69)] * 2
    assert sum(each.type == "program_change" for each in file) == 5


def test_waves_on_a_kinds_channel_keep_their_own_programs(record):
    chord = [bleep(440, wave=SAW, channel=16), bleep(880, channel=16)]
    file = record(tick(*chord), tick(*chord), tick(bleep(channel=10)))
    assert sorted(played(file)) == [(10, None, 69), *[(16, 80, 81)] * 2, *[(16, 82, 69)] * 2]


def test_a_wave_makes_way_for_a_kind_that_has_its_channel(record):
    kinds = [bleep(220, wave=SAW, channel=channel) for channel in (1, 6, 7, 8, 9)]
    file = record(tick(bleep(length=1)), tick(bleep(880), *kinds), tick(bleep(880)))
    assert [note for note in played(file) if note[1] == 80] == [(1, 80, 69), *[(11, 80, 81)] * 2]
    assert notes_in(file)[-1] == (1, "note_off", 0, 69)


def test_a_wave_stays_when_kinds_have_every_channel(record):
    file = record(tick(bleep(880), *[bleep(channel=channel) for channel in range(1, 17)]))
    assert (1, 80, 81) in played(file)


def test_drums_are_on_channel_ten_and_other_samples_are_left_out(record):
    names = ["bd", "Snare", "hh", "oh", "ho", "cp", "rs", "lt", "mt", "ht", "cr", "arpy"]
    file = record(*[tick(Sample(name, amp=4.0, channel=2)) for name in names])
    assert played(file) == [(10, None, key) for key in (36, 38, 42, 46, 46, 39, 37, 45, 47, 50, 49)]
    assert {each.velocity for each in file if each.type == "note_on"} == {127}


def test_an_interrupted_file_silences_every_channel_that_it_used(tmp_path):
    with pytest.raises(KeyboardInterrupt), MidiWriter(tmp_path / "out.mid", 8) as writer:
        writer(tick(bleep(), bleep(channel=14), Sample("bd")))
        raise KeyboardInterrupt
    file = mido.MidiFile(tmp_path / "out.mid")
    assert [each.channel + 1 for each in file if each.is_cc(123)] == [1, 10, 14]


def test_a_wild_crowd_leaves_no_key_down(record):
    random = np.random.default_rng(2)
    low, high = (8, 0, 0.01, -1), (20_000, 1, 3, 1)
    down = set()
    crowds = random.uniform(low, high, (40, 100, 4))

    def wild(row):
        return bleep(*row, wave=random.choice(WAVES), channel=random.choice([None, 1, 3, 10, 16]))

    ticks = [tick(*map(wild, each)) for each in crowds]
    notes = notes_in(record(*ticks))
    for _, kind, *key in notes:
        assert (tuple(key) in down) == (kind == "note_off")
        down ^= {tuple(key)}
    assert len(notes) > 500
    assert not down


@pytest.fixture
def backend(monkeypatch):
    """Stands where supriya-midi does, as a computer may have no MIDI system at all."""
    backend = SimpleNamespace(sent=[], opened=[], unplugged=False)
    names = ["IAC Driver Bus 1", "IAC Driver Bus 2", "Volca Keys"]

    class Output:
        def __init__(self, client_name):
            self.get_ports, self.delete = names.copy, lambda: None

        def open_port(self, number, name):
            backend.opened.append((names[number], False))
            return self

        def open_virtual_port(self, name):
            backend.opened.append((name, True))
            return self

        def send_message(self, message):
            if backend.unplugged:
                raise RuntimeError("the port has gone")
            backend.sent.append((time.monotonic(), mido.Message.from_bytes(message)))

    monkeypatch.setitem(sys.modules, "supriya_midi", SimpleNamespace(MidiOut=Output))
    return backend


def test_a_port_gets_each_note_no_sooner_than_it_is_due(backend):
    with LiveSound(print, speakers=False, midi="volca") as desk:
        beat = time.monotonic()
        desk.follow(message(beat, bleep(440, amp=1, length=0.05, pan=1), volume=0.25))
        wait_for(lambda: len(backend.sent) == 3)
    times, messages = zip(*backend.sent, strict=True)
    assert [message.hex() for message in messages] == ["B0 0A 7F", "90 45 40", "80 45 00"]
    assert times[1] >= beat + 0.1
    assert times[2] >= beat + 0.15


def test_a_port_follows_a_kinds_channel_and_leaves_its_patches_alone(backend):
    sounds = bleep(channel=7), Sample("bd", channel=8), Sample("sn")
    with LiveSound(print, speakers=False, midi="volca") as desk:
        desk.follow(message(time.monotonic(), *sounds))
        wait_for(lambda: len(backend.sent) >= 6)
    sent = [each for _, each in backend.sent]
    assert played(sent) == [(7, None, 69), (8, None, 36), (10, None, 38)]
    assert sorted(each.channel + 1 for each in sent if each.type == "note_off") == [7, 8, 10]


def test_a_note_does_not_wait_behind_one_that_is_due_later(backend):
    with LiveSound(print, speakers=False, midi="volca") as desk:
        desk.follow(message(time.monotonic() + 600, bleep(880)))
        desk.follow(message(time.monotonic(), bleep(440)))
        wait_for(lambda: len(backend.sent) == 3)
    assert played(each for _, each in backend.sent) == [(1, None, 69)]


def test_closing_lets_go_of_every_key(backend):
    with LiveSound(print, speakers=False, midi="volca") as desk:
        desk.follow(message(time.monotonic(), bleep(440, length=30), bleep(880, length=30)))
        wait_for(lambda: len(backend.sent) == 3)
    assert [(each.type, each.note) for _, each in backend.sent[3:]] == [
        ("note_off", 69),
        ("note_off", 81),
    ]


@pytest.mark.parametrize(
    ("name", "opened"), [("bus 2", ("IAC Driver Bus 2", False)), ("virtual", ("sandbox", True))]
)
def test_a_port_is_found_by_part_of_its_name(backend, name, opened):
    LiveSound(print, speakers=False, midi=name).close()
    assert backend.opened == [opened]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("moog", "no MIDI port matches 'moog'; choose from .*'Volca Keys', 'virtual'"),
        (
            "iac",
            "several MIDI ports match 'iac'; choose from 'IAC Driver Bus 1', 'IAC Driver Bus 2'$",
        ),
    ],
)
def test_a_wrong_name_lists_the_ports(backend, name, message):
    with pytest.raises(InputError, match=message):
        LiveSound(print, speakers=False, midi=name)


def test_an_unplugged_port_is_mentioned_once(backend):
    said = []
    with LiveSound(said.append, speakers=False, midi="volca") as desk:
        backend.unplugged = True
        desk.follow(message(time.monotonic(), bleep(length=30)))
        wait_for(lambda: said)
    assert said == ["MIDI to 'Volca Keys' is not getting through: the port has gone."]


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "supriya_midi", None)
    with pytest.raises(InputError, match="'midi' extra.*pip install supriya-midi"):
        LiveSound(print, speakers=False, midi="virtual")
