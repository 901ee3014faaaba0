"""The blocks of some IR as a tree, in which each node is the only way to its children."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from sandbox.compiler.builder import Block

_LABELS = re.compile(r"label (%\w+)")
_ARRIVALS = re.compile(r"\[([^,\]]+), (%\w+)\]")


class Phi(NamedTuple):
    name: str
    llvm: str
    values: dict[str, str]  # by the label of the block that brings each


@dataclass(eq=False)
class Node:
    """Blocks that follow one another. A way out to a fault is a line: `fault if true %v1`."""

    number: int
    parent: Node | None
    label: str = ""  # of the last of them
    phis: list[Phi] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    condition: str = ""  # on which it goes to the first of two successors
    successors: list[Node] = field(default_factory=list)
    children: list[Node] = field(default_factory=list)  # each after those that lead to it
    begins_loop: bool = False


def nodes_of(blocks: list[Block], end: Block) -> list[Node]:
    """The root comes first. Blocks were made in an order in which only loops lead back."""
    targets = {
        each.label: _LABELS.findall(each.lines[-1]) if each.lines and each is not end else []
        for each in blocks
    }
    sources: dict[str, list[str]] = {}
    for label, found in targets.items():
        for target in found:
            sources.setdefault(target, []).append(label)
    live, waiting = set(), [end.label]
    while waiting:
        if (label := waiting.pop()) not in live:
            live.add(label)
            waiting += sources.get(label, [])

    nodes: list[Node] = []
    owners: dict[str, Node] = {}
    for block in (each for each in blocks if each.label in live):
        before = sources.get(block.label, [])
        earlier = [owners[each] for each in before if each in owners]
        if len(before) == len(earlier) == 1 and not earlier[0].condition:
            node = earlier[0]
        else:
            nodes.append(node := Node(len(nodes), _common_ancestor(earlier)))
            node.begins_loop = len(earlier) < len(before)
            if node.parent:
                node.parent.children.append(node)
        owners[block.label], node.label = node, block.label
        _add(node, block, [each in live for each in targets[block.label]])
    for node in nodes:
        node.successors = [owners[each] for each in targets[node.label] if each in live]
    return nodes


def _add(node: Node, block: Block, leads_on: list[bool]) -> None:
    for line in block.lines[:-1] if leads_on else block.lines:
        if " = phi " in line:
            name, _, _, llvm, _ = line.split(" ", 4)
            node.phis.append(Phi(name, llvm, {b: a for a, b in _ARRIVALS.findall(line)}))
        else:
            node.lines.append(line)
    if len(leads_on) == 2:
        condition = block.lines[-1].split()[2].rstrip(",")
        if all(leads_on):
            node.condition = condition
        else:
            node.lines.append(f"fault if {'false' if leads_on[0] else 'true'} {condition}")


def _common_ancestor(nodes: list[Node]) -> Node | None:
    left = set(nodes)
    while len(left) > 1:
        left.remove(latest := max(left, key=lambda node: node.number))
        assert latest.parent
        left.add(latest.parent)
    return next(iter(left), None)
