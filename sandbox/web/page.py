"""The one page, with its style and script inside it, and the headers that confine it."""

from __future__ import annotations

import base64
import hashlib
from pathlib import Path
from string import Template

_HTML, _STYLE, _SCRIPT = (
    Path(__file__).with_suffix(suffix).read_text(encoding="utf-8")
    for suffix in (".html", ".css", ".js")
)


def _only(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


PAGE = Template(_HTML).substitute(style=_STYLE, script=_SCRIPT)
HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src {_only(_SCRIPT)}; style-src {_only(_STYLE)}; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}
