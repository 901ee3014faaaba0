"""Walking a function again and again, until its types settle."""

from __future__ import annotations

from typing import Any

from sandbox.compiler import calls, flow, lists, rows
from sandbox.compiler.builder import Builder, Module
from sandbox.compiler.context import Context, Edge, Lessons, Needs, StartAgain
from sandbox.compiler.convert import as_int
from sandbox.compiler.runtime import markers
from sandbox.compiler.runtime.records import Scratch, Strings
from sandbox.compiler.values import INT, Unsupported, Value, const, holds_iterator

MOST_WALKS = 60


def ir_for(
    function: Any,
    arguments: list[Value],
    head: str,
    strings: Strings,
    scratch: Scratch | None,
    lessons: Lessons,
) -> tuple[str, Needs]:
    root = None
    for _ in range(MOST_WALKS):
        code = Builder(Module(), [each.split()[1] for each in head.split(", ")])
        cx = Context(code, lessons, strings.code, scratch)
        cx.frame = root = root or cx.frame
        cx.node = root.node
        for each in lessons.lists.values():
            each.used = each.outgrown = False
        outer, markers.walk.context = markers.walk.context, cx
        try:
            _walk(cx, function, arguments)
        except StartAgain:
            continue
        except RecursionError:
            raise Unsupported("this is nested too deeply to compile; flatten it") from None
        finally:
            markers.walk.context = outer
            for frame in lessons.frames.values():  # cycles would wait for a long collection
                frame.returns, frame.loops, frame.on_yield = [], [], None
        if any(holds_iterator(each.element) for each in lessons.lists.values()):
            raise Unsupported("a list of iterators does not compile; make each of them a list")
        settled = not any(each.outgrown for each in lessons.lists.values())
        if cx.assumed - lessons.facts:
            lessons.expected = ()
        elif settled and not lists.misjudged(cx) and not cx.denied & lessons.facts:
            code.finish(f"i64 @entry({head})")
            code.module.definitions += lists.width_definitions(cx)
            return code.module.text(), cx.needs
    raise Unsupported("the types here never settle; keep a list flat, with no list put into itself")


def _walk(cx: Context, function: Any, arguments: list[Value]) -> None:
    ends: list[Edge] = []
    flow.follow(cx, lambda: calls.call(cx, const(function), arguments), ends)
    cx.code.entry.lines[:0] = f"%used = alloca [{rows.words(cx)} x i64]", "store i64 0, ptr %used"
    for end in ends:
        cx.resume(end)
        result = flow.split(cx, end.value, lambda one: Value(INT, (as_int(cx, one),)))
        cx.code.do(f"ret i64 {result.register}")


# CPython maps and unmaps 16 KB each time that calls cross the end of its stack of frames, which
# costs a deep walk a fifth of its time. This frame has it map a megabyte, and leaves half free.
ir_for.__code__ = ir_for.__code__.replace(co_stacksize=1 << 16)
