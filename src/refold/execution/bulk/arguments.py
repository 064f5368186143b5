"""Checking an array against the type that it is passed for."""

from collections.abc import Sequence

import numpy as np

from refold.execution.bulk.values import Values, bulk_dtype
from refold.ir.builtin.shaped import DYNAMIC, ShapedType
from refold.ir.builtin.types import IntegerType


def shown_sizes(numbers: Sequence[int]) -> str:
    return f"[{', '.join('?' if number == DYNAMIC else str(number) for number in numbers)}]"


def check_elements(array: object, type_: ShapedType) -> Values:
    """Raises ValueError unless it has the dtype and the shape of `type_`. A signless integer may be unsigned."""
    if not isinstance(array, np.ndarray):
        raise ValueError(f"expected a NumPy array, but got {type(array).__name__}")
    element = type_.element_type
    dtype = bulk_dtype(element)
    takes_unsigned = isinstance(element, IntegerType) and element.is_signless and element.width > 1
    if array.dtype != dtype and not (takes_unsigned and array.dtype == f"<u{dtype.itemsize}"):
        raise ValueError(f"expected the dtype {dtype}, but got {array.dtype}")
    if type_.has_rank:
        if array.ndim != type_.rank:
            raise ValueError(f"expected rank {type_.rank}, but got rank {array.ndim}")
        if any(stated not in (DYNAMIC, size) for stated, size in zip(type_.shape, array.shape, strict=True)):
            raise ValueError(f"expected the shape {shown_sizes(type_.shape)}, but got {shown_sizes(array.shape)}")
    return array
