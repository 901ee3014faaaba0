"""One instruction at a time, for all the lanes that a mask leaves on.

A register is *varying* if the lanes may differ in it, and then it becomes a vector of the same
name. What a row stores is kept in vectors too until all the lanes have ended, so that giving up
leaves nothing to undo.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from sandbox.compiler.builder import Block, Builder
from sandbox.compiler.runtime.lanes import LANES
from sandbox.compiler.vectoriser.graph import Node

ALL, NONE = "splat (i1 true)", "zeroinitializer"  # masks
_REGISTERS = re.compile(r"%\w+")
_ACCESS = re.compile(
    r"(?:load (?:volatile )?(\w+)|store (?:volatile )?(\w+) (\S+)), ptr ([%@]\w+)(.*)"
)
_CALL = re.compile(r"call (.+?) @([\w.]+)\((.*)\)")
_CAST = re.compile(r"(.+) (\w+) (\S+) to (\w+)")
_BINARY = re.compile(r"(.+) (\w+) (\S+), (\S+)")
_SELECT = re.compile(r"select i1 (\S+), (\w+) (\S+), \w+ (\S+)")
_ADDRESSING = ("add ", "sub ", "mul ", "shl ", "getelementptr ")
_DIVISIONS = ("sdiv ", "srem ", "udiv ", "urem ")


class NoVectorForm(Exception):
    """Lanes that get here give up."""


class Mask(NamedTuple):
    lanes: str
    some: bool  # it is known that a lane is on


class Kept(NamedTuple):
    """An element that rows store to."""

    variable: str
    llvm: str
    pointer: str
    tail: str  # of a load or store of it


def vector_of(llvm: str) -> str:
    return f"<{LANES} x {llvm}>"


FLAGS = vector_of("i1")


def needs_a_lane_on(line: str) -> bool:
    """Whether it is slow, or unsafe with the values that lanes hold when they are off."""
    instruction = line.rpartition(" = ")[2]
    return instruction.startswith(_DIVISIONS) or ("call " in line and "@llvm." not in line)


class Widener:
    def __init__(
        self,
        code: Builder,
        nodes: list[Node],
        row: str,
        rows: list[str],
        shared: set[str],
        per_row: set[str],
    ) -> None:
        """`shared` lines act once for all lanes. `per_row` arrays matter only within a row."""
        self.code, self.shared, self._per_row = code, shared, per_row
        self.giving_up = Block(code.name())
        self.varying, self._row, self._rows = {row}, row, rows
        self.absent: set[str] = set()  # registers that have no vector form
        self.loaded: dict[str, str] = {}  # elements of the row, by address, on the way to here
        lines = [line for node in nodes for line in node.lines]
        self.definitions = dict(line.split(" = ", 1) for line in lines if line[0] == "%")
        self.definitions |= {phi.name: "phi" for node in nodes for phi in node.phis}
        self._addresses: dict[str, str | None] = {}
        self._kept: dict[str, Kept] = {}
        self._alias(row, "i64", self._from_lanes("i64", rows))
        for node in nodes:
            for line in node.lines:
                if line.startswith("store ") and line not in shared:
                    self._keep(line, first=node is nodes[0])
        self._stored_arrays = {self._array(each.pointer) for each in self._kept.values()}

    # Values

    def vector(self, llvm: str, operand: str) -> str:
        if operand in self.absent:
            raise NoVectorForm
        if operand in self.varying:
            return operand
        if operand[0] != "%":
            return f"splat ({llvm} {operand})"
        return self._from_lanes(llvm, [operand] * LANES)

    def _from_lanes(self, llvm: str, operands: list[str]) -> str:
        result = "poison"
        for lane, each in enumerate(operands):
            insert = f"insertelement {vector_of(llvm)} {result}, {llvm} {each}, i32 {lane}"
            result = self.code.compute(insert)
        return result

    def _in_lane(self, llvm: str, vector: str, lane: int) -> str:
        return self.code.compute(f"extractelement {vector_of(llvm)} {vector}, i32 {lane}")

    def _alias(self, name: str, llvm: str, vector: str) -> None:
        self._define(name, f"bitcast {vector_of(llvm)} {vector} to {vector_of(llvm)}")

    def _define(self, name: str, instruction: str) -> None:
        self.varying.add(name)
        self.code.do(f"{name} = {instruction}")

    def where(self, lanes: str, llvm: str, yes: str, no: str) -> str:
        """Unlike `and`, this keeps out the poison that a lane may hold while it is off."""
        if lanes == ALL:
            return yes
        return self.code.compute(
            f"select {FLAGS} {lanes}, {vector_of(llvm)} {yes}, {vector_of(llvm)} {no}"
        )

    def narrowed(self, mask: Mask, condition: str, wanted: bool) -> str:
        flags = self.vector("i1", condition)
        flags = flags if wanted else self.code.compute(f"xor {FLAGS} {flags}, {ALL}")
        return self.where(mask.lanes, "i1", flags, NONE)

    def any_of(self, lanes: str) -> str:
        bits = self.code.compute(f"bitcast {FLAGS} {lanes} to i{LANES}")
        return self.code.compute(f"icmp ne i{LANES} {bits}, 0")

    def give_up_if_any(self, lanes: str) -> None:
        onward, label = self.code.new_block(), self.giving_up.label
        fine = self.code.compute(f"xor i1 {self.any_of(lanes)}, true")
        self.code.do(f"br i1 {fine}, label {onward.label}, label {label}, !prof !1")
        self.code.block = onward

    # Memory

    def _address(self, operand: str) -> str | None:
        """In full, if it follows from the row alone."""
        if operand not in self.definitions:
            return operand
        if operand not in self._addresses:
            definition, address = self.definitions[operand], None
            if definition.startswith(_ADDRESSING):
                parts = {each: self._address(each) for each in _REGISTERS.findall(definition)}
                if all(parts.values()):
                    address = _REGISTERS.sub(lambda each: f"({parts[each[0]]})", definition)
            self._addresses[operand] = address
        return self._addresses[operand]

    def _array(self, pointer: str) -> str:
        return next(iter(_REGISTERS.findall(self.definitions.get(pointer, ""))), pointer)

    def _keep(self, store: str, first: bool) -> None:
        _, llvm, _, pointer, tail = _parts(_ACCESS, store)
        address = self._address(pointer)
        if address is None or address in self._kept:
            return
        is_own = f"({self._row})" in address
        if is_own or (first and self._array(pointer) in self._per_row):
            self._kept[address] = kept = Kept(self.code.name(), llvm, pointer, tail)
            self.code.entry.lines.append(f"{kept.variable} = alloca {vector_of(llvm)}")
            start = self._gather(llvm, pointer, tail, ALL) if is_own else NONE
            self.code.do(f"store {vector_of(llvm)} {start}, ptr {kept.variable}")

    def store_kept(self) -> None:
        for kept in self._kept.values():
            if self._array(kept.pointer) not in self._per_row:
                values = self._value_of(kept)
                for lane in range(LANES):
                    value = self._in_lane(kept.llvm, values, lane)
                    pointer = self._for_lane("ptr", kept.pointer, lane)
                    self.code.do(f"store {kept.llvm} {value}, ptr {pointer}{kept.tail}")

    def _value_of(self, kept: Kept) -> str:
        return self.code.compute(f"load {vector_of(kept.llvm)}, ptr {kept.variable}")

    def _for_lane(self, llvm: str, operand: str, lane: int) -> str:
        """An address is worked out afresh, which is quicker than taking it from a vector."""
        if operand == self._row:
            return self._rows[lane]
        definition = self.definitions.get(operand, "")
        if definition.startswith("getelementptr ") or (definition and self._address(operand)):

            def part(found: re.Match[str]) -> str:
                is_pointer = definition.endswith("ptr ", 0, found.start())
                return self._for_lane("ptr" if is_pointer else "i64", found[0], lane)

            return self.code.compute(_REGISTERS.sub(part, definition))
        return self._in_lane(llvm, operand, lane) if operand in self.varying else operand

    def _gather(self, llvm: str, pointer: str, tail: str, lanes: str) -> str:
        values = []
        for lane in range(LANES):
            place = self._for_lane("ptr", pointer, lane)
            if lanes != ALL:
                place = self.code.select(self._in_lane("i1", lanes, lane), "ptr", place, "%links")
            values.append(self.code.compute(f"load {llvm}, ptr {place}{tail}"))
        return self._from_lanes(llvm, values)

    def _load(self, name: str, instruction: str, mask: Mask) -> None:
        llvm, _, _, pointer, tail = _parts(_ACCESS, instruction)
        address, array = self._address(pointer) or "", self._array(pointer)
        if kept := self._kept.get(address):
            if kept.llvm != llvm:
                raise NoVectorForm
            self._alias(name, llvm, self._value_of(kept))
        elif array in self._stored_arrays and not (address and array in self._per_row):
            raise NoVectorForm
        elif address in self.loaded:
            self._alias(name, llvm, self.loaded[address])
        elif pointer in self.varying:
            self._alias(name, llvm, self._gather(llvm, pointer, tail, mask.lanes))
            self.loaded = self.loaded | {address: name} if address else self.loaded
        else:
            safe = pointer
            if not mask.some:
                safe = self.code.select(self.any_of(mask.lanes), "ptr", pointer, "%links")
            self.code.do(f"{name} = {instruction.replace(f'ptr {pointer}', f'ptr {safe}')}")

    def _store(self, instruction: str, mask: Mask) -> None:
        _, llvm, value, pointer, _ = _parts(_ACCESS, instruction)
        kept = self._kept.get(self._address(pointer) or "")
        if kept is None or kept.llvm != llvm:
            raise NoVectorForm
        values = self.where(mask.lanes, llvm, self.vector(llvm, value), self._value_of(kept))
        self.code.do(f"store {vector_of(llvm)} {values}, ptr {kept.variable}")

    # Instructions

    def widen(self, line: str, mask: Mask) -> None:
        name, _, instruction = line.rpartition(" = ")
        operands, verb = _REGISTERS.findall(instruction), instruction.split(" ", 1)[0]
        varies = not self.varying.isdisjoint(operands)
        if not self.absent.isdisjoint(operands) or "<" in instruction:
            raise NoVectorForm
        if verb == "fault":
            _, _, wanted, condition = instruction.split()
            self.give_up_if_any(self.narrowed(mask, condition, wanted == "true"))
        elif verb.startswith("lanes."):
            self._across_lanes(name, instruction, mask)
        elif verb == "load":
            self._load(name, instruction, mask)
        elif line in self.shared and not varies:
            self.code.do(line)
        elif verb == "store":
            self._store(instruction, mask)
        elif not name or (verb == "call" and not _is_pure(instruction)) or verb == "alloca":
            raise NoVectorForm
        elif not varies:
            self.code.do(line)
        elif verb == "getelementptr":
            self.varying.add(name)
        elif verb == "call":
            self._call(name, instruction, mask)
        else:
            self._define(name, self._arithmetic(instruction, mask))

    def _arithmetic(self, instruction: str, mask: Mask) -> str:
        def typed(llvm: str, operand: str) -> str:
            if self.definitions.get(operand, "").startswith("getelementptr "):
                raise NoVectorForm
            return f"{vector_of(llvm)} {self.vector(llvm, operand)}"

        if instruction.startswith("extractvalue "):
            return re.sub(r"\bi(64|1)\b", lambda found: vector_of(found[0]), instruction)
        if instruction.startswith("fneg "):
            return f"fneg {typed(*instruction.split()[1:])}"
        if found := _SELECT.fullmatch(instruction):
            condition, llvm, yes, no = found.groups()
            return f"select {typed('i1', condition)}, {typed(llvm, yes)}, {typed(llvm, no)}"
        if found := _CAST.fullmatch(instruction):
            return f"{found[1]} {typed(found[2], found[3])} to {vector_of(found[4])}"
        verb, llvm, left, right = _parts(_BINARY, instruction)
        right = self.vector(llvm, right)
        if instruction.startswith(_DIVISIONS):
            right = self.where(mask.lanes, llvm, right, f"splat ({llvm} 1)")
        return f"{verb} {typed(llvm, left)}, {right}"

    def _call(self, name: str, instruction: str, mask: Mask) -> None:
        result, function, listed = _parts(_CALL, instruction)
        arguments = [each.split() for each in listed.split(", ")]
        if not function.startswith("llvm."):
            one = "splat (double 1.0)"
            vectors = [self.where(mask.lanes, t, self.vector(t, x), one) for t, x in arguments]
            results = []
            for lane in range(LANES):
                own = [("double", self._in_lane("double", each, lane)) for each in vectors]
                results.append(self.code.call(result, function, *own))
            self._alias(name, result, self._from_lanes(result, results))
            return
        function = re.sub(r"\.([if]64)$", rf".v{LANES}\1", function)
        result = re.sub(r"\w+", lambda found: vector_of(found[0]), result)
        wide = [(t, x) if t == "i1" else (vector_of(t), self.vector(t, x)) for t, x in arguments]
        called = self.code.call(result, function, *wide)
        self._define(name, f"select i1 true, {result} {called}, {result} {called}")

    def _across_lanes(self, name: str, instruction: str, mask: Mask) -> None:
        match instruction.split():
            case ["lanes.number"]:
                self._alias(name, "i64", f"<{', '.join(f'i64 {n}' for n in range(LANES))}>")
            case ["lanes.where", condition]:
                flags = self.narrowed(mask, condition, True)
                bits = self.code.compute(f"bitcast {FLAGS} {flags} to i{LANES}")
                self.code.do(f"{name} = zext i{LANES} {bits} to i64")
            case ["lanes.each", value, lane]:
                nan = "splat (double 0x7FF8000000000000)"
                values = self.where(mask.lanes, "double", self.vector("double", value), nan)
                self.code.do(f"{name} = extractelement {vector_of('double')} {values}, i32 {lane}")
            case _:
                self.absent.add(name)


def _is_pure(call: str) -> bool:
    """All that is called by name is a function of its numbers, apart from recursive routines."""
    return bool(_CALL.fullmatch(call)) and "ptr " not in call


def _parts(pattern: re.Pattern[str], instruction: str) -> tuple[str, ...]:
    if not (found := pattern.fullmatch(instruction)):
        raise NoVectorForm
    return found.groups("")
