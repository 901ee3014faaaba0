"""The ends of one kind's links, and each agent's links in the order of the other ends' ids.

A new link takes the next row, and a removed one keeps its row and joins the list `removed`. So two
numbers say how to go back to any earlier moment.

Each agent has a *block* in one pool: its key, its length and capacity, and then a word for each
link, which holds the other end's id above the link's row. With a direction, it has a second block
for the links that lead in. A block that fills moves to the end of the pool.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from sandbox.compiler.runtime.kernels import kernel
from sandbox.compiler.runtime.markers import unchecked
from sandbox.compiler.runtime.records import Record, untouched
from sandbox.engine.store.indexes.directory import Directory
from sandbox.space.answers import Found
from sandbox.space.chance import next_slot, table_length

ROWS, REMOVED, CALL, ROWS_BEFORE, REMOVED_BEFORE, _USED, _BLOCKS, _WANTED = range(8)  # `sizes`
_ROW_BITS, _HEAD, _LENGTH_MASK = 25, 2, (1 << 32) - 1
MOST_ROWS, MOST_ID = 1 << _ROW_BITS, (1 << 63 - _ROW_BITS) - 1
_NO_BATCH, _NO_BLOCKS = np.zeros(0, np.int64).data, np.zeros(0, np.int32).data


class Adjacency(Record):
    directed: bool
    most: int  # living links
    ends: memoryview  # two ids for each row; without a direction, the lower comes first
    alive: memoryview
    removed: memoryview  # rows
    sizes: memoryview
    pool: memoryview  # it starts with an empty block, which stands for all that are missing
    blocks: memoryview  # a hash table of places in the pool
    old_pool: memoryview  # these two while it is being repacked
    old_blocks: memoryview
    batch: memoryview

    def __init__(self, directed: bool, most: int) -> None:
        super().__init__()
        self.directed, self.most = directed, most
        self.sizes, self.batch = np.zeros(8, np.int64).data, _NO_BATCH
        self.hold(np.zeros((0, 2), np.int64), np.zeros(0, bool), np.zeros(0, np.int32))
        self.old_pool, self.old_blocks = _NO_BATCH, _NO_BLOCKS
        self.clear_blocks()

    def hold(self, ends: np.ndarray, alive: np.ndarray, removed: np.ndarray) -> None:
        self.ends, self.alive, self.removed = ends.reshape(-1).data, alive.data, removed.data
        self.end_array, self.alive_array, self.removed_array = ends, alive, removed

    def resize(self, capacity: int) -> None:
        ends = untouched(2 * capacity, np.int64).reshape(-1, 2)
        alive, removed = untouched(capacity, bool), untouched(capacity, np.int32)
        rows, gone = self.sizes[ROWS], self.sizes[REMOVED]
        ends[:rows], alive[:rows] = self.end_array[:rows], self.alive_array[:rows]
        removed[:gone] = self.removed_array[:gone]
        self.hold(ends, alive, removed)

    def clear_blocks(self) -> None:
        self.pool, self.blocks = np.zeros(64, np.int64).data, np.zeros(16, np.int32).data
        self.sizes[_USED], self.sizes[_BLOCKS], self.sizes[_WANTED] = _HEAD, 0, 0
        self._packed = _HEAD  # the words in use after the last repacking

    def repack(self) -> None:
        """Copy the blocks to a pool with room for more. They come out about in id order."""
        sizes = self.sizes
        most = _HEAD * (sizes[_BLOCKS] + 1) + (sizes[ROWS] - sizes[REMOVED]) * 5 // 2
        self.old_pool, self.old_blocks = self.pool, self.blocks
        self.pool = untouched(most * 3 // 2 + sizes[_WANTED] + 64, np.int64).data
        self.blocks = untouched(table_length(sizes[_BLOCKS] * 3 // 2 + 2), np.int32).data
        _copy_blocks(self)
        self.old_pool, self.old_blocks = _NO_BATCH, _NO_BLOCKS
        self._packed, sizes[_WANTED] = sizes[_USED], 0

    @property
    def scattered(self) -> bool:
        """Whether so many blocks have moved that going through them in id order is slow."""
        return self.sizes[_USED] > self._packed * 5 // 4 + (1 << 16)

    # Many at once

    def _run(self, loop: Callable[[Adjacency], int], numbers: np.ndarray) -> int:
        self.batch = np.ascontiguousarray(numbers, np.int64).reshape(-1).data
        result, self.batch = loop(self), _NO_BATCH
        return result

    def rows_of(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The row for each pair, or -1."""
        pairs = np.stack([a, b], axis=1).astype(np.int64, copy=False)
        self._run(_find_batch, pairs)
        return pairs[:, 0].copy()

    def rows_in_order(self) -> np.ndarray:
        """The rows of the living, by the ids of their ends. Only the agents need sorting."""
        living, blocks = self.sizes[ROWS] - self.sizes[REMOVED], np.asarray(self.blocks)
        batch = untouched(living + self.sizes[_BLOCKS], np.int64)
        if living:
            np.asarray(self.pool).take(blocks[blocks != 0], out=batch[living:], mode="clip")
            batch[living:].sort()
            self._run(_list_rows, batch)
        return batch[:living]

    def connect_some(self, pairs: np.ndarray) -> int:
        """Returns how many there was room for."""
        return self._run(_connect_batch, pairs)

    def enter_rows(self, rows: np.ndarray) -> None:
        """Put them in their ends' blocks."""
        rows = rows.astype(np.int64, copy=False)
        while len(rows := rows[self._run(_enter_batch, rows) :]):
            self.repack()

    def remove_rows(self, rows: np.ndarray) -> None:
        self._run(_remove_batch, rows)

    def remove_agents(self, ids: np.ndarray) -> None:
        self._run(_isolate_batch, np.sort(ids))

    def others(self, agent: int, incoming: bool) -> list[int]:
        at = self.block_of(self.key_of(agent, incoming))
        return [word >> _ROW_BITS for word in self.pool[at + _HEAD : self._end(at)]]

    # Within kernels

    @unchecked
    def _slot(self, key: int) -> int:
        mask = len(self.blocks) - 1
        slot = key & mask
        while self.blocks[slot] and self.pool[self.blocks[slot]] != key:
            slot = next_slot(slot, key, mask)
        return slot

    @unchecked
    def key_of(self, agent: int, incoming: int) -> int:
        return 2 * agent + incoming if self.directed else agent

    @unchecked
    def block_of(self, key: int) -> int:
        return self.blocks[self._slot(key)]

    @unchecked
    def _end(self, at: int) -> int:
        return at + _HEAD + (self.pool[at + 1] & _LENGTH_MASK)

    @unchecked
    def _position(self, at: int, other: int) -> int:
        low, high = at + _HEAD, self._end(at)
        while low < high:
            middle = (low + high) >> 1
            if self.pool[middle] >> _ROW_BITS < other:
                low = middle + 1
            else:
                high = middle
        return low

    @unchecked
    def _find(self, a: int, b: int) -> int:
        at = self.block_of(self.key_of(a, 0))
        position = self._position(at, b)
        if position < self._end(at) and self.pool[position] >> _ROW_BITS == b:
            return self.pool[position] & MOST_ROWS - 1
        return -1

    @unchecked
    def _key(self, row: int, side: int) -> int:
        return self.key_of(self.ends[2 * row + side], side)

    @unchecked
    def _next_capacity(self, at: int) -> int:
        """0 while the block has room."""
        length = self.pool[at + 1] & _LENGTH_MASK
        return 0 if length < self.pool[at + 1] >> 32 else length + (length >> 1) + 2

    @unchecked
    def _enter(self, row: int) -> bool:
        """Returns False, with nothing changed, if the pool needs repacking first."""
        pool, sizes, wanted, new = self.pool, self.sizes, 0, 0
        for side in range(2):
            at = self.block_of(self._key(row, side))
            capacity = self._next_capacity(at)
            wanted, new = wanted + (capacity and capacity + _HEAD), new + (at == 0)
        if sizes[_USED] + wanted > len(pool) or 2 * (sizes[_BLOCKS] + new) > len(self.blocks):
            sizes[_WANTED] = wanted
            return False
        for side in range(2):
            at = self._with_room(self._key(row, side))
            word, i = self.ends[2 * row + 1 - side] << _ROW_BITS | row, self._end(at)
            while i > at + _HEAD and pool[i - 1] > word:
                pool[i], i = pool[i - 1], i - 1
            pool[i] = word
            pool[at + 1] += 1
        return True

    @unchecked
    def _with_room(self, key: int) -> int:
        pool, sizes, slot = self.pool, self.sizes, self._slot(key)
        old = self.blocks[slot]
        capacity = self._next_capacity(old)
        if not capacity:
            return old
        at, length = sizes[_USED], pool[old + 1] & _LENGTH_MASK
        for i in range(_HEAD, _HEAD + length):
            pool[at + i] = pool[old + i]
        pool[at], pool[at + 1], self.blocks[slot] = key, capacity << 32 | length, at
        sizes[_USED] += _HEAD + capacity
        sizes[_BLOCKS] += old == 0
        return at

    @unchecked
    def _remove(self, row: int) -> None:
        pool = self.pool
        for side in range(2):
            at = self.block_of(self._key(row, side))
            for i in range(self._position(at, self.ends[2 * row + 1 - side]), self._end(at) - 1):
                pool[i] = pool[i + 1]
            pool[at + 1] -= 1
        self.alive[row], self.removed[self.sizes[REMOVED]] = False, row
        self.sizes[REMOVED] += 1

    @unchecked
    def _note_call(self, call: int) -> None:
        """So that a call which machine code gives up on can be taken back."""
        sizes = self.sizes
        if sizes[CALL] != call:
            sizes[CALL], sizes[ROWS_BEFORE] = call, sizes[ROWS]
            sizes[REMOVED_BEFORE] = sizes[REMOVED]


