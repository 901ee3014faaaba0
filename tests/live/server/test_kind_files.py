"""Editing a kind loses neither its running code nor any file."""

import shutil
from pathlib import Path

import pytest
from live.living import ask, do, runs, see, until, walker

from sandbox.formats.workspace import BUNDLED
from sandbox.live.client.session import Session
from sandbox.live.messages import Launch

TYPE = "def act(me, world):\n    me.mark = 7\nworld.behaviour({!r}).act = act"


@pytest.fixture(autouse=True)
def bare(file):
    for each in set(file.parent.iterdir()) - {file}:
        shutil.rmtree(each) if each.is_dir() else each.unlink()


def source(session, kind="walker"):
    return ask(session, f"world.behaviour({kind!r}).source")


def test_typed_code_goes_into_the_kinds_file_whose_text_is_kept(session, file):
    ask(session, TYPE.format("walker") + "\nworld.params('walker').STRIDE = 4")
    running = source(session)
    assert do(session, "file_to_show", "walker") == str(file) and file.read_text() == walker()
    do(session, "write_parameter", "walker", "STRIDE")
    assert file.read_text() == running.replace("STRIDE = 1", "STRIDE = 4")
    assert Path(f"{file}.1~").read_text() == walker()
    see(session, lambda frame: frame.parameters[0].in_file == "4")
    runs(session, 7)


def test_typed_code_with_no_file_does_not_take_a_file_that_is_in_the_way(session, file):
    ask(session, "world.add_kind('wisp')\n" + TYPE.format("wisp"))
    running, other = source(session, "wisp"), file.with_name("wisp.py")
    other.write_text("MINE = 1\n")
    path = Path(do(session, "editable", "wisp"))
    assert (path.name, path.read_text(), other.read_text()) == ("wisp_2.py", running, "MINE = 1\n")
    assert source(session, "wisp") == running
    assert do(session, "editable", "wisp") == str(path)


def test_typed_code_over_a_shared_or_bundled_file_gets_one_of_its_own(session, file):
    ask(session, "world.add_kind('twin', 'walker'); world.add_kind('scout', 'runaway')")
    for kind, name in (("twin", "twin.py"), ("scout", "runaway.py")):
        ask(session, TYPE.format(kind))
        running, path = source(session, kind), Path(do(session, "editable", kind))
        assert (path, path.read_text()) == (file.with_name(name), running)
    assert file.read_text() == source(session) == walker()
    assert "me.mark" not in (BUNDLED / "behaviours/runaway.py").read_text()


@pytest.mark.parametrize("kind", ["composer", "low"])
def test_all_that_run_or_import_a_bundled_file_turn_to_its_copy(session, file, kind):
    do(session, "load", "canon")
    file.with_name("echo.py").write_text("import imitator\n")
    ask(session, "world.add_kind('echo'); None")
    do(session, "file_to_show", kind)
    wanted = [str(file.with_name(f"{name}.py")) for name in ("composer", "imitator", "echo")]
    see(session, lambda frame: [e.path for e in frame.files if e.sort != "preset"] == wanted)


def test_a_save_that_was_set_aside_is_what_is_opened(session, file):
    ask(session, TYPE.format("walker"))
    file.write_text(walker("= ="))
    see(session, lambda frame: frame.errors)
    assert do(session, "editable", "walker") == str(file) and file.read_text() == walker("= =")


def snapshot_with_a_helper(session, file):
    file.with_name("aid.py").write_text("MARK = 3\n")
    file.write_text(text := "import aid\n" + walker("aid.MARK"))
    runs(session, 3)
    ask(session, "world.save('old.npz'); live.load()")
    return text


def test_a_snapshot_whose_files_are_gone_offers_its_own_code(session, file):
    text = snapshot_with_a_helper(session, file)
    shutil.rmtree(file.parent)
    do(session, "load", "old.npz")
    assert do(session, "editable", "walker") == str(file)
    assert (file.read_text(), file.with_name("aid.py").read_text()) == (text, "MARK = 3\n")
    file.with_name("aid.py").write_text("MARK = 4\n")
    runs(session, 4)


