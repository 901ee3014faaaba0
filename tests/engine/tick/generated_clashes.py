"""Random programs on ints, each as a behaviour and as steps for a plain model of the clash rule."""

import itertools
from collections import defaultdict
from types import SimpleNamespace

FIELDS, VARIABLES, CELLS, IDS = ("a", "b"), ("u", "v"), 5, 7


# A target is ("own", name), ("field", alias, name), ("cell", shift) or ("var", name).
def target(rng, aliases, own=0.25):
    if rng.random() < own:
        return ("own", rng.choice(FIELDS))
    if aliases and rng.random() < 0.7:
        return ("field", rng.choice(aliases), rng.choice(FIELDS))
    return ("cell", rng.randrange(CELLS)) if rng.random() < 0.7 else ("var", rng.choice(VARIABLES))


def block(rng, aliases, length, depth=0, reads=True):
    """Without `reads`, it reads only the agent's own fields."""
    steps, recent = [], []

    def pick():
        recent.append(rng.choice(recent) if recent and rng.random() < 0.4 else target(rng, aliases))
        return recent[-1]

    def value():
        if rng.random() < 0.5:
            return None, rng.randint(0, 3)
        return pick() if reads else ("own", rng.choice(FIELDS)), rng.randint(0, 2)

    odds = {"+=": 3, "-=": 2, "=": 2, "die": 0.3, "fault": 0.5, "kill": 0.8 * bool(aliases)}
    odds |= {"see": 3 * reads, "*=": 1 * reads, "if": 3 * (depth < 2), "with": 5 * (not aliases)}
    for op in rng.choices(list(odds), list(odds.values()), k=length):
        if op in ("+=", "-=", "=", "*="):
            steps.append((op, pick(), value()))
        elif op == "see":
            steps.append((op, pick()))
        elif op == "if":
            inner = [block(rng, aliases, n, depth + 1, reads) for n in (2, rng.randint(0, 1))]
            guard = value()
            if guard[0] and rng.random() < 0.5:
                inner[0].append(("-=", guard[0], (None, 1)))
            steps.append((op, guard, *inner))
        elif op == "with":
            inner = block(rng, ["p", "q"], rng.randint(1, 4), depth, reads)
            steps.append((op, rng.randrange(IDS), rng.randrange(IDS), inner))
        else:
            steps.append((op, rng.choice(aliases) if op == "kill" else None))
    return steps


def program(rng):
    sense = [("+=", target(rng, [], own=0), (None, 1))] if rng.random() < 0.2 else []
    act = block(rng, [], rng.randint(1, 4), reads=rng.random() < 0.85)
    return SimpleNamespace(sense=sense, act=act)


def spelled(where):
    match where:
        case ("own", name):
            return f"me.{name}"
        case ("field", alias, name):
            return f"{alias}.{name}"
        case ("cell", shift):
            return f"world.food[(me.key + {shift}) % {CELLS}]"
        case ("var", name):
            return f"world.vars.{name}"


def lines(steps):
    def amount(where, number):
        return f"{spelled(where)} % 5 + {number}" if where else f"{number}"

    def nested(steps):
        return [f"    {line}" for line in list(lines(steps)) or ["pass"]]

    for step in steps:
        match step:
            case ("+=" | "-=" | "=" | "*=" as op, where, value):
                yield f"{spelled(where)} {op} {amount(*value)}"
            case ("see", where):
                yield f"seen = (seen * 31 + {spelled(where)}) % 1000003"
            case ("if", value, yes, no):
                yield from [f"if ({amount(*value)} + me.key) % 2:", *nested(yes)]
                yield from ["else:", *nested(no)] if no else []
            case ("with", p, q, inner):
                yield f"p = world.agent(world.vars.first + (me.key + {p}) % {IDS})"
                yield f"q = world.agent(world.vars.first + (me.key // 3 + {q}) % {IDS})"
                yield from ["if p and q:", *nested(inner)]
            case ("kill", alias):
                yield f"{alias}.die()"
            case ("die", _):
                yield "me.die()"
            case ("fault", _):
                yield "seen += (me.key % 3) * 2**62 % 7"


def source(code):
    """The clock tells first runs from the others, and never clashes: it is changed, then read."""
    act = ["seen = 0", *lines(code.act), "world.vars.clock += 1"]
    act += ["me.log('ran', clock=world.vars.clock, seen=seen)"]
    functions = {"init": ["me.a = me.b = me.key = 0"], "sense": [*lines(code.sense)], "act": act}
    return "".join(
        f"def {name}(me, world):\n" + "".join(f"    {line}\n" for line in body)
        for name, body in functions.items()
        if body
    )


