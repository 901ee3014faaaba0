"""The generator behind `world.rng`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from sandbox.behaviour.runtime import AnyAgent


class PickingGenerator(np.random.Generator):
    """It draws just as numpy's does, but picks among agents without making an array of them all."""

    __slots__ = ()

    def choice(self, a: Any, size: Any = None, *arguments: Any, **keywords: Any) -> Any:
        if not (isinstance(a, Sequence) and len(a) and isinstance(a[0], AnyAgent)):
            return super().choice(a, size, *arguments, **keywords)
        chosen = super().choice(len(a), size, *arguments, **keywords)
        if size is None:
            return a[chosen]
        picks = np.fromiter((a[i] for i in np.ravel(chosen).tolist()), object)
        return picks.reshape(np.shape(chosen))
