"""Making masks, and finding the lanes that they leave on."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import vector
from refold.dialects.common.execution import chosen, tabulated
from refold.extend import POISON, Array, Frame, RuntimeValue, UndefinedBehaviorError, interprets


def masks_of(op: ir.Operation, frame: Frame) -> list[Array]:
    """The op's own mask, and that of the `vector.mask` around it."""
    holders = [op, vector.masking_op(op)]
    return [frame.array(mask) for holder in holders if (mask := getattr(holder, "mask", None)) is not None]


def is_on(masks: Sequence[Array], lane: Sequence[int]) -> bool:
    bits = [mask[lane] for mask in masks]
    if POISON in bits:
        raise UndefinedBehaviorError("it depends on a poison bit of a mask")
    return all(bits)


def _leading_lanes(shape: Sequence[int], bounds: Sequence[int]) -> Array:
    return tabulated(shape, lambda lane: int(all(n < bound for n, bound in zip(lane or (0,), bounds, strict=True))))


@interprets(vector.ConstantMask)
def constant_mask(op: vector.ConstantMask, frame: Frame) -> Array:
    type_, scale = op.result.type, frame.interpreter.vscale
    pairs = zip(op.mask_dim_sizes, type_.scalable or (False,), strict=True)
    return _leading_lanes(frame.shape(type_), [size * scale if scales else size for size, scales in pairs])


@interprets(vector.CreateMask)
def create_mask(op: vector.CreateMask, frame: Frame) -> RuntimeValue:
    if POISON in frame.all(op.bounds):
        return POISON
    return _leading_lanes(frame.shape(op.result.type), frame.integers(op.bounds))


@interprets(vector.Mask)
def mask(op: vector.Mask, frame: Frame) -> list[RuntimeValue]:
    """The op inside finds the mask itself."""
    results = frame.run(op.body)
    if op.masked_op is None and op.passthru is not None:
        return [chosen(frame[op.mask], results[0], frame[op.passthru])]
    return results