@pytest.mark.parametrize(
    ("changed", "expected"), [("walker.py", "walker_2.py"), ("aid.py", "walker_2/walker.py")]
)
def test_an_old_snapshots_code_goes_beside_the_newer_files(session, file, changed, expected):
    text = snapshot_with_a_helper(session, file)
    newer = file.with_name(changed)
    newer.write_text(newer_text := newer.read_text() + "MARK = 9\n")
    do(session, "load", "old.npz")
    path = Path(do(session, "editable", "walker"))
    assert (path, path.read_text(), newer.read_text()) == (file.parent / expected, text, newer_text)
    until(lambda: any(expected in news.text for news in session.news))
    path.write_text(text.replace("aid.MARK", "aid.MARK + 2"))
    runs(session, 5)


def test_a_nested_worlds_kind_opens_its_own_file(session, file):
    file.with_name("other.py").write_text(walker(6))
    ask(session, "inner = sandbox.load('walk'); inner.set_behaviour('walker', 'other')")
    ask(session, "world.nest(inner, (1, 1))")
    assert do(session, "file_to_edit", "walker", [[1, 1]]) == str(file.with_name("other.py"))
    file.with_name("other.py").write_text(walker("= ="))
    see(session, lambda frame: frame.errors)
    assert do(session, "file_to_edit", "walker", None) == str(file.with_name("other.py"))
    assert do(session, "file_to_edit", "walker", []) == str(file)


def test_a_replays_code_goes_beside_the_newer_file(workspace):
    file = workspace / "behaviours/walker.py"
    with Session(Launch("walk", record_as="gig", paused=True, tier="interpreted")) as session:
        do(session, "step", 3)
        file.write_text(walker(8))
        see(session, lambda frame: frame.kinds[0].version == 2)
        ask(session, "live.load('sessions/gig'); live.seek(1)")
        path = Path(do(session, "editable", "walker"))
    assert (path.name, path.read_text(), file.read_text()) == ("walker_2.py", walker(), walker(8))


def test_a_kind_that_its_preset_gives_no_behaviour_is_told_how_to_keep_one(session, file):
    Path("idle.toml").write_text('size = [9, 9]\n[kinds.idler]\ncount = 2\nbehaviour = ""\n')
    do(session, "load", "idle.toml")
    ask(session, TYPE.format("idler"))
    assert "me.mark = 7" in Path(do(session, "editable", "idler")).read_text()
    until(lambda: any("save the world as a recipe" in news.text for news in session.news))
    ask(session, "world.save('idle.toml')")
    do(session, "load", "idle.toml")
    assert "me.mark = 7" in source(session, "idler")


def drums(code):
    with Session(Launch("drums", record=False, paused=True, tier="interpreted")) as session:
        return code(session)


def test_what_is_written_for_one_kind_of_a_shared_file_holds_for_it_alone_next_time():
    kinds = "hat", "rim", "snare", "tom", "kick"
    values = f"[(world.params(k).STROKES, world.params(k).SWING) for k in {kinds}]"
    expected = [(12, 0.1), (5, 0.1), (2, 0.1), (2, 0.1), (3, 0.3)]

    def perform(session):
        ask(session, "world.params('hat').STROKES = 12; world.params('kick').SWING = 0.3")
        do(session, "write_parameter", "hat", "STROKES")
        do(session, "write_parameter", "kick", "SWING")
        until(lambda: any("applied drums.toml" in news.text for news in [*session.news]))
        assert ask(session, values) == expected
        do(session, "evaluate_for", "rim", "ROLL = 0.75")
        return do(session, "file_to_show", "rim")

    assert Path(drums(perform)).name == "rim.py"
    again = drums(lambda session: ask(session, f"{values}, world.params('rim').ROLL"))
    assert again == (expected, 0.75)
