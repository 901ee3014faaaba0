"""The beat and the hold, on a small screen."""

from tui.driving import in_a_loop, viewing


@in_a_loop
async def test_the_beat_shows_with_a_tempo_and_the_hold_with_what_waits():
    async with viewing(size=(80, 24)) as view:
        assert "bpm" not in view.text
        await view.value("live.set_tempo(90, 2, 3); world.step(9)")
        await view.sees("90 bpm  bar 2.2 ○●○")
        await view.value("live.set_tempo(90, 1000, 4); live.hold(); world.rate = 2; live.resume()")
        await view.sees(" HOLD ")
        view.session.evaluate("world.add('rock', count=1)")
        await view.sees(" HOLD 1 ", "1.1 ●○○○")
        await view.keys("F")
        await view.sees("HOLD  1 change waits for the next bar", "bar 1.1 ●○○○")
        await view.keys("H")
        await view.loses("HOLD")
