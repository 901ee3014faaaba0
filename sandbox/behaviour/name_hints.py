"""Names that people try on an agent or the world, and what each is called here."""

from __future__ import annotations

# Calls on `me` whose names a field may take. That kind then lacks the call.
CALLS_OR_FIELDS = frozenset(
    {"sample", "shuffled", "poisson", "exponential", "become", "draw", "play"}
)
LINK_CALLS = frozenset({"link", "unlink", "linked", "link_to"})
CALLS_OR_FIELDS |= LINK_CALLS
# Calls on a `World` whose names a layer may take.
CALLS_OR_LAYERS = frozenset(
    {"links", "link_from", "graph", "add_link_kind", "histogram", "scatter", "fork", "trace"}
)


def _spread(hints: dict[str, str]) -> dict[str, str]:
    return {name: f"; {hint}" for names, hint in hints.items() for name in names.split()}


_ON_AN_AGENT = _spread(
    {axis: f"its place is .pos.{axis}" for axis in "xyz"}
    | {
        "position": "its place is .pos",
        "move move_to forward": "to move, set its pos, as in me.pos += me.random_direction()",
        "turn rotate": "keep a heading, and set me.heading = me.heading.turned(90)",
        "face face_xy towards": "set me.heading = me.offset(other).unit()",
        "kill remove destroy": "an agent ends with die()",
        "hatch reproduce clone": "an agent breeds with me.spawn()",
        "alive dead is_alive": "a field that holds an agent reads None once that agent has died",
        "shuffle": "me.shuffled(items) gives them in a new list",
        "n_of": "that is me.sample(items, n)",
        "one_of choices weighted_choice": "that is me.choice(items, weights=None)",
        "expovariate": "that is me.exponential(mean)",
        "link_neighbors link_neighbours": "that is me.linked()",
        "create_link_with create_link_to add_edge": "that is me.link(other)",
        "world model": "the world is the function's second argument",
    }
    | {name: f"that is world.{name}" for name in ("tick", "at", "all_at", "free", "path", "wrap")}
    | {
        name: f"only `me` has {name}(); of another agent you can read the fields that it has"
        for name in CALLS_OR_FIELDS
    }
)
_ON_THE_WORLD = _spread(
    {
        "width": "that is world.size.x",
        "height": "that is world.size.y",
        "time ticks steps": "that is world.tick",
        "run": "world.step(ticks) runs it",
        "load open": "sandbox.load(name) opens a world, and live.load(name) switches to one",
        "plot": "world.measure(name, value) plots a number against time",
        "hist": "that is world.histogram(name, values)",
        "trace": "an agent is traced from the prompt or a program, and a layer needs add_layer",
        "kinds": "printing the world shows its kinds",
    }
    | {name: f"that is me.{name}" for name in CALLS_OR_FIELDS}
)


def for_agent(name: str) -> str:
    """A hint to append to a message, or nothing."""
    return _ON_AN_AGENT.get(name, "")


def for_world(name: str) -> str:
    """A hint to append to a message, or nothing."""
    return _ON_THE_WORLD.get(name, "")
