"""The sound of a live world: one volume before every place that its sounds go."""

from __future__ import annotations

from contextlib import ExitStack, closing
from typing import Self

from sandbox.live.messages import Sounds
from sandbox.sound.drivers import Say, once
from sandbox.sound.outputs import osc_out
from sandbox.sound.outputs.midi_out import MidiOut
from sandbox.sound.outputs.osc_out import OscOut
from sandbox.sound.outputs.speakers import Speakers
from sandbox.sounds import scaled


class LiveSound:
    """`say` may be called from any thread.

    Make it before a view takes the terminal: stderr is shut while a MIDI driver starts.
    """

    def __init__(
        self,
        say: Say,
        speakers: bool = True,
        osc: str | None = None,
        superdirt: str | None = None,
        midi: str | None = None,
    ) -> None:
        repeating, say = say, once(say)  # a sample that is mended may break again
        self._ports: list[OscOut | MidiOut] = []
        with ExitStack() as opened:
            for address, form in ((osc, osc_out.plain), (superdirt, osc_out.superdirt)):
                if address is not None:
                    self._ports.append(opened.enter_context(closing(OscOut(address, form, say))))
            if midi is not None:
                self._ports.append(opened.enter_context(closing(MidiOut(midi, say))))
            self._speakers = Speakers(repeating) if speakers else None
            if self._speakers:
                opened.callback(self._speakers.close)
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def audible(self) -> bool:
        """False once sounds are known to have nowhere to go."""
        return bool(self._ports or self._speakers and self._speakers.working)

    def follow(self, sounds: Sounds) -> None:
        timed = sounds.timed if sounds.volume else []
        if speakers := self._speakers:
            speakers.set_volume(sounds.volume)
            speakers.set_levels(sounds.levels, sounds.due)
            if sounds.folders is not None:
                speakers.set_folders(sounds.folders)
            if timed:
                speakers.play(timed)
        for port in self._ports if timed else ():
            port.play(scaled(timed, sounds.levels, sounds.volume))

    def close(self) -> None:
        self._ports, self._speakers = [], None
        self._opened.close()
