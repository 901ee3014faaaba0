import pytest

from sandbox.errors import InputError
from sandbox.experiments.sweep.variations import parse_variations


@pytest.mark.parametrize(
    "text, values",
    [
        ("1,2,3", [1, 2, 3]),
        (" 1 , 2.5 , ", [1, 2.5]),
        ("[16,16],[24, 24]", [[16, 16], [24, 24]]),
        ("wrap,closed", ["wrap", "closed"]),
        ("""'a,b',"c\\",[d",true""", ["a,b", 'c",[d', True]),
        ("{a=1,b=2},{a=3}", [{"a": 1, "b": 2}, {"a": 3}]),
        ("../a.map,b.map", ["../a.map", "b.map"]),
        ("1..4", [1, 2, 3, 4]),
        ("5..22:5,40", [5, 10, 15, 20, 40]),
        ("0..0.3:0.1", [0.0, 0.1, 0.2, 0.3]),
        ("1.0..3.0", [1.0, 2.0, 3.0]),
        ("1..-1", [1, 0, -1]),
    ],
)
def test_values(text, values):
    assert repr(parse_variations([f"key={text}"])) == repr({"key": values})


@pytest.mark.parametrize(
    "texts, words",
    [
        (["size"], "KEY=A,B,C"),
        (["size="], "KEY=A,B,C"),
        (["size=, ,"], "KEY=A,B,C"),
        (["size=[16,16"], "not a TOML value"),
        (["a=1..5:0"], "cannot be 0"),
        (["a=0.1..0.5"], "needs a step: 0.1..0.5:0.1$"),
        (["a=0..2.5"], "needs a step"),
        (["a=0:10:2"], "FIRST..LAST:STEP"),
        (["a=1..1e30"], "at most 1,000,000 runs"),
        (["a=1", "a=2"], "twice"),
    ],
)
def test_refusals(texts, words):
    with pytest.raises(InputError, match=f"^--vary .*{words}"):
        parse_variations(texts)
