"""Machine code that is no longer used gives its memory back."""

import subprocess
import sys

import pytest

# Below the public interface, where a thousand loads take a second and not minutes.
LOADS = """
import gc, pathlib
from sandbox.compiler.runtime.native import load

def answering(number):
    return load(f"define i64 @entry() {{ ret i64 {number} }}", [])

def pages():
    return int(pathlib.Path("/proc/self/statm").read_text().split()[1])

first = answering(1)
for count in range(600):
    if count == 100:
        before = pages()
    assert answering(2).call() == 2
grown = pages() - before
gc.collect()
print(first.call(), grown * 4096)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_loading_again_and_again_keeps_only_the_code_in_use():
    answer, grown = map(int, subprocess.check_output([sys.executable, "-c", LOADS]).split())
    assert answer == 1
    assert grown < 1e6
