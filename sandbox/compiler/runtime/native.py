"""LLVM IR to code that can be called, through a cache on disk."""

from __future__ import annotations

import ctypes
import hashlib
import importlib.util
import itertools
import os
import threading
import weakref
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from sandbox.files import cache_folder, replacing

MOST_CACHED = 2000  # object files, of some 5 KB each
LIBRARIES_A_LINKER = 16
VECTORISED = "; vectorised"  # as the first line of a module. Most loops are too short to gain.
_loaded: weakref.WeakValueDictionary[str, Native] = weakref.WeakValueDictionary()
_library_numbers = itertools.count()
_lock = threading.RLock()  # a target machine serves one thread at a time


@cache
def available() -> bool:
    return importlib.util.find_spec("llvmlite") is not None


class Native:
    """The function `entry` of a module. Its code is freed with this object and its `call`."""

    def __init__(self, image: bytes, parameters: list[str], rough: bool) -> None:
        llvm, number = _toolchain()[0], next(_library_numbers)
        linker = _linker(llvm, number // LIBRARIES_A_LINKER)
        library = llvm.JITLibraryBuilder().add_object_img(image).add_current_process()
        tracker = library.export_symbol("entry").link(linker, f"library{number}")
        self.rough, self.parameters = rough, parameters
        self.name: str | None = None  # by which any process can `find` it
        self._as_parameter_ = tracker["entry"]
        types = {"ptr": ctypes.c_void_p, "i64": ctypes.c_int64, "double": ctypes.c_double}
        signature = ctypes.CFUNCTYPE(ctypes.c_int64, *(types[each] for each in parameters))
        self.call = signature(self._as_parameter_)
        # Not attributes: in a cycle, the linker might be collected before its library.
        weakref.finalize(self.call, _unload, tracker, linker).atexit = False


def load(ir: str, parameters: list[str], hurry: bool = False, name: str | None = None) -> Native:
    """In a `hurry`, code that is not in the cache is left unoptimised: ready sooner, but slower.

    With a `name` that no other code could have, any process can `find` it without its IR.
    """
    llvm, machines, _ = _toolchain()
    key = _key(ir)
    if not name and (native := _loaded.get(key)):
        return native
    image = read_cached(ir)
    rough = hurry and image is None
    if image is None:
        with _lock:
            image = _compile(llvm, machines[rough], ir, optimise=not rough)
        if not rough:
            write_cached(ir, image)
    native = Native(image, parameters, rough)
    if rough:
        return native
    native = _loaded.setdefault(key, native)
    if name:
        write_cached(name, image)
        native.name = name
    return native


def find(name: str, parameters: list[str]) -> Native | None:
    if (image := read_cached(name)) is None:
        return None
    native = Native(image, parameters, rough=False)
    native.name = name
    return native


def _key(text: str) -> str:
    return hashlib.sha256((_toolchain()[2] + text).encode()).hexdigest()[:40]


@lru_cache(maxsize=1)
def _linker(llvm: Any, generation: int) -> Any:
    """A linker keeps 10 KB of each library it ever had, so each serves a few and goes with them."""
    return llvm.create_lljit_compiler(use_jit_link=_has_jit_link(llvm))


@cache
def _has_jit_link(llvm: Any) -> bool:
    """JITLink keeps a library in one block of memory. llvmlite lacks it on Windows."""
    try:
        llvm.create_lljit_compiler(use_jit_link=True).close()
    except RuntimeError:
        return False
    return True


def _unload(tracker: Any, linker: Any) -> None:
    tracker.close()


@cache
def processor_features() -> str:
    """As "+avx2,-avx512f". Where LLVM cannot list them, the processor's name implies them."""
    import llvmlite.binding as llvm

    try:
        return llvm.get_host_cpu_features().flatten()
    except RuntimeError:
        return ""


def architecture() -> str:
    return _toolchain()[1][0].triple.partition("-")[0].replace("arm64", "aarch64")


def _toolchain() -> tuple[Any, Any, str]:
    with _lock:
        return _start_llvm()


@cache
def _start_llvm() -> tuple[Any, Any, str]:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    cpu, features = llvm.get_host_cpu_name(), processor_features()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    # The older linker may put code and constants gigabytes apart, so its code has whole addresses.
    reloc, model = ("pic", "small") if _has_jit_link(llvm) else ("static", "jitdefault")
    machines = [
        target.create_target_machine(cpu, features, opt=level, reloc=reloc, codemodel=model)
        for level in (2, 0)
    ]
    host = f"{llvm.llvm_version_info} {machines[0].triple} {cpu} {features} {reloc} {model}\n"
    return llvm, machines, host


def _compile(llvm: Any, machine: Any, ir: str, optimise: bool) -> bytes:
    # A context of its own, or every module's constants and metadata would be kept for ever.
    with llvm.create_context() as context, llvm.parse_assembly(ir, context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        if not optimise:
            return machine.emit_object(module)
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization = ir.startswith(VECTORISED)
        tuning.loop_interleaving = tuning.loop_unrolling = False
        with llvm.create_pass_builder(machine, tuning) as builder:
            passes = builder.getModulePassManager()
            passes.run(module, builder)
            # Its own close() finds the wrong base class first, and leaks 320 KB.
            llvm.newpassmanagers.NewPassManager._dispose(passes)
            passes.detach()
        return machine.emit_object(module)


def read_cached(name: str) -> bytes | None:
    """A file is its checksum and then the code: a damaged one would crash the process."""
    with suppress(OSError):
        stored = (cache_folder() / f"{_key(name)}.code").read_bytes()
        if hashlib.sha256(stored[32:]).digest() == stored[:32]:
            return stored[32:]
    return None


def write_cached(name: str, image: bytes) -> None:
    key = _key(name)
    with suppress(OSError):  # without a cache, starting is only slower
        folder = cache_folder()
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with replacing(folder / f"{key}.code", durable=False) as file:
            file.write(hashlib.sha256(image).digest() + image)
        if key.startswith("00"):  # one write in 256 tidies up
            for old in sorted(folder.glob("*.code"), key=os.path.getatime)[:-MOST_CACHED]:
                old.unlink()
