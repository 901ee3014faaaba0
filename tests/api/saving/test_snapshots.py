"""Snapshots: everything is kept, and nothing else is taken for one."""

import errno
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from api.garden import BUG, digests, garden

import sandbox
from sandbox.api.world import engine_of
from sandbox.errors import InputError


def test_it_goes_on_as_the_unbroken_run_with_its_files_gone():
    world = garden()
    world.step(5)
    world.wall[3, 3] = True
    world.params("bug").STEP = 2.5
    world.vars.notes = {"best": world.agents("bug")[0], 2: [float("inf"), "é\ud800"]}

    def sense(me, world):
        me.intend(me.pos - me.heading)

    world.behaviour("bug").sense = sense
    world.step(2)
    world.save("kept.npz")
    for path in [*Path().glob("*.py"), *Path().glob("*.toml")]:
        path.unlink()
    back = sandbox.load("kept.npz")
    assert back.measures == world.measures
    assert back.params("bug").STEP == 2.5
    assert digests(back, 12) == digests(world, 12)


def test_it_reports_changed_files_and_a_reload_adopts_them():
    world = garden()
    world.save("kept.npz")
    Path("bug.py").write_text(BUG.replace("STEP = 1.0", "STEP = 7.0"))
    back = sandbox.load("kept.npz", tier="interpreted")
    assert any("bug.py has changed" in notice.text for notice in engine_of(back).notices)
    assert back.params("bug").STEP == 1.0
    back.reload()
    assert back.params("bug").STEP == 7.0


def test_numpy_opens_it_without_pickle():
    world = garden()
    world.save("kept.npz")
    with np.load("kept.npz", allow_pickle=False) as archive:
        arrays = dict(archive)
    assert json.loads(arrays["sandbox"].tobytes())["version"] == 2
    assert np.array_equal(arrays["kind0.pos"], world.agents("bug").pos)


def with_header(change):
    def spoil(arrays):
        header = json.loads(arrays["sandbox"].tobytes())
        change(header)
        arrays["sandbox"] = np.frombuffer(json.dumps(header).encode(), np.uint8)

    return spoil


class Bomb:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda arrays: arrays.pop("sandbox"), "not a sandbox snapshot"),
        (lambda arrays: arrays.pop("kind0.pos"), "damaged"),
        (lambda arrays: arrays.update({"kind0.id": arrays["kind0.id"][1:]}), "damaged"),
        (lambda arrays: arrays.update({"kind0.pos": arrays["kind0.pos"] + 99}), "damaged"),
        (lambda arrays: arrays.update({"kind0.id": np.array([Bomb()])}), "never loaded"),
        (with_header(lambda header: header.update(version=3)), "newer"),
        (with_header(lambda header: header["state"].pop("kinds")), "damaged"),
        (with_header(lambda header: header["state"].update(timeout=[1])), "timeout"),
        (with_header(lambda header: header["state"].update(tick=0.5)), "tick"),
        (with_header(lambda header: header["state"]["code"]["bug"].update(file=7)), "code"),
        (with_header(lambda header: header["state"]["spreading"].update(scent="ab")), "spreading"),
    ],
)
def test_refusals(spoil, cause):
    garden().save("kept.npz")
    with np.load("kept.npz") as archive:
        arrays = dict(archive)
    spoil(arrays)
    np.savez("bad.npz", **arrays)
    with pytest.raises(InputError, match=f"bad.npz.*{cause}"):
        sandbox.load("bad.npz")
    assert not Path("unpickled").exists()


def test_no_truncation_or_flipped_byte_gives_another_world():
    world = sandbox.World(size=[4, 4], seed=1, kinds={"stone": {"behaviour": "", "count": 3}})
    world.save("kept.npz")
    whole = Path("kept.npz").read_bytes()
    for at in range(0, len(whole), 7):
        Path("bad.npz").write_bytes(whole[:at])
        with pytest.raises(InputError, match="truncated"):
            sandbox.load("bad.npz")
        Path("bad.npz").write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            assert sandbox.load("bad.npz").digest() == world.digest()
        except InputError as error:
            assert error.file == "bad.npz"


def test_a_small_file_cannot_unpack_into_a_huge_one():
    claim = io.BytesIO()
    header = {"descr": "|u1", "fortran_order": False, "shape": (2**45,)}
    np.lib.format.write_array_header_1_0(claim, header)
    with zipfile.ZipFile("liar.npz", "w") as archive:
        archive.writestr("sandbox.npy", claim.getvalue())
    with pytest.raises(InputError, match="not as long as it claims"):
        sandbox.load("liar.npz")

    with zipfile.ZipFile("bomb.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sandbox.npy", claim.getvalue())
        archive.getinfo("sandbox.npy").file_size = 2**31
    with pytest.raises(InputError, match="would unpack to 2,048 MB"):
        sandbox.load("bomb.npz")


@pytest.mark.parametrize("name", ["kept.npz", "kept.toml", "kept.rle"])
def test_a_full_disk_leaves_the_old_file_whole(name, monkeypatch):
    world = sandbox.load("life", set={"size": [6, 6]}, tier="interpreted")
    world.save(name)
    old = Path(name).read_bytes()
    world.params("cell").BORN = (3, 6)

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left.*old file is as it was"):
        world.save(name)
    assert Path(name).read_bytes() == old
    assert os.listdir() == [name]


def test_a_kill_during_a_save_leaves_the_old_file_whole():
    world = garden()
    world.save("kept.npz")
    script = """
import os, numpy, sandbox
world = sandbox.load("kept.npz", tier="interpreted")
world.step()
write = numpy.lib.format.write_array
numpy.lib.format.write_array = lambda *given, **named: (write(*given, **named), os._exit(9))
world.save("kept.npz")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert sandbox.load("kept.npz").digest() == world.digest()


@pytest.mark.parametrize("name, cause", [("kept.json", "end the name"), ("no/a.npz", "no folder")])
def test_names_that_cannot_be_saved_to(name, cause):
    with pytest.raises(InputError, match=cause):
        sandbox.World(size=[3]).save(name)
