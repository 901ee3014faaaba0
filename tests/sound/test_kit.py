"""The bundled drum kit."""

import runpy
import wave
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
KIT = ROOT / "behaviours" / "samples"


def files_in(folder):
    found = {}
    for path in folder.glob("*/*"):
        with wave.open(str(path)) as file:
            values = np.frombuffer(file.readframes(file.getnframes()), np.int16) / 32768
            found[path.relative_to(folder).as_posix()] = file.getframerate(), values
    return found


def test_the_kit_is_what_its_script_makes(tmp_path):
    runpy.run_path(str(ROOT / "docs" / "make_kit.py"))["main"](tmp_path)
    made, bundled = files_in(tmp_path), files_in(KIT)
    assert made.keys() == bundled.keys()
    for name, (rate, values) in made.items():
        assert rate == bundled[name][0]
        np.testing.assert_allclose(values, bundled[name][1], atol=1 / 32768, err_msg=name)


def test_each_drum_strikes_at_once_and_dies_away_without_clipping():
    for name, (rate, values) in files_in(KIT).items():
        size = np.abs(values)
        assert 0.3 < size.max() < 0.96, name
        assert size[: rate // 500].max() > size.max() / 3, name
        assert size[0] < 0.01 and size[-rate // 1000 :].max() < 0.003, name
    assert sum(path.stat().st_size for path in KIT.glob("*/*")) < 400_000
