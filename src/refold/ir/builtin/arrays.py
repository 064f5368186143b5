"""Dense attributes to and from NumPy arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from refold.ir.builtin.dense import DenseElementsAttr
from refold.ir.builtin.shaped import RankedTensorType
from refold.ir.builtin.types import ComplexType, IntegerType, Signedness, f16, f32, f64, i1, index
from refold.ir.core.base import Type

_DTYPES: dict[Type, np.dtype[Any]] = {
    i1: np.dtype(np.bool_),
    index: np.dtype("<i8"),
    **{IntegerType(8 * size, Signedness.SIGNED): np.dtype(f"<i{size}") for size in (1, 2, 4, 8)},
    **{IntegerType(8 * size, Signedness.UNSIGNED): np.dtype(f"<u{size}") for size in (1, 2, 4, 8)},
    **{IntegerType(8 * size): np.dtype(f"<i{size}") for size in (1, 2, 4, 8)},
    **{type_: np.dtype(f"<f{type_.width // 8}") for type_ in (f16, f32, f64)},
    **{ComplexType(type_): np.dtype(f"<c{type_.width // 4}") for type_ in (f32, f64)},
}
_TYPES = {dtype: type_ for type_, dtype in _DTYPES.items()}  # the last wins, so signed integers are signless


def dtype_of(element: Type) -> np.dtype[Any]:
    if element not in _DTYPES:
        raise TypeError(f"NumPy has no dtype for '{element}'")
    return _DTYPES[element]


def from_numpy(values: ArrayLike) -> DenseElementsAttr:
    """A tensor constant with the array's shape and elements."""
    array = np.asarray(values)
    dtype = array.dtype.newbyteorder("<")
    if dtype not in _TYPES:
        raise TypeError(f"MLIR has no element type for the dtype {array.dtype}")
    return DenseElementsAttr(RankedTensorType(array.shape, _TYPES[dtype]), array.astype(dtype, copy=False).tobytes())


def to_numpy(attribute: DenseElementsAttr) -> NDArray[Any]:
    """A read-only view of the elements. A splat is not expanded."""
    flat = np.frombuffer(attribute.data, dtype_of(attribute.type.element_type))
    shape = attribute.type.shape
    return np.broadcast_to(flat[0], shape) if attribute.is_splat else flat.reshape(shape)
