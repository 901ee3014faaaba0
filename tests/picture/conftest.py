from tui.conftest import field  # noqa: F401
