"""The dialect, and what its ops share: kinds of elements, and the checks of shapes."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated

import refold.extend as ir

dialect = ir.Dialect("stablehlo", models="refold.dialects.stablehlo", allows_unknown=True)

Shape = tuple[int, ...]
Tensor = Annotated[ir.RankedTensorType, ir.Constraint("ranked tensor", lambda t: isinstance(t, ir.RankedTensorType))]
TensorValue = ir.Value[ir.RankedTensorType]

_KIND_NAMES = {"b": "boolean", "i": "signed integer", "u": "unsigned integer", "f": "float", "c": "complex"}


class TokenType(ir.Type, name=dialect / "token"):
    """Orders the ops that have side effects."""


def kind_of(type_: ir.Type) -> str:
    """NumPy's letter for the kind of the elements: one of `biufc`. Others, such as quantized ones, have `q`."""
    element = ir.element_type(type_)
    if isinstance(element, ir.IntegerType | ir.IndexType):
        return "b" if element is ir.i1 else "u" if getattr(element, "is_unsigned", False) else "i"
    return "f" if isinstance(element, ir.FloatType) else "c" if isinstance(element, ir.ComplexType) else "q"


def part_type(element: ir.Type) -> ir.Type:
    """The type of a complex number's parts, and any other type itself."""
    return element.element_type if isinstance(element, ir.ComplexType) else element


def width_of(element: ir.Type) -> int:
    return int(getattr(part_type(element), "width", 0)) * (2 if isinstance(element, ir.ComplexType) else 1)


def unsigned(width: int) -> ir.IntegerType:
    return ir.IntegerType(width, ir.Signedness.UNSIGNED)


def tensor_of(shape: Iterable[int], element: ir.Type) -> ir.RankedTensorType:
    return ir.RankedTensorType(tuple(shape), element)


def picked(shape: Sequence[int], dimensions: Iterable[int]) -> Shape:
    return tuple(shape[dimension] for dimension in dimensions)


def others(rank: int, *dimensions: int) -> Shape:
    """The dimensions below `rank` that are not listed."""
    return tuple(dimension for dimension in range(rank) if dimension not in dimensions)


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def require_kind(what: str, type_: ir.Type, kinds: str) -> None:
    if kind_of(type_) not in kinds + "q":
        raise ValueError(f"{what} must have {' or '.join(map(_KIND_NAMES.__getitem__, kinds))} elements, not '{type_}'")


def require_dimensions(what: str, dimensions: Sequence[int], rank: int, ascending: bool = False) -> None:
    require(all(0 <= d < rank for d in dimensions), f"{what} {list(dimensions)} must be in the range [0, {rank})")
    require(len(set(dimensions)) == len(dimensions), f"{what} {list(dimensions)} must not repeat")
    require(not ascending or sorted(dimensions) == list(dimensions), f"{what} {list(dimensions)} must be sorted")


def require_length(length: int, **lists: Sequence[object]) -> None:
    for name, entries in lists.items():
        require(len(entries) == length, f"{name} must have {length} entries, not {len(entries)}")


def require_scalar(what: str, type_: ir.Type, kinds: str = "biufc") -> None:
    require(isinstance(type_, ir.RankedTensorType) and not type_.shape, f"{what} must have rank 0, but is '{type_}'")
    require_kind(what, type_, kinds)


def require_sizes(what: str, type_: ir.RankedTensorType, count: int) -> None:
    """For an operand that gives a number for each dimension."""
    require_kind(what, type_, "iu")
    require(type_.shape == (count,), f"{what} must list {count} numbers, but is '{type_}'")


def may_equal(first: int, second: int) -> bool:
    return first == second or ir.DYNAMIC in (first, second)


def common_shape(what: str, shapes: Sequence[Shape]) -> Shape:
    """All that is known of a shape from several descriptions of it."""
    if len(set(shapes)) == 1:
        return shapes[0]
    columns = [set(sizes) - {ir.DYNAMIC} for sizes in zip(*shapes, strict=False)]
    if len(set(map(len, shapes))) != 1 or any(len(sizes) > 1 for sizes in columns):
        shown = " and ".join(str(list(shape)).replace(str(ir.DYNAMIC), "?") for shape in shapes)
        raise ValueError(f"{what} must agree in shape, but have {shown}")
    return tuple(min(sizes, default=ir.DYNAMIC) for sizes in columns)


def _is_same_element(first: ir.Type, second: ir.Type) -> bool:
    return first is second or kind_of(first) == kind_of(second) == "q"


def common_element(what: str, *types: ir.ShapedType) -> ir.Type:
    first = types[0].element_type
    for type_ in types:
        if not _is_same_element(first, type_.element_type):
            raise ValueError(f"{what} must agree in element type, but have '{first}' and '{type_.element_type}'")
    return first


def is_compatible(first: ir.Type, second: ir.Type) -> bool:
    """Whether one value could have both types."""
    if first is not second and isinstance(first, ir.TensorType) and isinstance(second, ir.TensorType):
        return _is_same_element(first.element_type, second.element_type) and ir.compatible_shapes(first, second)
    return first is second


def require_types(what: str, actual: Sequence[ir.Type], expected: Sequence[ir.Type]) -> None:
    if len(actual) != len(expected) or not all(map(is_compatible, actual, expected)):
        wanted, found = (", ".join(f"'{type_}'" for type_ in types) or "none" for types in (expected, actual))
        raise ValueError(f"{what} must be {wanted}, not {found}")


def body_of(what: str, region: ir.Region, arguments: Sequence[ir.Type]) -> Sequence[ir.Type]:
    """The types that a region returns, which must take `arguments`."""
    require(region.has_one_block, f"{what} must have one block")
    require_types(f"the arguments of {what}", region.entry.argument_types, arguments)
    last = region.entry.last
    require(last is not None and last.name == "stablehlo.return", f"{what} must end in 'stablehlo.return'")
    return region.entry.terminator.operand_types


class Checked(ir.Op):
    """An op whose `expected_types` checks its constraints, and gives types that its results must be compatible with."""

    def expected_types(self) -> Sequence[ir.Type]:
        """Raises ValueError for a broken constraint."""
        raise NotImplementedError

    def infer_types(self) -> Sequence[ir.Type]:
        return self.result_types or self.expected_types()  # stated types may be more or less precise

    def _check(self, check: Callable[[], None]) -> None:
        try:
            check()
        except ValueError as fault:
            raise self.error(str(fault)) from None

    def _check_results(self) -> None:
        require_types("the result types", self.result_types, self.expected_types())

    def verify_signature(self) -> None:
        if not self.regions:
            self._check(self._check_results)


class CheckedWithRegions(Checked, traits=[ir.RecursiveEffects]):
    """Its `expected_types` reads its regions too."""

    def verify(self) -> None:
        self._check(self._check_results)


class Computed(Checked, ir.Expr, traits=[ir.NoMemoryEffect]):
    """An op with one tensor as its result, whose type follows from the rest."""

    result: ir.Result[Tensor] = ir.inferred()


class Typed(Checked, ir.Expr, traits=[ir.NoMemoryEffect]):
    """An op with one tensor as its result, whose type says what the rest does not. Subclasses declare `result`."""
