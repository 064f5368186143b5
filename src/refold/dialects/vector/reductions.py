"""Ops that multiply and combine the elements of vectors."""

import enum
from collections.abc import Sequence
from typing import Annotated, Self

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.vector.base import (
    Dim,
    Maskable,
    RankedVector,
    dialect,
    dims_of,
    mask_for,
    vector_of,
    vector_or_scalar,
    verify_same_elements,
)
from refold.extend import codec_for

FloatVector = Annotated[
    ir.VectorType, ir.Constraint("vector of floating-point values", lambda t: isinstance(t.element_type, ir.FloatType))
]


@ir.enumeration(dialect / "kind")
class CombiningKind(enum.Enum):
    """How two elements become one."""

    add = 0
    mul = 1
    minui = 2
    minsi = 3
    minnumf = 4
    maxui = 5
    maxsi = 6
    maxnumf = 7
    and_ = 8
    or_ = 9
    xor = 10
    minimumf = 11
    maximumf = 12

    def supports(self, element: ir.Type) -> bool:
        is_for_floats = self.name.endswith("f")
        if isinstance(element, ir.FloatType):
            return is_for_floats or self in (CombiningKind.add, CombiningKind.mul)
        return isinstance(element, ir.IntegerType | ir.IndexType) and not is_for_floats


@ir.enumeration(dialect / "iterator_type")
class IteratorType(enum.Enum):
    """Whether a loop of a contraction indexes its result, or is summed over."""

    parallel = 0
    reduction = 1


def _verify_kind(op: ir.Operation, kind: CombiningKind, result: ir.Type) -> None:
    if not kind.supports(element := ir.element_type(result)):
        raise op.error(f"unsupported reduction type '{element}' for kind '{kind.name.removesuffix('_')}'")


class Contract(Maskable, ir.Expr, name=dialect / "contract", traits=[ir.Pure]):
    """Accumulates products over a nest of loops. A map for each operand says how the loops index it."""

    lhs: ir.Operand[RankedVector]
    rhs: ir.Operand[RankedVector]
    acc: ir.Operand
    result: ir.Result
    indexing_maps: tuple[ir.AffineMap, ...]
    iterator_types: tuple[IteratorType, ...]
    kind: CombiningKind = CombiningKind.add

    def loop_dims(self) -> dict[int | None, Dim]:
        """The extent of each loop that indexes a factor."""
        pairs = zip(self.indexing_maps[1::-1], (self.rhs, self.lhs), strict=True)
        return {
            loop: dim
            for indexing, factor in pairs
            for loop, dim in zip(indexing.dim_positions, dims_of(factor.type), strict=True)
        }

    def expected_mask_type(self) -> ir.VectorType:
        dims = self.loop_dims()
        return vector_of([dims[loop] for loop in range(len(self.iterator_types))], ir.i1)

    def verify_signature(self) -> None:
        verify_same_elements(self, lhs=self.lhs, rhs=self.rhs)
        if isinstance(element := self.lhs.type.element_type, ir.IntegerType) and not element.is_signless:
            raise self.error("only supports signless integer types")
        self._verify_maps()
        self._verify_loops()
        verify_same_elements(self, acc=self.acc, result=self.result)
        _verify_kind(self, self.kind, self.type)

    def _verify_maps(self) -> None:
        if len(self.indexing_maps) != 3:
            raise self.error("expected an indexing map for each vector operand")
        for number, (indexing, type_) in enumerate(zip(self.indexing_maps, self.operand_types, strict=True)):
            loops, rank = len(self.iterator_types), len(dims_of(type_))
            for holds, wanted in (
                (not indexing.num_symbols, "have no symbols"),
                (indexing.num_dims == loops, f"have {loops} number of inputs"),
                (len(indexing.results) == rank, f"have {rank} number of outputs"),
                (indexing.is_projected_permutation(), "be a projected permutation of its inputs"),
            ):
                if not holds:
                    raise self.error(f"expected indexing map {number} to {wanted}")

    def _verify_loops(self) -> None:
        lhs, rhs, acc = (indexing.dim_positions for indexing in self.indexing_maps)
        contracted = {loop for loop, type_ in enumerate(self.iterator_types) if type_ is IteratorType.reduction}
        contracted &= {*lhs} & {*rhs}
        if not contracted:
            raise self.error("expected at least one contracting dimension pair")
        dims = self.loop_dims()
        if len(dims) != len(self.iterator_types):
            raise self.error("expected all dimensions to be either a LHS or a RHS dimension")
        if tuple(dims[loop][0] for loop in rhs) != self.rhs.type.shape:
            raise self.error("invalid contracting or batch dimension map: the operands differ in a shared dimension")
        shape = tuple(dims[loop][0] for loop in acc)
        is_scalar = len(contracted) == len(dims)
        if self.acc.type is not self.type or isinstance(self.type, ir.VectorType) == is_scalar:
            raise self.error("invalid accumulator/result vector shape")
        if shape != getattr(self.type, "shape", ()):
            raise self.error(f"invalid accumulator/result vector shape, expected: {list(shape)}")

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        start, attributes = p.start, dict(p.attribute_of(ir.DictionaryAttr).mapping)
        iterators = attributes.pop("iterator_types", None)
        if not isinstance(iterators, ir.ArrayAttr):
            raise p.error("expected iterator_types array attribute", start)
        names = [item.value if isinstance(item, ir.StringAttr) else str(item) for item in iterators.elements]
        for name in names:
            if name not in IteratorType.__members__:
                raise p.error(f"unexpected iterator_type ({name})", start)
        operands = p.operands()
        attributes |= p.attr_dict()
        if "indexing_maps" not in attributes:
            raise p.error("expected indexing_maps array attribute", start)
        p.expect(":")
        types = p.types()
        p.expect("into")
        result = p.type()
        if len(operands) != 3 or len(types) not in (2, 3):  # that of `acc` may be stated, to no effect
            raise p.error("expected three operands, and the types of the first two", start)
        lhs, rhs, acc = p.resolve_all(operands, [*types[:2], result])
        return cls(lhs, rhs, acc, result, (), tuple(IteratorType[name] for name in names)).set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        traits = {
            "indexing_maps": ir.ArrayAttr(self.indexing_maps),
            "iterator_types": ir.ArrayAttr(tuple(ir.StringAttr(type_.name) for type_ in self.iterator_types)),
            "kind": _kind_attribute(self.kind),
        }
        p.emit(" ", ir.DictionaryAttr.of(traits), " ", self.operands)
        p.attr_dict(self, traits)
        p.emit(" : ", self.operand_types[:2], " into ", self.type)


