"""What agents' code asks to be sounded, and when each sound then starts."""

import numpy as np
import pytest
from sound.listening import bleep, tick

import sandbox
from sandbox.api.sound_schedule import SoundSchedule
from sandbox.api.world import engine_of
from sandbox.sounds import Bleep, Sample

both_tiers = pytest.mark.parametrize("tier", ["interpreted", "compiled"])


@pytest.fixture
def band(tmp_path):
    def band(tier="auto", top="size = [10]", **kinds):
        """Each kind is its preset's keys and the body of its `act`."""
        text = f"{top}\noccupancy = 'multi'\n"
        for name, (keys, body) in kinds.items():
            (tmp_path / f"{name}.py").write_text(f"def act(me, world):\n    {body}\n")
            text += f"[kinds.{name}]\n{keys}\n"
        (tmp_path / "band.toml").write_text(text)
        world = sandbox.load(tmp_path / "band.toml", seed=1, tier=tier)
        engine_of(world).hearing = True
        return world

    return band


def heard(world):
    world.step()
    return engine_of(world).last_report.sounds


@both_tiers
def test_every_argument_arrives(band, tier):
    body = """me.play("bd")
    me.play("sn:2", 1.9, 0.5, -2, -3, 1.5, room=me.pos.x / 10, vowel="a", crush=4, loop=True)
    me.bleep(440, pan=0.25, delay=0.5)
    me.bleep(30, 7, 99, "saw", None if me.pos.x else 1)
    me.play("hh" if me.pos.x else "oh", room=1)"""
    world = band(tier, drum=("at = [[7]]\nchannel = 3\ngain = 0.5", body))
    own = {"kind": "drum", "channel": 3}
    more = {"room": 0.7, "vowel": "a", "crush": 4, "loop": True}
    for _ in range(3):  # later ticks pass in machine code
        sounds = heard(world)
        assert sounds == [
            Sample("bd", amp=1, pan=0.5, **own),
            Sample("sn", 3, -2, 0.5, more, amp=0.5, pan=-1, delay=1.5, **own),
            Bleep(440, pan=0.25, delay=0.5, **own),
            Bleep(30, 30, "saw", amp=1, pan=0.5, **own),
            Sample("hh", more={"room": 1}, amp=1, pan=0.5, **own),
        ]
        assert {k: type(v) for k, v in sounds[1].more.items()} == {
            k: type(v) for k, v in more.items()
        }
    assert engine_of(world).last_report.levels == {"drum": 0.5}


def test_what_cannot_be_heard_is_left_out(band):
    calls = "bleep(0) bleep(-440) bleep(30_000) bleep(440,0) bleep(440,-1) bleep(440,1,0)"
    calls += " play('bd',gain=0) play('bd',speed=0) bleep(700,1,1e-6)"
    body = "; ".join(f"me.{call}" for call in calls.split())
    assert heard(band("interpreted", a=("at = [[7]]", body))) == [
        Bleep(700, 0.01, kind="a", amp=1, pan=0.5)
    ]


@pytest.mark.parametrize("hearing", [True, False])
@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("play(440)", "a sample's name"),
        ("play('bd', gain=float('nan'))", "must be finite"),
        ("play('bd', delay=-1)", "from 0 to 1,024 ticks"),
        ("bleep(440, delay=1e9)", "from 0 to 1,024 ticks"),
        ("bleep(440, pan=float('nan'))", "a pan is a number"),
        ("play('bd', room=[1])", "room is a number or a string"),
    ],
)
def test_a_mistake_is_reported_at_its_line_whether_or_not_anyone_listens(band, call, said, hearing):
    world = band(a=("count = 1", f"me.{call}"))
    engine_of(world).hearing = hearing
    with pytest.raises(sandbox.SandboxError, match=f"a.py:2: .*{said}"):
        world.step()


@both_tiers
def test_a_field_called_play_wins(band, tier):
    world = band(tier, a=("count = 2\nfields = { play = 1 }", "me.play += 1"))
    world.step(3)
    assert list(world.agents("a").play) == [4, 4]


def test_a_crowd_leaves_room_for_a_quiet_kind_and_keeps_each_samples_values(band):
    hats = "count = 5000", "me.play('hh', n=me.id, number=me.id)"
    world = band(hats=hats, kick=("count = 1", "me.play('bd', gain=0.1)"))
    world.step()
    timed = SoundSchedule().of_tick(engine_of(world).last_report, 0, 8)
    assert [sound.name for _, sound in timed] == ["hh"] * 31 + ["bd"]
    assert all(sound.more == {"number": sound.n} for _, sound in timed[:31])
    assert np.ptp([sound.n for _, sound in timed[:31]]) > 4000


