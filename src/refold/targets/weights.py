"""Binding large constants by address, so that LLVM never sees their elements."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.llvm.enums import Visibility
from refold.execution.bulk.values import Bulk
from refold.targets.llvm_ir.constants import leaves

_FEWEST_BYTES = 1024  # LLVM can do more with a small table that it knows
_ALIGNMENT = 64
_BLOCK_BYTES = 32 << 20


def _elements(op: llvm.Global) -> NDArray[Any] | None:
    """Those of a large global, if NumPy and LLVM lay them out alike."""
    value = op.value
    try:
        value = value.as_dense() if isinstance(value, ir.DenseResourceAttr) else value
    except ValueError as error:
        raise op.error(f"cannot be compiled: {error}") from None
    if not isinstance(value, ir.DenseElementsAttr) or (value.is_splat and not any(value.data)):
        return None
    element, (count, leaf) = value.type.element_type, leaves(op.global_type, through_vectors=False)
    is_alike = isinstance(element, ir.ComplexType) or getattr(leaf, "width", 0) == ir.bit_width(element)
    if not is_alike or count != value.type.element_count or count * ir.element_size(element) < _FEWEST_BYTES:
        return None
    bulk = Bulk.of_bytes(value.data, [count], element)
    return None if bulk is None else bulk.values if isinstance(element, ir.ComplexType) else bulk.bits()


class _Room:
    """Gives out aligned memory. Arrays share blocks that grow, which NumPy asks for in huge pages."""

    def __init__(self) -> None:
        self._left, self._taken = np.empty(0, np.uint8), 0

    def copy(self, values: NDArray[Any], alignment: int) -> NDArray[Any]:
        needed = values.nbytes + alignment
        self._taken += needed
        if len(self._left) < needed:
            self._left = np.empty(max(needed, min(self._taken, _BLOCK_BYTES)), np.uint8)
        start = -self._left.ctypes.data % alignment
        room, self._left = self._left, self._left[start + values.nbytes :]
        copy = room[start : start + values.nbytes].view(values.dtype)
        copy[:] = values
        return copy


def take_weights(module: ir.Operation) -> dict[str, NDArray[Any]]:
    """Turn the large globals of a lowered module into declarations, and give the memory that each name stands for.

    A constant stays where it is, if it is aligned there.
    """
    weights, room = {}, _Room()
    for op in module.regions[0].ops:
        if not isinstance(op, llvm.Global) or op.thread_local or op.addr_space or op.sym_name.startswith("llvm."):
            continue
        if (values := _elements(op)) is not None:
            alignment = op.alignment or _ALIGNMENT
            can_stay = op.constant and values.flags.c_contiguous and not values.ctypes.data % alignment
            weights[op.sym_name] = values if can_stay else room.copy(values, alignment)
            op.value, op.linkage, op.dso_local, op.comdat = None, llvm.Linkage.external, False, None
            op.visibility = Visibility.default
    return weights
