"""Dense attributes to and from NumPy arrays."""

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from refold.ir.builtin.dense import DenseElementsAttr
from refold.ir.builtin.floats import FORMATS
from refold.ir.builtin.shaped import RankedTensorType
from refold.ir.builtin.types import ComplexType, FloatType, IntegerType, Signedness, bf16, f16, f32, f64, i1, index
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
    """bf16 and the floats of up to eight bits are those of ml_dtypes."""
    if element in _DTYPES:
        return _DTYPES[element]
    if element is not bf16 and not (isinstance(element, FloatType) and element.width <= 8):
        raise TypeError(f"NumPy has no dtype for '{element}'")
    import ml_dtypes

    name = "bfloat16" if element is bf16 else f"float{str(element)[1]}_{str(element)[2:].lower()}"
    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
    return dtype


def _element_type(dtype: np.dtype[Any]) -> Type:
    if dtype in _TYPES:
        return _TYPES[dtype]
    name = "bf16" if dtype.name == "bfloat16" else "f" + dtype.name.removeprefix("float").replace("_", "").upper()
    if name not in FORMATS or dtype.itemsize > 2:
        raise TypeError(f"MLIR has no element type for the dtype {dtype}")
    return FloatType(name)


def from_numpy(values: ArrayLike) -> DenseElementsAttr:
    """A tensor constant with the array's shape and elements."""
    array = np.asarray(values)
    dtype = array.dtype.newbyteorder("<") if array.dtype.byteorder == ">" else array.dtype
    type_ = RankedTensorType(array.shape, _element_type(dtype))
    return DenseElementsAttr(type_, array.astype(dtype, copy=False).tobytes())


def as_array(value: Any) -> Any:
    """A NumPy array on the memory of anything that has `__dlpack__`, such as a tensor of PyTorch. Others stay.

    Raises ValueError if its owner does not lend it.
    """
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        return value
    if hasattr(value, "resolve_neg"):  # PyTorch would lend a lazily negated tensor without its sign
        value = value.detach().resolve_conj().resolve_neg()
    try:
        return np.from_dlpack(value)
    except (BufferError, RuntimeError, TypeError) as error:
        refusal = ValueError(f"its memory cannot be read through DLPack: {error}")
    import ml_dtypes

    # NumPy takes none of the types of ml_dtypes through DLPack.
    library, _, name = str(getattr(value, "dtype", "")).rpartition(".")
    if not hasattr(ml_dtypes, name):
        raise refusal
    if library != "torch":
        return np.asarray(value)
    dtype = np.dtype(getattr(ml_dtypes, name))
    return as_array(value.view(getattr(sys.modules[library], f"int{8 * dtype.itemsize}"))).view(dtype)


def to_numpy(attribute: DenseElementsAttr) -> NDArray[Any]:
    """A read-only view of the elements. A splat is not expanded."""
    flat = np.frombuffer(attribute.data, dtype_of(attribute.type.element_type))
    shape = attribute.type.shape
    return np.broadcast_to(flat[0], shape) if attribute.is_splat else flat.reshape(shape)
