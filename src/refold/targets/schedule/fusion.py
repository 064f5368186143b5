"""Fusing elementwise ops where that saves work, and leaving sums of products as they are."""

import refold.extend as ir
from refold.dialects import affine, arith, linalg, tensor
from refold.dialects.linalg.rules import movements, sizes
from refold.dialects.linalg.transforms import expansion, fuse_elementwise, generalize, operands
from refold.targets.schedule.phases import convolve_by_phases
from refold.targets.schedule.reading import is_copy, reads_each_once

_CONVERSIONS = arith.ExtF, arith.ExtSI, arith.ExtUI, arith.SIToFP, arith.UIToFP
_MOST_STEPS = 400  # in one body


def _only_widens(op: linalg.Generic) -> bool:
    """Then reading its input again is cheaper than reading its result."""
    return len(op.inputs) == 1 and all(isinstance(inner, _CONVERSIONS) for inner in op.body.ops[:-1])


def _is_worth_fusing(producer: linalg.Generic, use: ir.Use) -> bool:
    consumer = use.owner
    assert isinstance(consumer, linalg.Generic)
    if is_copy(producer) or is_copy(consumer):  # a kernel reads through it at no cost
        return False
    if _only_widens(producer):
        return True
    is_only_user = all(user is consumer for result in producer.results for user in result.users)
    is_short = len(producer.body.ops) + len(consumer.body.ops) < _MOST_STEPS
    is_product = (
        not consumer.is_all_parallel
        and not all(reads_each_once(other) for other in consumer.uses[: len(consumer.inputs)])
        and len(consumer.body.ops) == 3
        and isinstance(consumer.body.first, arith.MulF | arith.MulI)
    )
    return is_only_user and is_short and producer.parent is consumer.parent and reads_each_once(use) and not is_product


@ir.pattern
def fuse_if_cheaper(op: linalg.Generic, rw: ir.Rewriter) -> None:
    for use in op.uses[: len(op.inputs)]:
        producer = use.value.defining_op
        if isinstance(producer, linalg.Generic) and _is_worth_fusing(producer, use) and fuse_elementwise(use, rw):
            if not any(result.has_uses() for result in producer.results):
                rw.erase(producer)
            return


@ir.pattern
def spell_out(op: linalg.Structured, rw: ir.Rewriter) -> None:
    if op.is_on_tensors and not isinstance(op, linalg.Fill):
        generalize(op, rw)


def fuse(module: ir.Operation) -> None:
    """Afterwards each structured op on tensors is a `linalg.generic` or a `linalg.fill`."""
    patterns = [
        spell_out,
        convolve_by_phases,
        fuse_if_cheaper,
        operands.read_filled_value,
        operands.inline_uniform_constant,
        operands.start_from_empty,
        operands.drop_needless_operands,
        operands.drop_unused_accumulation,
        movements.erase_identity_generic,
        *expansion.PATTERNS,
        *sizes.PATTERNS,
    ]
    ir.apply_greedily(
        module, ir.with_canonical_patterns(patterns, affine.Apply, tensor.CollapseShape, tensor.ExpandShape)
    )
