"""How NumPy holds the bit patterns of integers and floats."""

from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from refold.ir.builtin.arrays import dtype_of
from refold.ir.builtin.types import IntegerType
from refold.ir.core.base import Type

Values: TypeAlias = NDArray[Any]


def bits_dtype(width: int) -> np.dtype[Any]:
    """The narrowest unsigned one that holds so many bits. Python's integers hold more."""
    return np.dtype(f"u{1 << ((width - 1) // 8).bit_length()}" if 0 < width <= 64 else object)


@cache
def number_dtype(element: Type) -> np.dtype[Any]:
    """An odd integer takes the next wider one, and what NumPy lacks is an object."""
    try:
        return dtype_of(element)
    except TypeError:
        if not isinstance(element, IntegerType) or not 0 < element.width <= 64:
            return np.dtype(object)
        return np.dtype(f"{'u' if element.is_unsigned else 'i'}{bits_dtype(element.width).itemsize}")


def as_signed(bits: Values, width: int) -> Values:
    spare = 8 * bits.itemsize - width
    signed = f"i{bits.itemsize}"
    return np.asarray(np.asarray(bits << spare).view(signed) >> spare) if spare else bits.view(signed)
