"""What builtin types become in the llvm dialect. An index is 64 bits wide."""

import refold as ir
from refold.dialects import builtin, llvm
from refold.dialects.llvm.types import is_float

conversion = ir.Conversion(legal=[llvm.dialect, builtin.Module])
"""The types and the legality that all lowerings to llvm share."""

UNRANKED_DESCRIPTOR = llvm.StructType((ir.i64, llvm.ptr))


@conversion.type
def lower_number(type_: ir.IntegerType | ir.IndexType | ir.FloatType) -> ir.Type:
    """A float of a format that LLVM lacks is carried as its bits."""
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
        return UNRANKED_DESCRIPTOR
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
    lists = (llvm.ArrayType(rank, ir.i64),) * 2 if rank else ()
    return llvm.StructType((pointer, pointer, ir.i64, *lists))
