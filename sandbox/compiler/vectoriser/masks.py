"""Branches as masks: lanes that part company take each way in turn, and meet again.

A branch on which all lanes must agree stays a branch. So does a loop, if they agree on the test
at its top.
"""

from __future__ import annotations

from typing import NamedTuple

from sandbox.compiler.vectoriser.graph import Node, Phi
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
        if varies:
            values, llvm = [widener.vector(llvm, each) for each in values], vector_of(llvm)
        result = values[-1]
        for arrival, value in zip(arrivals[:-1], values, strict=False):
            test = f"i1 {arrival.taken}" if together else f"{FLAGS} {self._lanes_of(arrival)}"
            result = code.compute(f"select {test}, {llvm} {value}, {llvm} {result}")
        if varies:
            widener.varying.add(result)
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
        mask = Mask(lanes, outer.some and lanes == outer.lanes)
        if mask.some or self._costs[node] <= MOST_UNASKED:
            if taken == "true":
                return self._node(node, arrivals, mask)
            return self._only_if(taken, node, arrivals, mask)
        if taken != "true":
            lanes = self._lanes_of(Arrival(None, lanes, taken, []))
        return self._only_if(None, node, arrivals, Mask(lanes, True))

    def _only_if(
        self, flag: str | None, node: Node, arrivals: list[Arrival], mask: Mask
    ) -> list[Arrival]:
        """`_node`, skipped unless the flag is true; or with None, unless a lane is on."""
        code = self._code
        code.block, skipped = code.fork(flag or self._widener.any_of(mask.lanes))
        arrivals, done, meeting = self._node(node, arrivals, mask), code.block, code.new_block()
        for code.block in (done, skipped):
            code.jump(meeting)
        code.block = meeting

        def carried(llvm: str, value: str, otherwise: str = "poison") -> str:
            name = code.name()
            if wide := llvm if llvm == FLAGS else self._name_like(name, llvm, value):
                ways = f"[{value}, {done.label}], [{otherwise}, {skipped.label}]"
                code.do(f"{name} = phi {wide} {ways}")
            return name

        return [
            Arrival(
                target,
                own if own == mask.lanes else carried(FLAGS, own, NONE),
                taken if taken == "true" and not flag else carried("i1", taken, "false"),
                [carried(phi.llvm, x) for phi, x in zip(target.phis, values, strict=True)]
                if target
                else [],
            )
            for target, own, taken, values in arrivals
        ]

    def _loop(self, node: Node, starts: list[str], mask: Mask) -> list[Arrival]:
        """Lanes that break out of it keep their values, and wait for the others."""
        code, widener = self._code, self._widener
        if not node.condition or node.successors != node.children[:2]:
            raise NoVectorForm
        body, breaks = node.children[0], _leads_elsewhere(node.children[0], node)
        for phi, start in zip(node.phis, starts, strict=True):
            step = widener.definitions.get([*phi.values.values()][-1])
            if start in widener.varying or step != f"add nsw nuw i64 {phi.name}, 1":
                widener.varying.add(phi.name)

        def widened(phis: list[Phi], values: list[str]) -> list[str]:
            if any(phi.llvm == "ptr" for phi in phis):
                raise NoVectorForm
            return [
                widener.vector(phi.llvm, x) if phi.name in widener.varying else x
                for phi, x in zip(phis, values, strict=True)
            ]

        starts, before, top = widened(node.phis, starts), code.block, code.new_block()
        inside = Mask(code.name(), False) if breaks else mask
        code.jump(top)
        code.block = top
        for line in node.lines:
            widener.widen(line, inside)
        if node.condition in widener.varying:
            raise NoVectorForm
        more = code.select(widener.any_of(inside.lanes), "i1", node.condition, "false")
        code.block, after = code.fork(more if breaks else node.condition)
        arrivals = self._node(body, [], Mask(inside.lanes, True))
        if len(backs := [each for each in arrivals if each.target is node]) != 1:
            raise NoVectorForm

        carried: list[tuple[str, str, str, str]] = []  # each phi's name, type, start and next value
        staying = self._lanes_of(backs[0]) if breaks else ALL
        for phi, start, x in zip(
            node.phis, starts, widened(node.phis, backs[0].values), strict=True
        ):
            if phi.name in widener.varying:
                x = widener.where(staying, phi.llvm, x, phi.name)
                carried.append((phi.name, vector_of(phi.llvm), start, x))
            else:
                carried.append((phi.name, phi.llvm, start, x))
        carried += [(inside.lanes, FLAGS, mask.lanes, staying)] * breaks
        waiting = [Arrival(node.children[1], inside.lanes, "true", [])]
        for arrival in (each for each in arrivals if each.target is not node):
            phis, lanes = arrival.target.phis if arrival.target else [], self._lanes_of(arrival)
            gone, *names = (code.name() for _ in range(1 + len(phis)))
            carried.append((gone, FLAGS, NONE, code.compute(f"or {FLAGS} {gone}, {lanes}")))
            phis = [Phi(name, phi.llvm, {}) for name, phi in zip(names, phis, strict=True)]
            widener.varying.update(names)
            for phi, x in zip(phis, widened(phis, arrival.values), strict=True):
                x = widener.where(lanes, phi.llvm, x, phi.name)
                carried.append((phi.name, vector_of(phi.llvm), "poison", x))
            waiting.append(Arrival(arrival.target, gone, "true", names))
        top.lines[:0] = [
            f"{name} = phi {llvm} [{start}, {before.label}], [{value}, {code.block.label}]"
            for name, llvm, start, value in carried
        ]
        code.jump(top)
        code.block = after
        return self._children(node, waiting, mask)


def _leads_elsewhere(body: Node, top: Node) -> bool:
    within = [body]
    for node in within:
        within += node.children
    known = {top, *within}
    return any(not (node.successors and known.issuperset(node.successors)) for node in within)
