"""Local lists. They live in the thread's scratch memory, so machine code never allocates.

A list is the address of three words: its length, its capacity and the address of its elements.
An element takes a word for each of its registers.
"""

from __future__ import annotations

from sandbox.compiler import arithmetic, calls, flow, ordering
from sandbox.compiler.context import Context
from sandbox.compiler.convert import as_int, convert
from sandbox.compiler.library import lane_lists
from sandbox.compiler.runtime.records import OUT_OF_SCRATCH
from sandbox.compiler.values import BOOL, INT, NONE, ListOf, Type, Value, const, unpack

LENGTH, CAPACITY, ELEMENTS = range(3)


def release(cx: Context) -> None:
    cx.code.do("store i64 0, ptr %used")


def type_here(cx: Context) -> ListOf:
    """It is shared by all the lists that this place in the code makes."""
    known = cx.lessons.lists
    return known.setdefault((cx.frame, cx.node), ListOf(len(known)))


def new(cx: Context, capacity: str = "8") -> Value:
    """An empty list."""
    result = Value(type_here(cx), (_take(cx, "3"),))
    _set(cx, result, LENGTH, "0")
    _give_room(cx, result, capacity)
    return result


def unset(cx: Context, element: Type, length: str, room: str | None = None) -> Value:
    """A list of that length, each of whose elements is to be written before it is read."""
    result = new(cx, room or length)
    _type(result).admit(element)
    _set(cx, result, LENGTH, length)
    return result


def words_of(cx: Context, items: Value) -> str | None:
    """The address of its elements, if each is a single int."""
    root = _type(items).root
    root.used = True
    return _get(cx, items, ELEMENTS) if root.element and root.element.layout == ("i64",) else None


def fixed(cx: Context, row: Value, tests: Value = NONE) -> Value:
    """A list of these items, on what earlier walks have seen done to it. See `misjudged`.

    With `tests`, it has only the items whose tests hold.
    """
    items, lessons = unpack(row), cx.lessons
    made_here = type_here(cx)
    changed = _among(made_here, lessons.lists_changed)
    wanted = [const(True)] * len(items) if tests == NONE else unpack(tests)
    if changed or _among(made_here, lessons.lists_read):
        result, count = new(cx, str(len(items))), "0"
        for item, test in zip(items, wanted, strict=True):
            _store(cx, result, count, item)
            count = cx.code.compute(f"add i64 {count}, {as_int(cx, test)}")
        _set(cx, result, LENGTH, count)
    else:
        result = Value(made_here, (cx.code.compute("getelementptr i8, ptr %used, i64 0"),))
        cx.lists_in_registers.append(result)
        for item in items:
            made_here.admit(item.type)
    if not changed:
        cx.fixed_lists[result] = items
        cx.list_tests |= {} if tests == NONE else {result: wanted}
    return result


def misjudged(cx: Context) -> bool:
    """Whether this walk did with a fixed list what it had assumed nothing would."""
    changed = any(_among(_type(each), cx.lessons.lists_changed) for each in cx.fixed_lists)
    changed |= any(_among(each, cx.lessons.lists_given) for each in cx.lists_trusted)
    return changed or any(
        _among(_type(each), cx.lessons.lists_read) for each in cx.lists_in_registers
    )


def _among(type_: ListOf, types: set[ListOf]) -> bool:
    return any(each.root is type_.root for each in types)


def width_definitions(cx: Context) -> list[str]:
    """What is known of each list only once all the code has been seen."""
    lines = ordering.definitions(cx)
    for each in cx.lessons.lists.values():
        width, is_read = len((each.root.element or Type()).layout), _among(each, cx.elements_read)
        lines.append(f"@width{each.number} = private constant i64 {width}")
        lines.append(f"@read{each.number} = private constant i1 {str(is_read).lower()}")
    return lines


def length(cx: Context, items: Value) -> Value:
    if items in cx.lane_lists:
        return calls.call(cx, const(lane_lists.length), cx.lane_lists[items])
    if items in cx.list_tests:
        count = "0"
        for test in cx.list_tests[items]:
            more = as_int(cx, test)
            total = arithmetic.sum_in_a_byte(cx, count, more)
            count = total or cx.code.compute(f"add i64 {count}, {more}")
        return Value(INT, (count,))
    if items in cx.fixed_lists:
        return const(len(cx.fixed_lists[items]))
    return Value(INT, (_get(cx, items, LENGTH),))


def shorten(cx: Context, items: Value, to: str) -> None:
    _note_change(cx, items)
    _set(cx, items, LENGTH, to)


def give_away(cx: Context, items: Value) -> None:
    cx.lessons.lists_given.add(_type(items))
    shorten(cx, items, "-1")


def read(cx: Context, items: Value, index: str, in_turn: bool = False) -> Value:
    """`in_turn` is for a loop that `ordering` is to judge."""
    root = _type(items).root
    if not in_turn:
        cx.lists_in_order.add(root)
    root.used = True
    cx.elements_read.add(root)
    if root.element is None:
        cx.fault()
    region = cx.code.module.region("elements")
    places = zip(root.element.layout, _places(cx, items, index, root.element), strict=True)
    parts = tuple(cx.code.compute(f"load {llvm}, ptr {place}, {region}") for llvm, place in places)
    return Value(root.element, parts)


