"""Atomic updates of one element."""

from typing import Annotated, Self

import refold.extend as ir
from refold.dialects.arith import AtomicRMWKind
from refold.dialects.memref.access import Indexed, element_of
from refold.dialects.memref.base import dialect
from refold.dialects.memref.casts import fold_casts
from refold.extend import is_signless_integer


def _is_number(type_: ir.Type) -> bool:
    return is_signless_integer(type_) or isinstance(type_, ir.FloatType)


_MemRefOfNumbers = Annotated[
    ir.MemRefType,
    ir.Constraint("memref of signless integer or floating-point values", lambda t: _is_number(t.element_type)),
]

_UPDATES_ELEMENT = [ir.Reads("memref"), ir.Writes("memref"), ir.TypeFrom("result", "memref", element_of), Indexed]


class AtomicRMW(
    ir.Expr,
    name=dialect / "atomic_rmw",
    traits=[*_UPDATES_ELEMENT, ir.TypesMatch("value", "result")],
    syntax="$kind $value `,` $memref `[` $indices `]` attr-dict `:` "
    "`(` type($value) `,` type($memref) `)` `->` type($result)",
):
    """Combines a value with an element in one step, and gives the old element."""

    kind: AtomicRMWKind
    value: ir.Operand
    memref: ir.Operand[_MemRefOfNumbers]
    indices: ir.Operands[ir.Index]
    result: ir.Result = ir.inferred()

    def verify_signature(self) -> None:
        takes_floats = self.kind.name.endswith("f")
        if self.kind is not AtomicRMWKind.assign and takes_floats != isinstance(self.type, ir.FloatType):
            expected = "a floating-point" if takes_floats else "an integer"
            raise self.error(f"with kind '{self.kind.name}' expects {expected} type")

    def fold(self) -> ir.Folded:
        return fold_casts(self)


class AtomicYield(
    ir.Op,
    name=dialect / "atomic_yield",
    traits=[ir.Pure, ir.ReturnLike, ir.HasParent("memref.generic_atomic_rmw")],
    syntax="$result attr-dict `:` type($result)",
):
    """Ends a `generic_atomic_rmw` with the value to write."""

    result: ir.Operand

    def verify(self) -> None:
        assert isinstance(self.parent_op, GenericAtomicRMW)
        if self.result.type is not (expected := self.parent_op.type):
            raise self.error(f"types mismatch between yield op: '{self.result.type}' and its parent: '{expected}'")


class GenericAtomicRMW(ir.Expr, name=dialect / "generic_atomic_rmw", traits=[*_UPDATES_ELEMENT, ir.SingleBlock]):
    """Replaces an element in one step with what its body makes of it."""

    memref: ir.Operand[_MemRefOfNumbers]
    indices: ir.Operands[ir.Index]
    atomic_body: ir.Region
    result: ir.Result = ir.inferred()

    def verify(self) -> None:
        body = self.atomic_body
        if len(body.arguments) != 1:
            raise self.error("expected single number of entry block arguments")
        if body.arguments[0].type is not self.type:
            raise self.error("expected block argument of the same type result type")
        if not isinstance(body.entry.last, AtomicYield):
            raise self.error("expects regions to end with 'memref.atomic_yield'")
        for inner in body.walk_post_order():
            if not ir.is_effect_free(inner):
                message = "body of 'memref.generic_atomic_rmw' should contain only operations with no side effects"
                raise ir.DiagnosticError(inner.location, message)

    @classmethod
    def parse(cls, p: ir.Parser) -> Self:
        memref, indices = p.operand(), p.operands("[")
        p.expect(":")
        op = cls(p.resolve(memref, p.type_of(ir.MemRefType)), p.resolve_all(indices, ir.index), p.region())
        return op.set_attributes(p.attr_dict())

    def print(self, p: ir.Printer) -> None:
        p.emit(" ", self.memref, "[", self.indices, "] : ", self.memref.type, " ", self.atomic_body)
        p.attr_dict(self)
