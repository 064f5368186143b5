"""The ops of the bufferization dialect."""

from collections.abc import Iterable, Sequence

import refold.extend as ir
from refold.dialects import arith, memref
from refold.dialects.tensor.base import Tensor

dialect = ir.Dialect("bufferization", models="refold.dialects.bufferization")
dialect.materializer(lambda value, type_: ir.materialize(arith.dialect, value, type_))

ACCESS, LAYOUT, WRITABLE = "bufferization.access", "bufferization.buffer_layout", "bufferization.writable"


@ir.implements(ir.HasArgumentAttributes, dialect)
class _ArgumentAttributes(ir.HasArgumentAttributes):
    def verify_argument_attribute(self, function: ir.Function, name: str, value: ir.Attribute) -> None:
        fault = None
        if name == WRITABLE:
            if value not in (ir.true, ir.false):
                fault = "is expected to be a boolean attribute"
            elif function.is_declaration:
                fault = "is invalid on external functions"
        elif name == ACCESS:
            if not isinstance(value, ir.StringAttr) or value.value not in ("none", "read", "write", "read-write"):
                fault = 'is expected to be "none", "read", "write" or "read-write"'
        elif name != LAYOUT:
            fault = "is not an argument attribute of the bufferization dialect"
        elif not isinstance(value, ir.MemRefLayout):
            fault = "is expected to be a memref layout attribute"
        if fault is not None:
            raise ir.DiagnosticError(function.location, f"'{name}' {fault}")


class AllocTensor(
    ir.Expr,
    name=dialect / "alloc_tensor",
    traits=[ir.TypesMatch("copy", "result")],
    syntax="`(` $dynamic_sizes `)` (`copy` `(` $copy^ `)`)? (`size_hint` `` `=` `` $size_hint^)? attr-dict"
    " `:` type($result)",
):
    """A tensor that gets a buffer of its own. It has the elements of `copy`, or else unspecified ones."""

    dynamic_sizes: ir.Operands[ir.Index]
    result: ir.Result[Tensor]
    copy: ir.OptionalOperand[Tensor] = ir.field(default=None)
    size_hint: ir.OptionalOperand[ir.Index] = ir.field(default=None)
    memory_space: ir.Attribute | None = None

    def verify_signature(self) -> None:
        if self.copy is not None and self.dynamic_sizes:
            raise self.error("dynamic sizes not needed when copying a tensor")
        expected = self.result.type.shape.count(ir.DYNAMIC)
        if self.copy is None and len(self.dynamic_sizes) != expected:
            raise self.error(f"expected {expected} dynamic sizes")


class DeallocTensor(ir.Op, name=dialect / "dealloc_tensor", syntax="$tensor attr-dict `:` type($tensor)"):
    """Frees the buffer that `tensor` gets."""

    tensor: ir.Operand[Tensor]


class MaterializeInDestination(
    ir.DestinationStyle,
    name=dialect / "materialize_in_destination",
    syntax="$source `in` (`restrict` $restrict^)? (`writable` $writable^)? $dest attr-dict"
    " `:` functional-type(operands, results)",
):
    """`source`, in the very buffer that `dest` is or gets.

    With `restrict`, nothing else makes a tensor of the memref `dest`.
    """

    source: ir.Operand[Tensor]
    dest: ir.Operand[ir.ShapedType]
    result: ir.OptionalResult[Tensor] = ir.field(default=None)
    restrict: bool = False
    writable: bool = False

    @property
    def destinations(self) -> Sequence[ir.Use]:
        return (self.uses[1],)

    def effects(self) -> Iterable[ir.Effect]:
        return [] if self.results else [ir.Effect("write", self.dest)]

    def verify_signature(self) -> None:
        source, dest = self.source.type, self.dest.type
        is_buffer = isinstance(dest, ir.BaseMemRefType)
        if not is_buffer and not isinstance(dest, ir.TensorType):
            raise self.error("'dest' must be a tensor or a memref")
        if source.element_type is not dest.element_type:
            raise self.error("failed to verify that all of {source, dest} have same element type")
        if self.result_types != (() if is_buffer else (dest,)):
            raise self.error("a tensor 'dest' implies one result of its type, and a memref 'dest' none")
        if self.restrict and not is_buffer:
            raise self.error("'restrict' is valid only for memref destinations")
        if self.writable != is_buffer:
            raise self.error("'writable' must be specified if and only if the destination is of memref type")
        if source.has_rank != dest.has_rank or not ir.compatible_shapes(source, dest):
            raise self.error("source/destination shapes are incompatible")