class ModelCall:
    """One agent's call. A thing is (id, field), ("cell", x) or ("var", name)."""

    def __init__(self, id, key, steps, state, alive, at_once):
        self.id, self.key, self.state, self.alive, self.at_once = id, key, state, alive, at_once
        self.own = state if at_once else dict(state)
        self.history, self.stores, self.sums = defaultdict(str), {}, defaultdict(int)
        self.kills, self.seen, self.aliases = set(), 0, {}
        self.run(steps)

    def thing(self, where):
        match where:
            case ("own", name):
                return self.id, name
            case ("field", alias, name):
                return self.aliases[alias], name
            case ("cell", shift):
                return "cell", (self.key + shift) % CELLS
        return where

    def read(self, where):
        if where[0] == "own":
            return self.own[self.thing(where)]
        self.history[self.thing(where)] += "r"
        return self.state[self.thing(where)]

    def change(self, where, amount, adds):
        thing = self.thing(where)
        if where[0] == "own" or self.at_once:
            self.own[thing] = self.own[thing] * adds + amount
            return
        self.history[thing] += "c"
        if adds:
            self.sums[thing] += amount
        else:
            self.stores[thing] = amount

    def amount(self, where, number):
        return self.read(where) % 5 + number if where else number

    def run(self, steps):
        for step in steps:
            match step:
                case ("+=" | "-=" | "=" as op, where, value):
                    self.change(where, self.amount(*value) * (-1 if op == "-=" else 1), op != "=")
                case ("*=", where, value):
                    self.change(where, self.read(where) * self.amount(*value), False)
                case ("see", where):
                    self.seen = (self.seen * 31 + self.read(where)) % 1000003
                case ("if", value, yes, no):
                    self.run(yes if (self.amount(*value) + self.key) % 2 else no)
                case ("with", p, q, inner):
                    self.aliases = {"p": (self.key + p) % IDS, "q": (self.key // 3 + q) % IDS}
                    if set(self.aliases.values()) <= self.alive | {self.id}:
                        self.run(inner)
                case ("kill" | "die", alias):
                    self.kill(self.aliases[alias] if alias else self.id, FIELDS if alias else ())
                case ("fault", _):
                    self.seen += (self.key % 3) * 2**62 % 7

    def kill(self, victim, fields):
        if self.at_once:
            self.alive.discard(victim)
        for name in fields:
            if "k" not in self.history[victim, name]:
                self.history[victim, name] += "k"
        self.kills.add(victim)


def own_reads(code):
    """The fields that a behaviour reads as `me.NAME`."""
    text = [line.partition(" = ")[2] or line for line in lines(code.act)]
    return [name for name in FIELDS if any(f"me.{name}" in line for line in text)]


def clashing(calls, codes, senses, state):
    """The ids of the calls that are taken back, judged from their first runs."""
    changers = defaultdict(set)
    for call in senses:
        for thing in call.sums:
            changers[thing].add("sense")
    for id, call in calls.items():
        for thing, history in call.history.items():
            if "c" in history or {"r", "k"} <= set(history):
                changers[thing].add(id)
        for name in FIELDS:
            spent = id in call.kills and name in own_reads(codes[id])
            if spent or call.own[id, name] != state[id, name]:
                changers[id, name].add("owner")  # even against its own call

    def clashes(id, call):
        for thing, history in call.history.items():
            if "r" not in history:
                continue
            # A kill is a change. One that comes before all the reads counts as coming last.
            if "k" in history[: history.index("r")]:
                history = history.replace("k", "") + "k"
            history = history.replace("k", "c")
            if "rc" in history and (changers[thing] - {id} or "cr" in history):
                return True
        rivals = [other for other in calls.values() if other is not call]
        return any(call.kills & other.kills - {id, other.id} for other in rivals)

    return {id for id, call in calls.items() if clashes(id, call)}


def landings(calls, senses, state):
    """Each state that these calls can leave: one for each way that the lotteries can go."""
    state, offers, sums = dict(state), defaultdict(set), defaultdict(int)
    for call in calls:
        state |= {(call.id, name): call.own[call.id, name] for name in FIELDS}
        for thing, value in call.stores.items():
            offers[thing].add(value)
    for call in [*senses, *calls]:
        for thing, amount in call.sums.items():
            sums[thing] += amount
    for winners in itertools.product(*offers.values()):
        landed = state | dict(zip(offers, winners, strict=True))
        yield {thing: value + sums[thing] for thing, value in landed.items()}
