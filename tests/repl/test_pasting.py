"""Code that comes as plain keys, or down a pipe, means what it means in a file."""

import ast
import random
import re

import pytest
from repl.keyboard import Keyboard, typed

from sandbox.live.logical_lines import dedent
from sandbox.repl.entry import entries_in

PASTES = {
    "nested": "def f(x):\n    if x:\n        world.clear()\n    y = 1\n    return y\n",
    "blank lines": "def f():\n\n\n    a = 1\n\n    b = 2\n  \n\n\n    world.clear()\n",
    "two spaces": "def f():\n  if a:\n    return 1\n\n  world.clear()\n",
    "tabs": "def f():\n\tif a:\t# why\n\t\treturn\t'a\tb'\n\n\tworld.clear()\n",
    "decorated": "@a\n# why\n@b(1,\n   2)\n\nclass C:\n    @c\n    def f(self):\n        pass\n",
    "inner function": "def f():\n    a = 1\n\n    def g():\n        pass\n\n    world.clear()\n",
    "clauses": "if a:\n    b()\n\nelif c:\n    d()\n# or\nelse:\n    e()\n\n    world.clear()\n",
    "try": "try:\n    a()\n\nexcept B:\n    c()\n\nfinally:\n    d()\nelsewhere = 1\n",
    "one-liners": "if a: b()\nelse: world.clear()\nfor c in d: e()\nf()\n",
    "loop": "for a in b:\n    c()\n\n    d()\n",
    "match": "match a:\n    case 1:\n        b()\n\n    case _:\n        world.clear()\n",
    "strings": 'def f():\n    """A:\n\n\nworld.clear()\n  \n\t(#"""\n    return "\'\'\'"\n',
    "top string": "a = '''b:\nc\n\n\n  d\n'''\ne = 'f\\\ng'\n",
    "brackets": "def f(\n    a,\n\n\n    b,\n):\n    c = {\n1:\n2}\n    world.clear()\n",
    "flush brackets": "for a in [\n1,\n2]:\n    b()\nc = (\n3)\n",
    "backslash": "def f():\n    a = 1 + \\\n2\n    world.clear()\n",
    "comments": "# a:\ndef f():  # (\n# b\n    c = 1\n\n# don't\n    world.clear()\n",
    "several": "A = 1\ndef f():\n    return A\ndef g():\n    return 2\n\n\nb = f()\nc = g()\n",
}
INDENTED = {
    "indented": ("    ", "def f():\n    if a:\n        b()\n\n    c()\n\nd = 1\nif e:\n    f()\n"),
    "indented by tabs": ("\t", "@a\ndef f():\n\tb()\n\n\tc()\ndef g():\n\td()\n"),
    "indented statements": ("        ", "a = 1\nb = [\n    2,\n]\nc = 3\n"),
}
CASES = {name: (text, text) for name, text in PASTES.items()}
CASES |= {name: (re.sub("(?m)^(?=.)", by, text), text) for name, (by, text) in INDENTED.items()}
CASES["indented, with text at the margin"] = (
    "    def f():\n# a\n        return '''b\nc\n    d'''\n",
    "def f():\n    return '''b\nc\n    d'''\n",
)
each_paste = pytest.mark.parametrize(("paste", "file"), CASES.values(), ids=CASES)


def statements(*entries):
    """As Python reads them. A definition that is run again with more of its body counts once."""
    found = []
    for entry in entries:
        for node in ast.parse(dedent(entry)).body:
            if found and getattr(node, "name", 0) == getattr(found[-1], "name", 1):
                found.pop()
            found.append(node)
    return [ast.dump(node) for node in found]


