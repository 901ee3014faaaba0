"""The prompt while changes wait for the bar."""

from concurrent.futures import Future

from repl.keyboard import Keyboard

from sandbox.live.beat import beat_in_words
from sandbox.live.messages import Frame, Reply


class Holding(Keyboard):
    def ask_for_the_beat(self):
        future = Future()
        future.set_result(Reply(value={"hold": True}))
        return future


def test_entries_are_sent_as_they_are_typed_and_cancelled_together():
    keyboard = Holding()
    keyboard.unanswered = []
    keyboard.press("a = 1\r", 1, "b = 2\r", 1, "\x03", 1)
    assert keyboard.entries == ["a = 1", "b = 2"]
    assert [each.result(0).error for each in keyboard.unanswered] == ["cancelled"] * 2


def test_the_toolbars_words():
    assert beat_in_words(Frame()) == ""
    frame = Frame(tick=21, rate=8, has_tempo=True, hold=True, held=2)
    assert beat_in_words(frame) == "120 bpm   bar 2.2   hold: 2 changes wait for the next bar"
