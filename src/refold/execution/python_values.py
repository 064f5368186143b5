"""Between Python's and NumPy's values and the interpreter's."""

from collections.abc import Sequence
from numbers import Complex, Integral, Real
from typing import Any

from refold.execution.faults import UnsupportedError
from refold.execution.memory import MemRef
from refold.execution.refinement import member_type, snapshot
from refold.execution.runtime_values import POISON, Aggregate, Array, RuntimeValue, poison_of
from refold.ir.builtin.floats import from_host, to_host
from refold.ir.builtin.shaped import (
    DYNAMIC,
    BaseMemRefType,
    RankedTensorType,
    ShapedType,
    compatible_shapes,
    element_type,
)
from refold.ir.builtin.types import ComplexType, FloatType, IndexType, IntegerType, i1
from refold.ir.core.base import Type
from refold.semantics.meaning import bit_width
from refold.semantics.operators import signed

_MOST_NUMPY_DIMENSIONS = 32


def from_python(value: Any, type_: Type) -> RuntimeValue:
    """Raises ValueError if `value` is not one of `type_`. An integer may be given signed or unsigned."""
    if value is POISON:
        return poison_of(type_)
    if hasattr(value, "__dlpack__"):
        from refold.execution.bulk.values import Bulk, bulk_dtype
        from refold.ir.builtin.arrays import as_array

        value = as_array(value)
        if _is_laid_out_for(value, type_) and value.dtype == bulk_dtype(element_type(type_)):
            array = Bulk(value, element_type(type_)).array()
            return MemRef.holding(type_, array) if isinstance(type_, BaseMemRefType) else array
    shape = getattr(value, "shape", None)
    if hasattr(value, "tolist"):
        value = value.tolist(None) if hasattr(value, "mask") else value.tolist()
    if isinstance(type_, ShapedType):
        array = _array_from(value, shape, type_)
        return MemRef.holding(type_, array) if isinstance(type_, BaseMemRefType) else array
    if value is None:  # a masked element
        return poison_of(type_)
    if isinstance(type_, FloatType) and isinstance(value, Real):
        try:
            return from_host(type_.format, float(value))
        except OverflowError:
            raise ValueError(f"{value} does not fit the type '{type_}'") from None
    if isinstance(type_, ComplexType) and isinstance(value, Complex):
        parts = [value.real, value.imag]
        return Aggregate([from_python(part, type_.element_type) for part in parts])
    width = bit_width(type_)
    if isinstance(value, Integral) and width >= 0:
        if not -(1 << width >> 1) <= int(value) < 1 << width:
            raise ValueError(f"{value} does not fit the type '{type_}'")
        return int(value) & ((1 << width) - 1)
    raise ValueError(f"{value!r} is not a value of type '{type_}'")


def _is_laid_out_for(array: Any, type_: Type) -> bool:
    """Whether a NumPy array has the sizes of `type_`, and can hold nothing but its values."""
    if not isinstance(type_, ShapedType) or hasattr(array, "mask") or array.dtype.hasobject:
        return False
    element = type_.element_type
    if isinstance(element, IntegerType) and element is not i1 and element.width != 8 * array.itemsize:
        return False
    return compatible_shapes(type_, RankedTensorType(array.shape, element))


def _array_from(nested: Any, known_shape: Sequence[int] | None, type_: ShapedType) -> Array:
    rank = type_.rank if type_.has_rank else None
    shape: list[int] = []
    level = [nested]
    while len(shape) != rank and level and all(isinstance(row, list | tuple) for row in level):
        if len({len(row) for row in level}) > 1:
            raise ValueError("the rows differ in length")
        shape.append(len(level[0]))
        level = [element for row in level for element in row]
    if not level:  # lists cannot tell the sizes inside an empty one
        shape += known_shape[len(shape) : rank] if known_shape else [max(n, 0) for n in type_.shape[len(shape) :]]
    if not shape and type_.has_static_shape:
        return Array.splat(type_.shape, from_python(nested, type_.element_type))
    pairs = zip(type_.shape, shape, strict=False)
    if rank not in (None, len(shape)) or any(stated not in (DYNAMIC, size) for stated, size in pairs):
        raise ValueError(f"the sizes {shape} do not fit the type '{type_}'")
    return Array(shape, [from_python(element, type_.element_type) for element in level])


def _is_signed(type_: Type) -> bool:
    return isinstance(type_, IndexType) or (isinstance(type_, IntegerType) and not type_.is_unsigned)


def to_lists(value: RuntimeValue, type_: Type) -> Any:
    """As `to_python`, with nested lists for arrays."""
    value = snapshot(value)
    if isinstance(value, Array):
        level = [to_lists(element, member_type(type_, 0)) for element in value.elements]
        count = 1
        counts = [count := count * size for size in (1, *value.shape)]
        for size, rows in zip(reversed(value.shape), reversed(counts[:-1]), strict=True):
            level = [level[row * size : (row + 1) * size] for row in range(rows)]
        return level[0]
    if isinstance(value, Aggregate):
        members = tuple(to_lists(member, member_type(type_, index)) for index, member in enumerate(value.members))
        return complex(*members) if isinstance(type_, ComplexType) and POISON not in members else members
    if not isinstance(value, int):
        return value
    if isinstance(type_, FloatType):
        return to_host(type_.format, value)
    return bool(value) if type_ is i1 else signed(value, bit_width(type_)) if _is_signed(type_) else value


def _dtype(element: Type) -> str:
    """For a type that NumPy lacks."""
    if isinstance(element, ComplexType):
        return "complex64" if bit_width(element.element_type) <= 32 else "complex128"
    return ("float32" if element.width < 32 else "float64") if isinstance(element, FloatType) else "object"


def _check_fits_numpy(rank: int, type_: Type) -> None:
    """NumPy frees arrays of arrays by unchecked recursion."""
    depth = 0
    while isinstance(type_, ShapedType):
        type_, depth = type_.element_type, depth + 1
    if max(rank, depth) > _MOST_NUMPY_DIMENSIONS:
        raise UnsupportedError(f"a NumPy array has at most {_MOST_NUMPY_DIMENSIONS} dimensions, or levels of arrays")


def to_python(value: RuntimeValue, type_: Type) -> Any:
    """An int, a bool, a float, `POISON`, a tuple, or a NumPy array, in which poison is masked."""
    value = snapshot(value)
    if not isinstance(value, Array):
        return to_lists(value, type_)
    import numpy

    from refold.execution.bulk.values import Bulk, bulk_dtype

    element = member_type(type_, 0)
    _check_fits_numpy(len(value.shape), type_)
    if not bulk_dtype(element).hasobject:
        bulk = Bulk.of(value, element)
        array = bulk.values.copy()
        return array if bulk.poison is None or not bulk.poison.any() else numpy.ma.array(array, mask=bulk.poison.copy())
    array = numpy.zeros(len(value.elements), _dtype(element))
    mask = [item is POISON for item in value.elements]
    for place, item in enumerate(value.elements):
        if item is not POISON:
            array[place] = to_python(item, element)
    return (numpy.ma.array(array, mask=mask) if any(mask) else array).reshape(value.shape)
