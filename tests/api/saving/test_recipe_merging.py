"""A recipe saved over a preset that someone has edited, or that is another world's."""

import tomllib
from pathlib import Path

import pytest
from making import write

import sandbox
from sandbox.errors import InputError

PRESET = """\
size = [9, 9]  # small
seed = 1
edges = "Closed"

[kinds.bug]
count = 3
params = { TURN = 90, PACE = 2 }

[kinds.rock]
behaviour = ""
count = 2
"""


@pytest.fixture(autouse=True)
def _files(_in_a_workspace):
    write("bug", "TURN = 1.0\nPACE = 1\nHUE = 0\n")
    write("moth", "WINGS = 2\n")
    write("w.toml", PRESET)


def load(name="w.toml", **keys):
    return sandbox.load(name, tier="interpreted", **keys)


def edit(old, new, name="w.toml"):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new, 1))


def table(name="w.toml"):
    return tomllib.loads(Path(name).read_text())


EDITS = [
    ("count = 3", "count = 7"),
    ("count = 3", "fill = true"),
    ("count = 3", "cuont = 7"),  # set aside
    ("[9, 9]", "[12, 9]"),
    ("seed = 1", "seed = 5"),
    ("seed = 1", ""),
    ("seed = 1", "seed = 1\nrate = 12"),
    ('"Closed"', '"wrap"'),
    ("TURN = 90", "TURN = 120"),
    ("TURN = 90, ", ""),
    ("PACE = 2", "PACE = 2, NONE_SUCH = 1"),  # set aside
    ('[kinds.rock]\nbehaviour = ""\ncount = 2\n', ""),
    ("[kinds.rock]", "[layers.heat]\ndecay = 0.5\n[kinds.moth]\ncount = 1\n[kinds.rock]"),
]


@pytest.mark.parametrize("how", ["unseen", "reloaded", "snapshot"])
@pytest.mark.parametrize("old, new", EDITS)
def test_an_edit_and_the_worlds_own_change_both_stay(old, new, how):
    world = load()
    world.params("bug").HUE = 4
    world.save("then.npz")
    edit(old, new)
    expected = table() | {"version": 1}
    if how == "reloaded":
        world.reload()
    elif how == "snapshot":
        world = load("then.npz")
    for hue in (4, 5):  # nor does a second save take the edit back
        world.params("bug").HUE = expected["kinds"]["bug"]["params"]["HUE"] = hue
        world.save("w.toml")
        assert table() == expected
    assert "# small" in Path("w.toml").read_text()
    assert "The world saved here" not in Path("w.toml").read_text()


def test_an_edit_that_a_save_kept_still_reaches_the_world():
    world = load()
    edit("TURN = 90", "TURN = 120")
    world.params("bug").HUE = 4
    world.save("w.toml")
    world.reload()
    assert (world.params("bug").TURN, world.params("bug").HUE) == (120, 4)


def test_a_value_set_after_an_edit_was_applied_is_the_newer():
    world = load()
    edit("TURN = 90", "TURN = 120")
    world.reload()
    world.params("bug").TURN = 45
    world.save("w.toml")
    assert load().params("bug").TURN == 45


@pytest.mark.parametrize("reloaded", [False, True])
@pytest.mark.parametrize(
    "settings, old, new, ours",
    [
        ({"bug.TURN": 45}, "TURN = 90", "TURN = 120", "kinds.bug.params.TURN = 45"),
        ({"bug.count": 5}, "count = 3", "at = [[1, 1]]", "kinds.bug.count = 5"),
        ({"seed": 8}, "seed = 1", "seed = 5", "seed = 8"),
    ],
)
def test_where_both_changed_a_key_the_file_wins_and_the_other_is_noted(
    settings, old, new, ours, reloaded
):
    world = load(set=settings)
    edit(old, new)
    expected = table() | {"version": 1}
    if reloaded:
        world.reload()
    world.save("w.toml")
    assert table() == expected
    assert f"# The world saved here had {ours}" in Path("w.toml").read_text()
    assert any(f"the world has {ours}" in each for each in world.notices)


def test_parameters_are_not_handed_to_a_behaviour_that_lacks_them():
    world = load()
    world.params("bug").HUE = 4
    edit("params = { TURN = 90, PACE = 2 }", 'behaviour = "moth"')
    world.save("w.toml")
    assert load().params("bug").WINGS == 2


def test_what_cannot_be_merged_leaves_the_file_alone():
    world = load(set={"bug.count": 70})
    world.wall[0, :] = True
    for old, new, cause in [("[9, 9]", "[4, 4]", "do not fit"), ("[4, 4]", "[4,", "mend this")]:
        edit(old, new)
        before = Path("w.toml").read_bytes()
        with pytest.raises(InputError, match=f"not overwritten.*{cause}"):
            world.save("w.toml")
        assert Path("w.toml").read_bytes() == before
        assert not list(Path().glob("*.map"))


def test_a_recipe_saved_again_merges_with_edits_to_the_last():
    world = load()
    world.save("tuned.toml")
    edit("count = 3", "count = 7", "tuned.toml")
    world.params("bug").HUE = 4
    world.save("tuned.toml")
    back = load("tuned.toml")
    assert (back.count("bug"), back.params("bug").HUE) == (7, 4)
    assert not list(Path().glob("*.bak"))


def test_another_preset_is_kept_as_a_copy():
    world, texts = load(), ["size = [4]\n[kinds.moth]\ncount = 1\n", "size = [5]\n"]
    for text in texts:
        write("other.toml", text)
        load().save("other.toml")
        assert load("other.toml").digest() == world.digest()
    assert [Path(f"other{n}.toml.bak").read_text() for n in ("", "-2")] == texts
    world.save("other.toml")  # nothing of it is lost this time
    assert len(list(Path().glob("*.bak"))) == 2
