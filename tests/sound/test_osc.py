"""OSC in and out, over loopback sockets on free ports."""

import math
import queue
import socket
import struct
import sys
import time
from types import SimpleNamespace

import pytest
from pythonosc.osc_bundle import OscBundle
from pythonosc.osc_message_builder import build_msg
from sound.listening import SAW, bleep, message

from sandbox.errors import InputError
from sandbox.sound.live import LiveSound
from sandbox.sound.osc_in import OscIn
from sandbox.sounds import WAVES, Sample


@pytest.fixture
def receiver():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(20)
        yield receiver


def port_of(receiver):
    return str(receiver.getsockname()[1])


def receive(receiver):
    """As a listener that reads just the first message of a packet."""
    return OscBundle(receiver.recv(4096)).content(0)


def sample(name="bd", gain=1.0, **values):
    return Sample(name, gain=gain, amp=gain, **values)


@pytest.fixture
def dirt_event(receiver):
    def dirt_event(sound, **levels):
        with LiveSound(pytest.fail, speakers=False, superdirt=port_of(receiver)) as desk:
            desk.follow(message(time.monotonic(), sound, **levels))
        (only,) = OscBundle(receiver.recv(4096))
        assert only.address == "/dirt/play"
        return dict(zip(only.params[::2], only.params[1::2], strict=True))

    return dirt_event


@pytest.mark.parametrize("host", ["", "127.0.0.1:", "localhost:"])
def test_a_bleep_arrives_in_the_documented_form(receiver, host):
    with LiveSound(print, speakers=False, osc=host + port_of(receiver)) as desk:
        desk.follow(message(time.monotonic(), bleep(440, 0.5, 0.25, -1, SAW)))
    expected = b"/sandbox/bleep\0\0,ffffs\0\0" + struct.pack(">4f", 440, 0.5, 0.25, -1) + b"saw\0"
    assert receive(receiver).dgram == expected


def test_a_bundle_is_tagged_a_tenth_of_a_second_after_its_beat(receiver):
    before = time.time()
    with LiveSound(print, speakers=False, osc=port_of(receiver)) as desk:
        desk.follow(message(time.monotonic() + 5, bleep()))
    after = time.time()
    due = OscBundle(receiver.recv(4096)).timestamp
    assert abs(due - 5.1 - before) <= after - before + 0.001


def test_the_kind_follows_a_bleep_in_its_packet_and_a_sample_has_its_own(receiver):
    drum = sample("sn", 0.5, n=2, speed=-1.0, pan=0.25, kind="drum", more={"room": 0.5})
    with LiveSound(print, speakers=False, osc=port_of(receiver)) as desk:
        desk.follow(message(0, bleep(440, 0.5, 0.25, -1, SAW, kind="bug"), drum, volume=0.5))
    packets = [OscBundle(receiver.recv(4096)) for _ in range(2)]
    assert [[(each.address, each.params) for each in packet] for packet in packets] == [
        [
            ("/sandbox/bleep", [440, 0.25, 0.25, -1, "saw"]),
            ("/sandbox/kind/bleep", ["bug", 440, 0.25, 0.25, -1, "saw"]),
        ],
        [("/sandbox/kind/sample", ["drum", "sn", 2, 0.25, -1, 0.25, "room", 0.5])],
    ]


@pytest.mark.parametrize("wave", WAVES)
def test_superdirt_gets_a_bleep_in_its_own_names_and_ranges(dirt_event, wave):
    got = dirt_event(bleep(330, 1 / 16, 0.25, 0.5, wave, channel=3, delay=0.5))
    wanted = {"freq": 330, "gain": 0.5, "sustain": 0.25, "pan": 0.75, "orbit": 2}
    assert wanted.items() <= got.items()
    assert got["attack"] + got["hold"] + got["release"] == pytest.approx(0.25)
    assert "delay" not in got


def test_superdirt_is_asked_for_no_harmonic_past_hearing(dirt_event):
    triangle = dirt_event(bleep(3000, wave="triangle"))
    harmonics = {triangle[f"ratio{n}"]: triangle[f"amp{n}"] for n in range(1, 7)}
    assert harmonics == pytest.approx({1: 1, 3: -1 / 9, 5: 1 / 25, 7: 0, 9: 0, 11: 0})
    assert dirt_event(bleep(11_000, wave=SAW)) == dirt_event(bleep(11_000))


def test_superdirt_gets_a_samples_values_as_they_are(dirt_event):
    more = {"room": 0.5, "cutoff": 800, "vowel": "a"}
    got = dirt_event(sample("arpy", 1.25, n=3, speed=-2.0, pan=-1.0, delay=0.5, more=more))
    assert got == {"s": "arpy", "n": 3, "speed": -2, "gain": 1.25, "pan": 0, "orbit": 0} | more


@pytest.mark.parametrize(("more", "amp"), [({}, 0.4 / 8), ({"amp": 1}, 1 / 8)])
def test_level_and_volume_reach_superdirt_as_a_factor_on_amplitude(dirt_event, more, amp):
    got = dirt_event(sample(gain=0.5, kind="drum", more=more), volume=0.5, levels={"drum": 0.25})
    assert (got["gain"], got["amp"]) == (0.5, pytest.approx(amp))


def test_a_sample_can_choose_its_orbit_and_its_echo(dirt_event):
    got = dirt_event(sample(channel=2, delay=0.25, more={"orbit": 5, "delayAmp": 0.5}))
    assert (got["orbit"], got["delay"]) == (5, 0.5)


