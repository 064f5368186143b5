"""What builtin types become in the llvm dialect."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import refold.extend as ir
from refold.conversions.to_llvm.interfaces import HasLLVMType
from refold.dialects import builtin, llvm
from refold.dialects.llvm.data_layout import DataLayout
from refold.dialects.llvm.types import is_float

conversion = ir.Conversion(legal=[llvm.dialect, builtin.Module])
"""The types and the legality that all lowerings to llvm share."""

_index_width = ContextVar("index width", default=0)


@contextmanager
def index_width(bits: int) -> Iterator[None]:
    """Lower `index` to this width, unless one is chosen already. 0 chooses none."""
    token = _index_width.set(_index_width.get() or bits)
    try:
        yield
    finally:
        _index_width.reset(token)


@conversion.context
@contextmanager
def index_width_of_layout(op: ir.Operation) -> Iterator[None]:
    with index_width(DataLayout.of(op).bit_size(ir.index)):
        yield


def index_type() -> ir.IntegerType:
    return ir.IntegerType(_index_width.get() or ir.IndexType.width)


def unranked_descriptor_type() -> llvm.StructType:
    return llvm.StructType((index_type(), llvm.ptr))


def with_lowered_indices(value: ir.Attribute) -> ir.Attribute:
    """The elements of a constant are stored at the width of its type, so narrower indices need a new one."""
    if not isinstance(value, ir.DenseElementsAttr) or value.type.element_type is not ir.index or index_type() is ir.i64:
        return value
    mask = (1 << index_type().width) - 1
    return ir.DenseElementsAttr.from_bits(
        value.type.with_element_type(index_type()), [n & mask for n in value.integers()]
    )


@conversion.type
def by_its_model(type_: ir.Type) -> ir.Type | None:
    model = HasLLVMType.model_of(type_)
    return None if model is None else conversion.types.convert(model.llvm_type())[0]


@conversion.type
def lower_number(type_: ir.IntegerType | ir.IndexType | ir.FloatType) -> ir.Type:
    """A float of a format that LLVM lacks is carried as its bits."""
    if type_ is ir.index:
        return index_type()
    return type_ if is_float(type_) else ir.IntegerType(type_.width)


def _lower_element(type_: ir.Type) -> ir.Type:
    return lower_number(type_) if isinstance(type_, ir.IntegerType | ir.IndexType | ir.FloatType) else type_


@conversion.type
def lower_complex(type_: ir.ComplexType) -> ir.Type:
    return llvm.StructType((_lower_element(type_.element_type),) * 2)


@conversion.type
def lower_function(type_: ir.FunctionType) -> ir.Type:
    return llvm.ptr


@conversion.type
def lower_vector(type_: ir.VectorType) -> ir.Type | None:
    """The last dimension stays a vector, and the others become arrays."""
    if any(type_.scalable[:-1]):
        return None
    row = ir.VectorType(type_.shape[-1:] or (1,), _lower_element(type_.element_type), type_.scalable[-1:])
    return nested_array(type_.shape[:-1], row)


@conversion.type
def lower_memref(type_: ir.BaseMemRefType) -> ir.Type | None:
    space = type_.memory_space
    if space is not None and not (isinstance(space, ir.IntegerAttr) and 0 <= space.value < 1 << 24):
        return None
    if not isinstance(type_, ir.MemRefType):
        return unranked_descriptor_type()
    return None if type_.strides_and_offset() is None else descriptor_type(pointer_type(type_), type_.rank)


def nested_array(shape: tuple[int, ...], element: ir.Type) -> ir.Type:
    for size in reversed(shape):
        element = llvm.ArrayType(size, element)
    return element


def pointer_type(type_: ir.BaseMemRefType) -> llvm.PointerType:
    space = type_.memory_space
    return llvm.PointerType(space.value) if isinstance(space, ir.IntegerAttr) else llvm.ptr


def descriptor_type(pointer: ir.Type, rank: int) -> llvm.StructType:
    """The allocated pointer, the aligned pointer, the offset, and unless the rank is 0, the sizes and the strides."""
    lists = (llvm.ArrayType(rank, index_type()),) * 2 if rank else ()
    return llvm.StructType((pointer, pointer, index_type(), *lists))
