"""Putting top-level statements into a behaviour's text, and leaving the rest as it is written."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from sandbox import parsing
from sandbox.behaviour.syntax import analysis

_IMPORTS = ast.Import | ast.ImportFrom
DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class _TextLine(NamedTuple):
    text: str
    given: int = 0  # its number in the text that was put in; 0 for one that was there already


@dataclass(eq=False)
class _Passage:
    """A statement, or several that share a line, with what is written above it."""

    statements: list[ast.stmt]
    gap: list[_TextLine]  # blank lines, and comments that stand apart
    comments: list[_TextLine]
    decorators: list[_TextLine]
    lines: list[_TextLine]

    @property
    def is_new(self) -> bool:
        return self.lines[0].given > 0

    @cached_property
    def sort(self) -> str:
        match self.statements[0]:
            case ast.Import() | ast.ImportFrom():
                return "import"
            case ast.Expr(ast.Constant(str())):
                return "docstring"
            case ast.Assign() | ast.AnnAssign() if self.binds:
                return "constant"
            case other:
                return "def" if isinstance(other, DEFINITIONS) else type(other).__name__

    @property
    def defines(self) -> bool:
        """As a loop that fills a table, for one, does not."""
        return self.sort in ("import", "constant", "def")

    @cached_property
    def binds(self) -> set[str]:
        bound = set[str]().union(*map(analysis.names_bound, self.statements))
        loops = (c for each in self.statements for c in analysis.nodes_in(each, ast.comprehension))
        if isinstance(self.statements[0], DEFINITIONS):
            return bound
        return bound - {name.id for c in loops for name in analysis.nodes_in(c.target, ast.Name)}

    @cached_property
    def changes(self) -> set[str]:
        """The names that it is there for."""
        altered = () if self.defines else (n for s in self.statements for n in analysis.altered(s))
        return set(altered) or self.binds

    @cached_property
    def imports(self) -> set[tuple[str | None, str, str | None]]:
        return {
            (getattr(each, "module", None), alias.name, alias.asname)
            for each in self.statements
            if isinstance(each, _IMPORTS)
            for alias in each.names
        }

    @property
    def comment_after(self) -> str:
        last = self.statements[-1]
        line = self.lines[(last.end_lineno or 0) - self.statements[0].lineno].text
        rest = line.encode()[last.end_col_offset :].decode()  # the tree counts UTF-8 bytes
        return rest if rest.lstrip().startswith("#") else ""

    @cached_property
    def dumped(self) -> list[str]:
        return [*map(ast.dump, self.statements)]

    def covers(self, other: _Passage) -> bool:
        """Whether, after this, the other is of no use."""
        if self.sort == other.sort == "import":
            return other.imports <= self.imports
        return self.defines and other.defines and other.binds <= self.binds


class Splicer:
    def __init__(self, text: str) -> None:
        self._passages, self._end = _passages(text, given=False)

    @property
    def text(self) -> str:
        return "".join(f"{line.text}\n" for line in self._lines())

    @property
    def lines_given(self) -> dict[int, int]:
        """For each line of `text` that was put in, the number that it had."""
        return {at: line.given for at, line in enumerate(self._lines(), 1) if line.given}

    def _lines(self) -> list[_TextLine]:
        parts = ((*p.gap, *p.comments, *p.decorators, *p.lines) for p in self._passages)
        lines = [line for part in (*parts, self._end) for line in part]
        used = [at for at, line in enumerate(lines) if line.text.strip()]
        return lines[: used[-1] + 1] if used else []

    def is_imported(self, name: str) -> bool:
        binding = [each for each in self._passages if name in each.binds]
        return bool(binding) and binding[-1].sort == "import"

    def remove(self, name: str) -> None:
        binding = [each for each in self._passages if name in each.binds]
        if binding and binding[-1].binds == {name}:
            self._remove(binding[-1])

    def put(self, text: str, keep_decorators: bool = False) -> None:
        """Each statement takes the place of the one that it stands for, or else joins its like."""
        given = [each for each in _passages(text, given=True)[0] if each.sort != "docstring"]
        free = list(self._passages)  # each is replaced once at most
        whole = _is_whole(given, free)
        pairs: dict[_Passage, _Passage] = {}
        for find in (_unchanged, _counterpart):
            for new in (each for each in reversed(given) if each not in pairs):
                if old := find(new, free):
                    free.remove(pairs.setdefault(new, old))
        for new in given:
            if new in pairs:
                self._replace(pairs[new], new, keep_decorators and not whole)
            elif new.sort != "import" or not new.imports <= self._imports():
                self._insert(new, self._place_for(new, given[: given.index(new)]))
        rebound = set[str]().union(*(each.binds for each in given if each.sort == "constant"))
        for old in free:
            unused = any(new.covers(old) and not new.binds <= old.binds for new in given)
            if unused or (whole and not old.defines and old.changes & rebound):
                self._remove(old)
        self._passages = _in_order(self._passages)

    def _imports(self) -> set[tuple[str | None, str, str | None]]:
        return {name for each in self._passages for name in each.imports}

    def _replace(self, old: _Passage, new: _Passage, keep_decorators: bool) -> None:
        new.gap, new.comments = old.gap, new.comments or old.comments
        if keep_decorators and type(old.statements[0]) is type(new.statements[0]):
            kept = [line._replace(given=new.lines[0].given) for line in old.decorators]
            new.decorators = new.decorators or kept
        if new.sort == old.sort == "constant" and not new.comment_after:
            at = (new.statements[-1].end_lineno or 0) - new.statements[0].lineno
            line = new.lines[at]
            new.lines[at] = line._replace(text=line.text.rstrip() + old.comment_after)
        self._passages[self._passages.index(old)] = new

    def _place_for(self, new: _Passage, before: Sequence[_Passage]) -> int:
        passages = self._passages

        def after(found: Iterable[_Passage]) -> int:
            earlier = set(found)
            return max((at for at, each in enumerate(passages, 1) if each in earlier), default=0)

        if new.defines:
            least = after(each for each in passages if each.binds & new.binds)
        else:
            least = after([*before, *(each for each in passages if each.changes & new.changes)])
        if any(module == "__future__" for module, *_ in new.imports):
            return after(each for each in passages[:1] if each.sort == "docstring")
        if new.sort == "def":
            return len(passages)
        if least:
            return least
        if new.sort == "import":
            return after(takewhile(lambda each: each.sort in ("docstring", "import"), passages))
        return after(takewhile(lambda each: each.sort != "def", passages))

    def _insert(self, new: _Passage, at: int) -> None:
        passages = self._passages
        following = passages[at] if at < len(passages) else None
        if at:
            new.gap = _gap_between(passages[at - 1], new)
        else:  # comments at the head of the file stay there
            head = following.gap if following else self._end
            new.gap = head[:] if any(line.text for line in head) else []
            head.clear()
        if following and not following.gap:
            following.gap = _gap_between(new, following)
        passages.insert(at, new)

    def _remove(self, old: _Passage) -> None:
        at = self._passages.index(old)
        del self._passages[at]
        if any(line.text.strip() for line in old.gap) or not at:
            later = self._passages[at].gap if at < len(self._passages) else self._end
            later[:] = old.gap + [line for line in later if line.text.strip()]


def _passages(text: str, given: bool) -> tuple[list[_Passage], list[_TextLine]]:
    """Also the lines that follow the last."""
    lines = [_TextLine(line, at * given) for at, line in enumerate(text.split("\n"), 1)]
    groups: list[list[ast.stmt]] = []
    for statement in parsing.parse(text).body:
        if groups and groups[-1][-1].end_lineno == statement.lineno:
            groups[-1].append(statement)
        else:
            groups.append([statement])
    passages, done = [], 0
    for group in groups:
        start, end = group[0].lineno - 1, group[-1].end_lineno or 0
        top = next((at for at in range(done, start) if lines[at].text.startswith("@")), start)
        above = top
        while above > done and lines[above - 1].text.strip():
            above -= 1
        while end < len(lines) and _is_indented_comment(lines[end].text):
            end += 1
        parts = lines[done:above], lines[above:top], lines[top:start], lines[start:end]
        passages.append(_Passage(group, *parts))
        done = end
    return passages, lines[done:]


def _is_indented_comment(line: str) -> bool:
    return line[:1].isspace() and line.lstrip().startswith("#")


def _gap_between(first: _Passage, second: _Passage) -> list[_TextLine]:
    return [_TextLine("")] * (
        2 if "def" in (first.sort, second.sort) else first.sort != second.sort
    )


def _is_whole(given: Sequence[_Passage], old: Sequence[_Passage]) -> bool:
    """Whether it is all of a file, so that what it leaves out was taken out on purpose."""
    bound = set[str]().union(*(each.binds for each in given))
    begins_above = bool(given) and given[0].sort != "def"
    return begins_above and all(e.binds <= bound for e in old if e.sort in ("def", "constant"))


def _unchanged(new: _Passage, free: Sequence[_Passage]) -> _Passage | None:
    """This tells apart two loops that fill one table."""
    alike = (old for old in reversed(free) if not new.defines and old.dumped == new.dumped)
    return next(alike, None)


def _counterpart(new: _Passage, free: Sequence[_Passage]) -> _Passage | None:
    """The last for its names, since that is the one which counts."""
    for old in reversed(free):
        if not new.defines:
            if (new.sort, new.changes) == (old.sort, old.changes):
                return old
        elif new.covers(old):
            return old
        elif old.defines and new.binds & old.binds:
            break
    return None


def _in_order(passages: list[_Passage]) -> list[_Passage]:
    """What is needed as the file loads goes above whatever needs it."""
    functions = {name: each for each in passages if each.sort == "def" for name in each.binds}
    ordered: list[_Passage] = []
    met: set[_Passage] = set()
    bound: set[str] = set()

    def add(passage: _Passage) -> None:
        if passage in met:
            return
        met.add(passage)
        for name in sorted(_read_on_loading(passage, functions)):
            if name not in bound:
                sources = [each for each in passages if name in each.binds | each.changes]
                for each in sources if any(e.is_new for e in (passage, *sources)) else ():
                    add(each)
        ordered.append(passage)
        bound.update(passage.binds)

    for passage in passages:
        add(passage)
    return ordered


def _read_on_loading(passage: _Passage, functions: dict[str, _Passage]) -> set[str]:
    """With all that is read by the functions that it calls."""
    nodes = [node for each in passage.statements for node in _outside_functions(each)]
    names = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)}
    called = [analysis.name_called(node) for node in nodes if isinstance(node, ast.Call)]
    called += [ast.unparse(d) for s in passage.statements for d in getattr(s, "decorator_list", ())]
    for name in called:
        if name in functions and functions[name] is not passage:
            function = functions[name].statements[0]
            stored = (
                n.id for n in analysis.nodes_in(function, ast.Name) if type(n.ctx) is ast.Store
            )
            own = {*stored, *(each.arg for each in analysis.nodes_in(function, ast.arg))}
            read = analysis.names_read(function) - own
            called += sorted(read - set(called))
            names |= read
    return names


def _outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    later = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and not (later and field == "body"):
                yield from _outside_functions(child)
