"""Sweeps that version 1 left after their first run, beside the tables that it gave unbroken."""

import json
import shutil
from pathlib import Path

import pytest

import sandbox
from sandbox.cli.workspace import new
from sandbox.errors import InputError
from sandbox.experiments.bundle import Copy, pack
from sandbox.experiments.sweep.plan import make_plan
from sandbox.experiments.sweep.sweep import Outputs, carry_out
from sandbox.formats.workspace import BUNDLED, FORMAT_1, list_presets

STORED = Path(__file__).parent / "stored" / "resume-1"
SIDES = {"die.SIDES": [6, 20]}
HASHES = json.loads((STORED / "hashes.json").read_text())  # of each bundled world's files, then


@pytest.fixture(autouse=True)
def _copies(_in_a_workspace):
    shutil.copytree(STORED, ".", dirs_exist_ok=True)


def one_more_run(csv, ticks=2):
    def interrupt(done, total):
        raise KeyboardInterrupt

    plan = make_plan("dice.toml", ticks, 2, SIDES, {}, "auto", 1, [])
    with pytest.raises(KeyboardInterrupt):
        carry_out(plan, Outputs(csv), 1, None, print, interrupt)
    return json.loads(Path(f"{csv}.resume").read_text().splitlines()[0])["version"]


def test_it_ends_as_it_would_have_whatever_comes_between(capsys):
    assert one_more_run("dice.csv") == 1
    assert one_more_run("dice.csv", ticks=3) == 2  # a slip of the hand
    assert "starting afresh" in capsys.readouterr().out
    sandbox.sweep("dice.toml", 2, 2, SIDES, csv="dice.csv", jobs=1)
    said = capsys.readouterr().err
    assert "resuming after 2 of 4" in said and said.count("format 1") == 1
    assert Path("dice.csv").read_text() == Path("dice-whole.csv").read_text()


def test_a_pattern_stays_on_its_torus(capsys):
    sandbox.sweep("glider.rle", 100, 2, csv="glider.csv", jobs=1)
    assert "resuming after 1 of 2" in capsys.readouterr().err
    assert Path("glider.csv").read_text() == Path("glider-whole.csv").read_text()


@pytest.mark.parametrize(
    "world", ["ants", "bugs", "ecosystem", "flatland", "nested", "predators", "rats", "wolf-sheep"]
)
def test_a_bundled_world_goes_on_with_its_files_as_they_were(world, capsys):
    sandbox.sweep(world, 60, 2, csv=f"{world}.csv", jobs=1)
    assert "resuming after 1 of 2" in capsys.readouterr().err
    assert Path(f"{world}.csv").read_text() == Path(f"{world}-whole.csv").read_text()


def test_every_bundled_file_that_has_changed_is_kept():
    assert {world: pack(world, {}, {}, []).of_format_1().digest() for world in HASHES} == HASHES


def test_no_other_is_kept_and_none_is_listed():
    for folder in (BUNDLED / "behaviours", BUNDLED / "worlds"):
        for kept in (folder / FORMAT_1).rglob("*.*"):
            if kept.suffix != ".pyc":
                today = folder / kept.relative_to(folder / FORMAT_1)
                assert kept.read_bytes() != today.read_bytes()
    assert not any(FORMAT_1 in path.parts for _, _, path in list_presets())
    new(Path("garden"))
    assert not list(Path("garden").rglob(FORMAT_1))


def test_a_kept_preset_finds_the_map_that_it_found_then(capsys):
    Path("rats.txt").write_text("#.#\n")  # the bundled one comes first, being beside the preset
    sandbox.sweep("rats", 60, 2, csv="rats.csv", jobs=1)
    assert "resuming after 1 of 2" in capsys.readouterr().err
    assert Path("rats.csv").read_text() == Path("rats-whole.csv").read_text()


def test_a_cluster_is_sent_the_kept_files(tmp_path):
    older = pack("ants", {}, {}, []).of_format_1()
    sent = Copy(older, tmp_path / "worker").redirect({"settings": {}})
    kept = BUNDLED / "worlds" / FORMAT_1 / "ants.toml"
    assert Path(sent["world"]).read_bytes() == kept.read_bytes()


def test_one_of_a_newer_format_is_left_alone():
    newer = Path("dice.csv.resume").read_text().replace('"version":1', '"version":3')
    Path("dice.csv.resume").write_text(newer)
    with pytest.raises(InputError, match="format 3.*upgrade"):
        sandbox.sweep("dice.toml", 2, 2, SIDES, csv="dice.csv", jobs=1)
    assert Path("dice.csv.resume").read_text() == newer
