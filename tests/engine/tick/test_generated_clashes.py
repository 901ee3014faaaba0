"""Who is taken back, what each call sees and what is left, against a plain model of the rule."""

import random

import pytest
from engine.tick.generated_clashes import (
    CELLS,
    FIELDS,
    IDS,
    VARIABLES,
    ModelCall,
    clashing,
    landings,
    program,
    source,
)
from making import write

import sandbox
from sandbox.api.world import engine_of


@pytest.mark.parametrize("seed", range(24))
def test_interpreted_calls_clash_as_the_model_says(seed):
    check(seed, "interpreted")


@pytest.mark.parametrize("seed", range(40, 43))
def test_compiled_calls_clash_as_the_model_says(seed):
    check(seed, "compiled")


def check(seed, tier):
    rng = random.Random(seed)
    kinds = {kind: program(rng) for kind in ["bug", "moth"][: rng.randint(1, 2)]}
    for kind, code in kinds.items():
        print(write(kind, source(code)).read_text())
    keys = {"size": [CELLS], "occupancy": "multi", "kinds": {kind: {} for kind in kinds}}
    world = sandbox.World(seed=seed, tier=tier, **keys)
    world.add_layer("food", 0)
    for _ in range(12):
        world.clear()
        agents = [world.add(rng.choice(list(kinds)))[0] for _ in range(rng.randint(2, IDS))]
        for agent in agents:
            agent.a, agent.b, agent.key = rng.randrange(4), rng.randrange(4), rng.randrange(60)
        world.food[:] = [rng.randrange(4) for _ in range(CELLS)]
        world.vars.u, world.vars.v = rng.randrange(4), rng.randrange(4)
        world.vars.clock, world.vars.first = 0, agents[0].id
        check_tick(world, {id: kinds[agent.kind] for id, agent in enumerate(agents)})


def state_of(world):
    state = {("cell", x): int(value) for x, value in enumerate(world.food)}
    state |= {("var", name): getattr(world.vars, name) for name in VARIABLES}
    for agent in world.agents():
        state |= {(agent.id - world.vars.first, name): getattr(agent, name) for name in FIELDS}
    return state


def check_tick(world, codes):
    first, state, keys = world.vars.first, state_of(world), world.agents().key.tolist()
    print(world.tick, keys, [agent.kind for agent in world.agents()], state)
    world.step()
    ran = [e for e in world.events if e["event"] == "ran" and e["tick"] == world.tick]
    order = [e["id"] - first for e in sorted(ran, key=lambda e: e["clock"]) if e["clock"]]
    seen, after = {e["id"] - first: e["seen"] for e in ran}, state_of(world)
    survivors = {agent.id - first for agent in world.agents()}
    assert len(seen) == len(ran) == world.vars.clock

    senses = [ModelCall(id, keys[id], codes[id].sense, state, set(codes), False) for id in codes]
    calls = {id: ModelCall(id, keys[id], codes[id].act, state, set(codes), False) for id in codes}
    again = clashing(calls, codes, senses, state)
    kept = [call for id, call in calls.items() if id not in again]
    assert {e["id"] - first for e in ran if not e["clock"]} == set(codes) - again
    reported = {id - first for each in engine_of(world).inspection.reruns() for id in each.ids}
    assert set(order) <= reported <= again

    def outcome(state):
        alive = set(codes).difference(*(call.kills for call in kept))
        saw = {call.id: call.seen for call in kept}
        for id in order:
            if id in alive:
                saw[id] = ModelCall(id, keys[id], codes[id].act, state, alive, True).seen
        assert not (again - set(order)) & survivors
        return alive, saw, {k: v for k, v in state.items() if k[0] not in set(codes) - alive}

    assert (survivors, seen, after) in map(outcome, landings(kept, senses, state))
