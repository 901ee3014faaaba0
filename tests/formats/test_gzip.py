"""Patterns and maps that are packed."""

import gzip
from pathlib import Path

import pytest

import sandbox
from sandbox.errors import InputError

GLIDER = b"x = 3, y = 3, rule = B3/S23:T9,8\r\nbo$2bo$3o!\r\n"
MAZE = b"#####\n#   #\n#####\n"


@pytest.mark.parametrize(
    "name, text",
    [("a.rle", GLIDER), ("a.RLE", GLIDER), ("a", GLIDER), ("a.map", MAZE), ("a.txt", MAZE)],
)
def test_a_packed_file_is_the_plain_one(name, text):
    Path(name).write_bytes(text)
    Path(f"{name}.gz").write_bytes(gzip.compress(text))
    plain, packed = (sandbox.load(each, seed=1) for each in (name, f"{name}.gz"))
    assert (packed.digest(), repr(packed)) == (plain.digest(), repr(plain))


def test_reading_warns_of_no_open_file(recwarn):
    Path("glider.rle").write_bytes(GLIDER)
    sandbox.load("glider.rle")
    assert not [each for each in recwarn if "glider.rle" in str(each.message)]


def test_a_preset_and_a_stamp_may_name_one():
    Path("a.rle.gz").write_bytes(gzip.compress(GLIDER))
    Path("a.txt.gz").write_bytes(gzip.compress(MAZE))
    world = sandbox.World(map="a.txt.gz", worlds={"a": {"preset": "a.rle.gz", "at": [1, 1]}})
    inner = world.inner((1, 1))
    inner.stamp("a.rle.gz", at=(6, 5))
    assert (world.wall.sum(), inner.agents("cell").alive.sum()) == (12, 10)


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("a.rle.gz", gzip.compress(b"b" * 2**20) * 2000, "16 MB at most"),
        ("a.map.gz", gzip.compress(b"#" * 2**20) * 2000, "32 MB at most"),
        ("a.rle.gz", gzip.compress(GLIDER)[:-12], "not a whole gzip"),
        ("a.rle.gz", gzip.compress(GLIDER)[:12] + b"\xff" * 40, "not a whole gzip"),
        ("a.gz", GLIDER, "take .gz off"),
        ("a.mc.gz", gzip.compress(b"[M2] (golly)\n"), "macrocell"),
        ("a.toml.gz", gzip.compress(b"size = [3]"), "unpack this preset"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(name, content, cause):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=cause) as refusal:
        sandbox.load(name)
    assert refusal.value.file.endswith(name)