@kernel
def find(links: Adjacency, a: int, b: int) -> int:
    """The row of the link from `a` to `b`, or -1."""
    return links._find(a, b)


@kernel
def connect(links: Adjacency, a: int, b: int, call: int) -> int:
    """The row of that link, new or not; or -1 if there is no room for it."""
    row, sizes = links._find(a, b), links.sizes
    if row >= 0:
        return row
    row = sizes[ROWS]
    if row == len(links.alive) or row - sizes[REMOVED] >= links.most or a | b > MOST_ID:
        return -1
    links._note_call(call)
    turned = a > b and not links.directed
    links.ends[2 * row + turned], links.ends[2 * row + 1 - turned] = a, b
    if not links._enter(row):
        return -1
    links.alive[row] = True
    sizes[ROWS] += 1
    return row


@kernel
def disconnect(links: Adjacency, a: int, b: int, call: int) -> int:
    row = links._find(a, b)
    if row >= 0:
        links._note_call(call)
        links._remove(row)
    return row


@kernel
def gather_linked(
    links: Adjacency, directory: Directory, found: Found, a: int, incoming: int
) -> int:
    """Leave in `found.spare` the rows of those linked with `a`, and return how many."""
    at, n = links.block_of(links.key_of(a, incoming)), 0
    for i in range(at + _HEAD, links._end(at)):
        found.spare[n] = row = directory.find(links.pool[i] >> _ROW_BITS)
        n += row >= 0
    return n


