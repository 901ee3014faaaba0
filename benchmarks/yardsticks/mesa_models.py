"""The yardstick models in Mesa, one Agent object each. docs/speed.md defines them.

    python benchmarks/yardsticks/mesa_models.py MODEL N TICKS

They are written to be quick: the legacy grids, no agents for grass, and gc off. Those from
Schelling on draw their start from Mesa's own generator, and leave `rng` unused.
"""

from __future__ import annotations

import argparse
import gc
import json
import time
from collections import defaultdict
from math import cos, exp, hypot, pi, sin, sqrt
from statistics import fmean

import networkx as nx
import numpy as np
from astar_plain import HEADINGS, Rng
from mesa import Agent, Model
from mesa.space import MultiGrid, SingleGrid  # these move agents faster than mesa.discrete_space

Pos = tuple[int, int]
STEPS = [(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1) if x or y]


class LifeCell(Agent):
    def __init__(self, model: Life, alive: bool) -> None:
        super().__init__(model)
        self.alive = self.will_live = alive
        self.neighbours: list[LifeCell] = []

    def sense(self) -> None:
        n = 0
        for other in self.neighbours:
            if other.alive:
                n += 1
        self.will_live = n == 3 or (n == 2 and self.alive)

    def act(self) -> None:
        self.alive = self.will_live


class Life(Model):
    def __init__(self, n: int, rng: Rng) -> None:
        super().__init__(rng=1)
        side = round(sqrt(n))
        self.grid = SingleGrid(side, side, torus=True)
        for y in range(side):
            for x in range(side):
                self.grid.place_agent(LifeCell(self, rng.uniform() < 0.3), (x, y))
        for agent in self.agents:  # nothing moves, so look neighbours up once
            agent.neighbours = self.grid.get_neighbors(agent.pos, moore=True)

    def step(self) -> None:
        self.agents.do("sense")
        self.agents.do("act")

    def check(self) -> float:
        return fmean(agent.alive for agent in self.agents)


class Runner(Agent):
    def __init__(self, model: Runaway, heading: int) -> None:
        super().__init__(model)
        self.heading = heading
        self.granted: Pos | None = None

    def sense(self) -> None:
        self.granted = None
        (x, y), (dx, dy), grid = self.pos, HEADINGS[self.heading], self.model.grid
        ahead = (x + dx) % grid.width, (y + dy) % grid.height
        if grid.is_cell_empty(ahead):
            self.model.askers[ahead].append(self)

    def act(self) -> None:
        if self.granted is None:
            self.heading = (self.heading + 2) % 8
        else:
            self.model.grid.move_agent(self, self.granted)


class Runaway(Model):
    def __init__(self, n: int, rng: Rng) -> None:
        super().__init__(rng=1)
        side = round(sqrt(n / 0.1))
        self.grid = SingleGrid(side, side, torus=True)
        self.askers: defaultdict[Pos, list[Runner]] = defaultdict(list)
        while len(self.agents) < n:
            if self.grid.is_cell_empty(pos := (rng.below(side), rng.below(side))):
                self.grid.place_agent(Runner(self, rng.below(8)), pos)

    def step(self) -> None:
        self.askers.clear()
        self.agents.do("sense")
        for cell, askers in self.askers.items():
            winner = askers[0] if len(askers) == 1 else self.random.choice(askers)
            winner.granted = cell
        self.agents.do("act")

    def check(self) -> float:
        return fmean(agent.granted is None for agent in self.agents)


