"""Random programs on stored containers, against plain Python and across tiers and threads."""

import pytest
from engine.containers.generated_containers import PlainWorld, program, spelt
from making import world_with

EVERYONE = ["me", "other", "world.vars"]


def follows_plain_python(code, tier, count=7, ticks=8):
    world, plain = world_with(code, count=count, tier=tier), PlainWorld(code, count)
    for _ in range(ticks):
        world.step()
        plain.step(world.vars.order[-count:])
        for agent, expected in zip(world.agents(), plain.agents, strict=True):
            assert (spelt(agent), agent.got) == (spelt(expected), expected.got), code
        assert spelt(world.vars) == spelt(plain.vars), code


def tiers_and_seeds(interpreted, compiled):
    pairs = [("interpreted", seed) for seed in interpreted] + [("compiled", s) for s in compiled]
    return pytest.mark.parametrize(("tier", "seed"), pairs)


@tiers_and_seeds(range(12), range(4))
def test_an_agents_own_containers_behave_as_pythons_do(tier, seed):
    follows_plain_python(program(seed, ["me"], lines=10), tier)


@tiers_and_seeds(range(16, 24), [19])
def test_in_a_round_so_do_everyones(tier, seed):
    follows_plain_python(program(seed, EVERYONE, mark="@one_at_a_time"), tier)


@pytest.mark.parametrize("seed", [28, 31])
def test_shared_containers_give_one_run_in_either_tier_on_any_threads(seed):
    code = program(seed, EVERYONE, lines=6)
    ways = [{"tier": "interpreted"}, {"tier": "compiled", "threads": 2}]
    worlds = [world_with(code, count=70, **way) for way in ways]
    for _ in range(4):
        for world in worlds:
            world.step()
        assert worlds[0].digest() == worlds[1].digest(), code