def _kind_attribute(kind: CombiningKind) -> ir.Attribute:
    attribute = codec_for(CombiningKind).encode(kind)
    assert attribute is not None
    return attribute


class Reduction(
    Maskable,
    ir.Expr,
    name=dialect / "reduction",
    traits=[ir.Pure, ir.TypeFrom("acc", "dest")],
    syntax="$kind `,` $vector (`,` $acc^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($vector) `into` type($dest)",
):
    """Combines the elements of a vector of rank 0 or 1, and `acc` if there is one."""

    kind: CombiningKind
    vector: ir.Operand[ir.VectorType]
    dest: ir.Result
    acc: ir.OptionalOperand = ir.field(default=None)
    fastmath: arith.FastMath = arith.FastMath.none

    def expected_mask_type(self) -> ir.VectorType:
        return mask_for(self.vector.type)

    def verify_signature(self) -> None:
        if self.type is not self.vector.type.element_type:
            raise self.error("failed to verify that source operand and result have same element type")
        if self.vector.type.rank > 1:
            raise self.error(f"unsupported reduction rank: {self.vector.type.rank}")
        _verify_kind(self, self.kind, self.type)


class MultiReduction(
    Maskable,
    ir.Expr,
    name=dialect / "multi_reduction",
    traits=[ir.Pure, ir.TypesMatch("dest", "acc")],
    syntax="$kind `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` type($dest)",
):
    """Combines the elements along some dimensions into `acc`."""

    kind: CombiningKind
    source: ir.Operand[RankedVector]
    acc: ir.Operand
    reduction_dims: tuple[int, ...]
    dest: ir.Result = ir.inferred()

    def expected_mask_type(self) -> ir.VectorType:
        return mask_for(self.source.type)

    def verify_signature(self) -> None:
        source = self.source.type
        if not all(0 <= dim < source.rank for dim in self.reduction_dims):
            raise self.error(f"expected reduction dimensions to be confined to [0, {source.rank})")
        kept = [dim for number, dim in enumerate(dims_of(source)) if number not in self.reduction_dims]
        if self.type is not vector_or_scalar(kept, source.element_type):
            raise self.error(f"destination type '{self.type}' is incompatible with source type '{source}'")


