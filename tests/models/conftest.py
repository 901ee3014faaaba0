import pytest


@pytest.fixture(autouse=True)
def _programs_are_kept(monkeypatch):
    """These tests come back to more bundled functions than a process usually keeps."""
    monkeypatch.setattr("sandbox.engine.code.cache.programs.MOST_KEPT", 500)
