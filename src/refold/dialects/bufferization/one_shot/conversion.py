"""Replacing ops on tensors with ops on buffers, once the copies are decided."""

from collections.abc import Sequence
from itertools import count

import refold.extend as ir
from refold.dialects import memref
from refold.dialects.bufferization import copies
from refold.dialects.bufferization.one_shot.analysis import InPlaceAnalysis
from refold.dialects.bufferization.one_shot.buffer_types import BufferTypes, memref_like
from refold.dialects.bufferization.one_shot.options import Options
from refold.dialects.bufferization.one_shot.tensor_flow import tensor_uses, tensors_of
from refold.dialects.bufferization.ops import AllocTensor, ToBuffer, ToTensor
from refold.dialects.common.value_flow import blocks_in_order, ops_in_order
from refold.extend import is_tensor


def involves_tensors(op: ir.Operation) -> bool:
    if isinstance(op, ir.Function):
        if any(isinstance(type_, ir.TensorType) for type_ in (*op.signature.inputs, *op.signature.results)):
            return True
    elif isinstance(op, ir.Symbol) and ir.Bufferizable.model_of(op):
        return True
    return bool(tensor_uses(op) or tensors_of(op))


class Constants:
    """The read-only globals of one symbol table, one for each value."""

    def __init__(self, table: ir.Operation, alignment: int | None) -> None:
        self.block, self.alignment = table.regions[0].entry, alignment
        self.names = {ir.symbol_name(op) for op in self.block.ops}
        self.suffixes = count()
        self.globals = {
            (op.initial_value, op.type): op
            for op in self.block.ops[::-1]
            if isinstance(op, memref.Global) and op.constant and op.alignment == alignment
        }

    def holding(self, value: ir.Attribute, type_: ir.MemRefType, rw: ir.Rewriter) -> memref.Global:
        if (value, type_) not in self.globals:
            name = stem = f"__constant_{'x'.join(map(str, type_.shape))}x{type_.element_type}"
            while name in self.names:
                name = f"{stem}_{next(self.suffixes)}"
            self.names.add(name)
            with rw.keep_position():
                rw.position_at_start(self.block)
                self.globals[value, type_] = rw.insert(
                    memref.Global(name, type_, value, "private", True, self.alignment)
                )
        return self.globals[value, type_]


