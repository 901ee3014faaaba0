"""Code as the page is sent it."""

import json

import pytest

from sandbox.live.messages import PageCode
from sandbox.web.code_rows import LONGEST_CODE, ROWS_IN_SIGHT, code_message


def rows_of(before, source):
    return json.loads(code_message(PageCode("a.py", before, source)))["rows"]


@pytest.mark.parametrize(
    "source",
    ["\n\nx = 1", 'def f():\n\t"""a\n\n\tb"""\n', "a = '\x0c\u2028'\r\nb = (\\\n", "$ ? '''é\n<b>"],
)
def test_colouring_keeps_every_character(source):
    texts = ["".join(text for _, text in pieces) for _, _, pieces in rows_of(source, source)]
    assert texts == source.splitlines()


def test_a_line_within_a_string_is_coloured_as_one():
    first, within, _ = rows_of("", 'for a in """\nfor b\n""": pass')
    assert ["keyword", "for"] in first[2] and ["string", "for b"] in within[2]


def test_changes_far_apart_are_brought_together():
    lines = [f"x{number} = 0" for number in range(1, 301)]
    before = "\n".join(lines)
    lines[99] = "x100 = 1"
    assert len(rows_of(before, "\n".join(lines))) == 301
    lines[249] = "x250 = 1"
    rows = rows_of(before, "\n".join(lines))
    added = {number: at for at, (sort, number, _) in enumerate(rows) if sort == "added"}
    assert list(added) == [100, 250] and added[250] - added[100] < ROWS_IN_SIGHT
    assert "gap" in [sort for sort, _, _ in rows[added[100] : added[250]]]


def test_a_text_past_the_limit_is_named_and_not_shown():
    message = json.loads(code_message(PageCode("a.py", "", "#" * (LONGEST_CODE + 1))))
    assert message == {"title": "a.py is too long to show", "rows": []}
