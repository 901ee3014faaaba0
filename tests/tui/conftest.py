import pytest
from tui.driving import FIELD, WALKER, write


@pytest.fixture(autouse=True)
def field(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NO_COLOR", raising=False)
    write({"behaviours/walker.py": WALKER, "worlds/field.toml": FIELD})