class Conversion:
    """The `BufferBuilder` of the ops' models. A buffer takes the place of its tensor at once."""

    def __init__(self, options: Options, rewriter: ir.Rewriter) -> None:
        self.options, self.rewriter = options, rewriter
        self.symbols = ir.SymbolTables()
        self.alignment = options.buffer_alignment or None
        self._types = BufferTypes(options, lambda model, value: model.buffer_type(value, self))
        self._constants: dict[ir.Operation, Constants] = {}
        self._blank: set[ir.Operation] = set()  # the copies that need only the sizes
        self._borrowed: dict[ir.Value, ir.Value] = {}  # the buffers of tensors that stay
        self._maybe_unused: list[ir.Operation] = []

    # Copies

    def insert_copies(self, uses: dict[ir.Use, bool], analysis: InPlaceAnalysis) -> None:
        """Give each operand a buffer of its own; with its contents if it maps to True."""
        rw, flow = self.rewriter, analysis.flow
        for use, keeps_contents in uses.items():
            op, operand = use.owner, use.value
            views: list[ir.ShapedValue] = [alias.value for alias in flow.aliases[use]]
            rw.location = op.location
            # A view is no larger than what it looks into, so it is the one to copy.
            is_view = use not in flow.writes and len(views) == 1 and views[0].defining_op is op
            if is_view and len(flow.sources[views[0]]) == 1 and views[0].type.has_rank:
                rw.position_after(op)
                rw.replace_uses(views[0], copy := AllocTensor([], views[0].type, views[0]))
            elif isinstance(operand.type, ir.RankedTensorType):
                parent = op.parent_op  # one that holds a single op, such as a mask, has no room for a copy
                is_wrapped = parent and parent.has_trait(ir.QualifiesRegions) and operand.region is not op.parent_region
                rw.position_before(parent if parent and is_wrapped else op)
                rw.set_operand(use, copy := AllocTensor([], operand.type, operand))
            elif use in analysis.conflicts and not flow.is_known(analysis.conflicts[use].write.owner):
                continue  # the write is only assumed, of an op that stays on tensors
            else:
                raise op.error("needs a copy of an unranked tensor, which cannot be allocated")
            if not keeps_contents:
                self._blank.add(copy)

    # Driving

    def convert(self, root: ir.Operation) -> None:
        rw = self.rewriter
        inner = [op for region in root.regions for block in blocks_in_order(region) for op in ops_in_order(block)]
        for op in [op for op in (root, *inner) if involves_tensors(op)]:
            if op.is_erased:
                continue
            rw.position_before(op)
            rw.location = op.location
            if op in self._blank:
                self.replace(op, [self._allocate_like(self.buffer(op.operand(0)))])
            elif (model := self.options.model(op)) is not None:
                model.bufferize(self)
        for op in reversed(self._maybe_unused):
            if not op.is_erased and not op.has_uses():
                rw.erase(op)
        self._maybe_unused.clear()

    # For the models

    def buffer(self, tensor: ir.Value) -> ir.Value:
        if not is_tensor(tensor):
            return tensor
        if isinstance(source := tensor.defining_op, ToTensor):
            self._maybe_unused.append(source)
            return source.buffer
        if tensor not in self._borrowed:
            self._borrowed[tensor] = self._after_definition(tensor, ToBuffer(tensor, self.buffer_type(tensor)))
        return self._borrowed[tensor]

    def _after_definition(self, value: ir.Value, op: ir.Operation) -> ir.Value:
        with self.rewriter.keep_position():
            if value.defining_op is not None:
                self.rewriter.position_after(value.defining_op)
            elif value.block is not None:
                self.rewriter.position_at_start(value.block)
            return self.rewriter.insert(op.at(value.location)).results[0]

    def buffer_type(self, tensor: ir.Value) -> ir.BaseMemRefType:
        source = tensor.defining_op
        return source.buffer.type if isinstance(source, ToTensor) else self._types.of(tensor)

    def plain_type(self, type_: ir.ShapedType, like: ir.Value | None = None) -> ir.BaseMemRefType:
        if like is not None:
            return memref_like(type_, self.buffer_type(like).memory_space)
        return self._types.default(type_, "identity-layout-map", self.rewriter.location)

    def boundary_type(self, type_: ir.ShapedType, layout: ir.MemRefLayout | None = None) -> ir.BaseMemRefType:
        default = self._types.default(type_, self.options.function_boundary_type_conversion, self.rewriter.location)
        return default if layout is None else default.replace(layout=layout)

    def allocate(self, type_: ir.BaseMemRefType, dynamic_sizes: Sequence[ir.Value]) -> ir.Value:
        if not isinstance(type_, ir.MemRefType):
            raise ir.DiagnosticError(self.rewriter.location, f"cannot allocate a buffer of the unranked '{type_}'")
        allocation = self.rewriter.insert(memref.Alloc(dynamic_sizes, [], type_, self.alignment))
        self._maybe_unused.append(allocation)
        return allocation.memref

    def _allocate_like(self, buffer: ir.ShapedValue) -> ir.Value:
        return self.allocate(self.plain_type(buffer.type, buffer), copies.dynamic_sizes(self.rewriter, buffer))

    def copy_of(self, buffer: ir.Value) -> ir.Value:
        copy = self._allocate_like(buffer)
        self.rewriter.insert(memref.Copy(buffer, copy))
        return copy

    def constant(self, user: ir.Operation, value: ir.Attribute, type_: ir.MemRefType) -> ir.Value:
        table = ir.nearest_symbol_table(user)
        if table is None:
            raise user.error("needs a module around it, to hold the global that it becomes")
        if table not in self._constants:
            self._constants[table] = Constants(table, self.alignment)
        holder = self._constants[table].holding(value, type_, self.rewriter)
        return self.rewriter.value(memref.GetGlobal(holder.sym_name, type_))

    def _staying_uses(self, tensor: ir.Value) -> list[ir.Use]:
        return [use for use in tensor.uses if use.owner not in self._blank and self.options.model(use.owner) is None]

    def replace(self, op: ir.Operation, values: Sequence[ir.Value]) -> None:
        rw = self.rewriter
        rw.position_before(op)
        for result, value in zip(op.results, values, strict=True):
            if is_tensor(result) and (staying := self._staying_uses(result)):
                tensor = rw.value(ToTensor(value, result.type))
                for use in staying:
                    rw.set_operand(use, tensor)
        rw.replace(op, values)

    def retype(self, tensor: ir.Value, type_: ir.BaseMemRefType) -> None:
        staying, tensor_type = self._staying_uses(tensor), tensor.type
        tensor.type = type_
        if staying:
            view = self._after_definition(tensor, ToTensor(tensor, tensor_type))
            for use in staying:
                self.rewriter.set_operand(use, view)

    def convert_operand(self, use: ir.Use, type_: ir.BaseMemRefType) -> None:
        buffer = self.buffer(use.value)
        self.rewriter.set_operand(use, copies.cast_or_copy(self.rewriter, buffer, type_, self.alignment))