def write(cx: Context, items: Value, index: str, value: Value) -> None:
    _note_change(cx, items)
    _store(cx, items, index, value)


def _note_change(cx: Context, items: Value) -> None:
    cx.lessons.lists_changed.add(_type(items))
    if _type(items) not in cx.comprehensions:
        cx.lists_in_order.add(_type(items))
        cx.elements_read.add(_type(items))  # it must have room for those that it has counted
        cx.list_writes += 1


def _store(cx: Context, items: Value, index: str, value: Value) -> None:
    element = _type(items).admit(value.type)
    _type(items).root.used = True
    parts, region = convert(cx, value, element).parts, cx.code.module.region("elements")
    places = _places(cx, items, index, element)
    for llvm, part, place in zip(element.layout, parts, places, strict=True):
        cx.code.do(f"store {llvm} {part}, ptr {place}, {region}")


def append(cx: Context, items: Value, value: Value, has_room: bool = False) -> Value:
    code, count = cx.code, _get(cx, items, LENGTH)

    def grow() -> Value:
        old = _get(cx, items, ELEMENTS)
        _give_room(cx, items, code.compute(f"add i64 {code.compute(f'shl i64 {count}, 1')}, 8"))
        size = code.compute(f"shl i64 {_words(cx, items, count)}, 3")
        name = "llvm.memcpy.p0.p0.i64"
        code.module.declarations[name] = f"declare void @{name}(ptr, ptr, i64, i1)"
        code.do(f"call void @{name}(ptr {_get(cx, items, ELEMENTS)}, ptr {old}, i64 {size}, i1 0)")
        return NONE

    if not has_room:
        full = code.compute(f"icmp eq i64 {count}, {_get(cx, items, CAPACITY)}")
        flow.either(cx, Value(BOOL, (full,)), grow, lambda: NONE)
    write(cx, items, count, value)
    _set(cx, items, LENGTH, code.compute(f"add nsw nuw i64 {count}, 1"))
    return NONE


def append_if(cx: Context, items: Value, value: Value, wanted: Value, has_room: bool) -> None:
    """Writes either way, since a branch on `wanted` would be mispredicted; or only counts."""
    count = _get(cx, items, LENGTH)
    is_read = Value(BOOL, (cx.code.compute_once(f"load i1, ptr @read{_type(items).number}"),))
    flow.either(cx, is_read, lambda: append(cx, items, value, has_room), lambda: NONE)
    _set(cx, items, LENGTH, cx.code.compute(f"add nsw nuw i64 {count}, {as_int(cx, wanted)}"))


def _type(items: Value) -> ListOf:
    assert isinstance(items.type, ListOf)
    return items.type


def _words(cx: Context, items: Value, count: str) -> str:
    width = cx.code.compute_once(f"load i64, ptr @width{_type(items).number}")
    return cx.code.compute(f"mul i64 {count}, {width}")


def _give_room(cx: Context, items: Value, capacity: str) -> None:
    if not capacity.isdigit():  # so that counting its words cannot overflow
        cx.code.require(cx.code.compute(f"icmp ult i64 {capacity}, {1 << 40}"))
    _set(cx, items, CAPACITY, capacity)
    _set(cx, items, ELEMENTS, _take(cx, _words(cx, items, capacity)))


def _take(cx: Context, words: str) -> str:
    code = cx.code
    start = code.compute("load i64, ptr %used")
    end = code.compute(f"add i64 {start}, {words}")
    fits = code.compute(f"icmp ule i64 {end}, {cx.scratch('memory', 'i64', word=1)}")
    code.require(fits, otherwise=OUT_OF_SCRATCH)
    code.do(f"store i64 {end}, ptr %used")
    return code.compute(f"getelementptr i64, ptr {cx.scratch('memory')}, i64 {start}")


def _places(cx: Context, items: Value, index: str, element: Type) -> list[str]:
    width, elements = len(element.layout), _get(cx, items, ELEMENTS)
    address = f"getelementptr [{width} x i64], ptr {elements}, i64 {index}"
    return [cx.code.compute(f"{address}, i64 {word}") for word in range(width)]


def _header(cx: Context, items: Value, word: int) -> tuple[str, str]:
    place = cx.code.compute(f"getelementptr i64, ptr {items.register}, i64 {word}")
    region = cx.code.module.region(f"header{word}")
    return "ptr" if word == ELEMENTS else "i64", f"ptr {place}, {region}"


def _get(cx: Context, items: Value, word: int) -> str:
    cx.lessons.lists_read.add(_type(items))
    llvm, place = _header(cx, items, word)
    found = cx.code.compute(f"load {llvm}, {place}")
    if word == LENGTH and _among(_type(items), cx.lessons.lists_given):
        cx.code.require(
            cx.code.compute(f"icmp sge i64 {found}, 0"),
            why="a list was used after it had been stored",
        )
    elif word == LENGTH:
        cx.lists_trusted.add(_type(items))
    return found


def _set(cx: Context, items: Value, word: int, value: str) -> None:
    llvm, place = _header(cx, items, word)
    cx.code.do(f"store {llvm} {value}, {place}")
