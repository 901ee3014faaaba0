"""Recordings and their replays."""

import json
import random
import shutil
import subprocess
import sys
import wave
from pathlib import Path

import pytest
from api.garden import BUG, garden, rewrite
from making import save, world_with

import sandbox
from sandbox.api.history import recording, recording_folder, rewinding
from sandbox.api.history.recording import Recorder
from sandbox.api.history.replay import Replay
from sandbox.api.world import engine_of, history_of
from sandbox.errors import InputError, SandboxError


def played(path, tier="interpreted"):
    replay, cues = Replay(path, tier), []
    while not replay.finished:
        cues += replay.step()
    return replay.world, cues


def size_of(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*.reel"))


def performance():
    world = garden()
    with Recorder(world) as recorder:
        world.step(3)
        with recorder.edit("repl", "open('ran', 'x'); world.scent += random()"):
            world.scent += random.random()
        world.step(3)
        with recorder.edit("reload"):
            rewrite(world, "me.age += 1", "me.age += 2")
        world.step(3)
    return world, recorder.path


def test_a_tick_that_is_stored_whole_sounds_as_it_did():
    code = "def act(me, world):\n    me.bleep(200 + 50 * world.tick)\n"
    world = world_with(code, count=2)
    world.save("start.npz")
    engine_of(world).hearing = True  # as it is live
    with Recorder(world, name="take") as recorder:
        world.step(2)
        with recorder.edit("reload"):
            save(world, code + "    1 / 0")
        world.step(2)  # falls back
        with recorder.edit("repl", "an edit, and then ticks"):
            world.vars.mood = 1
            world.step(2)
    for words in ("run start.npz --ticks 6 --wav run.wav", "replay take --wav replay.wav"):
        subprocess.run([sys.executable, "-m", "sandbox", *words.split()], check=True)
    assert Path("replay.wav").read_bytes() == Path("run.wav").read_bytes()


def test_a_replay_shows_the_code_as_it_changed_and_runs_no_entry():
    world, path = performance()
    for file in Path().glob("*.*"):
        file.unlink()
    replayed, cues = played(path, "auto")
    assert replayed.digest() == world.digest()
    assert [(cue.tick, cue.what) for cue in cues] == [(3, "repl"), (6, "reload")]
    assert "-    me.age += 1\n+    me.age += 2" in str(cues[1])
    assert not Path("ran").exists()


def test_taking_over_at_any_tick():
    world, path = performance()
    replay = Replay(path, "interpreted")
    replay.seek(8)
    replay.seek(6)
    mine = replay.take_over()
    assert "me.age += 2" in mine.behaviour("bug").source
    mine.step(3)
    assert mine.digest() == world.digest()
    with pytest.raises(InputError, match="never at tick 10"):
        Replay(path).seek(10)


def test_an_edit_disturbs_a_replay():
    replay = Replay(performance()[1], "interpreted")
    replay.step()
    assert not replay.disturbed
    replay.world.add("bug")
    assert replay.disturbed


def test_code_that_failed_is_not_run_again():
    world = garden()
    with Recorder(world) as recorder:
        world.step(2)
        with recorder.edit("reload"):
            rewrite(world, "me.age += 1", "open('ran', 'w').close() or 1 / 0")
        world.step(3)
    Path("ran").unlink()
    replayed, cues = played(recorder.path)
    assert replayed.digest() == world.digest()
    assert cues[-1].what == "fallback" and "division by zero" in cues[-1].text
    assert not Path("ran").exists()


def test_a_run_that_cannot_be_repeated_is_caught():
    world = garden()
    Path("outside.txt").write_text("1")
    rewrite(world, 'world.count("bug")\n', "int(Path('outside.txt').read_text())\n")
    Path("bug.py").write_text("from pathlib import Path\n" + Path("bug.py").read_text())
    world.reload()
    with Recorder(world) as recorder:
        world.step(3)
    Path("outside.txt").write_text("2")
    with pytest.raises(SandboxError, match="differs from the recorded run"):
        played(recorder.path)


def test_a_small_edit_of_a_large_world_is_small():
    world = sandbox.World(size=[300, 300], layers={"heat": {}})
    world.heat = world.rng.random((300, 300))
    with Recorder(world) as recorder:
        start = size_of("sessions")
        with recorder.edit("mouse"):
            world.heat[3, 4] = -0.0
    assert size_of("sessions") - start < start / 200
    assert played(recorder.path)[0].digest() == world.digest()


def test_a_killed_run_replays_to_its_last_mark():
    garden()
    script = """
import os, time, sandbox
from sandbox.api.history.recording import Recorder
world = sandbox.load("garden.toml", seed=1, tier="interpreted")
recorder = Recorder(world, name="killed")
world.step(7)
time.sleep(0.3)
recorder.flush()
os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    with open("sessions/killed/000001.reel", "ab") as reel:
        reel.write(b'{"tick": 9, "what": "re')
    world = garden()
    world.step(7)
    assert played("sessions/killed")[0].digest() == world.digest()


def test_a_restarted_run_goes_on_in_the_same_recording():
    world = garden()
    with Recorder(world) as first:
        world.step(2)
        world.save("checkpoint.npz")
        world.step(3)
    world = sandbox.load("checkpoint.npz", tier="interpreted")
    with Recorder(world, resume=first.path):
        world.step(6)
    assert played(first.path)[0].digest() == world.digest()


def fill(world, recorder):
    for _ in range(40):
        with recorder.edit("repl"):
            world.heat = world.rng.random((30, 30))
        world.step()
    recorder.close()


def test_a_long_recording_drops_its_oldest_reels():
    world = sandbox.World(size=[30, 30], layers={"heat": {"diffuse": 0.5}})
    recorder = Recorder(world, limit=150_000)
    fill(world, recorder)
    assert size_of("sessions") <= 150_000
    assert Replay(recorder.path).first_tick > 0
    assert played(recorder.path)[0].digest() == world.digest()


def test_a_named_recording_stops_at_the_limit_and_loses_nothing():
    world = sandbox.World(size=[30, 30], layers={"heat": {"diffuse": 0.5}})
    fill(world, Recorder(world, name="concert", limit=150_000))
    assert size_of("sessions") <= 150_000
    assert "has stopped" in engine_of(world).notices[-1].text
    assert Replay("sessions/concert").first_tick == 0 < played("sessions/concert")[0].tick < 40
    with pytest.raises(InputError, match="exists already"):
        Recorder(world, name="concert")


def test_only_recordings_that_nobody_named_are_deleted(monkeypatch):
    world = sandbox.World(size=[3])

    def record(**named):
        with Recorder(world, **named) as recorder:
            return recorder.path

    named, annotated = record(name="2020-01-01-000000-world"), record()
    renamed = record().rename("sessions/2020-01-01-000001-world").absolute()
    (annotated / "notes.txt").write_text("the good one")
    monkeypatch.setattr(recording_folder, "MOST_RECORDINGS", 2)
    last = [record() for _ in range(5)][-1]
    left = set(Path("sessions").absolute().iterdir())
    assert {named, annotated, renamed, last} < left and len(left) == 5


def test_trouble_with_the_disk_stops_the_recording_and_not_the_world(monkeypatch):
    monkeypatch.setattr(recording, "MARK_EVERY", 0)
    world = garden()
    with Recorder(world):
        shutil.rmtree("sessions")
        world.step(3)
    Path("sessions").write_text("a file in the way")
    with Recorder(world) as recorder, recorder.edit("repl"):
        world.step(3)
    assert world.tick == 6
    assert sum("has stopped" in notice.text for notice in engine_of(world).notices) == 2


@pytest.mark.parametrize(
    "old, new, cause",
    [
        (b'"version": 2', b'"version": 3', "reel:1: .*newer"),
        (b'"sandbox recording"', b'"other"', "reel:1: .*not a sandbox recording"),
        (b'"what": "start"', b'"what"', "reel:2: .*damaged"),
        (b'"change": "', b'"change": "AAAA', r"reel:\d+: .*not a sandbox snapshot"),
    ],
)
def test_refusals(old, new, cause):
    reel = performance()[1] / "000001.reel"
    reel.write_bytes(reel.read_bytes().replace(old, new))
    with pytest.raises(InputError, match=cause):
        played(reel.parent)


def test_the_command():
    world, path = performance()

    def run(*arguments):
        command = [sys.executable, "-m", "sandbox", "replay", *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    done = run(path.name, "--json")
    result = json.loads(done.stdout)
    assert (result["tick"], result["digest"]) == (9, world.digest())
    assert "+    me.age += 2" in done.stderr
    assert run("last", "--to", "4", "--save", "four.npz", "--tier", "interpreted").returncode == 0
    assert sandbox.load("four.npz").tick == 4
    missing = run("nothing", "--json")
    assert (missing.returncode, missing.stderr.count("\n")) == (2, 1)


def test_a_replay_sounds_as_the_run_did_at_each_recorded_rate():
    def command(*arguments):
        subprocess.run([sys.executable, "-m", "sandbox", *arguments], check=True)

    def seconds(name):
        with wave.open(name) as file:
            return file.getnframes() / file.getframerate()

    world = world_with("def act(me, world): me.bleep(440, length=0.05)", count=1, rate=8)
    world.save("start.npz")
    with Recorder(world) as recorder:
        world.step(8)
        with recorder.edit("repl", "world.rate = 4"):
            world.rate = 4
        world.step(8)
    command("run", "start.npz", "--ticks", "8", "--wav", "run.wav", "--midi", "run.mid")
    command("replay", "last", "--to", "8", "--wav", "half.wav", "--midi", "half.mid")
    command("replay", "last", "--wav", "whole.wav")
    for suffix in ("wav", "mid"):
        assert Path(f"half.{suffix}").read_bytes() == Path(f"run.{suffix}").read_bytes()
    assert (seconds("half.wav"), seconds("whole.wav")) == (1, 3)


VERSIONS = [
    BUG,
    BUG.replace("me.age += 1", "me.age += 2"),
    BUG.replace("me.age = 0", "me.age = 0.5\n    me.size = me.random()"),
    BUG.replace("me.fed = False", "me.fed = False\n    me.tag = 'new'"),
    BUG.replace("me.age += 1", "me.age += 1 // (world.tick % 4)"),
    BUG.replace("def act(me, world):", "def act(me, world)"),
]


@pytest.mark.parametrize("seed", range(10))
def test_any_mix_of_steps_reloads_edits_saves_loads_and_rewinds(seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(rewinding, "SHARE", chance.choice([1e-12, 0.3]))
    monkeypatch.setattr(recording, "MARK_EVERY", 0)
    tiers = ["interpreted", "auto"] if seed % 5 == 0 else ["interpreted"]
    world = garden(seed, tiers[-1])
    recorder, held = Recorder(world), world.scent
    seen, saved = {}, {}  # the digest with which each tick was left; and of each snapshot

    def step():
        for _ in range(chance.randint(1, 5)):
            seen[world.tick] = world.digest()
            try:
                world.step()
            except sandbox.BehaviourError:
                break

    def reload():
        Path("bug.py").write_text(chance.choice(VERSIONS))
        world.reload()

    def save():
        name = f"{len(saved)}.npz"
        world.save(name)
        saved[name] = world.digest()

    def load():
        nonlocal world, held
        if saved:
            name = chance.choice(sorted(saved))
            world = sandbox.load(name, tier=chance.choice(tiers))
            assert world.digest() == saved[name]
            recorder.follow(world, name)
            held = world.scent

    def rewind():
        first, now = history_of(world).span()
        if first < now:
            world.rewind(chance.randint(1, now - first))
            assert world.digest() == seen[world.tick]

    actions = [step, step, step, step, reload, reload, save, load, rewind, rewind]
    actions += [
        lambda: world.add("bug", energy=chance.random()),
        lambda: world.add("stone"),
        lambda: world.remove(world.agents("bug")[:1]),
        lambda: held.fill(chance.random()),
        lambda: world.wall.__setitem__((chance.randrange(12), 8), chance.random() < 0.7),
        lambda: setattr(world.params("bug"), "STEP", chance.random()),
        lambda: setattr(world.vars, "note", [chance.random()]),
        lambda: (step(), world.add("bug"), step()),
    ]
    for action in chance.choices(actions, k=45):
        if chance.random() < 0.3:
            action()
        else:
            with recorder.edit("repl", "…"):
                action()
    recorder.close()
    assert played(recorder.path)[0].digest() == world.digest()


def test_what_a_model_draws_replays_through_edits_in_the_other_tier():
    code = """
        def act(me, world):
            me.pos += me.random_direction()
            me.draw(me.nearest(), ("red", "blue")[me.id % 2])

        def update(world):
            world.scatter("places", *world.agents().pos.T)
    """
    world = world_with(code, count=9, tier="compiled")
    with Recorder(world) as recorder:
        for number in range(3):
            world.step(2)
            with recorder.edit("repl"):
                world.agent(number).draw((0, 0), "gold")
                world.histogram("ids", range(number))
    here, there = (engine_of(each).capture() for each in (world, played(recorder.path)[0]))
    assert here.meta["visuals"] == there.meta["visuals"] and len(here.arrays["lines"]) == 10
    assert all((here.arrays[each] == there.arrays[each]).all() for each in ("lines", "plot0.x"))