def test_values_that_osc_cannot_hold_are_brought_within_it(dirt_event):
    got = dirt_event(sample("b\0d", n=2**40, more={"room": -1e300}))
    assert (got["s"], got["n"], got["room"]) == ("bd", 2**40, pytest.approx(-3.4e38))


def test_a_sound_too_large_for_a_packet_is_mentioned_and_the_next_goes(receiver):
    said = []
    with LiveSound(said.append, speakers=False, osc=port_of(receiver)) as desk:
        desk.follow(message(0, sample("x" * 70_000), bleep(440)))
    assert receive(receiver).params[0] == 440
    assert "is not getting through" in said[0]


def test_volume_scales_what_is_sent_and_mute_holds_it_back(receiver):
    with LiveSound(print, speakers=False, osc=port_of(receiver)) as desk:
        for beat, (volume, level) in enumerate([(0, 1), (0.5, 1), (1, 0.25), (1, 7)]):
            desk.follow(message(beat, bleep(100 + beat, amp=1), volume=volume, levels={"": level}))
    heard = [receive(receiver).params[:2] for _ in range(3)]
    assert heard == [[101, 0.5], [102, 0.25], [103, 1]]


@pytest.mark.parametrize("address", ["", "synth", "127.0.0.1:", "0", "65536", "-1", "90.5", "²"])
def test_a_bad_address_is_refused(address):
    with pytest.raises(InputError, match="not an OSC address; give PORT or HOST:PORT"):
        LiveSound(print, speakers=False, osc=address)


def test_a_missing_extra_says_what_to_install(monkeypatch, receiver):
    for name in [name for name in sys.modules if name.startswith("pythonosc")]:
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(InputError, match="'osc' extra.*pip install python-osc"):
        LiveSound(print, speakers=False, osc=port_of(receiver))
    with pytest.raises(InputError, match="'osc' extra.*pip install python-osc"):
        OscIn(0, print, print)


@pytest.fixture
def controls():
    """A listener, with what it has set and said."""
    changes, said = queue.Queue(), []

    def set_parameter(kind, name, value):
        if kind == "moth":
            raise InputError("there is no kind 'moth'")
        changes.put((kind, name, value))

    with (
        OscIn(0, set_parameter, said.append) as listener,
        socket.socket(type=socket.SOCK_DGRAM) as sender,
    ):
        yield SimpleNamespace(
            send=lambda packet: sender.sendto(packet, ("127.0.0.1", listener.port)),
            next_change=lambda: changes.get(timeout=20),
            said=said,
        )


def setting(value, address="/sandbox/set/bug/TURN"):
    return build_msg(address, value).dgram


def bundle(*elements):
    return b"#bundle\0" + bytes(8) + b"".join(len(each).to_bytes(4) + each for each in elements)


@pytest.mark.parametrize("value", [45, 0.1, True, False, "minor", (0.3, 2), "1 + 1"])
def test_a_message_sets_a_parameter_to_plain_data(controls, value):
    controls.send(setting(value))
    assert repr(controls.next_change()) == repr(("bug", "TURN", value))


def test_bundles_are_read_in_order_and_the_last_value_wins(controls):
    other = setting(3, "/sandbox/set/ant/SPEED")
    controls.send(bundle(setting(1), bundle(bundle(), other), bundle(setting(2))))
    assert [controls.next_change() for _ in range(2)] == [("bug", "TURN", 2), ("ant", "SPEED", 3)]


@pytest.mark.parametrize(
    ("packet", "complaint"),
    [
        (setting(1, "/fader1"), "'/fader1': the form is /sandbox/set/KIND/NAME value"),
        (setting("print(1)", "/sandbox/run"), "the form is"),
        (setting(1, "/sandbox/set/bug/act"), "the form is"),
        (setting(1, "/sandbox/set/bug/__X__"), "the form is"),
        (setting(1, "/\x1b[2J"), r"'/\x1b[2J'"),
        (setting([]), "it takes numbers"),
        (setting(b"blob"), "it takes numbers"),
        (b"/sandbox/set/bug/TURN\0\0\0,I\0\0", "it takes numbers"),
        (setting(math.nan), "nan is not a finite number"),
        (setting("x" * 201), "at most 200 printable"),
        (setting("\x1b[2J"), "printable"),
        (setting(1)[:-2], "not OSC"),
        (b"\xff\xfe\0\0", "not OSC"),
        (bundle() + struct.pack(">i", -4) + b"junk", "not OSC"),
        (setting(1, "/sandbox/set/moth/TURN"), "could not set moth.TURN: there is no kind 'moth'"),
    ],
)
def test_anything_else_is_mentioned_once_and_changes_nothing(controls, caplog, packet, complaint):
    for value in (7, 8):
        controls.send(packet)
        controls.send(setting(value, "/sandbox/set/ant/SPEED"))
        assert controls.next_change() == ("ant", "SPEED", value)
    (said,) = controls.said
    assert complaint in said
    assert not caplog.records


def test_bundles_may_nest_to_any_depth(controls):
    packet = setting(5)
    for _ in range(400):
        packet = bundle(packet)
    controls.send(packet)
    assert controls.next_change() == ("bug", "TURN", 5)


def test_complaints_stop_after_twenty(controls):
    controls.send(bundle(*[setting(1, f"/fader{n}") for n in range(100)], setting(1)))
    assert controls.next_change() == ("bug", "TURN", 1)
    assert len(controls.said) == 20


def test_a_port_in_use_is_refused(receiver):
    with pytest.raises(InputError, match=f"cannot listen for OSC on {port_of(receiver)}: "):
        OscIn(port_of(receiver), print, print)
