"""Two keys that mean one thing are refused, however they are spelt."""

import pytest
from cli.commanding import sandbox as command
from making import write

import sandbox
from sandbox.errors import InputError
from sandbox.formats.presets.reading import parse_settings


@pytest.fixture(autouse=True)
def _a_world(_in_a_workspace):
    for name in ("b", "c", "law"):
        write(name, "N = 1\nM = 1\n")
    write("w.toml", 'size = [4, 4]\nrules = "law"\n[kinds.b]\ncount = 1\n')


@pytest.mark.parametrize(
    "settings",
    [
        {"b.N": 1, "kinds.b.params.N": 3},
        {"b.params.N": 1, "b.N": 3},
        {"b.count": 1, "kinds.b.count": 3},
        {"law.N": 1, "rules.N": 3},
        {"params.N": 1, "law.N": 3},
        {"b.N": 1, "b.params": {"M": 3}},
        {"kinds.b": {"count": 2}, "b.N": 3},
        {"b.count": 1, "b.fill": True},
        {"b.at": [[1, 1]], "kinds.b.count": 0},
        {"b.behaviour": "b", "b.behavior": "c"},
        {"b.fields.color": "red", "b.fields.colour": "blue"},
        {"kinds.c.params.N": 1, "c.N": 2},
    ],
)
def test_they_are_refused_whether_set_or_varied(settings):
    (one, a), (other, b) = settings.items()
    with pytest.raises(InputError, match=f"--set {one} and --set {other} both"):
        sandbox.load("w.toml", set=settings)
    with pytest.raises(InputError, match=f"--vary {one} and --vary {other} both"):
        sandbox.sweep("w.toml", 1, vary={one: [a], other: [b]})
    with pytest.raises(InputError, match=f"--set {one} and --vary {other} both"):
        sandbox.sweep("w.toml", 1, vary={other: [b]}, set={one: a})


def test_so_are_they_for_a_snapshot_a_pattern_and_the_seed():
    sandbox.load("w.toml").save("s.npz")
    write("block.rle", "x = 2, y = 2\n2o$2o!\n")
    for world, settings in [
        ("s.npz", {"b.N": 1, "kinds.b.params.N": 3}),
        ("s.npz", {"law.N": 1, "params.N": 3}),
        ("block.rle", {"cell.BORN": [2], "cell.params.BORN": [3]}),
        ("w.toml", {"seed": 2}),
    ]:
        with pytest.raises(InputError, match="give one"):
            sandbox.load(world, seed=1, set=settings)
    with pytest.raises(InputError, match="given twice"):
        parse_settings(["b.N=1", "b.N = 2"])


def test_keys_that_agree_or_differ_in_meaning_are_taken():
    settings = {"b.N": 2, "b.params.N": 2, "law.N": 3, "b.count": 4, "b.fill": False, "seed": 1}
    world = sandbox.load("w.toml", seed=1, set=settings)
    assert (world.params("b").N, world.params("law").N, world.count()) == (2, 3, 4)


def test_the_command_exits_2_with_no_rows(tmp_path):
    vary = ["--vary", "b.N=1,2", "--vary", "kinds.b.params.N=3"]
    done = command(tmp_path, "sweep", "w.toml", "--ticks", 1, *vary)
    assert (done.returncode, done.stdout) == (2, "") and "both set kinds.b.params.N" in done.stderr
