"""Where llvmlite cannot be installed, everything runs as Python, to the same results."""

import subprocess
import sys

import pytest

import sandbox

SCRIPT = """
import sys
sys.modules["llvmlite"] = None
import sandbox
world = sandbox.load(sys.argv[1], seed=3)
world.step(3)
print(world.digest())
"""


@pytest.mark.parametrize("name", ["runaway", "boids", "life", "bugs", "flatland", "wolf-sheep"])
def test_the_digest_is_the_same(name):
    world = sandbox.load(name, seed=3)
    world.step(3)
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT, name], text=True)
    assert printed.strip() == world.digest()
