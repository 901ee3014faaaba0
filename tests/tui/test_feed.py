"""Which frames the view shows at once, and which wait their turn."""

from types import SimpleNamespace

from tui.driving import in_a_loop

from sandbox.live.messages import Frame
from sandbox.picture.camera import Camera
from sandbox.tui import feed


@in_a_loop
async def test_the_answer_to_a_new_camera_overtakes_a_frame_that_was_on_its_way(monkeypatch):
    monkeypatch.setattr(feed, "FRAME_SECONDS", 1e6)
    session = SimpleNamespace(frame=Frame(tick=0), on_frame=[], on_news=[], news=[], look=id)
    session.take_frame = lambda: session.frame
    shown = []
    view = feed.Feed(session, lambda frame: shown.append(frame.tick), print)
    view.open(SimpleNamespace(call_later=lambda call: call()))
    view.look(Camera(trails=True))
    for tick, camera in enumerate([None, Camera(trails=True), Camera(trails=True)], 1):
        session.frame = Frame(tick=tick, camera=camera)
        session.on_frame[0]()
    assert shown == [0, 2]