class Scan(
    ir.Op,
    name=dialect / "scan",
    traits=[ir.Pure, ir.TypesMatch("source", "dest"), ir.TypesMatch("initial_value", "accumulated_value")],
    syntax="$kind `,` $source `,` $initial_value attr-dict `:` type($source) `,` type($initial_value)",
):
    """The running combinations along one dimension, and the last of them."""

    kind: CombiningKind
    source: ir.Operand[RankedVector]
    initial_value: ir.Operand[ir.VectorType]
    reduction_dim: int
    inclusive: ir.BoolProperty
    dest: ir.Result[RankedVector] = ir.inferred()
    accumulated_value: ir.Result[ir.VectorType] = ir.inferred()

    def verify_signature(self) -> None:
        shape, dim = self.source.type.shape, self.reduction_dim
        if not 0 <= dim < len(shape):
            raise self.error(f"reduction dimension {dim} has to be less than {len(shape)}")
        if self.initial_value.type.shape != shape[:dim] + shape[dim + 1 :]:
            raise self.error("incompatible input/initial value shapes")
        _verify_kind(self, self.kind, self.dest.type)

    def result_names(self) -> Sequence[str]:
        return "dest", "accumulated_value"


class OuterProduct(Maskable, ir.Expr, name=dialect / "outerproduct", traits=[ir.Pure, ir.SameElementType]):
    """Each element of a vector times each of another, or times a scalar, combined with `acc` if there is one."""

    lhs: ir.Operand[RankedVector]
    rhs: ir.Operand
    acc: ir.OptionalOperand[RankedVector] = ir.field(default=None)
    kind: CombiningKind = CombiningKind.add
    result: ir.Result[RankedVector] = ir.inferred()

    def expected_mask_type(self) -> ir.VectorType:
        return mask_for(self.result.type)

    def infer_types(self) -> Sequence[ir.Type]:
        return [_product_type(self.lhs.type, self.rhs.type)]

    def verify_signature(self) -> None:
        if self.type is not (expected := _product_type(self.lhs.type, self.rhs.type)):
            raise self.error(f"expected result type to be '{expected}'")
        if self.result.type.scalable == (True, False):
            raise self.error("expected either both or only #2 operand dim to be scalable")
        if self.acc is not None and self.acc.type is not self.type:
            raise self.error("expected operand #3 of same type as result type")
        _verify_kind(self, self.kind, self.type)

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        start, operands, attributes = p.start, p.operands(), p.attr_dict()
        p.expect(":")
        types = p.types()
        if len(operands) not in (2, 3) or len(types) != 2:
            raise p.error("expected two or three operands, and the types of the first two", start)
        types.append(p.checked(start, lambda: _product_type(types[0], types[1])))
        lhs, rhs, *acc = p.resolve_all(operands, types[: len(operands)])
        return cls(lhs, rhs, acc[0] if acc else None).set_attributes(attributes)

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", self.operands)
        if self.acc is not None or self.has_attributes():  # without `acc`, the kind means nothing
            p.emit(" ", ir.DictionaryAttr.of({**self.attributes, "kind": _kind_attribute(self.kind)}))
        p.emit(" : ", self.operand_types[:2])


def _product_type(lhs: ir.Type, rhs: ir.Type) -> ir.VectorType:
    if len(dims_of(lhs)) != 1:
        raise ValueError("expected 1-d vector for operand #1")
    if isinstance(rhs, ir.ShapedType) and len(dims_of(rhs)) != 1:
        raise ValueError("expected 1-d vector for operand #2")
    return vector_of(dims_of(lhs) + dims_of(rhs), ir.element_type(lhs))


class FMA(
    ir.Expr,
    name=dialect / "fma",
    traits=[ir.Pure, ir.SameType, ir.Elementwise],
    syntax="$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)",
):
    """`lhs * rhs + acc` for each element, rounded once."""

    lhs: ir.Operand[FloatVector]
    rhs: ir.Operand[FloatVector]
    acc: ir.Operand[FloatVector]
    result: ir.Result[FloatVector] = ir.inferred()
