"""The names and syntax that the ops had in 2020 and 2021."""

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.memref import dialect
from refold.extend import OldSpellings, OpDefinition, renamed_op


def _query(p: ir.Parser, block: ir.Block, definition: OpDefinition) -> ir.Operation:
    """`rank` and `dim` took tensors too, and at first the dimension was a literal."""
    location = p.location()
    p.advance()
    source, operands = p.operand(), []
    if definition.name == "memref.dim":
        p.expect(",")
        if p.at_operand():
            operands.append(p.resolve(p.operand(), ir.index))
        else:
            number = arith.Constant.of(p.int64()).at(location)
            block.append(number)
            operands.append(number.results[0])
    attributes = p.attr_dict()
    return definition.create([p.resolve(source, p.colon_type()), *operands], [ir.index]).set_attributes(attributes)


@ir.implements(OldSpellings, dialect)
class _Spellings(OldSpellings):
    standard = """alloc alloca assume_alignment atomic_rmw atomic_yield dealloc dim dma_start dma_wait
        generic_atomic_rmw get_global_memref=get_global global_memref=global load memref_cast=cast
        memref_reinterpret_cast=reinterpret_cast memref_reshape=reshape prefetch rank store subview transpose view"""
    readers = {"memref.dim": _query, "memref.rank": _query}

    def modernized(self, op: ir.Operation) -> ir.Operation:
        if op.name in self.readers and op.uses and isinstance(op.operand_types[0], ir.TensorType):
            return renamed_op(op, op.name.replace("memref", "tensor"))
        return op
