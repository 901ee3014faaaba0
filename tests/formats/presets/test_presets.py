"""Reading presets, overriding their keys, and writing them back."""

import tomllib
from pathlib import Path

import msgspec
import numpy as np
import pytest

import sandbox
from sandbox.errors import InputError
from sandbox.formats.presets.reading import make_preset, parse_setting, read_preset
from sandbox.formats.presets.schema import KindSpec, LayerSpec
from sandbox.formats.presets.writing import write_recipe
from sandbox.formats.workspace import behaviour_folders, find_world, list_presets

GARDEN = '''\
# A garden. size = [1]
about = """Bugs
count = 3 # not a key"""
size = [8, 4]  # small
rules = "seasons"

[kinds.bug]  # the hero
count = 5
params = { TURN = 90, NAME = "a # b" }  # sharp

[kinds."old rock"]
behaviour = ""
at = [
    [1, 2],  # by the gate
    [3, 3],
]

[layers.scent]
decay = 0.01
'''


@pytest.fixture
def read(tmp_path):
    def read(text=GARDEN, **overrides):
        (tmp_path / "garden.toml").write_bytes(text.encode())
        return read_preset(tmp_path / "garden.toml", overrides).preset

    return read


def test_keys_and_defaults(read):
    preset = read()
    assert (preset.size, preset.space, preset.rate, preset.seed) == ([8, 4], "grid", 30, None)
    assert preset.kinds["bug"] == KindSpec(count=5, params={"TURN": 90, "NAME": "a # b"})
    assert preset.layers == {"scent": LayerSpec(decay=0.01)}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + GARDEN.replace("\n", "\r\n"),
        GARDEN.replace("\n", "\r").rstrip(),
        GARDEN.replace("count = 5", "count = 5e0").replace("behaviour", "behavior"),
        'space = "Grid"\nversion = 1\n' + GARDEN,
    ],
)
def test_as_people_type_it(read, text):
    assert read(text) == read()


