"""Quicker ways than numpy's own to sort and to match whole numbers."""

import numpy as np


def among(numbers: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """`np.isin` for numbers from 0 up. It would sort where a table is far quicker."""
    if not len(wanted) or (top := int(wanted.max())) >= 1 << 24:
        return np.isin(numbers, wanted)
    table = np.zeros(top + 2, bool)
    table[wanted] = True
    return table.take(numbers, mode="clip")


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
