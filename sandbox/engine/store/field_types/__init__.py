"""What a field can hold. All that differs between types is here, in one class for each.

A type's name is part of the stored formats. Both tiers run `fits`, `read`, `write`, `send`, `adds`
and `amount`.
"""

from sandbox.engine.store.field_types.base import (
    FieldType,
    KeptArray,
    Meanings,
    is_small_array,
    tidied,
)
from sandbox.engine.store.field_types.choosing import (
    BY_NAME,
    FIXED,
    common,
    converted,
    is_mixed,
    prepared,
    type_of,
    type_of_array,
    unmixed,
)
from sandbox.engine.store.field_types.coded import AGENT, COLOUR, TEXT, Colour, Member
from sandbox.engine.store.field_types.complex_numbers import COMPLEX
from sandbox.engine.store.field_types.container import ARRAY, IN_FORMAT_1
from sandbox.engine.store.field_types.numeric import BOOL, FLOAT, INT, NUMBERS, VECTORS, Vector
from sandbox.engine.store.heap.columns import About
from sandbox.engine.store.named.members import MEMBERS, names_of

__all__ = [
    "AGENT", "About", "BOOL", "BY_NAME", "COLOUR", "COMPLEX", "Colour", "FIXED", "FLOAT",
    "FieldType", "INT", "IN_FORMAT_1", "MEMBERS", "Meanings", "Member", "NUMBERS", "TEXT",
    "VECTORS", "Vector", "common", "converted", "is_mixed", "names_of", "prepared", "tidied",
    "type_of", "type_of_array", "unmixed",
    "ARRAY", "KeptArray", "is_small_array",
]  # fmt: skip
