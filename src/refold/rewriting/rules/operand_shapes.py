"""A summary in one word of what defines an op's first operands, by which most rules are ruled out at a glance.

A rule has the bits that it needs. All of them may be set by chance, so they only say that a rule is worth a try.
"""

from __future__ import annotations

from typing import Final, cast, final

from mypy_extensions import i64

from refold.ir.core.operation import Operation
from refold.ir.definitions.definition import OpDefinition
from refold.ir.definitions.signatures import PerSignature, signature_of
from refold.ir.queries.constants import value_of_constant
from refold.semantics.meaning import scalar_bits

# The bits of one operand. Those above stand for the kind of op that defines it.
NUMBER: Final = 1  # or a splat of one
ZERO: Final = 2
ONE: Final = 4
ALL_ONES: Final = 8
_FIRST_KIND: Final = 16
_KINDS: Final = 15
OPERAND_BITS: Final = 19
OPERANDS: Final = 3

# The bits of the whole op.
FIRST_TWO_SAME: Final = 1 << 57
ANY_CONSTANT: Final = 1 << 58
ANY_VARIABLE: Final = 1 << 59
ANY_POISON: Final = 1 << 60
CONSTANT_BEFORE_VARIABLE: Final = 1 << 61


@final
class Constant:
    """What a constant op stands for. `bits` are those of a number or a splat."""

    def __init__(self, op: Operation) -> None:
        self.value = value_of_constant(op)
        self.bits = scalar_bits(self.value)
        self.key: object = (op.definition.dialect, self.value, op.results[0].type)
        self.is_poison = self.value is not None and self.value.is_poison
        self.shape: i64 = 0 if self.bits is None else _shape_of_number(self.bits)


_constants: Final = PerSignature(Constant)


def constant_of(op: Operation) -> Constant:
    signature = op.known_signature
    if (
        signature is None
        or op.properties is not signature.properties
        or op.results[0].type is not signature.result_types[0]
    ):
        signature = signature_of(op)
    return cast(Constant, _constants.given(signature, op))


def _shape_of_number(bits: int) -> i64:
    """The width is not at hand: 1 and -1 are the same in one bit, and an unsigned number may be all ones."""
    if bits == 0:
        return NUMBER | ZERO
    if bits == 1 or bits == -1:
        return NUMBER | ONE | ALL_ONES
    return NUMBER if bits & (bits + 1) else NUMBER | ALL_ONES


def kind_bit(definition: OpDefinition) -> int:
    """Only the kinds of op that rules look for get a bit, so that few share one."""
    definition.kind_bit = _FIRST_KIND << definition.serial % _KINDS
    return definition.kind_bit


def shape_of(op: Operation) -> i64:
    shape: i64 = 0
    shift: i64 = 0
    uses = op.uses
    for use in uses:
        definer = use.value.defining_op
        own: i64 = 0
        constant: Constant | None = None
        if definer is not None:
            own = definer.definition.kind_bit
            constant = constant_of(definer) if definer.definition.is_constant else None
        if constant is not None and constant.value is not None:
            own |= constant.shape
            shape |= ANY_CONSTANT
            if constant.is_poison:
                shape |= ANY_POISON
        else:
            shape |= ANY_VARIABLE
            if shape & ANY_CONSTANT:
                shape |= CONSTANT_BEFORE_VARIABLE
        if shift < OPERANDS * OPERAND_BITS:
            shape |= own << shift
            shift += OPERAND_BITS
    if len(uses) >= 2 and uses[0].value is uses[1].value:
        shape |= FIRST_TWO_SAME
    return shape
