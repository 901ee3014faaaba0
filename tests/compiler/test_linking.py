"""Machine code works wherever in memory the linker has to put it."""

import os
import subprocess
import sys

import pytest

# Leaves only single pages free, gigabytes apart, as large arrays do in a long session.
SCATTERED = """
import ctypes, math, mmap
from sandbox.compiler.runtime.native import load

libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]

def reserve(size):
    return libc.mmap(None, size, 0, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0)

def scaled_sine(factor):
    return load(f'''
        declare double @sin(double)
        define i64 @entry(double %x) nounwind {{
            %sine = call double @sin(double %x)
            %scaled = fmul double %sine, {factor}.125
            %whole = fptosi double %scaled to i64
            ret i64 %whole
        }}''', ["double"])

scaled_sine(1)
APART, GAPS = 8 << 30, 16
start = reserve(APART * GAPS)
for _ in range(200_000):  # Linux fills the gaps above it first
    if reserve(mmap.PAGESIZE) < start:
        break
for gap in range(1, GAPS):
    libc.munmap(ctypes.c_void_p(start + gap * APART), mmap.PAGESIZE)
for factor in (1001, 2001, 3001):
    assert scaled_sine(factor).call(1.0) == int(math.sin(1.0) * (factor + 0.125))
"""
# Each of these has llvmlite answer as it does elsewhere.
WITHOUT_JIT_LINK = """
import llvmlite.binding as llvm

def create(use_jit_link=False, real=llvm.create_lljit_compiler):
    if use_jit_link:
        raise RuntimeError("JITLink is not currently available on Windows")
    return real()

llvm.create_lljit_compiler = create
"""
WITHOUT_FEATURES = """
import llvmlite.binding as llvm

def features():
    raise RuntimeError("failed to get host cpu features.")

llvm.get_host_cpu_features = features
"""
FLOCK = """
import sandbox

worlds = [sandbox.load("boids", seed=1, tier=tier) for tier in ("compiled", "interpreted")]
for world in worlds:
    world.step()
assert worlds[0].digest() == worlds[1].digest()
"""


def run(program, cache):
    environment = os.environ | {"SANDBOX_CACHE": str(cache)}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="relies on where Linux maps memory")
def test_code_reaches_its_constants_with_either_linker_and_one_cache(tmp_path):
    run(SCATTERED, tmp_path)
    run(WITHOUT_JIT_LINK + SCATTERED, tmp_path)


def test_a_world_compiles_where_llvm_offers_least(tmp_path):
    run(WITHOUT_JIT_LINK + WITHOUT_FEATURES + FLOCK, tmp_path)
