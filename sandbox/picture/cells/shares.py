"""Who shows where several agents fall on one spot, so that each colour gets its share of the ink.

Nothing here depends on the order of rows, or changes while the world is still.
"""

from __future__ import annotations

import numpy as np

from sandbox.picture.scene import VisibleAgents

MOST_COUNTED = 16  # colours. More are shared by lottery, which is right on average.


def lottery(numbers: np.ndarray) -> np.ndarray:
    """A fixed uint32 for each number, and no two alike."""
    mixed = numbers.astype(np.uint32)
    mixed += 1
    mixed *= 0x9E3779B1
    mixed ^= mixed >> 15
    mixed *= 0x85EBCA6B
    return mixed


def kind_starts(agents: VisibleAgents) -> np.ndarray:
    """The first row of each kind, and then the number of rows."""
    changes = np.flatnonzero(agents.kind[1:] != agents.kind[:-1]) + 1
    return np.concatenate([[0], changes, [len(agents.kind)]])


def stacking(agents: VisibleAgents) -> np.ndarray:
    """Higher for an agent that lies over another: by the order of kinds, and then by lottery."""
    counts = np.diff(kind_starts(agents))
    return np.arange(len(counts)).repeat(counts) << 32 | lottery(agents.ids)


def topmost(spots: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """The row of the highest on each spot that has any."""
    highest = np.zeros(spots.max(initial=0) + 1, heights.dtype)
    np.maximum.at(highest, spots, heights)
    return np.flatnonzero(highest[spots] == heights)


def shared_out(
    spots: np.ndarray, colours: np.ndarray, equal: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The spots that have any entry, and for each the colour of one of its own.

    A spot has as much ink as it has entries, or if `equal` as much as any other.
    """
    entries = np.bincount(spots)
    used = np.flatnonzero(entries)
    if not len(used) or colours.min() == colours.max():
        return used, colours[:1].repeat(len(used))
    spots, entries = (np.cumsum(entries > 0) - 1)[spots], entries[used]
    names, which, totals = np.unique(colours, return_inverse=True, return_counts=True)
    if len(names) > MOST_COUNTED:
        in_order = np.sort(spots * len(names) + which) % len(names)
        return used, names[in_order[np.cumsum(entries) - 1 - (lottery(used) >> 8) % entries]]
    counts = np.bincount(which * len(used) + spots, minlength=len(names) * len(used))
    counts = counts.reshape(len(names), -1)
    ink = np.ones(len(used)) if equal else entries.copy()
    owed = totals * (ink.sum() / len(colours))
    chosen, free = np.zeros(len(used), colours.dtype), np.ones(len(used), bool)
    for colour in np.argsort(totals, kind="stable").tolist():
        # The rarest chooses first. It must take the spots that no later colour is on.
        open_ = np.flatnonzero(free & (counts[colour] > 0))
        own = counts[colour, open_]
        entries -= counts[colour]
        odds = own / (lottery(used[open_] * 31 + int(names[colour])) + 1.0)
        order = open_[np.argsort(entries[open_] / odds, kind="stable")]
        taken = (np.cumsum(ink[order]) - ink[order] / 2 <= owed[colour]) | (entries[order] == 0)
        chosen[order[taken]], free[order[taken]] = names[colour], False
    return used, chosen
