"""The names and syntax that the ops had in 2020 and 2021."""

import refold.extend as ir
from refold.dialects.tensor import dialect
from refold.extend import OldSpellings, OpDefinition, renamed_op


def _splat(p: ir.Parser, block: ir.Block, definition: OpDefinition) -> ir.Operation:
    p.advance()
    source, attributes, type_ = p.operand(), p.attr_dict(), p.colon_type()
    return definition.create([p.resolve(source, ir.element_type(type_))], [type_]).set_attributes(attributes)


@ir.implements(OldSpellings, dialect)
class _Spellings(OldSpellings):
    standard = """dynamic_tensor_from_elements=generate extract_element=extract splat subtensor=extract_slice
        subtensor_insert=insert_slice tensor_cast=cast tensor_from_elements=from_elements yield"""
    readers = {"tensor.splat": _splat}

    def modernized(self, op: ir.Operation) -> ir.Operation:
        is_vector = op.name == "tensor.splat" and op.results and isinstance(op.results[0].type, ir.VectorType)
        return renamed_op(op, "vector.broadcast") if is_vector else op
