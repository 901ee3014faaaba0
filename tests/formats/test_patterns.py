"""Life patterns, as Golly, the LifeWiki, forums and people write them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox.errors import InputError
from sandbox.formats.patterns import Pattern, read_pattern, write_rle
from sandbox.formats.workspace import sniff

GLIDER = [[1, 0], [2, 1], [0, 2], [1, 2], [2, 2]]


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "pattern.lif"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_pattern(path)

    return read


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "text",
    [
        "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!",
        "\ufeff#N Glider\n#C rule: the usual\n#R -1 -1\n\nx=3,y=3\nbob$2bo$3o!\n",
        "#CXRLE Pos=0,-1 Gen=4\n  x = 3, y = 3, rule = Life  \n b o $ 2 b o $\n\n3\no\n!",
        "A title\n\nX = 3, Y = 3, RULE = B3/S23\nBO$2BO$3O!",
        "x = 3, y = 3, rule = B3/S23 bo$2bo$3o!",
        "x = 0, y = 0, h = 0, v = 0\nbo$\n#C between rows\n2bo$3o!x = 9, y = 9\n9o!",
        "x = 3, y = 3\n.A$2.A$3A! Found in 1969.\nMore $ words",
        "x = 3, y = 3\nbx$2by$3z$!\x1a",
        "x = 3, y = 3\nbo$2bo$3o\n",
        "#C no header\nbo$2bo$3o!",
        "bo\n$2bo$3o!",
        "!Name: Glider\n!\n.O\n..O\nOOO",
        "\n.*.  \n..*\n***\n\n\n",
        "# a note\n o\n  o\nooo\n! the end",
        "#Life 1.05\n#D Glider\n#N\n#P -1 -1\n.*\n..*\n***\n",
        "#Life 1.05\n#R 23/3\n#P 5 7\n***\n\n#P 6 5\n*\n.*\n**\n",
        "#Life 1.06\n0 -1\n1 0\n-1 1\n0 1 \n1\t1\n1 1\n",
        "#Life 1.05\n1000000001 0\n1000000002 1\n1000000000 2\n1000000001 2\n1000000002 2\n",
        "1 0\n2 1\n0 2\n1 2\n2 2",
    ],
)
def test_every_spelling_of_a_glider(read, text, newline):
    pattern = read(text.replace("\n", newline))
    assert pattern.cells.tolist() == GLIDER
    assert pattern.extent == (3, 3)
    assert (pattern.born, pattern.survive, pattern.torus) == ((3,), (2, 3), None)


def test_comments_may_be_in_any_encoding(read):
    assert read(b"!Ekstr\xf6m\x85 \x0c.O\n.O\n..O\nOOO").cells.tolist() == GLIDER


def test_blank_rows_within_a_picture_are_dead_rows(read):
    pattern = read("O...\n\n\n.O\n")
    assert (pattern.cells.tolist(), pattern.extent) == ([[0, 0], [1, 3]], (4, 4))


def test_a_count_may_be_split_across_lines(read):
    assert read("x = 1, y = 1\n1\n2bo2\n$o!").cells.tolist() == [[12, 0], [0, 2]]


@pytest.mark.parametrize(
    "rule",
    [
        "B36/S23",
        "b36/s23",
        "B36S23",
        "S23/B36",
        "s23b36",
        "23/36",
        "B63/S32",
        "B36_S23",
        "B36/23",
        "23/36/2",
        "HighLife",
    ]
    + ["B36 / S23", "B36/S23:T0,0", "B36/S23, h = 2"],
)
def test_rule_spellings(read, rule):
    pattern = read(f"x = 1, y = 1, rule = {rule}\no!")
    assert (pattern.born, pattern.survive, pattern.torus) == ((3, 6), (2, 3), None)


@pytest.mark.parametrize(
    "text, born, survive",
    [
        ("#Life 1.05\n#R B234\n#P\n*", (2, 3, 4), ()),
        ("#Life 1.05\n#R /2\n*", (2,), ()),
        ("#r 125/36\nx = 1, y = 1\no!", (3, 6), (1, 2, 5)),
        ("!Rule: B2/S\nO", (2,), ()),
        ("#r 125/36\nx = 1, y = 1, rule = B/S012345678\no!", (), tuple(range(9))),
    ],
)
def test_rules_outside_the_header(read, text, born, survive):
    pattern = read(text)
    assert (pattern.born, pattern.survive) == (born, survive)


@pytest.mark.parametrize("grid, torus", [("T8,6", (8, 6)), ("t8", (8, 8)), ("T0,6", (0, 6))])
def test_a_torus(read, grid, torus):
    assert read(f"x = 3, y = 3, rule = B3/S23:{grid}\nbo$2bo$3o!").torus == torus


@pytest.mark.parametrize(
    "above, header, plane, first",
    [
        ("", "x = 3, y = 3, rule = B3/S23:P8,7", (8, 7), [4, 2]),
        ("", "x = 3, y = 3, rule = b3/s23:p8", (8, 8), [4, 3]),
        ("#CXRLE Pos=-4,-1 Gen=3", "x = 3, y = 3, rule = B3/S23:P8,7", (8, 7), [1, 2]),
        ("#CXRLE Pos=1,1", "x = 30, y = 30, rule = B3/S23:P8,7", (8, 7), [6, 4]),
        ("", "x = 30, y = 30, rule = B3/S23:P8,7", (8, 7), [1, 0]),
        ("", "x = 0, y = 0, rule = B3/S23:P8,7", (8, 7), [1, 0]),
        ("#CXRLE Pos=500,-3", "x = 3, y = 3, rule = B3/S23:P0,7", (0, 7), [1, 0]),
    ],
)
def test_a_pattern_lies_on_its_plane_where_golly_puts_it(read, above, header, plane, first):
    pattern = read(f"{above}\n{header}\nbo$2bo$3o!")
    assert (pattern.plane, pattern.torus) == (plane, None)
    assert (pattern.cells[0] + pattern.corner).tolist() == first


@pytest.mark.parametrize(
    "rule, cause",
    [
        ("/2/3", "multi-state"),
        ("B2/S/C3", "multi-state"),
        ("LifeHistory", "multi-state"),
        ("B2-a/S12", "non-totalistic"),
        ("B3/S23-a4i", "non-totalistic"),
        ("MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7o", "non-totalistic"),
        ("B2/S34H", "hexagonal"),
        ("R5,C0,M1,S34..58,B34..45,NM", "Larger than Life"),
        ("W110", "one-dimensional"),
        ("B39/S23", "9 neighbours"),
        ("Langtons-Loops", "not a two-state"),
        ("B3/S23:K40*,20", "Klein bottle"),
        ("B3/S23:T30+7,20", "shifted torus"),
    ],
)
def test_other_rules_are_refused_by_name(read, rule, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(f"#C a comment\nx = 1, y = 1, rule = {rule}\no!")
    assert rule in refusal.value.message
    assert refusal.value.line == 2


@pytest.mark.parametrize(
    "text, line, cause",
    [
        ("x = 3, y = 3\no$\n999999999999o!", 3, "too large"),
        ("x = 3, y = 3\n" + "9" * 100_000 + "$o!", 2, "too large"),
        ("x = 3, y = 3\n" + "9\n" * 100_000 + "o!", 8, "too large"),
        ("x = 3, y = 3\n" + "999999b" * 3 + "o!", 2, "side"),
        ("x = 3, y = 3\n" + "999999o$" * 30 + "!", 2, "live cells"),
        ("x = 99999999999, y = 3\no!", 1, "too large"),
        pytest.param("\n" * 2_000_001 + "o!", None, "lines at most", id="blank lines"),
        ("#Life 1.06\n0 0\n99999999999 0", None, "side"),
        ("#Life 1.06\n0 0\n1\n", 3, "two whole numbers"),
        ("#Life 1.05\n#R 345/3/6\n*", 2, "multi-state"),
        ("#Life 1.05\n#P one two\n*", 2, "#P takes"),
        ("x = 3, y = 3\nbo$\n.AB!", 3, "multi-state"),
        ("x = 3, y = 3\nbo$2?o!", 2, "no meaning"),
        ("x = 3, y = 3\nbo$2", 2, "cut short"),
        ("x = 3, y = 3", 1, "cut short"),
        ("x = 3, y = 3, B36/S23\no!", 1, "expected rule"),
        ("x = 3, y = 3, rule = B3/S23:T2,2\n3o!", None, "larger than its torus"),
        ("x = 3, y = 3, rule = B3/S23:P2,2\n3o!", None, "larger than its plane"),
        ("#CXRLE Pos=3,0\nx = 3, y = 1, rule = B3/S23:P8,8\n3o!", None, "beyond the plane"),
        ("x = 3, y = 1, rule = B03/S23:P0,8\n3o!", None, "both of its sides"),
        ("!Name: x\n.O\n.Q", 3, "'Q' is not a cell"),
        ("[M2] (golly 3.3)\n$$..*$", 1, "macrocell"),
        ("#C only a comment\n", None, "no pattern"),
        ("x = 1, y = 1\no!".encode("utf-16"), 1, "not UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals(read, text, line, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(text)
    assert refusal.value.line == line
    assert refusal.value.file.endswith("pattern.lif")


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.sets(st.tuples(st.integers(0, 11), st.integers(0, 29))), st.booleans())
def test_rle_reads_back(tmp_path_factory, cells, wraps):
    path = tmp_path_factory.getbasetemp() / "back.rle"
    torus = (12, 30) if wraps else None
    places = np.array(list(cells), np.int64).reshape(-1, 2)
    write_rle(path, Pattern(places, (12, 30), (3, 6), (), torus))
    back = read_pattern(path)
    assert set(map(tuple, back.cells.tolist())) == cells
    assert (back.extent, back.born, back.survive, back.torus) == ((12, 30), (3, 6), (), torus)
    assert max(map(len, path.read_text().splitlines())) <= 70


def test_rle_is_written_as_golly_writes_it(tmp_path):
    write_rle(tmp_path / "g.rle", Pattern(np.array(GLIDER), (3, 3)))
    assert (tmp_path / "g.rle").read_text() == "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n"


@pytest.mark.parametrize(
    "name, text, sort",
    [
        ("GUN.LIF", "*", "pattern"),
        ("a.txt", "#C note\nx = 3, y = 1\n3o!", "pattern"),
        ("a.txt", "#Life 1.06\n0 0", "pattern"),
        ("a.txt", "!note\n.O\nOO", "pattern"),
        ("a.txt", "***\n*.*\n***", "map"),
        ("a", "type octile\nheight 1\nwidth 1\nmap\n.", "map"),
        ("a.txt", "size = [3]", "preset"),
    ],
)
def test_files_are_told_apart(tmp_path, name, text, sort):
    (tmp_path / name).write_text(text)
    assert sniff(tmp_path / name) == sort
