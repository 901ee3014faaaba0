"""What can be painted into a world."""

from __future__ import annotations

from dataclasses import dataclass

from sandbox.picture.records import Picture


@dataclass(frozen=True)
class Brush:
    target: str  # "agents", "field" or "layer"
    name: str  # of the kind or layer
    field: str = ""

    def label(self, value: float) -> str:
        if self.target == "layer" and self.name != "wall":
            return f"{self.name} = {value:g}"
        return f"{self.name}.{self.field}" if self.field else self.name


def brushes_for(picture: Picture) -> list[Brush]:
    if not picture.size:
        return []
    return [
        *(Brush("field", kind, field) for kind, field in picture.flags),
        *(Brush("agents", kind.name) for kind in picture.kinds),
        *(Brush("layer", name) for name in ("wall", *picture.layers)),
    ]
