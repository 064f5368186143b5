"""Taking vectors, structs and arrays apart, and putting them together."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects.llvm.attributes import PoisonAttr, UndefAttr, ZeroAttr
from refold.dialects.llvm.base import dialect
from refold.dialects.llvm.constraints import Aggregate, Compatible, Primitive, Vector
from refold.dialects.llvm.types import member_type

# A fold looks this far back along a chain of insertions. Past that, a pattern serves all its readers at once.
_LONGEST_FOLDED_CHAIN = 128


class ExtractElement(
    ir.Expr,
    name=dialect / "extractelement",
    traits=[ir.Pure, ir.TypeFrom("res", "vector", ir.element_type)],
    syntax="$vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)",
):
    """One element of a vector."""

    vector: ir.Operand[Vector]
    position: ir.Operand[ir.SignlessInteger]
    res: ir.Result[Compatible] = ir.inferred()


class InsertElement(
    ir.Expr,
    name=dialect / "insertelement",
    traits=[ir.Pure, ir.TypeFrom("value", "vector", ir.element_type), ir.TypesMatch("res", "vector")],
    syntax="$value `,` $vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)",
):
    """A vector with one element replaced."""

    vector: ir.Operand[Vector]
    value: ir.Operand[Primitive]
    position: ir.Operand[ir.SignlessInteger]
    res: ir.Result[Vector] = ir.inferred()


class ShuffleVector(
    ir.Expr,
    name=dialect / "shufflevector",
    traits=[ir.Pure, ir.TypesMatch("v1", "v2")],
    syntax="$v1 `,` $v2 $mask attr-dict `:` type($v1) ` `",
):
    """Elements picked from two vectors laid end to end. -1 in `mask` picks poison."""

    v1: ir.Operand[Vector]
    v2: ir.Operand[Vector]
    mask: ir.I32Array
    res: ir.Result[Vector] = ir.inferred()

    def infer_types(self) -> Sequence[ir.Type]:
        return [self.v1.type.replace(shape=(len(self.mask),))]

    def verify_signature(self) -> None:
        if self.v1.type.is_scalable and any(self.mask):
            raise self.error("expected a splat operation for scalable vectors")

    def fold(self) -> ir.Folded:
        is_single = self.v1.type.shape == (1,) and not self.v1.type.is_scalable
        return self.v1 if is_single and self.mask == (0,) else None


class MemberType:
    """The type at a position in an aggregate, which the text leaves out."""

    @staticmethod
    def parse(p: ir.Parser, container: ir.Type, position: Sequence[int]) -> ir.Type:
        return member_type(container, position)

    @staticmethod
    def print(p: ir.Printer, *implied: object) -> None:
        pass


class InsertValue(
    ir.Expr,
    name=dialect / "insertvalue",
    traits=[ir.Pure, ir.TypesMatch("container", "res")],
    syntax="$value `,` $container `` $position attr-dict `:` type($container)"
    " custom<MemberType>(type($value), ref(type($container)), ref($position))",
    custom=[MemberType],
):
    """An aggregate with one member replaced."""

    container: ir.Operand[Aggregate]
    value: ir.Operand[Primitive]
    position: tuple[int, ...]
    res: ir.Result[Aggregate] = ir.inferred()

    def verify_signature(self) -> None:
        if member_type(self.type, self.position) is not self.value.type:
            raise self.error(f"Type mismatch: cannot insert '{self.value.type}' into '{self.type}'")


class ExtractValue(
    ir.Expr,
    name=dialect / "extractvalue",
    traits=[ir.Pure],
    syntax="$container `` $position attr-dict `:` type($container) ` `",
):
    """One member of an aggregate."""

    container: ir.Operand[Aggregate]
    position: tuple[int, ...]
    res: ir.Result[Compatible] = ir.inferred()

    def infer_types(self) -> Sequence[ir.Type]:
        return [member_type(self.container.type, self.position)]

    def fold(self) -> ir.Folded:
        outer = self.container.defining_op
        if isinstance(outer, ExtractValue) and outer.container is not self.container:
            self.position = outer.position + self.position
            self.container = outer.container
            return self
        constant = ir.constant_attribute(self.container)
        return self._fold_insertions() if constant is None else _constant_member(constant, self.position)

    def _fold_insertions(self) -> ir.Folded:
        """The inserted value, or else this op reading from before the insertions that do not touch its member."""
        source: ir.Value = self.container
        wanted = position = self.position
        nearest, seen = source, set[ir.Operation]()
        while isinstance(insertion := source.defining_op, InsertValue):
            if insertion in seen:  # a cycle, in unreachable code
                return None
            if len(seen) >= _LONGEST_FOLDED_CHAIN and position is wanted:
                return None
            seen.add(insertion)
            written = insertion.position
            if written == position:
                return insertion.value
            if written == position[: len(written)]:
                source, position = insertion.value, position[len(written) :]
            elif position == written[: len(position)]:
                break
            else:
                source = insertion.container
                nearest = source if position is wanted else nearest
        if nearest is self.container:
            return None
        self.container = nearest
        return self


def _constant_member(constant: ir.Attribute, position: Sequence[int]) -> ir.Attribute | None:
    for index in position:
        if isinstance(constant, ZeroAttr | UndefAttr | PoisonAttr):
            return constant
        if isinstance(constant, ir.ArrayAttr) and index < len(constant.elements):
            constant = constant.elements[index]
        elif isinstance(constant, ir.DenseElementsAttr | ir.SparseElementsAttr) and len(constant.type.shape) == 1:
            if index >= constant.type.shape[0]:
                return None
            constant = constant.element(index)
        else:
            return None
    return constant
