"""A long-lived process gives back what it has freed."""

import platform
import subprocess
import sys

import pytest

FREES = """
import pathlib
from concurrent.futures import ThreadPoolExecutor
from sandbox.process.memory import collect_and_trim, use_one_heap

def resident():
    return int(pathlib.Path("/proc/self/statm").read_text().split()[1])

use_one_heap()
bytes(30_000_000)  # from now on, smaller blocks come from the heaps
empty = resident()
blocks = ThreadPoolExecutor().submit(lambda: [b"x" * 16_000_000]).result()
full = resident()
blocks.clear()
collect_and_trim()
print((resident() - empty) / (full - empty))
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="is about its heaps")
def test_pages_that_a_thread_used_go_back_to_the_system():
    assert float(subprocess.check_output([sys.executable, "-c", FREES])) < 0.5
