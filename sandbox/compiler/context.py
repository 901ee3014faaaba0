"""Where the walk over a function stands, and what earlier walks over it have learnt."""

from __future__ import annotations

import ast
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, NoReturn

from sandbox.compiler.builder import UNCOVERED, Block, Builder
from sandbox.compiler.runtime.records import Scratch, Visits
from sandbox.compiler.values import NONE, ListOf, Type, Unsupported, Value

_FIRST_SITE = -16  # and downwards, clear of the faults that have a meaning


class Unreachable(Exception):
    """Control has left the current block, so what follows is not compiled."""


class StartAgain(Exception):
    """Something was learnt that changes code already written."""


Variable = tuple["Activation", Hashable]
Variables = dict[Variable, Value]


class Edge(NamedTuple):
    """An unfinished block on its way to a meeting of paths."""

    block: Block
    variables: Variables
    value: Value


class LoopExits(NamedTuple):
    breaks: list[Edge]
    continues: list[Edge]


class RowStart(NamedTuple):
    block: Block
    index: str  # type: ignore[assignment]
    inner: bool
    polls: int  # these two are as the context's were
    lasting_writes: int


class RowCopy(NamedTuple):
    record: Value
    width: int
    source: str
    target: str | None
    word: int


class FaultSite(NamedTuple):
    file: str | None
    line: int | None
    why: str


@dataclass(eq=False)
class Activation:
    """One inlined call, or the scope of one comprehension."""

    node: ast.AST
    names: frozenset[str]  # its locals
    function: Any  # whose globals and closure it sees
    outer: Activation | None  # the scope around it in the source
    caller: Activation | None
    user: bool  # not library code
    checked: bool
    called_at: ast.AST = ast.Pass()  # in the caller
    returns: list[Edge] = field(default_factory=list)
    loops: list[LoopExits] = field(default_factory=list)
    on_yield: Callable[[Value], None] | None = None


@dataclass
class Lessons:
    """What outlasts one walk. Each is keyed by a place in the inlined code."""

    frames: dict[Hashable, Activation] = field(default_factory=dict)
    lists: dict[Hashable, ListOf] = field(default_factory=dict)
    loop_types: dict[Hashable, dict[Variable, Type]] = field(default_factory=dict)
    return_types: dict[Hashable, Type] = field(default_factory=dict)
    maybe_unbound: set[tuple[ast.AST, Hashable]] = field(default_factory=set)
    constants: dict[Hashable, Any] = field(default_factory=dict)
    fixed_dicts: dict[int, ast.AST] = field(default_factory=dict)  # by id, where each is written
    changed_dicts: set[ast.AST] = field(default_factory=set)
    lists_changed: set[ListOf] = field(default_factory=set)
    lists_read: set[ListOf] = field(default_factory=set)  # from memory
    lists_given: set[ListOf] = field(default_factory=set)  # away
    facts: set[Hashable] = field(default_factory=set)  # from `declare`
    expected: Collection[Any] = ()  # facts that code much like this has declared
    fault_codes: dict[FaultSite, int] | None = None  # if each site is to return its own


@dataclass
class Needs:
    """What the machine code expects of whoever runs it."""

    links: list[Any]  # records and kernels, whose addresses it is handed; first a Scratch
    preparations: dict[Hashable, partial[None]] = field(default_factory=dict)
    tables: dict[int, Any] = field(default_factory=dict)  # mutable constants that are built in
    globals: dict[Hashable, tuple[Mapping[str, Any], str, Any]] = field(default_factory=dict)
    facts: set[Any] = field(default_factory=set)