class Boid(Agent):
    def __init__(self, model: Boids, x: float, y: float, angle: float) -> None:
        super().__init__(model)
        self.x, self.y = x, y
        self.hx, self.hy = self.wish = cos(angle), sin(angle)
        self.seen = 0

    def sense(self, near: list[tuple[float, float, Boid]]) -> None:
        x, y, fx, fy, seen = self.x, self.y, 0.0, 0.0, 0
        for other_x, other_y, other in near:
            dx, dy = other_x - x, other_y - y
            if (d2 := dx * dx + dy * dy) < 100.0 and other is not self:
                pull = 0.03 - 0.015 if d2 < 4.0 else 0.03
                fx += pull * dx + 0.05 * other.hx
                fy += pull * dy + 0.05 * other.hy
                seen += 1
        self.seen = seen
        self.wish = self.hx + fx / (seen or 1), self.hy + fy / (seen or 1)

    def act(self) -> None:
        hx, hy = self.wish
        norm, side = hypot(hx, hy), self.model.side
        self.hx, self.hy = hx / norm, hy / norm
        self.x, self.y = (self.x + self.hx) % side, (self.y + self.hy) % side


class Boids(Model):
    """Mesa's ContinuousSpace measures every agent on every query, so this keeps its own bins."""

    def __init__(self, n: int, rng: Rng) -> None:
        super().__init__(rng=1)
        self.side = side = round(sqrt(n / 0.02))
        for _ in range(n):
            Boid(self, rng.uniform() * side, rng.uniform() * side, rng.uniform() * 2 * pi)

    def step(self) -> None:
        count = self.side // 10
        scale = count / self.side
        bins: defaultdict[int, list[Boid]] = defaultdict(list)
        for boid in self.agents:
            bins[int(boid.y * scale) % count * count + int(boid.x * scale) % count].append(boid)
        # For each row or column: the three around it, and their shift across the torus seam.
        around = [
            [(j % count, j // count * float(self.side)) for j in (i - 1, i, i + 1)]
            for i in range(count)
        ]
        for key in sorted(bins):
            near = [
                (other.x + shift_x, other.y + shift_y, other)
                for row, shift_y in around[key // count]
                for column, shift_x in around[key % count]
                for other in bins.get(row * count + column, ())
            ]
            for boid in bins[key]:
                boid.sense(near)
        self.agents.do("act")

    def check(self) -> float:
        return fmean(agent.seen for agent in self.agents)


def amplitude(x: float, y: float) -> float:
    x, y = pi * x, pi * y
    return abs(cos(2.0 * x) * cos(3.0 * y) - cos(3.0 * x) * cos(2.0 * y))


class Grain(Agent):
    def __init__(self, model: Chladni, x: float, y: float) -> None:
        super().__init__(model)
        self.x, self.y = x, y

    def step(self) -> None:
        kick, random = 0.05 * amplitude(self.x, self.y), self.model.random.random
        x = abs(self.x + (2.0 * random() - 1.0) * kick)
        y = abs(self.y + (2.0 * random() - 1.0) * kick)
        self.x, self.y = (2.0 - x if x > 1.0 else x), (2.0 - y if y > 1.0 else y)


class Chladni(Model):
    def __init__(self, n: int, rng: Rng) -> None:
        super().__init__(rng=1)
        for _ in range(n):
            Grain(self, rng.uniform(), rng.uniform())

    def step(self) -> None:
        self.agents.do("step")  # grains never sense each other, so one pass is synchronous

    def check(self) -> float:
        return fmean(amplitude(agent.x, agent.y) for agent in self.agents)


class Resident(Agent):
    def __init__(self, model: Schelling) -> None:
        super().__init__(model)
        self.group, self.happy = self.random.randint(0, 1), True

    def sense(self) -> None:
        model, alike = self.model, 0
        for other in model.grid.iter_neighbors(self.pos, moore=True):
            alike += other.group == self.group
        self.happy = alike >= 3
        if not self.happy:
            model.askers[model.free_cell()].append(self)


class Schelling(Model):
    def __init__(self, n: int, rng: Rng) -> None:
        super().__init__(rng=1)
        self.side = round(sqrt(n / 0.8))
        self.grid = SingleGrid(self.side, self.side, torus=True)
        for _ in range(n):
            self.grid.place_agent(Resident(self), self.free_cell())
        for agent in self.agents:  # fills Mesa's cache of neighbourhoods before the clock starts
            self.grid.get_neighborhood(agent.pos, moore=True)

    def free_cell(self) -> Pos:
        random, side = self.random.random, self.side
        while not self.grid.is_cell_empty(cell := (int(random() * side), int(random() * side))):
            pass
        return cell

    def step(self) -> None:
        self.askers = defaultdict(list)
        self.agents.do("sense")
        for cell, askers in self.askers.items():
            self.grid.move_agent(self.random.choice(askers), cell)

    def check(self) -> float:
        return sum(agent.happy for agent in self.agents) / len(self.agents)


class Animal(Agent):
    def __init__(self, model: WolfSheep, energy: float, pos: Pos) -> None:
        super().__init__(model)
        self.energy, self.fed, self.eaten, self.parent = energy, False, False, None
        model.grid.place_agent(self, pos)

    def act(self) -> None:
        model = self.model
        self.energy += self.MEAL * self.fed - 1
        self.fed = False
        if self.energy < 0 or self.eaten:
            model.grid.remove_agent(self)
            self.remove()
            return
        (x, y), (dx, dy) = self.pos, self.random.choice(STEPS)
        model.grid.move_agent(self, ((x + dx) % model.side, (y + dy) % model.side))
        if self.random.random() < self.FERTILITY:
            self.energy /= 2
            type(self)(model, self.energy, self.pos)


class Sheep(Animal):
    MEAL, FERTILITY = 4, 0.04

    def sense(self) -> None:
        x, y = self.pos
        if self.model.grown[x][y] <= self.model.tick:
            self.model.askers[self.pos].append(self)


class Wolf(Animal):
    MEAL, FERTILITY = 20, 0.05

    def sense(self) -> None:
        for other in self.model.grid[self.pos]:
            if isinstance(other, Sheep):
                self.model.askers[other].append(self)
                return


class WolfSheep(Model):
    def __init__(self, n: int, rng: Rng) -> None:
        super().__init__(rng=1)
        self.side = side = round(sqrt(n / 0.1))
        self.grid, self.tick = MultiGrid(side, side, torus=True), 0
        self.grown = [[0] * side for _ in range(side)]
        for cls, count, most in ((Sheep, n - n // 4, 8), (Wolf, n // 4, 40)):
            for _ in range(count):
                place = self.random.randrange(side), self.random.randrange(side)
                cls(self, self.random.uniform(1, most), place)

    def step(self) -> None:
        self.askers = defaultdict(list)
        self.agents.do("sense")
        for thing, askers in self.askers.items():
            (askers[0] if len(askers) == 1 else self.random.choice(askers)).fed = True
            if isinstance(thing, Sheep):
                thing.eaten = True
            else:
                self.grown[thing[0]][thing[1]] = self.tick + 30
        self.agents.do("act")
        self.tick += 1

    def check(self) -> float:
        return len(self.agents_by_type[Sheep]) / len(self.agents)


class Spin(Agent):
    def __init__(self, model: Ising) -> None:
        super().__init__(model)
        self.spin = self.random.choice((-1, 1))
        self.neighbours: list[Spin] = []

    def act(self) -> None:
        around = 0
        for other in self.neighbours:
            around += other.spin
        gain = 2 * self.spin * around
        if gain <= 0 or self.random.random() < exp(-gain / 2.0):
            self.spin = -self.spin


class Ising(Model):
    def __init__(self, n: int, rng: Rng) -> None:
        super().__init__(rng=1)
        side = round(sqrt(n))
        self.grid = SingleGrid(side, side, torus=True)
        for y in range(side):
            for x in range(side):
                self.grid.place_agent(Spin(self), (x, y))
        self.spins = list(self.agents)
        for agent in self.spins:  # nothing moves, so look neighbours up once
            agent.neighbours = self.grid.get_neighbors(agent.pos, moore=False)

    def step(self) -> None:
        self.agents.shuffle_do("act")
        self.magnetisation = abs(sum([each.spin for each in self.spins])) / len(self.spins)

    def check(self) -> float:
        return fmean(each.spin * fmean(n.spin for n in each.neighbours) for each in self.spins)


class Trader(Agent):
    def __init__(self, model: Exchange) -> None:
        super().__init__(model)
        self.money = 100.0

    def act(self) -> None:
        chance, other = self.random, self
        while other is self:
            other = chance.choice(self.model.traders)
        pot, share = self.money + other.money, chance.random()
        self.money, other.money = pot * share, pot * (1 - share)


class Exchange(Model):
    def __init__(self, n: int, rng: Rng) -> None:
        super().__init__(rng=1)
        self.traders = [Trader(self) for _ in range(n)]  # choosing from an AgentSet would copy it

    def step(self) -> None:
        self.agents.shuffle_do("act")
        self.total = sum([each.money for each in self.traders])

    def check(self) -> float:
        return fmean(each.money < 100 for each in self.traders)


class Village(Agent):
    def __init__(self, model: Axelrod) -> None:
        super().__init__(model)
        self.culture = [self.random.randrange(10) for _ in range(5)]
        self.neighbours: list[Village] = []
        self.colour = 0.0

    def act(self) -> None:
        chance, mine = self.random, self.culture
        theirs = chance.choice(self.neighbours).culture
        differ = [i for i in range(5) if mine[i] != theirs[i]]
        if differ and chance.random() < 1 - len(differ) / 5:
            i = chance.choice(differ)
            mine[i] = theirs[i]
        self.colour = hash(tuple(mine)) % 100 / 100


class Axelrod(Model):
    def __init__(self, n: int, rng: Rng) -> None:
        super().__init__(rng=1)
        side = round(sqrt(n))
        self.grid = SingleGrid(side, side, torus=False)
        for y in range(side):
            for x in range(side):
                self.grid.place_agent(Village(self), (x, y))
        for agent in self.agents:  # nothing moves, so look neighbours up once
            agent.neighbours = self.grid.get_neighbors(agent.pos, moore=False)

    def step(self) -> None:
        self.agents.shuffle_do("act")

    def check(self) -> float:
        pairs = ((each.culture, n.culture) for each in self.agents for n in each.neighbours)
        return fmean(a == b for pair in pairs for a, b in zip(*pair, strict=True))


class Learner(Agent):
    """Learners never meet, so they are on no grid."""

    MOVES = ((1, 0), (-1, 0), (0, 1), (0, -1))

    def __init__(self, model: QLearn) -> None:
        super().__init__(model)
        self.q: defaultdict[tuple[Pos, int], float] = defaultdict(float)
        self.meals = 0
        self.pos = self.random.randrange(10), self.random.randrange(10)

    def act(self) -> None:
        chance, q, s = self.random, self.q, self.pos
        if chance.random() < 0.1:
            a = chance.randrange(4)
        else:
            a = max(range(4), key=lambda a: (q[s, a], chance.random()))
        dx, dy = self.MOVES[a]
        x, y = s[0] + dx, s[1] + dy
        self.pos = s2 = (x, y) if 0 <= x < 10 and 0 <= y < 10 else s
        r = 1.0 if s2 == (7, 7) else 0.0
        q[s, a] += 0.5 * (r + 0.9 * max(q[s2, 0], q[s2, 1], q[s2, 2], q[s2, 3]) - q[s, a])
        if r:
            self.meals += 1
            self.pos = chance.randrange(10), chance.randrange(10)


class QLearn(Model):
    def __init__(self, n: int, rng: Rng) -> None:
        super().__init__(rng=1)
        for _ in range(n):
            Learner(self)

    def step(self) -> None:
        self.agents.do("act")

    def check(self) -> float:
        return fmean(each.meals for each in self.agents)


class Critter(Agent):
    """Critters meet only through the plants, so they are in no space."""

    def __init__(
        self, model: Neuro, x: float, y: float, angle: float, w1: np.ndarray, w2: np.ndarray
    ) -> None:
        super().__init__(model)
        self.x, self.y, self.angle, self.w1, self.w2 = x, y, angle, w1, w2
        self.energy = 10.0

    def act(self) -> None:
        model, x, y = self.model, self.x, self.y
        plants, side = model.plants, model.side
        seen = [
            plants[round(x + 2 * cos(a)) % side, round(y + 2 * sin(a)) % side]
            for a in (self.angle - pi / 4, self.angle, self.angle + pi / 4)
        ]
        turn, speed = np.tanh(self.w2 @ np.tanh(self.w1 @ np.array([*seen, 1]))).tolist()
        self.angle = angle = self.angle + pi / 4 * turn
        self.x = x = (x + cos(angle) * (speed + 1) / 2) % side
        self.y = y = (y + sin(angle) * (speed + 1) / 2) % side
        cell = round(x) % side, round(y) % side
        self.energy += plants.item(cell) - 0.25
        plants[cell] = 0
        if self.energy > 20:
            self.energy /= 2
            w1, w2 = (w + 0.1 * model.rng.standard_normal(w.shape) for w in (self.w1, self.w2))
            Critter(model, x, y, angle, w1, w2).energy = self.energy
        elif self.energy <= 0:
            self.remove()


class Neuro(Model):
    def __init__(self, n: int, rng: Rng) -> None:
        super().__init__(rng=1)
        self.side = side = round(sqrt(n * 3600 / 200))
        self.plants = np.ones((side, side))
        for _ in range(n):
            x, y, angle = (self.random.uniform(0, end) for end in (side, side, 2 * pi))
            Critter(self, x, y, angle, *map(self.rng.standard_normal, ((4, 4), (2, 4))))

    def step(self) -> None:
        self.agents.shuffle_do("act")
        self.plants[:] = np.minimum(self.plants + 0.02, 1)

    def check(self) -> float:
        return float(self.plants.mean())


class Host(Agent):
    def __init__(self, model: Virus, state: str) -> None:
        super().__init__(model)
        self.state = state
        self.neighbours: list[Host] = []

    def act(self) -> None:
        if self.state == "I":
            chance = self.random.random
            for other in self.neighbours:
                if other.state == "S" and chance() < 0.025:
                    other.state = "I"
            if chance() < 0.05:
                self.state = "R" if chance() < 0.05 else "S"


class Virus(Model):
    def __init__(self, n: int, rng: Rng) -> None:
        super().__init__(rng=1)
        hosts = [Host(self, "S" if index % 10 else "I") for index in range(n)]
        graph = nx.empty_graph(n)
        pairs = ((int(rng.uniform() * n), int(rng.uniform() * n)) for _ in range(3 * n))
        graph.add_edges_from((a, b) for a, b in pairs if a != b)
        for node, host in enumerate(hosts):  # the network is fixed, so look neighbours up once
            host.neighbours = [hosts[other] for other in graph[node]]

    def step(self) -> None:
        self.agents.shuffle_do("act")

    def check(self) -> float:
        return fmean(each.state == "I" for each in self.agents)


MODELS: dict[str, type[Model]] = {
    "life": Life,
    "runaway": Runaway,
    "boids": Boids,
    "chladni": Chladni,
    "schelling": Schelling,
    "wolf-sheep": WolfSheep,
    "ising": Ising,
    "exchange": Exchange,
    "axelrod": Axelrod,
    "qlearn": QLearn,
    "neuro": Neuro,
    "virus": Virus,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("n", type=int)
    parser.add_argument("ticks", type=int)
    args = parser.parse_args()
    if args.n < 20 or args.ticks < 1:
        parser.error("n must be at least 20 and ticks at least 1")
    gc.disable()  # ticks make no cycles, and rescanning millions of cells would only slow Mesa
    model = MODELS[args.model](args.n, Rng())
    steps, start = 0, time.process_time()
    for _ in range(args.ticks):
        steps += len(model.agents)
        model.step()
    seconds = time.process_time() - start
    result = {
        "model": args.model,
        "agents": len(model.agents),
        "ticks": args.ticks,
        "cpu_seconds": round(seconds, 6),
        "steps_per_second": round(steps / max(seconds, 1e-6)),
        "check": round(model.check(), 6),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
