"""`@button`: what may have it, and what pressing one does."""

from pathlib import Path

import pytest
from live.living import ask, do, enter, see, walker

import sandbox
from sandbox.api.check import check
from sandbox.live.client.session import Session
from sandbox.live.messages import Button, Launch

IMPORT = "from sandbox import button\n"
BUTTONS = """
PRESSES = []


@button
def go(world):
    world.agents("walker").age = 1000 * STRIDE
    PRESSES.append(world.tick)
    print("aged", world.count())
    return len(PRESSES)


@button()
def spoil(world):
    world.add("walker", 5)
    1 / 0


@button
def note(world):
    PRESSES.append(0)
    raise ValueError("no")


@button
def hang(world):
    world.add("walker", 5)
    while True:
        pass
"""


def test_a_press_is_whole_or_nothing_follows_saves_and_is_replayed(file):
    text = IMPORT + walker() + BUTTONS
    file.write_text(text)
    Path("behaviours/law.py").write_text(f"{IMPORT}@button\ndef go(world):\n    return 'law'\n")
    with Session(Launch("walk", paused=True, settings={"rules": "law"})) as session:
        names = [each.name for each in see(session, lambda frame: frame.buttons).buttons]
        assert sorted(names) == ["go", "go", "hang", "note", "spoil"]
        ask(session, "world.step(2); world.params('walker').STRIDE = 2; live.timeout = 0.2")
        assert do(session, "press", "go", "walker") == "1"
        assert session.news[-1].text == "go: aged 20\n1"
        for name, line in (("spoil", "    1 / 0"), ("note", '    raise ValueError("no")')):
            assert session.do("press", name, "walker").result(60).error
            (problem,) = see(session, lambda frame: frame.errors).errors
            assert (problem.file, problem.line) == (str(file), text.split("\n").index(line) + 1)
        assert "longer than 0.2 s" in session.do("press", "hang").result(60).error
        assert ask(
            session, "live.timeout = None; world.count(), int(world.agents().age.min())"
        ) == (
            20,
            2000,
        )
        assert ask(session, "live.press('go', 'walker'), live.press('go', 'rules')") == (2, "law")
        assert "say which" in enter(session, "live.press('go')").error
        assert "did you mean 'spoil'" in enter(session, "live.press('spoilt')").error
        file.write_text(f"{IMPORT}{walker()}@button\ndef cull(world):\n    world.agents().mark = 7")
        see(session, lambda frame: Button("walker", "cull") in frame.buttons and not frame.errors)
        do(session, "press", "cull")
        digest = ask(session, "world.step(3); world.digest()")
        recording = see(session, lambda frame: frame.tick == 5).recording
    with Session(Launch(recording, replay_to=5)) as replay:
        assert ask(replay, "world.digest()") == digest
        assert any("button: cull" in news.text for news in replay.news)


def loaded(text):
    Path("thing.py").write_text(text)
    return sandbox.World(size=[8, 8], kinds={"thing": {"behaviour": "thing.py", "count": 1}})


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("@button\ndef stir(world): pass", 1, "from sandbox import button"),
        (IMPORT + "@button('Stir')\ndef stir(world): pass", 2, "write just @button"),
        (IMPORT + "@button(label='x')\ndef stir(world): pass", 2, "write just @button"),
        (IMPORT + "@button\ndef stir(): pass", 2, "def stir(world):"),
        (IMPORT + "@button\ndef stir(me, world): pass", 2, "def stir(world):"),
        (IMPORT + "@button\ndef stir(world): yield", 2, "plain function"),
        (IMPORT + "@button\ndef act(me, world): pass", 3, "cannot be a button"),
        ("from sandbox import *\n@button\n@one_at_a_time\ndef eat(me, w): pass", 4, "cannot be"),
        (IMPORT + "def setup(world):\n  @button\n  def stir(world): pass", 4, "not inside setup"),
        ("import sandbox\nclass A:\n  @sandbox.button\n  def stir(w): pass", 4, "not inside A"),
    ],
)
def test_a_wrong_use_is_refused_at_its_line(text, line, words):
    with pytest.raises(sandbox.BehaviourError) as raised:
        loaded(text)
    assert (raised.value.line, words in raised.value.message) == (line, True), raised.value


@pytest.mark.parametrize(
    ("text", "buttons"),
    [
        (IMPORT + walker() + BUTTONS, "go, spoil, note, hang"),
        (f"{IMPORT}{walker()}@button\ndef setup(world): pass\nagain = setup", "setup"),
        (f"{IMPORT}{walker()}def hide(f): return lambda w: f(w)\n@hide\n@button\ndef s(w): 0", "s"),
        (f"{walker()}def button(f): return f\n@button\ndef s(world):\n @button\n def t(): 0", ""),
    ],
)
def test_buttons_are_found_and_leave_the_kind_compiled(text, buttons):
    Path("thing.py").write_text(text)
    found = check(Path("thing.py"))
    assert (found.errors, found.tier) == ([], "compiled")
    assert found.notices == [f"buttons, not pressed: {buttons}"] * bool(buttons)
