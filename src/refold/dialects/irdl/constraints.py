"""The ops that constrain a variable, which stands for the same attribute or type wherever it is used."""

import typing
from typing import Annotated

import refold.extend as ir
from refold.dialects.irdl.base import AttributeType, RegionType, dialect
from refold.dialects.irdl.definitions import AttributeOp, DialectOp, TypeOp


def find_referenced(user: ir.Operation, reference: ir.SymbolRefAttr, symbols: ir.SymbolTables) -> TypeOp | AttributeOp:
    """The definition that `@dialect::@name` means, among the dialects beside the one that `user` is in."""
    owner = user.parent_op
    while owner is not None and not isinstance(owner, DialectOp):
        owner = owner.parent_op
    around = owner and owner.parent_op
    found = symbols.lookup(around, reference) if around else None
    if found is None:
        raise user.error(f"symbol '{reference}' not found")
    if not isinstance(found, TypeOp | AttributeOp):
        raise user.error(f"symbol '{reference}' does not refer to a type or attribute definition")
    return found


class _ReferenceCodec(ir.Codec):
    def is_next(self, p: typing.Any) -> bool:
        return bool(p.at_symbol())


class _Constraint(ir.Expr, traits=[ir.HasParent("irdl.type", "irdl.attribute", "irdl.operation")]):
    output: ir.Result[AttributeType] = ir.inferred()


class Any(_Constraint, name=dialect / "any", syntax="attr-dict"):
    """Any attribute or type."""


class Is(_Constraint, name=dialect / "is", traits=[ir.Pure], syntax="$expected ` ` attr-dict"):
    """Exactly this one."""

    expected: ir.Attribute


class _Combination(_Constraint, syntax="`(` $args `)` ` ` attr-dict"):
    args: ir.Operands[AttributeType]

    def verify_signature(self) -> None:
        if not self.operand_types:
            raise self.error("expected 1 or more operands, but found 0")


class AnyOf(_Combination, name=dialect / "any_of"):
    """What satisfies one of the constraints."""


class AllOf(_Combination, name=dialect / "all_of"):
    """What satisfies all the constraints."""


class Base(_Constraint, name=dialect / "base", syntax="($base_ref^)? ($base_name^)? ` ` attr-dict"):
    """Any instance of a definition, or of what has a name such as `!builtin.integer`."""

    base_ref: Annotated[ir.SymbolRefAttr, _ReferenceCodec(ir.SymbolRefAttr)] | None = None
    base_name: str | None = None

    def verify_signature(self) -> None:
        if (self.base_ref is None) == (self.base_name is None):
            raise self.error("the base type or attribute should be specified by either a name or a reference")
        if self.base_name is not None and not self.base_name.startswith(("!", "#")):
            raise self.error("the base type or attribute name should start with '!' or '#'")

    def verify_symbols(self, symbols: ir.SymbolTables) -> None:
        if self.base_ref is not None:
            find_referenced(self, self.base_ref, symbols)


class Parametric(
    _Constraint, name=dialect / "parametric", traits=[ir.Pure], syntax="$base_type `<` $args `>` ` ` attr-dict"
):
    """An instance of a definition whose parameters satisfy the constraints."""

    base_type: ir.SymbolRefAttr
    args: ir.Operands[AttributeType]

    def verify_symbols(self, symbols: ir.SymbolTables) -> None:
        find_referenced(self, self.base_type, symbols)


class CPred(ir.Expr, name=dialect / "c_pred", syntax="$pred ` ` attr-dict"):
    """What satisfies an expression in C++. A dialect that has one cannot be loaded."""

    pred: str
    output: ir.Result[AttributeType] = ir.inferred()


class RegionOp(
    ir.Expr,
    name=dialect / "region",
    traits=[ir.HasParent("irdl.operation")],
    syntax="`` (`(` $arguments $constrains_arguments^ `)`)? `` (` ` `with` `size` $block_count^)? attr-dict",
):
    """A region, perhaps with these arguments and this many blocks."""

    arguments: ir.Operands[AttributeType]
    block_count: ir.I32Property | None = ir.field(default=None, name="numberOfBlocks")
    constrains_arguments: bool = ir.field(default=False, name="constrainedArguments")
    output: ir.Result[RegionType] = ir.inferred()

    def verify_signature(self) -> None:
        if self.block_count is not None and self.block_count < 1:
            raise self.error(f"the number of blocks is expected to be >= 1 but got {self.block_count}")