def test_sound_settings_change_no_digest_and_last_through_a_save_a_rewind_and_a_reset(
    band, tmp_path
):
    kinds = dict.fromkeys("abc", ("count = 1", "me.bleep(440)"))
    world, plain = band(**kinds), band(**kinds)
    engine = engine_of(world)
    world.step(5)
    engine.set_sound("a", gain=0.25, channel=2, solo=True)
    engine.set_sound("b", solo=True, muted=True)
    assert [sound.kind for sound in heard(world)] == ["a"]
    plain.step(6)
    assert world.digest() == plain.digest()
    levels = {"a": 0.25, "b": 0, "c": 0}
    world.rewind(4)
    assert engine.levels == levels
    world.reset()
    assert engine.levels == levels
    world.save(tmp_path / "take.npz")
    assert engine_of(sandbox.load(tmp_path / "take.npz")).levels == levels
    world.save(tmp_path / "take.toml")  # a recipe has the gains, and no mutes
    again = engine_of(sandbox.load(tmp_path / "take.toml"))
    assert (again.levels, again.sound_of("a").channel) == ({"a": 0.25}, 2)
    assert (tmp_path / "take.toml").read_text().count("gain") == 1


@pytest.mark.parametrize("key", ["gain = -1", "gain = nan", "channel = 0", "channel = 17"])
def test_a_setting_out_of_range_is_refused_at_its_line(band, key):
    with pytest.raises(sandbox.SandboxError, match="band.toml:4: kinds.a.* must be a"):
        band(a=(key, "pass"))


def test_a_nested_world_sounds_at_its_own_gains(band, tmp_path):
    band(fish=("count = 1\ngain = 0.5", "me.bleep(440)"))
    (tmp_path / "band.toml").rename(tmp_path / "pond.toml")
    world = band(top="size = [10]\nworlds.p = { preset = 'pond', at = [3] }", a=("", "pass"))
    assert [(sound.kind, sound.amp) for sound in heard(world)] == [("pond/fish", 0.25)]
    engine_of(world).set_sound("a", solo=True)
    assert heard(world) == []


def starts(timed):
    return [(at, sound.freq) for at, sound in timed]


def test_a_delay_is_in_ticks_at_the_rate_that_then_holds():
    schedule = SoundSchedule()
    notes = bleep(300, delay=2.5), bleep(200, delay=0.25), bleep(100), bleep(400, delay=5.5)
    assert starts(schedule.of_tick(tick(*notes, number=1), 10, 4)) == [(10, 100), (10.0625, 200)]
    assert schedule.of_tick(tick(number=2), 10.25, 4) == []
    assert starts(schedule.of_tick(tick(number=3), 99, 2)) == [(99.25, 300)]
    assert [starts(each) for each in schedule.after_the_end({}, 99.5, 2)] == [[(100.75, 400)]]


@pytest.mark.parametrize("next_tick", [tick(number=0), tick(number=2, levels={"": 0})])
def test_a_waiting_sound_is_dropped_by_a_rewind_or_a_mute(next_tick):
    schedule = SoundSchedule()
    schedule.of_tick(tick(bleep(delay=1), number=1), 0, 4)
    assert schedule.of_tick(next_tick, 1, 4) == []
    assert schedule.of_tick(tick(number=next_tick.tick + 1), 2, 4) == []


def test_a_racing_world_is_thinned_and_a_strummed_crowd_is_not():
    schedule = SoundSchedule()
    counts = [len(schedule.of_tick(tick(*[bleep()] * 20), n / 1000, 1000)) for n in range(11)]
    assert counts == [20, 12, 0, 0, 0, 0, 0, 0, 0, 0, 20]
    strummed = tick(*[bleep(delay=n / 500) for n in range(500)])
    assert len(schedule.of_tick(strummed, 1, 1)) == 500


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("play('bd', amp=0.1)", "passes amp only to SuperDirt; did you mean gain?"),
        ("play('bd', rate=2)", "did you mean speed?"),
        ("play('bd', gian=2)", "did you mean gain?"),
        ("play('bd', 0.5)", "write gain=0.5"),
        ("play('bd', 1, gain=1, amp=0.2, room=1, delaytime=0.1, pan=0)", None),
    ],
)
def test_a_habit_from_another_instrument_gets_a_notice(band, call, said):
    notices = band("interpreted", a=("count = 1", f"me.{call}")).notices
    assert [said in each for each in notices] == [True] * bool(said)


@pytest.mark.parametrize(
    ("call", "said"), [("sample('bd')", "me.play plays"), ("bleep([440, 550])", "for a chord")]
)
def test_such_a_mistake_says_the_way_forward(band, call, said):
    with pytest.raises(sandbox.SandboxError, match=said):
        band(a=("count = 1", f"me.{call}")).step()
