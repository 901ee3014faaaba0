"""A running world's preset is opened for editing, and takes new kinds, without losing a file."""

import shutil
from pathlib import Path

import pytest
from live.living import ask, do, runs, see, until, walker

from sandbox.formats import skeletons
from sandbox.formats.workspace import BUNDLED

PRESET = Path("worlds/walk.toml")


@pytest.fixture(autouse=True)
def bare(file):
    for each in {*Path().iterdir(), *Path().glob("*/*")} - {Path("worlds"), Path("behaviours")}:
        if each not in (PRESET, Path("behaviours/walker.py")):
            shutil.rmtree(each) if each.is_dir() else each.unlink(missing_ok=True)


def arrives(session, kind, count=8):
    see(session, lambda frame: (kind, count) in [(row.name, row.count) for row in frame.kinds])


def refusal(session, *request):
    return session.do(*request).result(60).error


def told(session, text):
    until(lambda: any(text in news.text for news in session.news))


def append(path, text):
    Path(path).write_text(Path(path).read_text() + text)


def test_a_new_kind_joins_the_running_world_and_its_preset(session, file):
    before, names = PRESET.read_text(), ask(session, "world.agents('walker').name.tolist()")
    path = Path(do(session, "new_kind", "wisp"))
    assert (path, path.read_text()) == (file.with_name("wisp.py"), skeletons.behaviour())
    assert PRESET.read_text() == before + "\n[kinds.wisp]\ncount = 8\n"
    arrives(session, "wisp")
    assert ask(session, "world.agents('walker').name.tolist()") == names
    assert "already a kind" in refusal(session, "new_kind", "wisp")
    assert "keyword" in refusal(session, "new_kind", "for")


def test_a_new_kind_takes_the_behaviour_that_has_its_name(session, file):
    file.with_name("mine.py").write_text(walker(5))
    assert Path(do(session, "new_kind", "mine")).read_text() == walker(5)
    copy = Path(do(session, "new_kind", "runaway"))
    assert copy == file.with_name("runaway.py")
    assert copy.read_bytes() == (BUNDLED / "behaviours/runaway.py").read_bytes()
    arrives(session, "runaway")
    assert ask(session, "world.behaviour('runaway').file") == str(copy)


def test_a_preset_that_cannot_take_a_kind_is_left_alone(session, file):
    PRESET.write_text(text := "max_agents = 21\n" + PRESET.read_text())
    told(session, "applied walk.toml")
    assert "more than max_agents" in refusal(session, "new_kind", "wisp")
    PRESET.write_text(text := text + "cuont = 1\n")
    assert refusal(session, "new_kind", "wisp").startswith("worlds/walk.toml:10: unknown key")
    assert PRESET.read_text() == text and not file.with_name("wisp.py").exists()


def test_a_full_world_takes_a_kind_that_is_not_solid(session):
    Path("full.toml").write_text('size = [4, 4]\n[kinds.rock]\nbehaviour = ""\nfill = true\n')
    do(session, "load", "full.toml")
    do(session, "new_kind", "wisp")
    arrives(session, "wisp")


def test_a_bundled_preset_is_copied_and_the_copy_followed(session):
    original = (BUNDLED / "worlds/runaway.toml").read_bytes()
    do(session, "load", "runaway")
    path = Path(do(session, "preset_to_edit"))
    assert (path, path.read_bytes()) == (Path("worlds/runaway.toml").resolve(), original)
    append(path, '[kinds.rock]\nbehaviour = ""\ncount = 2\n')
    arrives(session, "rock", 2)

    edited = path.read_text()
    do(session, "load", str(BUNDLED / "worlds/runaway.toml"))
    do(session, "new_kind", "wisp")
    arrives(session, "wisp")
    assert path.read_text() == edited and "wisp" in path.with_stem("runaway_2").read_text()
    assert (BUNDLED / "worlds/runaway.toml").read_bytes() == original


@pytest.mark.parametrize(("opened", "name"), [(None, "world"), ("cellar.txt", "cellar")])
def test_a_world_with_no_preset_is_given_one(session, opened, name):
    Path("cellar.txt").write_text("########\n" + "#      #\n" * 4 + "########\n")
    do(session, "load", opened)
    ask(session, "_ = world.add('walker', 3)")
    do(session, "new_kind", "wisp")
    arrives(session, "wisp")
    state = "[*world.size, world.count('walker'), world.count('wisp'), int(world.wall.sum())]"
    running = ask(session, state)
    do(session, "load", name)
    assert ask(session, state) == running and running[2:4] == [3, 8]


def test_a_pattern_has_the_life_preset_and_takes_no_kind(session):
    Path("blinker.rle").write_text("x = 3, y = 1\n3o!\n")
    do(session, "load", "blinker.rle", None, {"size": [8, 8]})
    assert "only its cells" in refusal(session, "new_kind", "wisp")
    assert do(session, "preset_to_edit") == str(Path("worlds/life.toml").resolve())
    told(session, "every Life pattern runs in life.toml")


def test_a_snapshot_whose_preset_has_gone_writes_it_again(session):
    text = PRESET.read_text()
    ask(session, "world.save('old.npz'); live.load()")
    PRESET.unlink()
    do(session, "load", "old.npz")
    assert Path(do(session, "preset_to_edit")).read_text() == PRESET.read_text() == text
    do(session, "new_kind", "wisp")
    arrives(session, "wisp")


def test_a_nested_world_takes_a_kind_in_its_own_preset(session):
    Path("worlds/inn.toml").write_text("size = [8, 8]\n")
    ask(session, "world.nest(sandbox.load('inn'), (1, 1))")
    do(session, "new_kind", "wisp", [[1, 1]])
    until(lambda: ask(session, "world.inner((1, 1)).count()") == 8)
    assert "wisp" not in PRESET.read_text()


def test_a_presets_error_opens_the_file_that_would_mend_it(session, file):
    def opened():
        return Path(do(session, "file_to_show", "preset", None))

    text = PRESET.read_text()
    for mistake, sign in (("cuont = 1", "cuont"), ('[kinds.b]\nbehaviour = "walkr"', "walkr")):
        PRESET.write_text(text + mistake)
        see(session, lambda frame, sign=sign: any(sign in each.message for each in frame.errors))
        assert opened() == PRESET.resolve()
    PRESET.write_text(text + "[kinds.wisp]\ncount = 3\n")
    see(session, lambda frame: any("wisp.py" in each.message for each in frame.errors))
    assert opened() == file.with_name("wisp.py")
    arrives(session, "wisp", 3)
    runs(session, 0)
