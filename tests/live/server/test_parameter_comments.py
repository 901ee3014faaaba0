"""Ranges and choosers, from comments as people type them."""

from live.living import do, see, walker

from sandbox.live.client.session import Session
from sandbox.live.messages import Launch

RANGES = {
    "57  # 36..84": (36, 84),
    "0.5  #0.0 .. 1.0": (0.0, 1.0),
    "0.5  # -1..1": (-1.0, 1.0),
    "-3  # -5..-1": (-5, -1),
    "0.01  # 1e-3..1e-1": (0.001, 0.1),
    "0.5  # 0...1": (0.0, 1.0),
    "0.5  # .1 .. .9": (0.1, 0.9),
    "0.5  # 0. .. 1.": (0.0, 1.0),
    "5  # 1..1_000": (1, 1000),
    "5  # 1..10,000 agents": (1, 10000),
    "1  # 0..2.5": (0.0, 2.5),
    "20.0  # degrees, 0..180": (0.0, 180.0),
    "20  # 0°..180°": (0, 180),
    "440  # pitch (20..2000Hz)": (20, 2000),
    "0.5  # 0..1, the share that flee": (0.0, 1.0),
    "0.5  # a share in 0..1 of the herd": (0.0, 1.0),
    "0.5  # how bold it is 0..1.": (0.0, 1.0),
    "5  # 10..1": (1, 10),
    "500  # 1..10": (1, 10),
    "500  # speed, 1..10": (1, 10),
    "5  # noqa: E501  # 1..10": (1, 10),
    "(\n    5\n)  # 1..10": (1, 10),
    "len('#é')  # 1..10": (1, 10),
}
CHOICES = {
    '"a"  # a | b | c': ["a", "b", "c"],
    '"a"  # a|b': ["a", "b"],
    '"d"  # a | b | c': ["a", "b", "c"],
    '''"x, y"  # "x, y" | 'p | q' | ""''': ["x, y", "p | q", ""],
    "4  # 4 | 8": [4, 8],
    "4  # counts 4 | 8 neighbours": [4, 8],
    "1.0  # -1 | 0.5 | 1": [-1.0, 0.5, 1.0],
    '"4"  # 4 | 8': ["4", "8"],
    '"wrap"  # the world\'s edges: wrap | bounce, as in a box': ["wrap", "bounce"],
    '"wrap"  # one of stop | wrap | bounce.': ["stop", "wrap", "bounce"],
    '"moore"  # moore | von neumann': ["moore", "von neumann"],
    '"#ff0000"  # #ff0000 | #00ff00': ["#ff0000", "#00ff00"],
    "None  # None | wolf | sheep": [None, "wolf", "sheep"],
    "(1, 0)  # (1, 0) | (0, 1)": [(1, 0), (0, 1)],
}
PROSE = [
    "2  # see steps 1..3 below",
    "50  # as in lines 10..20",
    "2  # wait... 3 ticks",
    "5  # 1, 2, 3...10",
    "1.0  # 0..2*pi",
    "1.0  # 0..2pi",
    "1  # 0..N-1",
    "5  # 1..10k",
    "1  # since 1.0.1..1.2.3",
    "1  # 1..1",
    "1.0  # 0..1e999",
    "1  # see ../notes | grep speed",
    "0.3  # P(ill | exposed)",
    "0.3  # while |x| < 1",
    "3  # READ | WRITE",
    "5  # 1 | 4",
    "True  # True | False",
    "None  # int | None",
    '"hi"  # str | None',
    '"hi"  # shown as name | count',
    '"hi"  # 0..1',
    '"a # a | b"',
    '"# 0..1"',
    "1; other = 2  # 0..5",
]


def test_comments_give_ranges_and_choosers_and_prose_gives_neither(file):
    written = [*RANGES, *CHOICES, *PROSE]
    lines = [f"P{at}{': object' * (at % 2)} = {text}" for at, text in enumerate(written)]
    file.write_bytes("\n".join([*lines, walker()]).replace("\n", "\r\n").encode())
    with Session(Launch("walk", paused=True, record=False, tier="interpreted")) as session:
        rows = dict(zip(written, see(session, lambda frame: True).parameters, strict=False))
        found = {text: repr(row.range) for text, row in rows.items() if row.range}
        assert found == {text: repr(ends) for text, ends in RANGES.items()}
        found = {text: row.choices for text, row in rows.items() if row.choices}
        assert found == {text: [*map(repr, choices)] for text, choices in CHOICES.items()}
        before, chooser = file.read_bytes(), rows['"a"  # a|b'].name
        for name, text in (("P0", "200"), (chooser, "other")):
            do(session, "type_parameter", "walker", name, text)
            do(session, "write_parameter", "walker", name)
        after = before.replace(b"57  #", b"200  #").replace(b'"a"  # a|b', b'"other"  # a|b')
        assert file.read_bytes() == after
