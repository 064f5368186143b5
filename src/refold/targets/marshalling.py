"""Between Python's values and the scalars that lowered functions take and give."""

import ctypes
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from numbers import Complex, Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.llvm.types import member_count, member_type
from refold.execution.bulk.arguments import check_elements, shown_sizes
from refold.execution.bulk.values import Bulk, bulk_dtype
from refold.execution.python_values import from_python, to_python
from refold.ir.builtin.arrays import as_array, dtype_of
from refold.ir.builtin.floats import from_host, to_host
from refold.targets import runtime

_OF_CALLER = 0
"""The allocated pointer of an argument. Freeing it does nothing."""
_OF_GLOBAL = 0xDEADBEEF


def _signed(bits: int, width: int = 64) -> int:
    return bits - (bits >> width - 1 << width)


def _member_types(type_: ir.Type) -> list[ir.Type]:
    return [member_type(type_, [index]) for index in range(member_count(type_))]


def require_passable(type_: ir.Type) -> None:
    """Raise TypeError unless Python has values of the type."""
    if isinstance(type_, ir.BaseMemRefType):
        dtype_of(type_.element_type)
    elif isinstance(type_, ir.TensorType):
        if bulk_dtype(type_.element_type).hasobject:
            raise TypeError(f"NumPy has no dtype for '{type_.element_type}'")
    elif isinstance(type_, ir.VectorType | ir.ComplexType):
        require_passable(type_.element_type)
    elif not isinstance(type_, ir.IntegerType | ir.IndexType | ir.FloatType | llvm.types.LLVMType):
        raise TypeError(f"Python has no value of type '{type_}'")


def _check_array(given: object, type_: ir.BaseMemRefType) -> NDArray[Any]:
    array = check_elements(as_array(given), type_)
    dtype, pairs = array.dtype, zip(array.strides, array.shape, strict=True)
    if not array.flags.aligned or any(stride % dtype.itemsize for stride, size in pairs if size > 1):
        raise ValueError(f"its address and strides must be multiples of the {dtype.itemsize} bytes of an element")
    return array


def _buffer_type(type_: ir.TensorType) -> ir.BaseMemRefType:
    element = type_.element_type
    return ir.MemRefType(type_.shape, element) if type_.has_rank else ir.UnrankedMemRefType(element)


def _tensor_buffer(given: object, type_: ir.TensorType, is_written: bool) -> NDArray[Any]:
    """The array itself if compiled code can read it as it is, and will only read it. Else a copy."""
    value = as_array(given)
    if isinstance(value, np.generic) and not type_.shape:
        value = np.asarray(value)
    elif isinstance(value, list | tuple | Complex):
        value = to_python(from_python(value, type_), type_)
    if np.ma.is_masked(value):
        raise ValueError("machine code cannot take poison, or masked elements")
    array = check_elements(value, type_)
    if _has_spare_bits(type_.element_type):
        array = Bulk.of(from_python(array, type_), type_.element_type).bits()
    return np.array(array, order="C") if is_written or not (array.flags.c_contiguous and array.flags.aligned) else array


def _has_spare_bits(element: ir.Type) -> bool:
    """In memory those are zeros, and in NumPy copies of the sign."""
    return isinstance(element, ir.IntegerType) and element is not ir.i1 and element.width not in (8, 16, 32, 64)


def _address(array: NDArray[Any]) -> int:
    """A pointer says nothing of layout, so it must be C's."""
    if array.dtype.hasobject or not array.dtype.isnative:
        raise ValueError(f"expected numbers in the byte order of this machine, but got the dtype {array.dtype}")
    if not array.flags.c_contiguous:
        raise ValueError(f"expected a C-contiguous array, but got the strides {shown_sizes(array.strides)}, in bytes")
    if not array.flags.aligned:
        raise ValueError(f"its address must be a multiple of {array.dtype.alignment}")
    return array.ctypes.data


def _stated_layout(type_: ir.MemRefType, shape: Sequence[int]) -> tuple[Sequence[int], int]:
    """The strides and the offset that compiled code relies on. Without a layout, all strides follow from the shape."""
    if type_.layout is None:
        return [math.prod(shape[dim + 1 :]) for dim in range(len(shape))], 0
    layout = type_.strides_and_offset()
    assert layout is not None
    return layout


