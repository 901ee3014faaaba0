"""Branches as masks: lanes that part company take each way in turn, and meet again.

A branch on which all lanes must agree stays a branch. So does a loop, which they must all leave
together, at its top.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from sandbox.compiler.vectoriser.graph import Node
from sandbox.compiler.vectoriser.widening import (
    ALL,
    FLAGS,
    NONE,
    Mask,
    NoVectorForm,
    Widener,
    needs_a_lane_on,
    vector_of,
)

MOST_UNASKED = 40  # instructions that cost less than asking whether any lane wants them


class Arrival(NamedTuple):
    """Lanes on their way to a node, or with None to the end."""

    target: Node | None
    lanes: str
    taken: str  # a flag for them all
    values: list[str]  # for its phis


class Masker:
    def __init__(self, widener: Widener, nodes: list[Node]) -> None:
        self._widener, self._code, self._root = widener, widener.code, nodes[0]
        self._costs: dict[Node, int] = {}
        for node in reversed(nodes):
            shared = (line in widener.shared and line[0] != "%" for line in node.lines)
            dear = node.begins_loop or any(shared) or any(map(needs_a_lane_on, node.lines))
            own = len(node.lines) + dear * MOST_UNASKED
            self._costs[node] = own + sum(self._costs[each] for each in node.children)

    def write(self) -> bool:
        """Returns whether any lanes can reach the end."""
        return bool(self._node(self._root, [], Mask(ALL, True)))

    def _node(self, node: Node, arrivals: list[Arrival], mask: Mask) -> list[Arrival]:
        """Returns the lanes that go on from it and its descendants."""
        code, widener = self._code, self._widener
        block, lines, blocks = code.block, len(code.block.lines), len(code.blocks)
        loaded = widener.loaded
        try:
            values = [self._chosen(arrivals, i, phi.llvm) for i, phi in enumerate(node.phis)]
            if node.begins_loop:
                return self._loop(node, values, mask)
            for phi, value in zip(node.phis, values, strict=True):
                if llvm := self._name_like(phi.name, phi.llvm, value):
                    code.do(f"{phi.name} = bitcast {llvm} {value} to {llvm}")
            for line in node.lines:
                widener.widen(line, mask)
            return self._children(node, self._leaving(node, mask), mask)
        except NoVectorForm:
            code.discard_after(blocks)
            code.block, block.lines[lines:] = block, []
            widener.give_up_if_any(mask.lanes)
            return []
        finally:
            widener.loaded = loaded

    def _name_like(self, name: str, llvm: str, value: str) -> str | None:
        """Make a register of the same sort as the value. Returns its type, unless it is absent."""
        widener = self._widener
        if value in widener.absent or (llvm == "ptr" and value in widener.varying):
            widener.absent.add(name)
            return None
        if value in widener.varying:
            widener.varying.add(name)
            return vector_of(llvm)
        return llvm

    def _chosen(self, arrivals: list[Arrival], index: int, llvm: str) -> str:
        widener, code = self._widener, self._code
        values = [each.values[index] for each in arrivals]
        if len(set(values)) == 1:
            return values[0]
        together = len({each.lanes for each in arrivals}) == 1
        varies = not (together and widener.varying.isdisjoint(values))
        if not widener.absent.isdisjoint(values) or (llvm == "ptr" and varies):
            widener.absent.add(result := code.name())
            return result
        result = widener.vector(llvm, values[-1]) if varies else values[-1]
        for arrival, value in zip(arrivals[:-1], values, strict=False):
            if varies:
                wide = vector_of(llvm)
                lanes, value = self._lanes_of(arrival), widener.vector(llvm, value)
                result = code.compute(f"select {FLAGS} {lanes}, {wide} {value}, {wide} {result}")
                widener.varying.add(result)
            else:
                result = code.select(arrival.taken, llvm, value, result)
        return result

    def _lanes_of(self, arrival: Arrival) -> str:
        if arrival.taken == "true":
            return arrival.lanes
        return self._code.select(arrival.taken, FLAGS, arrival.lanes, NONE)

    def _leaving(self, node: Node, mask: Mask) -> list[Arrival]:
        widener, code = self._widener, self._code
        ways = [(mask.lanes, "true")]
        if node.condition in widener.varying:
            ways = [(widener.narrowed(mask, node.condition, way), "true") for way in (True, False)]
        elif node.condition:
            taken = node.condition if mask.some else code.compute(f"freeze i1 {node.condition}")
            ways = [(mask.lanes, taken), (mask.lanes, code.compute(f"xor i1 {taken}, true"))]
        return [
            Arrival(target, *way, [phi.values[node.label] for phi in target.phis])
            for target, way in zip(node.successors, ways, strict=False)
        ] or [Arrival(None, mask.lanes, "true", [])]

    def _children(self, node: Node, waiting: list[Arrival], mask: Mask) -> list[Arrival]:
        for child in node.children:
            arrivals = [each for each in waiting if each.target is child]
            waiting = [each for each in waiting if each.target is not child]
            if arrivals and waiting:
                waiting += self._for_some(child, arrivals, mask)
            elif arrivals:
                waiting = self._node(child, arrivals, mask)
        return waiting

    def _for_some(self, node: Node, arrivals: list[Arrival], outer: Mask) -> list[Arrival]:
        code, (_, lanes, taken, _) = self._code, arrivals[0]
        for arrival in arrivals[1:]:
            if arrival.lanes == lanes:
                taken = code.compute(f"or i1 {taken}, {arrival.taken}")
            else:
                so_far = self._lanes_of(Arrival(None, lanes, taken, []))
                lanes = code.compute(f"or {FLAGS} {so_far}, {self._lanes_of(arrival)}")
                taken = "true"
        some = outer.some and lanes == outer.lanes
        if not some and self._costs[node] > MOST_UNASKED:
            taken, some = code.select(taken, "i1", self._widener.any_of(lanes), "false"), True
        if taken == "true":
            return self._node(node, arrivals, Mask(lanes, some))
        return self._only_if(taken, lanes, lambda: self._node(node, arrivals, Mask(lanes, some)))

    def _only_if(
        self, condition: str, lanes: str, write: Callable[[], list[Arrival]]
    ) -> list[Arrival]:
        code = self._code
        code.block, skipped = code.fork(condition)
        arrivals, done, meeting = write(), code.block, code.new_block()
        for code.block in (done, skipped):
            code.jump(meeting)
        code.block = meeting

        def carried(llvm: str, value: str, otherwise: str = "poison") -> str:
            name = code.name()
            if wide := self._name_like(name, llvm, value):
                ways = f"[{value}, {done.label}], [{otherwise}, {skipped.label}]"
                code.do(f"{name} = phi {wide} {ways}")
            return name

        return [
            Arrival(
                target,
                lanes if own == lanes else carried(FLAGS, own, NONE),
                carried("i1", taken, "false"),
                [carried(phi.llvm, x) for phi, x in zip(target.phis, values, strict=True)]
                if target
                else [],
            )
            for target, own, taken, values in arrivals
        ]

    def _loop(self, node: Node, starts: list[str], mask: Mask) -> list[Arrival]:
        code, widener = self._code, self._widener
        for phi, start in zip(node.phis, starts, strict=True):
            step = widener.definitions.get([*phi.values.values()][-1])
            if start in widener.varying or step != f"add nsw nuw i64 {phi.name}, 1":
                widener.varying.add(phi.name)

        def for_phis(values: list[str]) -> list[str]:
            if any(phi.llvm == "ptr" for phi in node.phis):
                raise NoVectorForm
            return [
                widener.vector(phi.llvm, value) if phi.name in widener.varying else value
                for phi, value in zip(node.phis, values, strict=True)
            ]

        starts, before, top = for_phis(starts), code.block, code.new_block()
        code.jump(top)
        code.block = top
        for line in node.lines:
            widener.widen(line, mask)
        if node.condition in widener.varying or node.successors != node.children[:2]:
            raise NoVectorForm
        if len(node.children) != 2:
            raise NoVectorForm
        code.block, after = code.fork(node.condition)
        back = self._node(node.children[0], [], mask)
        if [each.target for each in back] != [node]:
            raise NoVectorForm
        for phi, start, value in zip(node.phis, starts, for_phis(back[0].values), strict=True):
            llvm = vector_of(phi.llvm) if phi.name in widener.varying else phi.llvm
            ways = f"[{start}, {before.label}], [{value}, {code.block.label}]"
            top.lines.insert(0, f"{phi.name} = phi {llvm} {ways}")
        code.jump(top)
        code.block = after
        return self._node(node.children[1], [], mask)