class Context:
    def __init__(
        self, code: Builder, lessons: Lessons, intern: Callable[[str], int], scratch: Scratch | None
    ) -> None:
        self.code = code
        if lessons.fault_codes is not None:
            code.fault_code = partial(self._code_of_site, lessons.fault_codes)
        self.lessons = lessons
        self.intern = intern
        self.needs = Needs([scratch], facts=lessons.facts)
        self.denied: set[Hashable] = set()  # facts that this walk has taken to be undeclared
        self.assumed: set[Hashable] = set()  # and those that it has only expected
        self.lists_trusted: set[ListOf] = set()  # that it has taken never to be given away
        self.given_away: set[str] = set()  # registers
        self.visits = Visits()  # only counts the places; each program makes its own
        self.in_kernel = scratch is None
        self.variables: Variables = {}
        self.frame = Activation(
            ast.Pass(), frozenset(), None, None, None, user=False, checked=False
        )
        self.node: ast.AST = self.frame.node
        self.changing: tuple[Variable, ...] = ()  # what the body of the next loop assigns
        self.routines: dict[Hashable, str] = {}  # recursive functions, which cannot be inlined
        self.depth = "0"
        self.polls = 0  # places that look whether to stop, as code must that may never end
        self.lasting_writes = 0  # places that change what outlasts a row, or call code that may
        self.row_start: RowStart | None = None
        self.bounds: dict[str, int] = {}  # of the registers that are known to count from 0 to a few
        self.reading_bytes = False  # going by the last element read
        self.overflow_tests: list[
            tuple[Block, str, Block]
        ] = []  # in an inner row; and what follows
        self.row_copies: dict[int, RowCopy] = {}  # by the record's id
        self.fixed_lists: dict[Value, list[Value]] = {}  # those taken never to change
        self.list_tests: dict[Value, list[Value]] = {}  # whether each item is there, if any is not
        self.shared: set[str] | None = None  # within `in_lanes`: lines that serve all the lanes
        self.per_row: set[str] = set()  # registers of the arrays that no row leaves to another
        self.lane_lists: dict[Value, list[Value]] = {}  # with what `library.lane_lists` takes
        self.orders: list[ListOf | None] = []  # these are for `ordering`
        self.elements_read: set[ListOf] = set()
        self.lists_in_order: set[ListOf] = set()
        self.lists_filtered: list[tuple[ListOf, ListOf]] = []  # each, and what is made from it
        self.collecting: ListOf | None = None  # by the comprehension whose loop is next
        self.comprehensions: list[ListOf] = []  # that are adding an item just now
        self.list_writes = 0  # apart from comprehensions' own
        self.lists_in_registers: list[Value] = []  # and of those, the ones taken never to be read

    @property
    def in_inner_row(self) -> bool:
        """A routine serves every loop, so it is in none."""
        return bool(self.row_start and self.row_start.inner and self.depth == "0")

    def bound(self, operand: str) -> int | None:
        return int(operand) if operand.isdigit() else self.bounds.get(operand)

    def link(self, thing: Any) -> str:
        """The register that holds the address of a record or kernel."""
        assert not self.in_kernel, "a kernel reaches records through its arguments"
        links = self.needs.links
        if not any(thing is linked for linked in links):
            links.append(thing)
        index = next(i for i, linked in enumerate(links) if thing is linked)
        return self.code.slot("ptr", "%links", 8 * index)

    def scratch(self, name: str, llvm: str = "ptr", word: int = 0) -> str:
        record = self.link(self.needs.links[0])
        return self.code.slot(llvm, record, Scratch.OFFSETS[name] + 8 * word)

    def here(self, value: Value = NONE) -> Edge:
        return Edge(self.code.block, dict(self.variables), value)

    def resume(self, edge: Edge) -> None:
        self.code.block, self.variables = edge.block, edge.variables

    def fault(self, why: str = UNCOVERED) -> NoReturn:
        """Python would raise here, or do something rare: leave it to Python."""
        self.code.fault(why)
        raise Unreachable

    def users_place(self) -> tuple[str | None, int | None]:
        """The file and line of the innermost users' code that is being compiled."""
        frame, node = self.frame, self.node
        while not frame.user and frame.caller:
            frame, node = frame.caller, frame.called_at
        if not frame.user:
            return None, None
        line = getattr(node, "lineno", 0) or getattr(frame.node, "lineno", 1)
        return frame.function.__code__.co_filename, line

    def _code_of_site(self, codes: dict[FaultSite, int], why: str) -> int:
        file, line = self.users_place()
        return codes.setdefault(FaultSite(file, line, why), _FIRST_SITE - len(codes))

    def blame(self, refusal: Unsupported, frame: Activation, node: ast.AST) -> None:
        if refusal.line is None and frame.user:
            refusal.file = frame.function.__code__.co_filename
            refusal.line = getattr(node, "lineno", None)
