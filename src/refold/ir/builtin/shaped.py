"""Vectors, tensors and memrefs, and the layouts of memrefs."""

from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, Any, Final, Self

from refold.ir.builtin.attributes import DictionaryAttr, IntegerAttr, StringAttr
from refold.ir.builtin.types import ComplexType, FloatType, IndexType, IntegerType, OpaqueType
from refold.ir.core.base import Attribute, Type

DYNAMIC: Final = -(1 << 63)
"""Stands for `?` in shapes, strides and offsets."""


class ShapedType(Type):
    """A container of elements. An unranked one has an empty `shape`."""

    if TYPE_CHECKING:  # subclasses have these as parameters

        @property
        def shape(self) -> tuple[int, ...]: ...
        @property
        def element_type(self) -> Type: ...

    @property
    def has_rank(self) -> bool:
        return "shape" in self.parameter_names

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def has_static_shape(self) -> bool:
        return self.has_rank and DYNAMIC not in self.shape

    @property
    def element_count(self) -> int:
        """The number of elements of a static shape."""
        return prod(self.shape)

    def with_element_type(self, element_type: Type) -> Self:
        return self.replace(element_type=element_type)


class VectorType(ShapedType):
    """`scalable` has a flag for each dimension; left empty, none is scalable."""

    shape: tuple[int, ...]
    element_type: Type
    scalable: tuple[bool, ...] = ()

    @classmethod
    def normalize(cls, shape: tuple[int, ...], element_type: Type, scalable: tuple[bool, ...]) -> tuple[Any, ...]:
        return shape, element_type, scalable if any(scalable) else (False,) * len(shape)

    def verify(self) -> None:
        element = self.element_type
        if not isinstance(element, IntegerType | IndexType | FloatType) and not getattr(element, "fits_vector", False):
            raise ValueError("vector elements must be integers, indices, floats or pointers")
        if any(size <= 0 for size in self.shape):
            raise ValueError("vector types must have positive constant sizes")
        if len(self.scalable) != len(self.shape):
            raise ValueError("a vector needs one scalable flag for each dimension")

    @property
    def is_scalable(self) -> bool:
        return any(self.scalable)


class TensorType(ShapedType):
    """A ranked or unranked tensor."""

    def verify(self) -> None:
        builtin = ComplexType | FloatType | IntegerType | OpaqueType | VectorType | IndexType
        if not isinstance(self.element_type, builtin) and self.element_type.qualified_name is None:
            raise ValueError(f"invalid tensor element type: '{self.element_type}'")
        _verify_sizes(self.shape, "tensor")


class RankedTensorType(TensorType):
    """`tensor<4x?xf32>`. A size that is not known is `DYNAMIC`."""

    shape: tuple[int, ...]
    element_type: Type
    encoding: Attribute | None = None


class UnrankedTensorType(TensorType):
    """`tensor<*xf32>`."""

    element_type: Type
    shape = ()


class MemRefLayout(Attribute):
    """An attribute that maps a memref's indices to places in its buffer."""

    @property
    def is_identity(self) -> bool:
        """Whether a memref type with this layout is the one without any."""
        return False

    def verify_layout(self, shape: tuple[int, ...]) -> None:
        """Raise ValueError if this cannot lay out `shape`."""

    def strides_and_offset(self, shape: tuple[int, ...]) -> tuple[tuple[int, ...], int] | None:
        """None if the layout is not strided."""
        return None


class StridedLayoutAttr(MemRefLayout):
    """`strided<[4, 1], offset: ?>`."""

    strides: tuple[int, ...]
    offset: int = 0

    def verify_layout(self, shape: tuple[int, ...]) -> None:
        if len(shape) != len(self.strides):
            raise ValueError("expected the number of strides to match the rank")

    def strides_and_offset(self, shape: tuple[int, ...]) -> tuple[tuple[int, ...], int]:
        return self.strides, self.offset


class BaseMemRefType(ShapedType):
    """A ranked or unranked memref."""

    if TYPE_CHECKING:

        @property
        def memory_space(self) -> Attribute | None: ...

    def verify(self) -> None:
        element, space = self.element_type, self.memory_space
        builtin = IntegerType | IndexType | FloatType | ComplexType | VectorType | BaseMemRefType
        if not isinstance(element, builtin) and not getattr(element, "fits_memref", isinstance(element, OpaqueType)):
            raise ValueError("invalid memref element type")
        is_foreign = space is None or space.qualified_name is not None or hasattr(space, "dialect")
        if not is_foreign and not isinstance(space, IntegerAttr | StringAttr | DictionaryAttr):
            raise ValueError("unsupported memory space Attribute")
        _verify_sizes(self.shape, "memref")


class MemRefType(BaseMemRefType):
    """A `layout` of None is the identity."""

    shape: tuple[int, ...]
    element_type: Type
    layout: MemRefLayout | None = None
    memory_space: Attribute | None = None

    @classmethod
    def normalize(
        cls, shape: tuple[int, ...], element_type: Type, layout: MemRefLayout | None, space: Attribute | None
    ) -> tuple[Any, ...]:
        if layout is not None:
            layout.verify_layout(shape)
        return shape, element_type, None if layout is None or layout.is_identity else layout, _unless_default(space)

    def strides_and_offset(self) -> tuple[tuple[int, ...], int] | None:
        """None if the layout is not strided."""
        if self.layout is None:
            return row_major_strides(self.shape), 0
        return self.layout.strides_and_offset(self.shape)


class UnrankedMemRefType(BaseMemRefType):
    """`memref<*xf32>`."""

    element_type: Type
    memory_space: Attribute | None = None
    shape = ()

    @classmethod
    def normalize(cls, element_type: Type, space: Attribute | None) -> tuple[Any, ...]:
        return element_type, _unless_default(space)


def _unless_default(space: Attribute | None) -> Attribute | None:
    return None if isinstance(space, IntegerAttr) and space.value == 0 else space


def _verify_sizes(shape: tuple[int, ...], kind: str) -> None:
    if any(size < 0 and size != DYNAMIC for size in shape):
        raise ValueError(f"invalid {kind} dimension size")


def row_major_strides(shape: Sequence[int]) -> tuple[int, ...]:
    """The strides of a shape without gaps; `DYNAMIC` where they are not known."""
    strides, running = [], 1
    for size in reversed(shape):
        strides.append(running)
        running = DYNAMIC if running == DYNAMIC or size <= 0 or running * size >= 1 << 63 else running * size
    return tuple(reversed(strides))


def element_type(type_: Type) -> Type:
    """The element type of a shaped type, and any other type itself."""
    return type_.element_type if isinstance(type_, ShapedType) else type_


def with_element_type(type_: Type, element: Type) -> Type:
    """`element` in the shape of `type_`, which may be a scalar."""
    return type_.with_element_type(element) if isinstance(type_, ShapedType) else element


def compatible_shapes(first: Type, second: Type) -> bool:
    """Whether both are scalars, or both are shaped and could have the same shape at run time."""
    if not isinstance(first, ShapedType) or not isinstance(second, ShapedType):
        return isinstance(first, ShapedType) == isinstance(second, ShapedType)
    if not first.has_rank or not second.has_rank:
        return True
    return first.rank == second.rank and all(
        a == b or DYNAMIC in (a, b) for a, b in zip(first.shape, second.shape, strict=True)
    )


def has_identity_layout(type_: Type) -> bool:
    """As an affine map, `strided<[1]>` is the identity too."""
    return not isinstance(type_, MemRefType) or type_.layout in (None, StridedLayoutAttr((1,)))
