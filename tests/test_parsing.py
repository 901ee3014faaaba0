"""The reloading thread and the ticking thread both parse Python."""

import ast
import gc
import threading

from sandbox import parsing


def test_a_parse_survives_another_thread_parsing_in_the_midst_of_it():
    ours, collections = threading.current_thread(), []

    def let_another_parse(phase, _):
        if phase == "start" and threading.current_thread() is ours and not collections:
            collections.append(other := threading.Thread(target=parsing.parse, args=("1",)))
            other.start()
            other.join()

    length = gc.get_threshold()[0] + 1000  # enough to set off a collection
    text = repr([[number] for number in range(length)])
    gc.collect(0)
    gc.callbacks.append(let_another_parse)
    try:
        assert parsing.literal(text)[-1] == [length - 1]
    finally:
        gc.callbacks.remove(let_another_parse)
    assert collections


def test_walking_finds_what_the_ast_module_does():
    text = """
@mark
async def f(a, /, b: int = 1, *c, d, e=2, **g) -> None:
    global h
    match {**a, 1: f"{b!r:>{c}}"}:
        case {"k": None, **rest} | P(1, x=[y, *z]) if a < b <= -c and d:
            from . import i as j
    try:
        async with a as b:
            x: int = [k async for k in a[1:] if (m := lambda: 0)]
    except E as error:
        a.b += u"c"
"""
    tree, bare = parsing.parse(text), (ast.expr_context, ast.operator, ast.cmpop)
    wanted = [n for n in ast.walk(tree) if not isinstance(n, (*bare, ast.boolop, ast.unaryop))]
    assert parsing.walk(tree) == wanted
