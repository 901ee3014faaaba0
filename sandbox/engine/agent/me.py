"""`me`: what an agent can ask, see, do and leave to chance."""

from __future__ import annotations

import math
from typing import Any

from sandbox.behaviour.runtime import AnyAgent
from sandbox.compiler.runtime.lanes import is_in_lanes
from sandbox.compiler.runtime.markers import compiling, declare, is_inner_row
from sandbox.engine.agent.agents import Other, RowAgent
from sandbox.engine.agent.chance import Chance
from sandbox.engine.agent.outbox import check_pan_and_delay
from sandbox.engine.store import claims
from sandbox.engine.store.effects import BECOME, CLAIMS, LOG
from sandbox.engine.store.roster import ASKED, GRANTED, RANKED
from sandbox.sounds import WAVES
from sandbox.space.chance import Occasion
from sandbox.space.geometry import whole_area
from sandbox.space.vec import Vec

LOOKS_AROUND = "looks around"  # a fact about a program
_SENSE = int(Occasion.SENSE)
_WAVE_NUMBERS: dict[str, int] = {name: number for number, name in enumerate(WAVES)}


class Me(Chance):
    """The agent whose code is running. It sees its own writes at once."""

    __slots__ = ()
    _is_me = True

    @property
    def pos(self) -> Vec:
        """Its place. Setting it is a move, which is settled at update."""
        return self._space.read(self._roster.next, self._row)

    @pos.setter
    def pos(self, place: Any) -> None: ...  # `__setattr__` does it

    def _move(self, place: Any) -> None:
        self._context.outbox.move_self(self, self._destination(place))

    def _destination(self, given: Any) -> Vec:
        place = self._space.place(given)
        if self._space.grid and (compiling() or place is not given):
            self._context.mistakes.move(self.pos, given, place)
        return place

    # Asking

    def _asking(self, priority: float) -> float:
        if self._clock.phase != _SENSE:
            raise RuntimeError("intend() and claim() belong in sense(); act() learns what was won")
        if priority != priority:
            raise ValueError("a priority cannot be nan")
        return priority + 0.0

    def intend(self, place: Any, priority: float = 0) -> None:
        """In `sense`, ask for a place. The highest priority wins, then a lottery."""
        roster, row, space = self._roster, self._row, self._space
        if rank := self._asking(priority):
            roster.priority[row] = rank
        self._kind.may_ask()
        space.write(roster.wish, row, self._destination(place))
        roster.standing[row] = ASKED | RANKED if rank else ASKED

    @property
    def granted(self) -> bool:
        """Whether it won the place it intended."""
        return self._roster.standing[self._row] & GRANTED != 0

    @property
    def intended(self) -> Any:
        """The place it asked for, or None."""
        if self._roster.standing[self._row] & ASKED:
            return self._space.read(self._roster.wish, self._row)
        return None

    @property
    def blocker(self) -> Any:
        """The agent that has, or has just won, the place it was refused; or None."""
        space, row = self._space, self._row
        if (
            not self._kind.takes_room
            or self._roster.standing[row] & (ASKED | GRANTED) != ASKED
            or self._clock.phase == _SENSE
        ):
            return None
        wish = space.read(self._roster.wish, row)
        holder = 0 if space.refuses(wish) else self._context.cells.holder(space.number_of(wish))
        return self._context.agent_at(abs(holder) - 1)

    def _thing(self, wanted: Any) -> int:
        if wanted is None:
            return claims.NOTHING
        if isinstance(wanted, AnyAgent):
            return 2 * wanted.id + 1
        place = self._space.place(wanted)
        return claims.NOTHING if self._space.refuses(place) else 2 * self._space.number_of(place)

    def claim(self, *things: Any, priority: float = 0) -> None:
        """In `sense`, ask for agents or places: all of them or none."""
        worker, rank = self._worker, self._asking(priority)
        worker.may_claim()
        worker.counters[CLAIMS] += 1
        log, call = worker.claims, worker.counters[CLAIMS] << claims.PART_BITS | len(things)
        for thing in things:
            at = log.add(self._thing(thing)) - 1
            log.words[at + claims.CLAIMANT], log.words[at + claims.CALL] = self.id, call
            log.reals[at + claims.PRIORITY] = rank

    def won(self, thing: Any) -> bool:
        """Whether its claim on an agent or place succeeded."""
        return self._context.claims.winner(self._thing(thing)) == self.id

    @property
    def claimed_by(self) -> Any:
        """The agent that won this one, or None."""
        return self._context.agent(self._context.claims.winner(2 * self.id + 1))

    # Looking

    def offset(self, to: Any) -> Vec:
        """The shortest way from here to an agent or a place."""
        if isinstance(to, Other):
            return self._space.between(self._roster.next, self._row, self._roster.pos, to._row)
        return RowAgent.offset(self, to)

    def _here(self) -> Vec:
        """It may have put itself beyond a closed edge, where no index reaches."""
        return self.pos if self._space.wraps or is_inner_row() else self._space.clamped(self.pos)

    def neighbours(self, kind: str | None = None, area: int = 1) -> list[Any]:
        """The others in the cube of cells around it, its own cell included."""
        return self._context.group(kind).neighbours(self, self._here(), whole_area(area))

    neighbors = neighbours

    def within(self, radius: float, kind: str | None = None) -> list[Any]:
        """The others at that distance or less."""
        if isinstance(radius, str):
            raise TypeError(f"the radius comes first, as in me.within(5, {radius!r})")
        if is_in_lanes():
            return self._context.group(kind).within_lanes(self._here(), radius)
        declare(LOOKS_AROUND)
        return self._context.group(kind).within(self._here(), radius)

    def nearest(self, kind: str | None = None, radius: float | None = None) -> Any:
        """The closest other agent, or None."""
        return self._context.group(kind).nearest(self._here(), radius)

    # Doing

    def spawn(self, kind: str | None = None, at: Any = None, **fields: Any) -> None:
        """Give birth at update. Its own kind inherits its fields; another runs `init`."""
        self._context.outbox.spawn(
            self, self._kind if kind is None else self._context.kind(kind), at, **fields
        )

    def become(self, kind: str) -> None:
        """It finishes this tick, and is then of that kind, with its id, place and fields."""
        self._worker.note(BECOME, self._context.kind(kind).number)

    def link(self, other: Any, kind: str = "link", **fields: Any) -> None:
        """Link to that agent at update, if it has not already, and set these fields of the link."""
        self._context.links(kind).link(self, other, **fields)

    def unlink(self, other: Any, kind: str = "link") -> None:
        """Remove its link to that agent at update, if it has one."""
        self._context.links(kind).unlink(self, other)

    def bleep(
        self,
        freq: float,
        amp: float = 0.5,
        length: float = 0.1,
        wave: str = "sine",
        pan: float | None = None,
        delay: float = 0,
    ) -> None:
        """Sound a note: Hz, loudness from 0 to 1, and seconds. `delay` is in ticks."""
        number = _WAVE_NUMBERS.get(wave)
        if number is None:
            raise ValueError(f"a wave is one of {', '.join(WAVES)}, not {wave!r}")
        if isinstance(freq, str):
            raise TypeError(f"a bleep's pitch is in Hz; sandbox.note({freq!r}) gives a note's")
        if not (math.isfinite(freq) and math.isfinite(amp) and math.isfinite(length)):
            raise ValueError("a bleep's pitch, loudness and length must be finite")
        check_pan_and_delay(pan, delay)
        if self._clock.hearing:
            self._context.outbox.sound(self, -1 - number, freq, amp, length, pan, delay)

    def play(
        self,
        name: str,
        n: float = 0,
        gain: float = 1,
        speed: float = 1,
        pan: float | None = None,
        delay: float = 0,
        **more: Any,
    ) -> None:
        """Play samples/NAME.wav, or the nth file of samples/NAME/. `delay` is in ticks."""
        if not isinstance(name, str):
            raise TypeError(
                f"play takes a sample's name, as in me.play('bd'), not {name!r}; "
                "me.bleep sounds a pitch"
            )
        if not (math.isfinite(n) and math.isfinite(gain) and math.isfinite(speed)):
            raise ValueError("a sample's n, gain and speed must be finite")
        check_pan_and_delay(pan, delay)
        outbox, hearing = self._context.outbox, self._clock.hearing
        if hearing:
            outbox.sound(self, self._context.strings.code(name), speed, gain, n, pan, delay)
        for key, value in more.items():
            outbox.sample_value(key, value, hearing)

    def draw(self, to: Any, colour: Any = None, color: Any = None) -> None:
        """Show a line to an agent or a place, for this tick. By default it has its own colour."""
        self._context.outbox.line(self, to, color if colour is None else colour)

    def log(self, event: str, /, **values: Any) -> None:
        """Add to `world.events`."""
        if not isinstance(event, str):
            raise TypeError(f"an event is named by a string, as in me.log('ate', amount={event!r})")
        at = self._worker.note(LOG, self._kind.number)
        self._worker.words[at] = self._context.strings.code(event)
        for name, value in values.items():
            self._context.outbox.log_value(name, value)