@kernel
def _find_batch(links: Adjacency) -> int:
    batch = links.batch
    for i in range(len(batch) >> 1):
        batch[2 * i] = links._find(batch[2 * i], batch[2 * i + 1])
    return 0


@kernel
def _connect_batch(links: Adjacency) -> int:
    """Returns how many pairs there was room for."""
    batch = links.batch
    for i in range(len(batch) >> 1):
        if connect(links, batch[2 * i], batch[2 * i + 1], 0) < 0:
            return i
    return len(batch) >> 1


@kernel
def _list_rows(links: Adjacency) -> int:
    """The batch has a place for each link, and then the keys in order."""
    batch, pool, n = links.batch, links.pool, 0
    for i in range(links.sizes[ROWS] - links.sizes[REMOVED], len(batch)):
        key = batch[i]
        at = links.block_of(key)
        if not key & links.directed:
            for j in range(links._position(at, 0 if links.directed else key), links._end(at)):
                batch[n], n = pool[j] & MOST_ROWS - 1, n + 1
    return n


@kernel
def _enter_batch(links: Adjacency) -> int:
    """Returns how many there was room for."""
    for i in range(len(links.batch)):
        if not links._enter(links.batch[i]):
            return i
    return len(links.batch)


@kernel
def _remove_batch(links: Adjacency) -> int:
    """Last first, which moves the fewest words."""
    for i in range(len(links.batch) - 1, -1, -1):
        links._remove(links.batch[i])
    return 0


@kernel
def _isolate_batch(links: Adjacency) -> int:
    for i in range(len(links.batch) - 1, -1, -1):
        for side in range(1 + links.directed):
            at = links.block_of(links.key_of(links.batch[i], side))
            while links._end(at) > at + _HEAD:
                links._remove(links.pool[links._end(at) - 1] & MOST_ROWS - 1)
    return 0


@kernel
def _copy_blocks(links: Adjacency) -> int:
    pool, old_pool, at, count = links.pool, links.old_pool, _HEAD, 0
    for slot in range(len(links.old_blocks)):
        old = links.old_blocks[slot]
        if length := old_pool[old + 1] & _LENGTH_MASK:
            links.blocks[links._slot(old_pool[old])], capacity = at, length + (length >> 2)
            for i in range(_HEAD + length):
                pool[at + i] = old_pool[old + i]
            pool[at + 1] = capacity << 32 | length
            at, count = at + _HEAD + capacity, count + 1
    links.sizes[_USED], links.sizes[_BLOCKS] = at, count
    return 0
