"""LLVM IR as text. Writing it directly is several times faster than llvmlite's own builder."""

from __future__ import annotations

import struct
from collections.abc import Callable

from sandbox.compiler.runtime.native import VECTORISED
from sandbox.compiler.runtime.records import FAULT, OUT_OF_SCRATCH, STOPPED
from sandbox.compiler.values import Unsupported

MOST_INSTRUCTIONS = 100_000
_EXITS = {FAULT: "fault", OUT_OF_SCRATCH: "full", STOPPED: "stopped"}
UNCOVERED = "machine code does not cover these values"
ZERO = {"i1": "false", "i8": "0", "i64": "0", "double": "0.0", "ptr": "null"}


def float_literal(value: float) -> str:
    return "0x" + struct.pack(">d", value).hex()


class Block:
    def __init__(self, label: str) -> None:
        self.label = label
        self.lines: list[str] = []
        self.discarded = False


class Module:
    def __init__(self) -> None:
        self.definitions: list[str] = []
        self.declarations: dict[str, str] = {}
        self.vectorised = False
        self._tables: dict[str, str] = {}
        self._regions: dict[str, int] = {}

    def table(self, llvm: str, literals: list[str]) -> str:
        contents = f"[{len(literals)} x {llvm}] [{', '.join(f'{llvm} {x}' for x in literals)}]"
        return self._tables.setdefault(contents, f"@table{len(self._tables)}")

    def region(self, name: str) -> str:
        """Metadata for a load or store, telling LLVM that other regions do not overlap it."""
        return f"!tbaa !{self._regions.setdefault(name, 2 * len(self._regions) + 2)}"

    def text(self) -> str:
        lines = [*[VECTORISED] * self.vectorised, *self.definitions, *self.declarations.values()]
        lines += [f"{name} = private constant {data}" for data, name in self._tables.items()]
        lines += ['!0 = !{!"regions"}', '!1 = !{!"branch_weights", i32 2000, i32 1}']
        for n in self._regions.values():
            lines += [f"!{n} = !{{!{n + 1}, !{n + 1}, i64 0}}", f'!{n + 1} = !{{!"r{n}", !0}}']
        return "\n".join(lines)


class Builder:
    """One function in the making."""

    def __init__(self, module: Module, arguments: list[str]) -> None:
        self.module = module
        self.fault_code: Callable[[str], int] = lambda why: FAULT  # what a fault here returns
        self._exits = dict(_EXITS)
        self.blocks: list[Block] = []
        self.count = 0
        self.entry = self.new_block()
        self.block = self.new_block()
        self._hoisted: dict[str, str] = {}
        self._from_the_start = set(arguments)

    def name(self) -> str:
        self.count += 1
        if self.count > MOST_INSTRUCTIONS:
            raise Unsupported(
                "this is too much code to compile; call large helpers from fewer places"
            )
        return f"%v{self.count}"

    def new_block(self) -> Block:
        self.blocks.append(Block(self.name()))
        return self.blocks[-1]

    def discard_after(self, count: int) -> None:
        for block in self.blocks[count:]:
            block.discarded = True
        del self.blocks[count:]

    def do(self, instruction: str) -> None:
        self.block.lines.append(instruction)

    def compute(self, instruction: str) -> str:
        name = self.name()
        self.block.lines.append(f"{name} = {instruction}")
        return name

    def compute_once(self, instruction: str, operand: str | None = None) -> str:
        """Compute something that cannot change during a run, at the start if its operand allows."""
        if operand is not None and operand not in self._from_the_start:
            return self.compute(instruction)
        if instruction not in self._hoisted:
            name = self._hoisted[instruction] = self.name()
            self.entry.lines.append(f"{name} = {instruction}")
            self._from_the_start.add(name)
        return self._hoisted[instruction]

    def slot(self, llvm: str, record: str, offset: int) -> str:
        place = self.compute_once(f"getelementptr i8, ptr {record}, i64 {offset}", record)
        return self.compute_once(f"load {llvm}, ptr {place}, {self.module.region('slots')}", place)

    def varying(self, record: str, offset: int) -> str:
        """The operand of a load or store of a slot that changes during a run."""
        place = self.compute_once(f"getelementptr i8, ptr {record}, i64 {offset}", record)
        return f"ptr {place}, {self.module.region(f'slot{offset}')}"

    def call(self, result: str, function: str, *arguments: tuple[str, str]) -> str:
        # `nobuiltin` keeps LLVM from swapping in its own idea of, say, pow(x, 0.5).
        own = "" if function.startswith("llvm.") else " nobuiltin nounwind willreturn memory(none)"
        types = ", ".join(llvm for llvm, _ in arguments)
        self.module.declarations[function] = f"declare {result} @{function}({types}){own}"
        return self.compute(f"call {result} @{function}({', '.join(map(' '.join, arguments))})")

    def select(self, condition: str, llvm: str, yes: str, no: str) -> str:
        if yes == no:
            return yes
        return self.compute(f"select i1 {condition}, {llvm} {yes}, {llvm} {no}")

    def jump(self, target: Block) -> None:
        self.do(f"br label {target.label}")

    def fork(self, condition: str) -> tuple[Block, Block]:
        yes, no = self.new_block(), self.new_block()
        self.do(f"br i1 {condition}, label {yes.label}, label {no.label}")
        return yes, no

    def require(self, condition: str, otherwise: int = FAULT, why: str = UNCOVERED) -> None:
        """`why` is for a profile to show, so a case in which Python raises needs none."""
        onward, way_out = self.new_block(), self._exit(otherwise, why)
        self.do(f"br i1 {condition}, label {onward.label}, label {way_out}, !prof !1")
        self.block = onward

    def fault(self, why: str) -> None:
        self.do(f"br label {self._exit(FAULT, why)}")

    def _exit(self, code: int, why: str) -> str:
        code = self.fault_code(why) if code == FAULT else code
        return "%" + self._exits.setdefault(code, f"fault{-code}")

    def finish(self, signature: str) -> None:
        self.entry.lines.append(f"br label {self.blocks[1].label}")
        lines = [f"define {signature} nounwind {{"]
        for block in self.blocks:
            lines += [f"{block.label[1:]}:", *block.lines]
        lines += [f"{label}:\nret i64 {code}" for code, label in self._exits.items()]
        self.module.definitions.append("\n".join([*lines, "}"]))
