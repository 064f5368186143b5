"""The `llvm.*` attributes of a function's arguments and results, and what each applies to."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import refold.extend as ir
from refold.dialects.llvm.attributes import ConstantRangeAttr
from refold.dialects.llvm.types import is_compatible, is_pointer


class _Subject(NamedTuple):
    noun: str
    holds: Callable[[ir.Type], bool]


_ANY = _Subject("any", lambda t: True)
_POINTER = _Subject("pointer", is_pointer)
_INTEGER = _Subject("integer", lambda t: isinstance(t, ir.IntegerType))
_INTEGERS = _Subject("integer", lambda t: isinstance(ir.element_type(t), ir.IntegerType))

_TABLE = (
    (ir.UnitAttr, _POINTER, "noalias readonly readnone writeonly nest nocapture nofree nonnull"),
    (ir.UnitAttr, _INTEGER, "signext zeroext"),
    (ir.UnitAttr, _ANY, "noundef inreg returned"),
    (ir.TypeAttr, _POINTER, "sret byval byref elementtype inalloca preallocated"),
    (ir.IntegerAttr, _POINTER, "align dereferenceable dereferenceable_or_null"),
    (ir.IntegerAttr, _ANY, "alignstack"),
    (ConstantRangeAttr, _INTEGERS, "range"),
)
_KINDS = {f"llvm.{name}": (kind, subject) for kind, subject, names in _TABLE for name in names.split()}
_ONLY_FOR_ARGUMENTS = frozenset(
    f"llvm.{name}"
    for name in (
        *("allocalign", "allocptr", "byval", "byref", "inalloca", "nest", "nocapture", "nofree", "preallocated"),
        *("readnone", "readonly", "returned", "alignstack", "sret", "writeonly"),
    )
)


@lru_cache(maxsize=256)  # functions have few kinds of parameters
def verify_parameter(attributes: ir.DictionaryAttr, type_: ir.Type, *, is_result: bool) -> None:
    """Raise ValueError for an attribute that does not suit an argument or a result of `type_`."""
    for name, value in attributes.entries:
        if is_result and name in _ONLY_FOR_ARGUMENTS:
            raise ValueError(f'"{name}" is not a valid result attribute')
        kind, subject = _KINDS.get(name, (ir.Attribute, _ANY))
        if not isinstance(value, kind):
            raise ValueError(f'"{name}" should be a {kind.__name__}')
        if is_compatible(type_) and not subject.holds(type_):
            raise ValueError(f'"{name}" attribute attached to non-{subject.noun} LLVM type')
        if (
            name == "llvm.range"
            and isinstance(value, ConstantRangeAttr)
            and value.lower.type is not ir.element_type(type_)
        ):
            raise ValueError(f'"{name}" has a width other than that of its value')
