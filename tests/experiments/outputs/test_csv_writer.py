import pytest
from cli.commanding import rows_of

from sandbox.experiments.outputs.csv_writer import CsvWriter
from sandbox.experiments.outputs.readings import Readings


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "  =1", "\t1", "\r=1"])
def test_what_a_spreadsheet_would_compute_is_marked_as_text(tmp_path, text):
    sheet = CsvWriter(tmp_path / "a.csv")
    sheet.add({text: text, "number": -2})
    sheet.close()
    assert rows_of(tmp_path / "a.csv") == [{f"'{text}": f"'{text}", "number": "-2"}]


def test_columns_may_keep_appearing_and_awkward_text_survives_the_rewrites(tmp_path):
    sheet = CsvWriter(tmp_path / "a.csv", ["tick"])
    written = [{"tick": str(i), f"c{i}": 'é, "x"\r\n=y' * (i + 1) * 500} for i in range(40)]
    for row in written:
        sheet.add(row)
    sheet.close()
    blank = {f"c{i}": "" for i in range(40)}
    assert rows_of(tmp_path / "a.csv") == [blank | row for row in written]


def test_a_charts_readings_stay_few_and_evenly_spaced():
    readings = Readings(limit=64)
    for tick in range(10_000):
        if readings.due(tick):
            readings.add(tick, {"bug": -tick}, {"late": tick} if tick > 5000 else {})
    assert readings.ticks == list(range(0, 10_000, 256))
    assert readings.counts["bug"] == [-tick for tick in readings.ticks]
    assert readings.measures["late"] == [tick if tick > 5000 else None for tick in readings.ticks]
