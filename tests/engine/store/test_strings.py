"""Strings that nothing holds are freed, and nobody can tell."""

import pytest
from making import either_tier, values, world_with

from sandbox.api.world import engine_of
from sandbox.engine.store.named.vocabulary import Vocabulary

WALKER = """
    from enum import Enum
    Mood = Enum("Mood", "CALM CROSS")
    def init(me, world):
        me.route, me.last, me.mood, me.word = "", [], Mood.CALM, ""
    def sense(me, world):
        me.route += "NESW"[(me.id + world.tick) % 4]
        me.last = [*me.last[-1:], {f"key {me.route}": ("in", f"a tuple {me.route}")}]
        me.colour = f"#{world.tick:06}"
        me.log(f"step {world.tick}", to=f"to {me.route}")
        world.vars.news = f"news {world.tick}"
        me.link(world.agent(1 - me.id), label=f"link {world.tick}")
    def act(me, world):
        me.word = "late" if world.tick > 20 else "early"
        me.mood = Mood.CROSS if world.tick > 20 else Mood.CALM
        if world.tick == 25:
            me.colour = me.route
"""


@either_tier
def test_a_world_that_frees_strings_every_tick_runs_as_one_that_never_does(tier, monkeypatch):
    def run(freeing):
        monkeypatch.setattr(Vocabulary, "is_heavy", freeing)
        world = world_with(WALKER, count=2, tier=tier)
        world.step(15)
        early = world.events
        world.rewind(10)
        world.step(25)
        assert values(world, "route") == [("NESW" * 9)[start : start + 30] for start in (0, 1)]
        seen = world.digest(), list(early), list(world.events), world.notices
        return seen, engine_of(world).inspection.strings

    (freed, few), (kept, many) = run(True), run(False)
    assert freed == kept and len(few) < 0.7 * len(many)
    assert any("NESW" in notice for notice in freed[-1])  # it is no colour


def test_text_that_grows_keeps_little_more_than_what_is_live():
    code = """
        def init(me, world):
            me.route = str(me.id)
        def act(me, world):
            me.route += "N" * 500
    """
    world = world_with(code, count=10)
    world.step(120)
    assert sum(map(len, values(world, "route"))) == pytest.approx(600_000, abs=20)
    assert sum(map(len, engine_of(world).inspection.strings)) < 5_000_000  # of 36,000,000 made
