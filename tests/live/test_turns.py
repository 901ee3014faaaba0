"""Rounds and calls that run again, in a world that is saved, typed at, rewound and recorded."""

from pathlib import Path

import pytest
from live.living import ask, do, enter, see, until

import sandbox
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch

TRADER = """\
from sandbox import one_at_a_time
def init(me, world):
    me.money = 100
def act(me, world):
    other = me.choice(world.agents("trader"))
    pot = me.money + other.money
    me.money = pot // 3
    other.money = pot - pot // 3
"""
MARKED = TRADER.replace("def act", "@one_at_a_time\ndef act")
TYPED = """\
@one_at_a_time
def trade(me, world):
    other = me.choice(world.agents("trader"))
    me.money, other.money = other.money, me.money
world.behaviour("trader").trade = trade
"""
TOTAL = "int(world.agents('trader').money.sum())"


@pytest.fixture
def market():
    Path("trader.py").write_text(TRADER)
    Path("w.toml").write_text("size = [9, 9]\nseed = 1\nrate = 100\n[kinds.trader]\ncount = 30\n")
    with Session(Launch("w.toml", paused=True)) as session:
        yield session


def digest_at(tick):
    world = sandbox.load("w.toml", tier="interpreted")
    world.step(tick)
    return world.digest()


def test_leaving_a_tick_whose_calls_are_yet_to_run_again(market):
    ways_out = [
        lambda: ask(market, "world.tick"),
        lambda: do(market, "set_field", 0, "money", str(money)),
        lambda: Path("trader.py").write_text(TRADER + "SAVED = 1\n"),
        lambda: do(market, "seek", 1),
    ]
    do(market, "step", 2)
    money = ask(market, "world.agent(0).money")
    for leave in ways_out:
        for _ in range(3):
            do(market, "phase")
        assert see(market, lambda frame: frame.phase == "act").phase_reruns[0].line == 8
        leave()
        frame = see(market, lambda frame: frame.phase is None)
        assert not frame.phase_reruns
        assert ask(market, "world.digest()") == digest_at(frame.tick)
    do(market, "step", 4)
    assert ask(market, "world.digest()") == digest_at(5)


def test_rounds_come_and_go_while_it_runs_and_then_replay(market):
    def runs_with(rounds):
        tick = see(market, lambda frame: frame.kinds[0].rounds == rounds).tick
        frame = see(market, lambda frame: frame.tick > tick + 3)
        assert bool(frame.reruns) == ("act" not in rounds)
        assert ask(market, TOTAL) == 3000

    do(market, "resume")
    for text, rounds in ((TRADER, []), (MARKED, ["act"]), (TRADER, [])):
        Path("trader.py").write_text(text)
        runs_with(rounds)
    ask(market, TYPED)
    runs_with(["trade"])
    assert enter(market, "world.behaviour('trader').trade = None; 1 / 0").error
    runs_with(["trade"])

    digest = ask(market, "world.pause(); world.digest()")
    assert ask(market, "world.rewind(3); world.step(3); world.digest()") == digest
    do(market, "reset")
    do(market, "undo")
    assert ask(market, "world.digest()") == digest
    recording = see(market, lambda frame: frame.recording).recording
    do(market, "load", recording)
    do(market, "resume")
    until(lambda: any("recording ends here" in news.text for news in list(market.news)))
    assert ask(market, "world.digest()") == digest
    assert not [news.text for news in list(market.news) if news.level == "error"]
