"""The sound of a live world: one volume and one mute before every place its bleeps go."""

from __future__ import annotations

from contextlib import ExitStack, closing
from typing import Self

from numpy.typing import ArrayLike

from sandbox.sound.bleeps import AMP, BleepLimit
from sandbox.sound.drivers import Say, once
from sandbox.sound.outputs import osc_out
from sandbox.sound.outputs.midi_out import MidiOut
from sandbox.sound.outputs.osc_out import OscOut
from sandbox.sound.outputs.speakers import Speakers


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
        say = once(say)
        self._limit = BleepLimit()
        self._volume, self._muted = 1.0, False
        self._ports: list[OscOut | MidiOut] = []
        with ExitStack() as opened:
            for address, form in ((osc, osc_out.plain), (superdirt, osc_out.superdirt)):
                if address is not None:
                    self._ports.append(opened.enter_context(closing(OscOut(address, form, say))))
            if midi is not None:
                self._ports.append(opened.enter_context(closing(MidiOut(midi, say))))
            self._speakers = opened.enter_context(closing(Speakers(say))) if speakers else None
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def audible(self) -> bool:
        """False once bleeps are known to have nowhere to go."""
        return bool(self._ports or self._speakers and self._speakers.working)

    @property
    def volume(self) -> float:
        return self._volume

    @volume.setter
    def volume(self, volume: float) -> None:
        self._set_level(min(float(volume), 1.0) if volume > 0 else 0.0, self._muted)

    @property
    def muted(self) -> bool:
        return self._muted

    @muted.setter
    def muted(self, muted: bool) -> None:
        self._set_level(self._volume, bool(muted))

    def play(self, bleeps: ArrayLike, at: float) -> None:
        """Sound a tick's bleeps. `at` is the `time.monotonic()` at which the tick was due."""
        if self._muted or not self._volume:
            return
        admitted = self._limit.admit(bleeps, at)
        if not len(admitted):
            return
        if self._speakers:
            self._speakers.play(admitted, at)
        for port in self._ports:
            scaled = admitted.copy()
            scaled[:, AMP] *= self._volume
            port.play(scaled, at)

    def close(self) -> None:
        self._ports, self._speakers = [], None
        self._opened.close()

    def _set_level(self, volume: float, muted: bool) -> None:
        self._volume, self._muted = volume, muted
        if self._speakers:
            self._speakers.set_volume(0.0 if muted else volume)
