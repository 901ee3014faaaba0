"""A live world, recorded, under random saves, bad saves, entries, rewinds, splits and traces.

    python benchmarks/soak.py [--minutes 30] [--seed 1] [--keep FOLDER]

Exits 1 if an agent is lost, a save does not land, memory keeps growing or the replay differs.
The engine is crashed only in the last tenth, since a new process would hide a leak. The seed fixes
what is done; the tick at which each thing lands depends on the machine.
"""

import argparse
import ast
import contextlib
import os
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from sandbox.api.history.replay import Replay
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch
from sandbox.picture.camera import Camera

WALKERS = 1200  # enough to be compiled before each swap
HISTORY = 16 * 2**20  # bytes; small, so that it is full before memory is judged
UNDONE = 2  # worlds that undo keeps, likewise
MOST_GROWTH = 20  # MB
PATIENCE = 90  # seconds
CALM = 0.9  # of the run has no crashes
PRESET = """\
size = [120, 60]
seed = {seed}
timeout = 3
layers.scent = {{ diffuse = 0.1, decay = 0.02 }}
kinds.walker = {{ count = {walkers}, params = {{ TURN = {turn} }} }}
kinds.mayfly = {{ count = 30, solid = false }}
kinds.stone = {{ behaviour = "", count = 10 }}
"""
WALKER = """\
import os

from habits import SCENT

TURN = 90


def init(me, world):
    me.age = 0
    me.mark = 0
    me.name = me.random()
    me.heading = me.random_direction()


def sense(me, world):
    me.intend(me.pos + me.heading)


def act(me, world):
    me.age += 1
    me.mark = {mark}
    world.scent[me.pos] += SCENT
    if me.granted:
        me.pos = me.intended
    else:
        me.heading = me.heading.turned(TURN)
    {line}
"""
MAYFLY = """\
def act(me, world):
    if world.count("mayfly") < 40 and me.chance(0.1):
        me.spawn()
    if world.count("mayfly") > 20 and me.chance(0.05):
        me.die()


def update(world):
    world.vars.crumbs = 3
    world.measure("mayflies", world.count("mayfly"))
    world.histogram("across", world.agents("mayfly").pos[:, 0])


setup = update
"""
GOOD = [
    "pass",
    "me.colour = me.random()",
    'me.colour = "red" if me.granted else "#00ff80"',
    "me.crowd = len(me.neighbours())",
    "me.crowd = len(me.within(3)) / 2",
    "me.friend = me.nearest('walker', 4)",
    "if me.chance(0.01): me.bleep(440)",
    "if me.chance(0.01): me.log('wondered', age=me.age)",
    "if me.id % 400 == 0: print(me.age)",
    "if me.id % 100 == 0: me.seen = [me.pos, me.heading]",
    "me.draw(me.nearest('mayfly', 5)); me.shape = 'arrow'",
    "if me.chance(0.01): me.play('bd')",
    "if me.chance(0.01) and world.vars.crumbs > 0: world.vars.crumbs -= 1",
    "if (near := me.nearest('walker', 2)) and not me.linked(): me.link(near)",
    "if me.linked() and me.chance(0.1): me.unlink(me.linked()[0])",
    "if me.id % 100 == 0: me.glyph = os.path.basename('a/b')",
]
BAD = [
    "me.age +",
    "me.age = 1 // (me.id % 7)",
    "me.age = me.enrgy",
    "me.age = 'old'",
    "me.die(); raise ValueError('after dying')",
    "me.pos = (float('nan'), 0)",
    "act(me, world)",
    "raise SystemExit",
    "if world.tick % 20 == 0: raise KeyError('late')",
    "pass\nimport no_such_module",
    "pass\n\0",
]
ENDLESS = "while True: me.age += 1"
FATAL = ["os._exit(3)", "os.abort()", "pass\nos._exit(4)"]
ENTRIES = [
    "world.scent[:] *= 0.5",
    "world.params('walker').TURN = 135",
    "world.reinit('walker', 'heading')",
    "world.step(15)",
    "new = world.add('mayfly', count=5)",
    "live.set_rate(60)",
    "live.set_rate(20)",
    "world.save('soak.npz')",
    "world.agents()",
    "other = world.fork(); other.step(10)",
    "world.trace(world.agents('walker')[world.tick % 100])",
]
BAD_ENTRIES = [
    "world.remove(world.agents('walker')); 1 / 0",
    "world.add('stone', count=3); world.step(5); raise SystemExit",
    "world.rewind(1); world.nothing()",
    "world.agents('walker').age = 'old'",
    "def (",
]
ROLL_CALL = (
    "walkers = world.agents('walker')\n"
    "(world.tick, world.digest(), hash((*walkers.id.tolist(), *walkers.name.tolist())),"
    " set(walkers.age.tolist()), world.agents('stone').id.tolist())"
)


class Fault(Exception):
    pass


def furnish(seed):
    Path("soak.toml").write_text(PRESET.format(seed=seed, walkers=WALKERS, turn=90))
    Path("walker.py").write_text(WALKER.format(mark=0, line="pass"))
    Path("mayfly.py").write_text(MAYFLY)
    Path("habits.py").write_text("SCENT = 1.0\n")


