"""Undefined behaviour."""

import refold.extend as ir

dialect = ir.Dialect("ub", models="refold.dialects.ub")


class PoisonAttr(ir.Attribute, name=dialect / "poison"):
    """The value of a poisoned result."""

    is_poison = True


class Poison(
    ir.Expr,
    name=dialect / "poison",
    traits=[ir.Pure, ir.ConstantLike],
    syntax="attr-dict (`<` $value^ `>`)? `:` type($result)",
):
    """A value that makes whatever depends on it poison too."""

    result: ir.Result
    value: ir.Attribute = PoisonAttr()

    def verify_signature(self) -> None:
        if not self.value.is_poison:
            raise self.error("attribute 'value' failed to satisfy constraint: poison attribute")


class Unreachable(ir.Op, name=dialect / "unreachable", traits=[ir.Terminator], syntax="attr-dict"):
    """Reaching this is undefined behaviour."""


@dialect.materializer
def materialize(value: ir.Attribute, type_: ir.Type) -> ir.Operation | None:
    return Poison(type_, value) if value.is_poison else None


__all__ = ["Poison", "PoisonAttr", "Unreachable", "dialect", "materialize"]
