"""A quicker stable sort than numpy has for whole numbers."""

import numpy as np


def stable_order(keys: np.ndarray) -> np.ndarray:
    """A stable argsort of numbers from 0 up. Sorting key and position as one int is much faster."""
    bits = len(keys).bit_length()
    if len(keys) < 512 or int(keys.max()).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    packed = keys << bits
    packed |= np.arange(len(keys))
    packed.sort()
    packed &= (1 << bits) - 1
    return packed