class Performer:
    """Does one random thing after another, and keeps its own account of who should be there."""

    def __init__(self, session, seed):
        self.session, self.seed, self.dice = session, seed, random.Random(seed)
        self.saves = self.mark = 0
        self.done, self.digests, self.our_faults = Counter(), {}, []
        session.on_news.append(self.hear)
        self.ask(f"world.history_budget = {HISTORY}")
        self.ask(f"from sandbox.live.server import undo; undo.MOST_WORLDS = {UNDONE}")
        _, _, self.walkers, _, stones = self.ask(ROLL_CALL)
        self.stones = [(0, stones)]  # their ids, from each tick at which they changed

    def hear(self, news):
        if "a fault in sandbox itself" in news.text or "the reload failed" in news.text:
            self.our_faults.append(news.text)

    def ask(self, code):
        reply = self.session.evaluate(code).result(PATIENCE)
        if reply.error:
            raise Fault(f"{code}\n{reply.error}")
        with contextlib.suppress(ValueError, SyntaxError):
            return ast.literal_eval(reply.value)

    def do(self, *command):
        if error := self.session.do(*command).result(PATIENCE).error:
            raise Fault(f"{command}: {error}")

    def until(self, what, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > deadline:
                raise Fault(f"never happened: {what}")
            time.sleep(0.1)

    def runs(self):
        marks = "set(world.agents('walker').mark.tolist())"
        self.until(f"version {self.mark} runs", lambda: self.ask(marks) == {self.mark})

    def save(self, line):
        """In place, by renaming, or by removing first, as editors variously do."""
        self.saves += 1
        text, file = WALKER.format(mark=self.saves, line=line), Path("walker.py")
        manner = self.dice.choice(["in place", "rename", "remove"])
        if manner == "remove":
            file.unlink()
        draft = Path("walker.py~") if manner == "rename" else file
        draft.write_text(text)
        draft.replace(file)

    def good_save(self):
        self.save(self.dice.choice(GOOD))
        self.mark = self.saves
        self.runs()

    def bad_save(self, lines=BAD):
        line, heard = self.dice.choice(lines), []
        self.session.on_news.append(heard.append)
        self.save(line)
        self.until(
            f"{line!r} is refused",
            lambda: any(news.level == "error" and "walker.py" in news.text for news in heard),
        )
        self.session.on_news.remove(heard.append)
        self.runs()

    def endless_save(self):
        self.bad_save([ENDLESS])

    def burst_of_saves(self):
        for _ in range(4):
            self.save("pass")
            time.sleep(self.dice.random() / 10)
        self.good_save()

    def other_save(self):
        Path("habits.py").write_text(f"SCENT = {self.dice.random()}\n")
        turn = self.dice.choice([45, 90, 180, "["])
        Path("soak.toml").write_text(PRESET.format(seed=self.seed, walkers=WALKERS, turn=turn))
        self.good_save()

    def entry(self):
        self.ask(self.dice.choice(ENTRIES))

    def bad_entry(self, entries=BAD_ENTRIES):
        code = self.dice.choice(entries)
        if not self.session.evaluate(code).result(PATIENCE).error:
            raise Fault(f"{code} did not fail")

    def stone(self):
        change = "world.add('stone', count=2)"
        if len(self.stones[-1][1]) > self.dice.randrange(5, 30):
            change = "world.remove(next(iter(world.agents('stone'))))"
        self.stones.append(self.ask(f"{change}; world.tick, world.agents('stone').id.tolist()"))

    def rewind(self):
        """Scrub back and forth, then play on from there."""
        self.do("pause")
        now = self.ask("world.tick")
        for _ in range(self.dice.randint(1, 3)):
            self.do("seek", now - int(self.dice.expovariate(1 / 80)))
        now = self.ask("world.tick")
        self.stones = [(tick, ids) for tick, ids in self.stones if tick <= now]
        self.roll_call()
        self.do("resume")
        self.runs()

    def phases(self):
        for _ in range(self.dice.randint(1, 6)):
            self.do("phase")
        self.do("resume")

    def split(self):
        """Until it is edited the right side is the left. Either is then kept."""
        self.do("split")
        self.watch(differences=True)
        if not self.ask("live.left.digest() == world.digest()"):
            raise Fault("the sides differ with no edit")
        self.good_save()
        self.dice.choice([self.bad_save, self.bad_entry, self.phases, self.watch])()
        self.watch(differences=True)
        if self.ask("set(live.left.agents('walker').mark.tolist())") == {self.mark}:
            raise Fault("the left side has taken a save")
        self.do("keep", self.dice.choice(["left", "right"]))
        self.good_save()

    def pause_when(self):
        self.do("pause")
        tick = self.ask("world.tick") + self.dice.randint(1, 20)
        self.ask(f"live.pause_when(lambda: world.tick >= {tick} and world.scent.sum() >= 0)")
        self.do("resume")
        self.until("a pause", lambda: self.ask("world.paused"))
        if self.ask("world.tick") != tick:
            raise Fault(f"it did not pause at tick {tick}")
        self.do("resume")

    def versions(self):
        self.good_save()
        self.do("step_version", "walker", -1)
        self.do("evaluate_for", "walker", "def sense(me, world):\n    me.intend(me.pos)")
        self.good_save()

    def trace(self):
        """As the editor asks for an inspected agent's lines."""
        self.good_save()
        agent = self.dice.randrange(WALKERS)

        def is_traced():
            self.session.look(Camera(selected=agent, traced=True))
            trace = self.session.frame.trace
            return trace and trace.agent == agent and trace.tick is not None

        self.do("pause")
        self.until(f"a trace of {agent}", is_traced)
        self.do("resume")

    def watch(self, **options):
        for _ in range(self.dice.randint(1, 6)):
            self.session.look(Camera(trails=True, plot_points=100, **options))
            time.sleep(0.1)

    def crash(self):
        pid, how = self.session.pid, self.dice.randrange(3)
        if how == 0:
            psutil.Process(pid).kill()
        elif how == 1:
            self.bad_entry(["import os; world.remove(world.agents('walker')); os._exit(1)"])
        else:
            self.bad_save(FATAL)
        self.until("a new engine", lambda: self.session.pid != pid and not self.session.busy)
        self.good_save()

    def roll_call(self):
        """Every walker is there, and has lived each tick once. So is every stone."""
        label = f"# roll call {len(self.digests)}"
        tick, self.digests[label], names, ages, stones = self.ask(f"{label}\n{ROLL_CALL}")
        if (names, ages, stones) != (self.walkers, {tick}, self.stones[-1][1]):
            raise Fault(f"at tick {tick}: ages {ages}, stones {stones} for {self.stones[-1]}")
        if self.our_faults:
            raise Fault(self.our_faults[0])

    def play(self, crashes):
        weights = {self.good_save: 25, self.bad_save: 20, self.endless_save: 1, self.entry: 15}
        weights |= {self.burst_of_saves: 3, self.other_save: 4, self.bad_entry: 10, self.stone: 8}
        weights |= {self.rewind: 10, self.phases: 4, self.crash: 15 if crashes else 0}
        weights |= {self.split: 8, self.pause_when: 3, self.versions: 3, self.trace: 8}
        [action] = self.dice.choices(list(weights), list(weights.values()))
        self.done[action.__name__.replace("_", " ")] += 1
        action()
        self.roll_call()
        self.watch()


def megabytes(pid):
    return sum(each.memory_info().rss for each in (psutil.Process(pid), psutil.Process())) / 1e6


def perform(performer, seconds):
    """Returns the memory of both processes after each action, by tenth of the run."""
    began, tenths = time.monotonic(), {}
    while (share := (time.monotonic() - began) / seconds) < 1:
        performer.play(crashes=share >= CALM)
        memory = megabytes(performer.session.pid)
        if int(share * 10) not in tenths:
            print(f"{share * seconds / 60:5.1f} min  {memory:4.0f} MB", flush=True)
        tenths.setdefault(int(share * 10), []).append(memory)
    return tenths


def replay(recording, digests):
    """It checks the recording's own digests as it goes, and here those that the REPL gave."""
    playing, compared = Replay(recording, history=False), 0
    while not playing.finished:
        for cue in playing.step():
            if digest := digests.get(cue.text.partition("\n")[0]):
                if digest != playing.world.digest():
                    raise Fault(f"the replay differs at {cue}")
                compared += 1
    if compared != len(digests):
        raise Fault(f"the recording has {compared} of {len(digests)} roll calls")


def soak(minutes, seed):
    furnish(seed)
    with Session(Launch("soak.toml", record_as="soak")) as session:
        performer = Performer(session, seed)
        try:
            tenths = perform(performer, minutes * 60)
        except (Fault, TimeoutError):
            print(*list(session.news)[-15:], sep="\n")
            raise
        tick = performer.ask("world.tick")
    print(", ".join(f"{count} × {name}" for name, count in performer.done.most_common()))
    print(f"no agent was lost in {len(performer.digests):,} roll calls, up to tick {tick:,}")
    calm = [statistics.median(memory) for tenth, memory in tenths.items() if tenth < CALM * 10]
    growth = calm[-1] - calm[len(calm) // 3]
    print(f"{growth:+.1f} MB over the last two thirds before the crashes (at most {MOST_GROWTH})")
    recording = Path("sessions/soak")
    size = sum(reel.stat().st_size for reel in recording.iterdir()) / 1e6
    print(f"replaying {size:.0f} MB", flush=True)
    with contextlib.redirect_stdout(None):  # some versions print
        replay(recording, performer.digests)
    print("the replay has the same digest at every roll call")
    return growth > MOST_GROWTH


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder to work in, and leave behind")
    options = parser.parse_args()
    os.environ.pop("SANDBOX_RECORD", None)
    if options.keep:
        options.keep.mkdir()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(options.keep or scratch):
        os.environ["SANDBOX_CACHE"] = str(Path("cache").absolute())
        return soak(options.minutes, options.seed)


if __name__ == "__main__":
    sys.exit(main())