def _verify_counterparts(op: ir.Operation, tensor: ir.ShapedType, buffer: ir.ShapedType) -> None:
    if tensor.element_type is not buffer.element_type:
        raise op.error("requires the same element type for all operands and results")
    if tensor.has_rank != buffer.has_rank or tensor.shape != buffer.shape:
        raise op.error("shapes do not match")


class ToTensor(
    ir.Expr,
    name=dialect / "to_tensor",
    traits=[ir.Reads("buffer")],
    syntax="$buffer (`restrict` $restrict^)? (`writable` $writable^)? attr-dict `:` type($buffer) `to` type($result)",
):
    """The contents of `buffer`.

    With `restrict`, nothing else makes a tensor of that memory. With `writable`, bufferization may update it in place.
    """

    buffer: ir.Operand[ir.BaseMemRefType]
    result: ir.Result[Tensor]
    restrict: bool = False
    writable: bool = False

    def verify_signature(self) -> None:
        _verify_counterparts(self, self.result.type, self.buffer.type)

    def fold(self) -> ir.Folded:
        # Anything in between might write to the buffer.
        source = self.buffer.defining_op
        is_undone = isinstance(source, ToBuffer) and source.next is self and source.tensor.type is self.type
        return source.operand(0) if source is not None and is_undone else None


class ToBuffer(
    ir.Expr,
    name=dialect / "to_buffer",
    traits=[ir.Pure],
    syntax="$tensor (`read_only` $read_only^)? attr-dict `:` type($tensor) `to` type($buffer)",
):
    """The buffer that `tensor` gets. With `read_only`, nothing writes to it."""

    tensor: ir.Operand[Tensor]
    buffer: ir.Result[ir.BaseMemRefType]
    read_only: bool = False

    def verify_signature(self) -> None:
        _verify_counterparts(self, self.tensor.type, self.buffer.type)

    def fold(self) -> ir.Folded:
        source = self.tensor.defining_op
        return source.buffer if isinstance(source, ToTensor) and source.buffer.type is self.type else None


class Clone(
    ir.Expr,
    name=dialect / "clone",
    traits=[ir.Reads("input"), ir.Writes("output"), ir.Allocates("output")],
    syntax="$input attr-dict `:` type($input) `to` type($output)",
):
    """A new buffer with the contents of `input`. Neither may be written afterwards."""

    input: ir.Operand[ir.BaseMemRefType]
    output: ir.Result[ir.BaseMemRefType]

    def fold(self) -> ir.Folded:
        return memref.fold_casts(self)


class Dealloc(
    ir.Op,
    name=dialect / "dealloc",
    syntax="(` ` `` `(` $memrefs^ `:` type($memrefs) `)` `if` ` ` `(` $conditions `)`)?"
    " (`retain` ` ` `(` $retained^ `:` type($retained) `)`)? attr-dict",
):
    """Frees, once, each of `memrefs` whose condition holds, unless one of `retained` is a view of it.

    For each of `retained`, the result tells whether it kept such a buffer from being freed, and so now owns it.
    """

    memrefs: ir.Operands[ir.BaseMemRefType]
    conditions: ir.Operands[ir.I1]
    retained: ir.Operands[ir.BaseMemRefType] = ir.field(default=())
    updated_conditions: ir.Results = ir.inferred()

    @property
    def candidates(self) -> list[tuple[ir.Value, ir.Value]]:
        """Each of `memrefs`, with its condition."""
        return list(zip(self.memrefs, self.conditions, strict=True))

    def infer_types(self) -> Sequence[ir.Type]:
        return [ir.i1] * len(self.retained)

    def verify_signature(self) -> None:
        if len(self.memrefs) != len(self.conditions):
            raise self.error("must have the same number of conditions as memrefs to deallocate")
