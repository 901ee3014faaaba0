"""The view's own colours. The world's are in `sandbox.picture.palette`."""

from __future__ import annotations

from dataclasses import replace

from textual.theme import BUILTIN_THEMES, Theme

TEXT = "#d5d9e8"
MUTED = "#8a8fa3"
FAINT = "#4a4d57"
ACCENT = "#5fd7ff"
GOOD = "#87d787"
WARNING = "#ffd75f"
BAD = "#ff5f87"
VIOLET = "#af87ff"
DIFFERENT = "#ff9f43"
DARK = "#08090e"
COMMENT = "#9ba1b8"  # lighter than MUTED, since a bright world may show through behind it

_NIGHT = Theme(
    name="sandbox",
    primary=ACCENT,
    secondary=VIOLET,
    accent=WARNING,
    warning=WARNING,
    error=BAD,
    success=GOOD,
    foreground=TEXT,
    background=DARK,
    surface="#12141f",
    panel="#1b1e2d",
    variables={"edge": "#363c57", "footer-key-foreground": ACCENT},
)


def theme_for(colours: str) -> Theme:
    if colours == "none":
        plain = BUILTIN_THEMES["ansi-dark"]
        return replace(plain, name="sandbox", variables={**plain.variables, "edge": "ansi_default"})
    if colours == "256":  # these tints would all become black or navy
        greys = {"background": "#080808", "surface": "#121212", "panel": "#262626"}
        return replace(_NIGHT, variables={**_NIGHT.variables, "edge": "#444444"}, **greys)  # type: ignore[arg-type]
    return _NIGHT