def _descriptor(array: NDArray[Any], type_: ir.BaseMemRefType) -> list[int]:
    strides, offset = [stride // array.itemsize for stride in array.strides], 0
    if isinstance(type_, ir.MemRefType):
        stated, offset = _stated_layout(type_, array.shape)
        wanted = [given if each == ir.DYNAMIC else each for each, given in zip(stated, strides, strict=True)]
        if array.size and any(size > 1 and a != b for size, a, b in zip(array.shape, wanted, strides, strict=True)):
            raise ValueError(f"expected the strides {shown_sizes(stated)}, in elements, but got {shown_sizes(strides)}")
        strides, offset = wanted, 0 if offset == ir.DYNAMIC else offset
    return [_OF_CALLER, array.ctypes.data - offset * array.itemsize, offset, *array.shape, *strides]


class _Plain(NamedTuple):
    """What is known beforehand of the arrays for a tensor of static shape, which makes most calls much quicker."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    fields: tuple[int, ...]
    """Of its descriptor, after the addresses."""


@lru_cache(1024)
def _plain(type_: ir.Type) -> _Plain | None:
    if not isinstance(type_, ir.RankedTensorType) or not type_.has_static_shape or not type_.element_count:
        return None
    dtype, buffer = bulk_dtype(type_.element_type), ir.MemRefType(type_.shape, type_.element_type)
    if dtype.isbuiltin != 1 or dtype.hasobject or _has_spare_bits(type_.element_type):
        return None
    return _Plain(dtype, type_.shape, (0, *type_.shape, *_stated_layout(buffer, type_.shape)[0]))


class _Memory:
    """Shows memory to NumPy, and keeps its owner alive."""

    def __init__(self, interface: Mapping[str, object], owner: object) -> None:
        self.__array_interface__ = {"version": 3, **interface}
        self.owner = owner


class _Allocation:
    """Memory that a function has returned, which is freed with the last array on it."""

    def __init__(self, address: int) -> None:
        self._address, self._free = address, runtime.process().free

    def __del__(self) -> None:
        self._free(self._address)


class Exchange:
    """The arguments and the results of one call."""

    def __init__(self) -> None:
        self.scalars: list[int] = []
        self.is_written = False
        """Whether the function may write to what is sent next."""
        self._arrays: list[tuple[int, NDArray[Any]]] = []
        self._descriptors: list[object] = []
        self._allocations: dict[int, _Allocation] = {}

    def send(self, value: Any, type_: ir.Type) -> None:
        """Raises ValueError if `value` is not one of `type_`."""
        if type(value) is np.ndarray and not self.is_written and (plain := _plain(type_)):
            flags = value.flags
            if value.dtype is plain.dtype and value.shape == plain.shape and flags.c_contiguous and flags.aligned:
                self._arrays.append((address := value.ctypes.data, value))
                self.scalars += _OF_CALLER, address, *plain.fields
                return
        if not isinstance(type_, ir.ShapedType | llvm.types.LLVMType) and getattr(value, "shape", None) == ():
            value = as_array(value).item()
        match type_:
            case ir.BaseMemRefType():
                self._send_array(self._lent(_check_array(value, type_)), type_)
            case ir.TensorType():
                self._send_array(_tensor_buffer(value, type_, self.is_written), _buffer_type(type_))
            case ir.IntegerType() | ir.IndexType() if isinstance(value, Integral | np.bool_):
                if not -(1 << type_.width >> 1) <= int(value) < 1 << type_.width:
                    raise ValueError(f"{value} does not fit")
                self.scalars.append(int(value))
            case ir.FloatType() if isinstance(value, Real):
                self.scalars.append(from_host(type_.format, float(value)))
            case ir.ComplexType() if isinstance(value, Complex):
                self.send(value.real, type_.element_type)
                self.send(value.imag, type_.element_type)
            case ir.VectorType():
                elements = np.asarray(value, object)
                if elements.shape != type_.shape:
                    raise ValueError(
                        f"expected the shape {shown_sizes(type_.shape)}, but got {shown_sizes(elements.shape)}"
                    )
                for element in elements.flat:
                    self.send(element, type_.element_type)
            case llvm.PointerType():
                self.send(_address(self._lent(value)) if isinstance(value, np.ndarray) else value, ir.i64)
            case llvm.StructType() | llvm.ArrayType() if isinstance(value, Sequence | np.ndarray):
                if len(value) != member_count(type_):
                    raise ValueError(f"expected {member_count(type_)} members, but got {len(value)}")
                for member, inner in zip(value, _member_types(type_), strict=True):
                    self.send(member, inner)
            case _:
                raise ValueError(f"a {type(value).__name__} is not a value of type '{type_}'")

    def _lent(self, array: NDArray[Any]) -> NDArray[Any]:
        if self.is_written and not array.flags.writeable:
            raise ValueError("the array is read-only, and the function may write to it")
        return array

    def _send_array(self, array: NDArray[Any], type_: ir.BaseMemRefType) -> None:
        fields = _descriptor(array, type_)
        self._arrays.append((fields[1], array))
        if not type_.has_rank:
            stored = (ctypes.c_int64 * len(fields))(*fields)
            self._descriptors.append(stored)
            fields = [array.ndim, ctypes.addressof(stored)]
        self.scalars += fields

    def receive(self, scalars: Iterator[int], type_: ir.Type) -> Any:
        match type_:
            case ir.TensorType():
                return self._receive_tensor(scalars, type_)
            case ir.MemRefType():
                return self._receive_array([_signed(next(scalars)) for _ in range(3 + 2 * type_.rank)], type_)
            case ir.UnrankedMemRefType():
                rank, address = next(scalars), next(scalars)
                fields = list((ctypes.c_int64 * (3 + 2 * rank)).from_address(address))
                runtime.process().free(address)
                return self._receive_array(fields, type_)
            case ir.IntegerType() if type_ is ir.i1:
                return bool(next(scalars))
            case ir.IntegerType() if type_.is_unsigned:
                return next(scalars)
            case ir.IntegerType() | ir.IndexType():
                return _signed(next(scalars), type_.width)
            case ir.FloatType():
                return to_host(type_.format, next(scalars))
            case ir.ComplexType():
                return complex(self.receive(scalars, type_.element_type), self.receive(scalars, type_.element_type))
            case ir.VectorType():
                elements = [self.receive(scalars, type_.element_type) for _ in range(type_.element_count)]
                return np.array(elements, _dtype_or_object(type_.element_type)).reshape(type_.shape)
            case llvm.PointerType():
                return next(scalars)
        return tuple(self.receive(scalars, member) for member in _member_types(type_))

    def _receive_tensor(self, scalars: Iterator[int], type_: ir.TensorType) -> NDArray[Any]:
        """It shares its memory with no argument, and with no other result."""
        if plain := _plain(type_):
            allocated, start, *fields = islice(scalars, 2 + len(plain.fields))
            if allocated not in (_OF_CALLER, _OF_GLOBAL, *self._allocations) and tuple(fields) == plain.fields:
                owner = self._allocations[allocated] = _Allocation(allocated)
                interface = {"data": (start, False), "shape": plain.shape, "typestr": plain.dtype.str}
                return np.asarray(_Memory(interface, owner))
            scalars = iter([allocated, start, *fields])
        owned, element = len(self._allocations), type_.element_type
        array: NDArray[Any] = self.receive(scalars, _buffer_type(type_))
        if _has_spare_bits(element):
            array = Bulk.of_bits(Bulk(array, element).bits(), element).values
        return array if len(self._allocations) > owned else array.copy()

    def _receive_array(self, fields: list[int], type_: ir.BaseMemRefType) -> NDArray[Any]:
        allocated, start, offset, *lists = fields
        dtype, shape, strides = bulk_dtype(type_.element_type), lists[: len(lists) // 2], lists[len(lists) // 2 :]
        lenders = [array for address, array in self._arrays if address == start]
        owner: object = lenders or self._arrays
        if allocated not in (_OF_CALLER, _OF_GLOBAL):
            owner = self._allocations[allocated] = self._allocations.get(allocated) or _Allocation(allocated)
        if not all(shape):
            return np.empty(shape, dtype)
        is_read_only = allocated == _OF_CALLER and not all(
            array.flags.writeable for array in lenders or [array for _, array in self._arrays]
        )
        interface: dict[str, object] = {
            "data": (start + offset * dtype.itemsize, is_read_only),
            "shape": tuple(shape),
            "strides": tuple(stride * dtype.itemsize for stride in strides),
            "typestr": f"|V{dtype.itemsize}",
        }
        array = np.asarray(_Memory(interface, owner)).view(dtype)
        return array.copy() if allocated == _OF_GLOBAL else array  # a global goes when its code does


def _dtype_or_object(element: ir.Type) -> np.dtype[Any]:
    try:
        return dtype_of(element)
    except TypeError:
        return np.dtype(object)