@pytest.mark.parametrize(
    "old, new, line, cause",
    [
        ("size = [8, 4]", "szie = [8, 4]", 4, "unknown key 'szie'; did you mean 'size'"),
        ("count = 5", "Count = 5", 8, "did you mean 'count'"),
        ("[layers.scent]", "[layer.scent]", 18, "did you mean 'layers'"),
        ("count = 5", "seed = 5", 8, "top of the file"),
        ("count = 5", "SPEED = 5", 8, "params = { SPEED"),
        ("count = 5", 'count = "5"', 8, "kinds.bug.count must be a whole number"),
        ("count = 5", "count = true", 8, "whole number"),
        ("count = 5", "count = 2.5", 8, "whole number"),
        ("count = 5", "count =\xa05", 8, "no-break space"),
        ("count = 5", "count = -1", 8, "from 0"),
        ("count = 5", "count = 33", 8, "33 solid agents do not fit in 32 cells"),
        ("count = 5", "solid = false\ncount = 9_000_000", 9, "max_agents"),
        ("count = 5", "count = 5\nfill = true", 9, "both count and fill"),
        ("count = 5", 'symbols = "b"', 8, "need a map"),
        ("count = 5", "count = 5\ncount = 6", 9, "set twice"),
        ("[3, 3]", "[3, 4]", 15, "outside the world"),
        ("[3, 3]", "[3, nan]", 15, "outside the world"),
        ("[3, 3]", "[3]", 15, "2 dimensions"),
        ("[8, 4]", "[8, 0]", 4, "one to three whole numbers"),
        ("[8, 4]", "[2, 2, 2, 2]", 4, "one to three"),
        ("[8, 4]", "[2000000, 2000000]", 4, "2**40 cells"),
        ("size = [8, 4]", "", None, "needs a size"),
        ('rules = "seasons"', 'edges = "close"', 5, "did you mean 'closed'"),
        ('rules = "seasons"', "rate = nan", 5, "above 0"),
        ('rules = "seasons"', "version = 2\nnovelty = 1", 5, "newer"),
        ('"seasons"', "seasons", 5, "text needs straight quotes"),
        ("decay = 0.01", "decay = .01", 19, "a digit on each side"),
        ("decay = 0.01", "decay = 1.", 19, "a digit on each side"),
        ("[8, 4]", "(8, 4)", 4, "square brackets"),
        ('rules = "seasons"', "width = 8", 5, "size = [64, 32]"),
        ("[kinds.bug]", "[bug]", 7, "[kinds.bug]"),
        ("count = 5", 'colour = "red"', 8, "fields = { colour"),
        ('"seasons"', "[" * 5000, None, "nested too deeply"),
        ("count = 5", "a . 'b'." * 5000 + "c = 1", 8, "32 parts"),
        ("[kinds.bug]", "[[kinds.bug]]", 7, "must be a table"),
        ("decay = 0.01", "decay = 2", 19, "from 0 to 1"),
        ("[layers.scent]", "[layers.two-words]", 18, "cannot name"),
        ("decay = 0.01", '[worlds.den]\npreset = "life"', 19, "needs the key 'at'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_file_line_and_cause(read, old, new, line, cause):
    with pytest.raises(InputError) as refusal:
        read(GARDEN.replace(old, new))
    assert cause in refusal.value.message
    assert (Path(refusal.value.file).name, refusal.value.line) == ("garden.toml", line)


def test_overrides(read):
    settings = ["size=(9, 9)", "bug.TURN=.5", "seasons.LONG=True", "edges=closed"]
    preset = read(**dict(map(parse_setting, [*settings, "kinds.old rock.count=2"])))
    assert (preset.size, preset.edges, preset.params) == ([9, 9], "closed", {"LONG": True})
    assert preset.kinds["bug"].params == {"TURN": 0.5, "NAME": "a # b"}
    assert preset.kinds["old rock"] == KindSpec(behaviour="", count=2)


@pytest.mark.parametrize(
    "setting, cause",
    [
        ("sise=[4]", "did you mean 'size'"),
        ("bgu.TURN=1", "no kind or rules file"),
        ("kinds.bugs.count=1", "did you mean 'bug'"),
        ("kinds.bug.count=many", "whole number"),
        ("TURN=1", "bug.TURN"),
        ("size.x=1", "not a table"),
        ("size=[4,", "not a TOML value"),
        ("size", "KEY=VALUE"),
    ],
)
def test_a_bad_override_is_blamed_and_not_the_file(read, setting, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(**dict([parse_setting(setting)]))
    assert refusal.value.message.startswith("--set")
    assert refusal.value.line is None


def test_keys_from_python():
    keys = {"size": (4, np.int64(5)), "kinds": {"a": {"at": np.array([[1, 2]])}}}
    preset = make_preset(keys, {"a.N": 1}).preset
    assert (preset.size, preset.kinds["a"].at) == ([4, 5], [[1, 2]])
    assert "params" not in keys["kinds"]["a"]


def test_the_workspace_is_searched_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("worlds", "life"):
        Path(folder).mkdir()
    Path("worlds/life.toml").write_text('about = "Mine"\nsize = [3]')
    assert find_world("life") == Path("worlds/life.toml")
    assert ("life", "Mine", Path("worlds/life.toml")) in list_presets()
    assert behaviour_folders(Path("a/worlds/x.toml"))[:3] == [
        tmp_path / folder for folder in ("a/worlds", "a/behaviours", "behaviours")
    ]
    with pytest.raises(InputError, match="did you mean 'life'"):
        find_world("lif")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_writing_changes_only_what_differs(read, tmp_path, newline):
    preset = read(GARDEN.replace("\n", newline), **{"bug.TURN": 45, "size": [9, 4]})
    write_recipe(tmp_path / "garden.toml", preset)
    expected = GARDEN.replace("90", "45").replace("[8, 4]", "[9, 4]").replace("\n", newline)
    written = (tmp_path / "garden.toml").read_bytes().decode()
    assert written.replace(f"version = 1{newline}", "") == expected


@pytest.mark.parametrize(
    "text",
    [
        GARDEN,
        "# one\nsize = [8, 4]\nkinds.bug.count = 1 # two\nkinds.bug.params.TURN = 1\n",
        "size = [8, 4] # one\nkinds = { bug = { count = 1 } } # two",
        "size = [8]\n[kinds.bug]\nfill = true # one\n[layers.a] # two\n[kinds.bug.params]\nN = 1\n",
        "size = [8]\n# one\n[kinds.gone]\n# two\ncount = 1 # three\n[kinds.bug]\nparams = {}\n",
        "# nothing yet",
    ],
)
def test_any_layout_takes_any_preset_and_keeps_its_comments(read, tmp_path, text):
    changes = {"bug.TABLE": [{"a": [1.0]}], "seasons.N": 2, "kinds.ant.count": 1, "seed": 3}
    preset = read(**changes, **{"layers.flag.initial": False, "layers.n.initial": 0})
    path = tmp_path / "other.toml"
    path.write_text(text)
    write_recipe(path, preset)
    back = read_preset(path).preset
    assert msgspec.json.encode(back, order="sorted") == msgspec.json.encode(preset, order="sorted")
    assert list(back.kinds) == list(preset.kinds)
    for comment in ("# one", "# two", "# three", "# nothing yet", "# by the gate", "# sharp"):
        assert (comment in path.read_text()) == (comment in text)
    assert tomllib.loads(path.read_text())["version"] == 1


@pytest.mark.parametrize("text", ["size = [3 # half typed", '[project]\nname = "mine"\n'])
def test_what_is_not_a_preset_is_not_overwritten(read, tmp_path, text):
    (tmp_path / "other.toml").write_text(text)
    with pytest.raises(InputError, match="not overwritten"):
        write_recipe(tmp_path / "other.toml", read())
    assert (tmp_path / "other.toml").read_text() == text


@pytest.mark.parametrize("key", ["map", "rules", "kinds.bug.behaviour"])
def test_a_name_too_long_for_any_file_is_refused(key):
    with pytest.raises(InputError, match="there is no"):
        sandbox.load("bugs", set={key: "x" * 5000})


def test_a_whole_number_too_large_for_a_float_parameter_is_refused():
    Path("bug.py").write_text("STEP = 0.5\n")
    kinds = {"bug": {"behaviour": "bug.py", "params": {"STEP": 10**400}}}
    with pytest.raises(InputError, match="too large"):
        sandbox.World(size=[4], kinds=kinds)


def test_a_file_here_is_not_hidden_by_a_bundled_one_of_its_name():
    Path("bug.py").write_text("MINE = 1\n")
    world = sandbox.World(size=[4], kinds={"bug": {"behaviour": "bug.py"}})
    assert world.params("bug").MINE == 1