def in_pieces(text, seed):
    chance = random.Random(seed)
    cuts = sorted(chance.sample(range(1, len(text)), 6))
    pieces = [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    return [step for piece in pieces for step in (piece, chance.choice([0.001, 0.05, 0.25]))]


def entries_of(scripts):
    """Of each in turn. Making a prompt is the slow part, so they share one."""
    keyboard, found = Keyboard(), []

    def collect():
        found.append(keyboard.entries[:])
        keyboard.entries.clear()

    keyboard.press(*(step for script in scripts for step in (*script, 10, collect, "\x03")))
    return found


@each_paste
def test_a_paste_is_taken_as_written(paste, file):
    ways = {
        "CR": [paste.replace("\n", "\r"), 1, "\r"],
        "LF, and a blank line": [paste + "\n"],
        "CR LF": [paste.replace("\n", "\r\n"), 1, "\r"],
        "no last line end": [paste.rstrip("\n").replace("\n", "\r"), 1, "\r", 1, "\r"],
        "line by line": [step for line in paste.split("\n") for step in (line, 0.01, "\r", 1)],
        "key by key": typed(paste.replace("\n", "\r") + "\r", 0.03),
        "in pieces": in_pieces(paste.replace("\n", "\r\n") + "\r\n", seed=len(paste)),
        "bracketed": [f"\x1b[200~{paste}\x1b[201~", 1, "\r"],
    }
    for way, entries in zip(ways, entries_of(ways.values()), strict=True):
        assert statements(*entries) == statements(file), way


@each_paste
def test_a_pipe_is_read_as_a_file(paste, file):
    for text in (paste, paste.rstrip("\n")):
        assert statements(*entries_in(text.splitlines(keepends=True))) == statements(file)


@pytest.mark.parametrize("name", ["blank lines", "tabs", "comments", "strings", "decorated"])
def test_a_function_is_whole_wherever_its_paste_stalls(name):
    paste = PASTES[name]
    cuts = [found.end() for found in re.finditer("\n", paste)]
    for entries in entries_of([paste[:cut], 60, paste[cut:], 1, "\r"] for cut in cuts):
        good = [entry for entry in entries if not entry.endswith(":")]  # a header alone is an error
        assert statements(*good) == statements(paste), entries


def test_the_rest_of_a_loop_that_has_run_is_refused_and_kept():
    keyboard = Keyboard().press("for a in b:\r  c()\r\r", 60, "  d()\r\r", 60, "e\r", 1)
    assert keyboard.entries == ["for a in b:\n  c()", "e"]
    assert any("not run" in line for line in keyboard.shown)
    assert Keyboard().press("\x1b[A\x1b[A").text == "for a in b:\n  c()\n\n  d()"


@pytest.mark.parametrize(
    "paste",
    [
        "def f()\n    a = 1\n\n    world.clear()\n",
        "def f(:\n    world.clear()\n",
        "dfe f():\n    world.clear()\n",
        "dfe f()\n    world.clear()\n",
        "def f():\n    a = = 1\n    world.clear()\n",
        "def f():\n    a = 'b\n\n    world.clear()\n",
        "def f():\n        a = 1\n    world.clear()\n",
        "def f():\n    a = 1\nb = 2\n    world.clear()\n",
        "def f():\n\xa0\xa0a = 1\n\n\xa0\xa0world.clear()\n",
        "else:\n    world.clear()\n",
    ],
)
def test_no_body_runs_because_of_a_mistake_above_it(paste):
    keyboard = Keyboard().press(paste, 1, "\r", 10, "\r", 10)
    for entries in (keyboard.entries, entries_in(paste.splitlines(keepends=True))):
        [entry] = [entry for entry in entries if "world.clear()" in entry]
        with pytest.raises(SyntaxError):
            ast.parse(dedent(entry))


@pytest.mark.parametrize(
    ("ending", "pause", "second"),
    [
        ((1, "\r"), 1, "    def g():\n        b()"),
        ((1, "\r"), 5, "    b()"),
        ("\r", 5, "  @a\n  class B: c"),
    ],
)
def test_an_indented_paste_after_a_function_is_not_part_of_it(ending, pause, second):
    keyboard = Keyboard().press("def f():\r    a()\r", *ending, pause, second + "\r\r", 10)
    assert keyboard.entries == ["def f():\n    a()", second]


def test_a_paste_waits_its_turn_and_ctrl_c_drops_it():
    keyboard = Keyboard()
    keyboard.unanswered = []
    keyboard.press("slow()\r", 1, PASTES["several"], "exit\r", 10, "\x03", 1)
    assert (keyboard.entries, keyboard.left) == (["slow()"], False)
    assert "cancelled" in keyboard.shown


def test_a_paste_takes_no_suggestion_and_no_completion():
    keyboard = Keyboard().press("wor = 12345\r", 1, "wor = 1\rwor\t= 2\rwor\t\t= 3\r", 1)
    assert keyboard.entries[1:] == ["wor = 1", "wor\t= 2", "wor\t\t= 3"]


@pytest.mark.parametrize(
    ("keys", "entry"),
    [
        ("def f():\rif a:  # b\rc\r\x7fd\r\r", "def f():\n    if a:  # b\n        c\n    d"),
        ("def f():\rif a:\rreturn\rb\r\r", "def f():\n    if a:\n        return\n    b"),
        ("if a:\rpass\r\tb\r\x7felse:\rc\r\r", "if a:\n    pass\n    b\nelse:\n    c"),
        ("def f(a,\r      b):\rc\rd\r\r", "def f(a,\n      b):\n    c\n    d"),
        ("a = [\r1,\r2]\r", "a = [\n    1,\n    2]"),
        ("for a in b: c\r\r", "for a in b: c"),
        ("if a:\rwor\t.b\r\r", "if a:\n    world.b"),
        ("if a:\r    b\r    d\x7fc\r\r", "if a:\n    b\n    c"),
        ("a\x0fb\r", "a\nb"),
    ],
)
def test_typing_by_hand_is_indented_and_completed(keys, entry):
    assert entries_of([typed(keys), typed(keys, 5)]) == [[entry], [entry]]


def test_a_paste_into_a_block_begun_by_hand():
    script = [*typed("def f():\ra\r"), "if b:\r        c\r\r    d\r", 1, "\r", 10]
    assert Keyboard().press(*script).entries == ["def f():\n    a\n    if b:\n        c\n\n    d"]


def test_a_paste_can_be_edited_before_it_runs():
    script = ["def f():\r  a\r  c", 1, "\x1b[A", 1, *typed("\rb"), "\x1b\r", 1]
    assert Keyboard().press(*script).entries == ["def f():\n  a\n  b\n  c"]


def test_an_indented_line_from_history_is_not_joined_to_a_function():
    script = ["  b()\r", 1, "def f():\r  a()\r\r", 1, 100, "\x1b[A" * 3, 1, "\r", 1]
    assert Keyboard().press(*script).entries == ["  b()", "def f():\n  a()", "  b()"]


def test_ctrl_d_straight_after_a_block_runs_it_and_leaves():
    keyboard = Keyboard().press("for a in b:\r  c()\r\r\x04")
    assert (keyboard.entries, keyboard.left) == (["for a in b:\n  c()"], True)
