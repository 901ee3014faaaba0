"""The benchmark models as sandbox worlds, each with the `check` value its yardstick reports."""

import math
import time
from pathlib import Path

import numpy as np
from yardsticks.astar_plain import Rng

import sandbox
from sandbox.api.world import engine_of

BEHAVIOURS = Path(__file__).parent / "behaviours"


def uniforms(count):
    """From the yardsticks' generator, so that both start from the same state."""
    rng = Rng()
    return np.array([rng.uniform() for _ in range(count)])


def file_of(kind):
    return next(BEHAVIOURS.rglob(f"{kind}.py"))


def world_of(kinds, **keys):
    kinds = {name: {"behaviour": str(file_of(name)), **how} for name, how in kinds.items()}
    return sandbox.World(seed=1, kinds=kinds, **keys)


def square(n, density):
    return [round(math.sqrt(n / density))] * 2


def life(n, **keys):
    world = world_of({"cell": {"fill": True}}, size=square(n, 1), **keys)
    world.agents().alive = uniforms(world.count()) < 0.3
    return world, lambda: world.agents().alive.mean()


def runaway(n, **keys):
    world = world_of({"runner": {"count": n}}, size=square(n, 0.1), **keys)

    def refused():
        before = world.agents().pos
        world.step()
        return (world.agents().pos == before).all(axis=1).mean()

    return world, refused


def boids(n, **keys):
    world = world_of({"boid": {"count": n}}, size=square(n, 0.02), space="continuous", **keys)
    x, y, turn = uniforms(3 * n).reshape(n, 3).T
    flock, angle = world.agents(), turn * 2 * math.pi
    flock.pos = np.column_stack([x, y]) * world.size.x
    flock.heading = np.column_stack([np.cos(angle), np.sin(angle)])
    return world, lambda: flock.seen.mean()


def chladni(n, **keys):
    world = world_of(
        {"grain": {"count": n}}, size=[1, 1], space="continuous", edges="closed", **keys
    )
    world.agents().pos = uniforms(2 * n).reshape(n, 2)

    def amplitude():
        x, y = np.pi * world.agents().pos.T
        return np.abs(np.cos(2 * x) * np.cos(3 * y) - np.cos(3 * x) * np.cos(2 * y)).mean()

    return world, amplitude


def schelling(n, **keys):
    world = world_of({"resident": {"count": n}}, size=square(n, 0.8), **keys)
    return world, lambda: world.agents().happy.mean()


def wolf_sheep(n, **keys):
    kinds = {"sheep": {"count": n - n // 4}, "wolf": {"count": n // 4}}
    world = world_of(
        kinds, size=square(n, 0.1), occupancy="multi", layers={"grown": {"initial": 0}}, **keys
    )
    return world, lambda: world.count("sheep") / world.count()


def termites(n, **keys):
    layers = {"chip": {"initial": False}}
    world = world_of(
        {"termite": {"count": n}}, size=square(n, 0.04), space="continuous", layers=layers, **keys
    )
    return world, lambda: world.chip.sum() + (world.agents().task != "search").sum()


def ising(n, **keys):
    world = world_of({"spin": {"fill": True}}, size=square(n, 1), **keys)

    def agreement():
        spins = world.agents().spin.reshape(world.size)
        return (spins * np.roll(spins, 1, axis=1)).mean()

    return world, agreement


def exchange(n, **keys):
    world = world_of({"trader": {"count": n}}, size=square(n, 0.5), **keys)
    return world, lambda: (world.agents().money < 100).mean()


def axelrod(n, **keys):
    world = world_of({"village": {"fill": True}}, size=square(n, 1), edges="closed", **keys)

    def likeness():
        cultures = np.array([list(each) for each in world.agents().culture])
        cultures = cultures.reshape(*world.size, -1)
        return (cultures[1:] == cultures[:-1]).mean()

    return world, likeness


def qlearn(n, **keys):
    keys |= {"edges": "closed", "occupancy": "multi", "layers": {"reward": {}}}
    world = world_of({"learner": {"count": n}}, size=[10, 10], **keys)
    return world, lambda: world.agents().meals.mean()


def neuro(n, **keys):
    keys |= {"space": "continuous", "layers": {"plants": {"initial": 1.0}}}
    world = world_of({"critter": {"count": n}}, size=square(n, 200 / 3600), **keys)
    return world, lambda: world.plants.mean()


def random_pairs(n, count):
    """Fewer than `count`, by the few that join a node to itself."""
    pairs = (uniforms(2 * count) * n).astype(int).reshape(count, 2)
    return pairs[pairs[:, 0] != pairs[:, 1]]


def virus(n, **keys):
    world = world_of({"host": {"count": n}}, size=square(n, 0.1), space="continuous", **keys)
    world.link_from(random_pairs(n, 3 * n), world.agents())
    return world, lambda: (world.agents().state == "I").mean()


def diffusion(n, **keys):
    """It has no agents, so its steps are cells'."""
    layers = {"scent": {"diffuse": 0.5, "decay": 0.01}}
    world = world_of({}, size=square(n, 1), layers=layers, **keys)
    world.scent[:] = np.random.default_rng(1).random(world.size)
    return world, lambda: world.scent.mean()


MODELS = {
    "boids": boids,
    "chladni": chladni,
    "runaway": runaway,
    "life": life,
    "schelling": schelling,
    "wolf-sheep": wolf_sheep,
    "termites": termites,
    "ising": ising,
    "exchange": exchange,
    "axelrod": axelrod,
    "qlearn": qlearn,
    "neuro": neuro,
    "virus": virus,
    "diffusion": diffusion,
}
WITH_BIRTHS = ("wolf-sheep", "neuro")  # whose agents are counted at each tick


def measure(name, n, ticks, threads=1, tier="compiled", repeats=3):
    """The best rate in agent-steps a second, by the wall clock, and the check value.

    Each repeat is a new world, through `world.step` with undo and rewind history as they come.
    Like the yardsticks it leaves out set-up, which here includes compiling.
    """
    best = 0.0
    for _ in range(repeats):
        world, check = MODELS[name](n, threads=threads, tier=tier)
        engine = engine_of(world)
        steps, began = 0, time.perf_counter() - engine.compile_seconds
        for together in [1] * ticks if name in WITH_BIRTHS else [ticks]:
            steps += together * (world.count() or math.prod(world.size))
            world.step(together)
        best = max(best, steps / (time.perf_counter() - engine.compile_seconds - began))
    return best, float(check())
