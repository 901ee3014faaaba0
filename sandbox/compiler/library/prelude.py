"""Python's built-ins, written in the subset so that the compiler need not know them.

A `raise` here never happens: machine code faults, and Python's own built-in gives the answer.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from sandbox.compiler.runtime.markers import unchecked

_NO_DEFAULT = object()


class FixedView(tuple[Any, ...]):
    """The keys, values or items of a constant dict, which to Python are no sequence."""


# These have no Python meaning. `primitives` gives them their machine code.
def unset() -> Any:
    """The value of a variable that is yet to be assigned."""


def same_item(a: Any, b: Any) -> Any:
    """Equality as containers judge it."""


def list_append(items: Any, item: Any) -> None: ...
def list_shorten(items: Any, length: int) -> None: ...
def dict_get(table: Any, key: Any, default: Any = None) -> Any: ...


def itself(value: Any) -> Any:
    return value


def sum_(items: Any, /, start: Any = 0) -> Any:
    """Adds from left to right. From Python 3.12 the built-in compensates, so hosts use this one."""
    if isinstance(start, str):
        raise TypeError("sum() can't sum strings [use ''.join(seq) instead]")
    total = start
    for item in items:
        total = total + item
    return total


def any_(items: Any, /) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def all_(items: Any, /) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def _extreme(given: Any, key: Any, default: Any, highest: bool) -> Any:
    if len(given) != 1 and default is not _NO_DEFAULT:
        raise TypeError
    found = False
    best = best_rank = unset()
    for item in given[0] if len(given) == 1 else given:
        rank = item if key is None else key(item)
        if not found or (rank > best_rank if highest else rank < best_rank):
            found, best, best_rank = True, item, rank
    return best if found or default is _NO_DEFAULT else default


def min_(*given: Any, key: Any = None, default: Any = _NO_DEFAULT) -> Any:
    return _extreme(given, key, default, False)


def max_(*given: Any, key: Any = None, default: Any = _NO_DEFAULT) -> Any:
    return _extreme(given, key, default, True)


def enumerate_(iterable: Any, start: int = 0) -> Iterator[Any]:
    if not isinstance(start, int):
        raise TypeError
    number = start + 0
    for item in iterable:
        yield number, item
        number += 1


def zip_(*sequences: Any, strict: bool = False) -> Iterator[Any]:
    i = 0
    for each in sequences:
        len(each)  # faults on what is no sequence, even beside an empty one
    while sequences and all(i < len(each) for each in sequences):
        yield tuple(each[i] for each in sequences)
        i += 1
    if strict and any(i < len(each) for each in sequences):
        raise ValueError


def reversed_(items: Any, /) -> Iterator[Any]:
    return backwards(items, len(items) - 1)


def backwards(items: Any, i: int) -> Iterator[Any]:
    while 0 <= i < len(items):
        yield items[i]
        i -= 1


def map_(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        yield function(item)


def filter_(function: Any, items: Any, /) -> Iterator[Any]:
    for item in items:
        if item if function is None else function(item):
            yield item


def iter_(items: Any, /) -> Iterator[Any]:
    yield from items


def next_(items: Any, default: Any = _NO_DEFAULT, /) -> Any:
    for item in items:
        return item
    if default is _NO_DEFAULT:
        raise StopIteration
    return default


def chain(*iterables: Any) -> Iterator[Any]:
    for items in iterables:
        yield from items


def combinations(*iterables: Any, repeat: int = 1) -> Any:
    """`itertools.product`, which reads its arguments at once."""
    return _combined((), tuple(list(items) for items in iterables) * repeat)


def _combined(chosen: Any, pools: Any) -> Iterator[Any]:
    if len(pools) == 0:
        yield chosen
    else:
        for item in pools[0]:
            yield from _combined((*chosen, item), pools[1:])


def item_of(key: Any, items: Any) -> Any:
    return items[key]


def attribute_of(name: str, owner: Any) -> Any:
    return getattr(owner, name)


def attribute_or(owner: Any, name: str, default: Any) -> Any:
    return getattr(owner, name) if hasattr(owner, name) else default


def contains(items: Any, wanted: Any) -> bool:
    return any(same_item(item, wanted) for item in items)


def index(items: Any, wanted: Any, /) -> int:
    for i, item in enumerate(items):
        if same_item(item, wanted):
            return i
    raise ValueError


def count(items: Any, wanted: Any, /) -> int:
    return sum(same_item(item, wanted) for item in items)


@unchecked
def range_length(start: int, stop: int, step: int) -> int:
    if (stop <= start) if step > 0 else (stop >= start):
        return 0
    span = stop - start if step > 0 else start - stop
    if span < 0:  # it wrapped
        raise OverflowError
    return span if step == 1 else (span - 1) // abs(step) + 1


def range_contains(start: int, stop: int, step: int, n: int) -> bool:
    return (start <= n < stop if step > 0 else stop < n <= start) and (n - start) % step == 0


def list_(items: Any = (), /) -> list[Any]:
    return [item for item in items]  # noqa: C416


def exactly(items: Any, length: int) -> list[Any]:
    listed = list(items)
    if len(listed) != length:
        raise ValueError
    return listed


def around_star(items: Any, before: int, after: int) -> Any:
    """The values for `a, *rest, z = items`."""
    listed = list(items)
    if len(listed) < before + after:
        raise ValueError
    firsts, lasts = (listed[i] for i in range(before)), (listed[i] for i in range(-after, 0))
    return (*firsts, listed[before : len(listed) - after], *lasts)


def short_tuple(items: Any) -> Any:
    """For a class of tuples, such as a vector, that holds three items at the most."""
    listed = list(items)
    if len(listed) == 1:
        return (listed[0],)
    if len(listed) == 2:
        return listed[0], listed[1]
    first, second, third = listed
    return first, second, third


def lists_equal(a: Any, b: Any) -> bool:
    return len(a) == len(b) and all(same_item(a[i], b[i]) for i in range(len(a)))


def list_concatenated(a: Any, b: Any) -> list[Any]:
    return [*a, *b]


def list_repeated(items: Any, times: int) -> list[Any]:
    return [item for _ in range(times) for item in items]


def clipped(bound: Any, length: int, lowest: int, default: int) -> int:
    if bound is None:
        return default
    if not isinstance(bound, int):
        raise TypeError
    return max(lowest, min(bound + (length if bound < 0 else 0), length + lowest))


def list_sliced(items: Any, start: Any, stop: Any, step: Any) -> list[Any]:
    n, step = len(items), 1 if step is None else step
    if step > 0:
        start, stop = clipped(start, n, 0, 0), clipped(stop, n, 0, n)
    else:
        start, stop = clipped(start, n, -1, n - 1), clipped(stop, n, -1, -1)
    return [items[i] for i in range(start, stop, step)]


def list_extend(items: Any, more: Any, /) -> None:
    for item in list(more) if isinstance(more, list) else more:  # it may be `items` itself
        items.append(item)


def list_pop(items: Any, at: int = -1, /) -> Any:
    item = items[at]
    for i in range(at + len(items) if at < 0 else at, len(items) - 1):
        items[i] = items[i + 1]
    list_shorten(items, len(items) - 1)
    return item


def list_insert(items: Any, at: int, item: Any, /) -> None:
    at = clipped(at + 0, len(items), 0, 0)
    items.append(item)
    for i in range(len(items) - 1, at, -1):
        items[i] = items[i - 1]
    items[at] = item


def delete_item(items: Any, key: Any) -> None:
    if not isinstance(items, (list, dict)):
        raise TypeError
    items.pop(key)


def list_remove(items: Any, item: Any, /) -> None:
    items.pop(items.index(item))


def list_clear(items: Any, /) -> None:
    list_shorten(items, 0)


def list_reverse(items: Any, /) -> None:
    for i in range(len(items) // 2):
        items[i], items[-1 - i] = items[-1 - i], items[i]


def sorted_(iterable: Any, /, *, key: Any = None, reverse: bool = False) -> list[Any]:
    """A stable merge sort of positions."""
    if not isinstance(reverse, int):
        raise TypeError
    items = list(iterable)
    ranks = items if key is None else [key(item) for item in items]
    for rank in ranks:
        same_item(rank, rank)  # faults on a nan, whose place would depend on the algorithm
    n, width = len(items), 1
    order, spare = [i for i in range(n)], [i for i in range(n)]  # noqa: C416
    while width < n:
        for start in range(0, n, 2 * width):
            middle, end = min(start + width, n), min(start + 2 * width, n)
            left, right = start, middle
            for place in range(start, end):
                from_right = left == middle
                if left < middle and right < end:
                    a, b = ranks[order[left]], ranks[order[right]]
                    from_right = a < b if reverse else b < a
                spare[place] = order[right if from_right else left]
                left, right = left + (not from_right), right + from_right
        order, spare, width = spare, order, 2 * width
    return [items[order[i]] for i in range(n)]


def list_sort(items: Any, /, *, key: Any = None, reverse: bool = False) -> None:
    for i, item in enumerate(sorted(items, key=key, reverse=reverse)):
        items[i] = item


FUNCTIONS: dict[Any, Callable[..., Any]] = {
    all: all_,
    any: any_,
    enumerate: enumerate_,
    filter: filter_,
    iter: iter_,
    list: list_,
    map: map_,
    max: max_,
    min: min_,
    next: next_,
    reversed: reversed_,
    sorted: sorted_,
    sum: sum_,
    zip: zip_,
    itertools.chain: chain,
    itertools.product: combinations,
}
METHODS: dict[tuple[type, str], Callable[..., Any]] = {
    (dict, "get"): dict_get,
    (list, "append"): list_append,
    (list, "clear"): list_clear,
    (list, "copy"): list_,
    (list, "count"): count,
    (list, "extend"): list_extend,
    (list, "index"): index,
    (list, "insert"): list_insert,
    (list, "pop"): list_pop,
    (list, "remove"): list_remove,
    (list, "reverse"): list_reverse,
    (list, "sort"): list_sort,
    (tuple, "count"): count,
    (tuple, "index"): index,
}
