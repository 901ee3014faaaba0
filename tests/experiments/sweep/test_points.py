"""Sweeps over listed points, from Python and from a file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cli.commanding import rows_of, write_world
from cli.commanding import sandbox as command

import sandbox
from sandbox.errors import InputError
from sandbox.experiments.outputs.csv_writer import CsvWriter
from sandbox.experiments.sweep.plan import make_plan
from sandbox.experiments.sweep.spread_chart import SpreadChart
from sandbox.experiments.sweep.sweep import Outputs, carry_out

MODEL = """
    A = 1.0
    B = 2
    N = 3
    ON = False
    NAME = "a"

    def setup(world):
        world.measure("y", 4 * A - 3 * B + sum(range(N)))
        world.measure("luck", world.rng.random())
        if ON:
            [0][B]
"""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_world(tmp_path, MODEL, name="m")


def plan_of(points, seeds=1, vary=None, settings=None, world="w.toml"):
    if isinstance(points, str | bytes):
        Path("p.csv").write_bytes(points.encode() if isinstance(points, str) else points)
        points = "p.csv"
    return make_plan(world, 0, seeds, vary or {}, settings or {}, "interpreted", 1, [], points)


def settings_of(points, **options):
    """As text, since 10 == 10.0."""
    plan = plan_of(points, **options)
    return repr([plan.arguments(index)["settings"] for index in range(len(plan))])


def test_each_point_is_run_in_order_with_every_varied_value_and_seed():
    points = [{"m.A": np.float32(0.5), "m.N": np.float64(4)}, {"m.count": 2.0}]
    points += [points[0], {"m.ON": np.True_, "m.B": 0.5}]
    vary, fixed = {"size": [(4, 4), (5, 5)]}, {"m.NAME": "b"}
    rows = sandbox.sweep("w.toml", 1, [7, 3], vary, points=iter(points), set=fixed)
    assert [(row["point"], row["size"][0], row["seed"]) for row in rows] == [
        (point, side, seed) for point in range(4) for side in (4, 5) for seed in (7, 3)
    ]
    assert [(row["m.N"], row["y"], row["m"]) for row in rows[:12:4]] == [
        (4, 2, 3),
        (None, 1, 2),
        (4, 2, 3),
    ]
    world = sandbox.load("w.toml", 3, set={"m.count": 2, "size": [5, 5]} | fixed)
    world.step()
    assert rows[7]["digest"] == world.digest()
    assert "m.B is 0.5 at this point, and a whole number in its file" in rows[-1]["error"]


def test_salib_finds_the_slopes_of_a_linear_model():
    from SALib.analyze.morris import analyze
    from SALib.sample.morris import sample

    names = ["m.A", "m.B", "rate"]
    problem = {"num_vars": 3, "names": names, "bounds": [[0, 1], [0, 10], [1, 9]]}
    samples = sample(problem, 4, seed=1)
    rows = sandbox.sweep("w.toml", 0, points=pd.DataFrame(samples, columns=names), jobs=2)
    found = analyze(problem, samples, np.array([row["y"] for row in rows]), seed=1)
    assert list(found["mu"]) == pytest.approx([4 * 1, -3 * 10, 0])


def test_frames_keep_their_types_and_their_blanks():
    import polars

    columns = {"m.N": [1, None], "m.A": [2.0, 0.5], "m.NAME": [None, "x"]}
    expected = repr([{"m.N": 1, "m.A": 2.0}, {"m.A": 0.5, "m.NAME": "x"}])
    frame = pd.DataFrame(columns)
    for points in (frame, frame.convert_dtypes(), polars.DataFrame(columns)):
        assert settings_of(points) == expected


PLAIN = "m.A,m.N,m.ON,m.NAME\n0.07,10,true,007\n1.5,2,false,-x\n"
SAVED = [
    PLAIN,
    "\ufeff" + PLAIN.replace("\n", "\r\n"),
    PLAIN.replace(",", "\t").encode("utf-16"),
    "sep=;\nm.A;m.N;m.ON;m.NAME;Notes\n0,07;10,0;TRUE;007;wet\n1,5;2;FALSE;'-x\n",
    'A, b\n\n,M.a, m.n ,"M.ON",m.name,,\n0,7%, 10.0 ,"True",007,,\n,,,\n1,150%,2,False,-x\n',
    "# m.A m.N m.ON m.NAME\n7.0e-02 1.0e+01 true 007\n1.5e+00 2.0e+00 false -x\n",
    'Unnamed: 0,m.A,m.N,m.ON,m.NAME\n0,"0,07",10,true,007\n# a note\n1,"1,5",2,false,-x\n',
]


@pytest.mark.parametrize("saved", SAVED, ids=range(len(SAVED)))
def test_a_file_opens_as_it_was_saved(saved):
    keys = "m.A", "m.N", "m.ON", "m.NAME"
    rows = (0.07, 10, True, "007"), (1.5, 2, False, "-x")
    assert settings_of(saved) == repr([dict(zip(keys, row, strict=True)) for row in rows])


def test_one_column_may_have_decimal_commas():
    assert settings_of("m.A\n0,5\n1,25\n") == repr([{"m.A": 0.5}, {"m.A": 1.25}])


def test_a_table_of_results_is_a_file_of_points_with_their_seeds():
    point = {"size": [5, 6], "m.NAME": "=1", "m.fields": {"a": 1}, "m.ON": True}
    ending = dict.fromkeys(("tick", "stopped", "digest", "error", "y"), 1)
    table = CsvWriter("t.csv")
    table.add({"point": 4} | point | {"seed": 9} | ending)
    table.close()
    plan = plan_of(Path("t.csv"))
    assert (plan.arguments(0)["settings"], plan.seed(0)) == (point, 9)
    with pytest.raises(InputError, match="t.csv:1: each point has a seed already"):
        plan_of(Path("t.csv"), seeds=2)


@pytest.mark.parametrize(
    "points, message",
    [
        ("m.count\n1\n\n10.3\n", r"p.csv:4: m.count: .* must be a whole number .* not 10.3"),
        ("m.N\n1\n10.3\n", "p.csv:3: m.N must be a whole number, not 10.3: m.py:8 counts up"),
        ("m.A\n0,5\n#DIV/0!\n", "p.csv:3: m.A is a number .* cannot be '#DIV/0!'"),
        ("m.A\n(0.5)\n", "p.csv:2: m.A is a number"),
        ("m.A\tm.B\n0,5\t2.000\n", "p.csv:2: m.B: '2.000' may be thousands or a fraction"),
        ("m.A\n1\nnan\n", "p.csv:3: m.A is nan"),
        ('m.A\n"1,234"\n', "p.csv:2: m.A: '1,234' may be thousands or a fraction"),
        ("m.count\n1\n97\n", "p.csv:3: m.count: 97 solid agents do not fit"),
        ("m.A,map\n1,none.txt\n", "p.csv:2: .*none.txt"),
        ("size\n[4\n", r"p.csv:2: size: '\[4' is not a TOML value"),
        ("A title\nm.A,m.NAMES\n1,2\n", "p.csv:2: m.NAMES: .* did you mean 'NAME'"),
        ("A,B\n1,2\n", "p.csv:1: A: say whose parameter it is, as in m.A"),
        ("m.A,speed\n1,x\n", "p.csv:1: speed: unknown key"),
        ("m.A,speed\n1,\n", "p.csv:1: speed: unknown key"),
        ("m.A,M.a\n1,2\n", "p.csv:1: there are two columns for m.A"),
        ("m.A,kinds.m.params.A\n1,2\n", "m.A and kinds.m.params.A both set"),
        ("rate\n1\n", "p.csv:1: rate is in the points, and --set gives it too"),
        ("m.A,m.B\n0,5,1\n", "p.csv:2: this row has a cell under no heading"),
        ("m.A,m.B\n1\n", "p.csv:2: this row has no cell for m.B"),
        ("1,2\n3,4\n", "p.csv:1: the first row should name"),
        ("m.A\n", "p.csv:1: there are no points"),
        ("\n", "p.csv: there are no points"),
        (b"PK\x03\x04\xff", "p.csv: this is a workbook"),
        ([{"m.A": 1}, {"m.count": 0.5}], r"points\[1\]: m.count: .* whole number"),
        ([{"m.A": object()}], r"points\[0\]: m.A cannot be"),
        ([{"seed": 1}, {}], r"points\[1\]: a seed is a whole number from 0, not blank"),
        (np.zeros((2, 2)), r"points\[0\]: .* dict\(zip\(names, row\)\)"),
        ({"m.A": [1, 2]}, "use vary"),
        ([], "points has no rows"),
        (iter(dict, None), "200,000 points at most"),
    ],
)
def test_bad_points_are_refused_before_any_run(points, message):
    with pytest.raises(InputError, match=message):
        plan_of(points, settings={"rate": 5})


def test_a_snapshot_takes_points_too():
    sandbox.load("w.toml").save("w.npz")
    assert settings_of("M.n\n4.0\n", world="w.npz") == repr([{"m.N": 4}])
    with pytest.raises(InputError, match="p.csv:1: size: of a snapshot, only"):
        plan_of('size\n"[4,4]"\n', world="w.npz")


def test_the_files_that_points_name_travel_to_a_cluster():
    for name in "ab":
        Path(f"{name}.py").write_text("Z = 1\n")
    plan = plan_of("m.behaviour,m.Z\na,1\nb,2\n")
    assert {"a.py", "b.py"} <= {Path(file).name for file in plan.bundle.files}


def test_it_resumes_unless_the_points_have_changed(tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    def sweep(text, **options):
        said = []
        carry_out(plan_of(text), Outputs("t.csv"), 1, None, said.append, **options)
        return " ".join(said)

    with pytest.raises(KeyboardInterrupt):
        sweep("m.A\n1\n2\n", progress=interrupt)
    assert "starting afresh" in sweep("m.A\n2\n2\n")
    assert [row["y"] for row in rows_of("t.csv")] == ["5.0", "5.0"]
    Path("p.csv").write_text("The same points\nM.A;\n1,0;\n2,0;\n")
    options = "--ticks", 0, "--tier", "interpreted", "--points", "p.csv", "--csv"
    assert "resuming after 1 of 2" in command(tmp_path, "sweep", "w.toml", *options, "t.csv").stderr
    assert [(row["point"], row["y"]) for row in rows_of("t.csv")] == [("0", "1.0"), ("1", "5.0")]
    with pytest.raises(InputError, match="would overwrite a file that is read"):
        sandbox.sweep("w.toml", 0, points="p.csv", csv="p.csv")


class Log(dict):
    def __init__(self, values):
        ending = {"error": None, "tick": 0, "counts": {}}
        super().__init__(enumerate(ending | {"measures": {"y": y}} for y in values))


def test_a_chart_has_a_dot_for_each_point_or_a_line_for_one_key():
    log = Log([1, 3, 5, 7, 9, 11])
    chart = SpreadChart(plan_of("m.A,m.B\n2,0\n1,0\n2,1\n", seeds=2), [], None)
    [dots] = chart.panels(log)[0].curves
    assert (dots.x, dots.y, dots.joined) == ([2, 1, 2], [2, 6, 10], False)
    [line] = SpreadChart(plan_of("m.A\n2\n1\n2\n", seeds=2), [], None).panels(log)[0].curves
    assert (line.x, line.y, line.joined) == ([1, 2], [6, 6], True)
