"""The names and syntax that the ops had in 2020 and 2021."""

import refold.extend as ir
from refold.dialects.shape import dialect
from refold.extend import OldSpellings, OpDefinition

# The shape ops that once had no list of types, by the type of their result then.
_UNTYPED = {
    "shape": "any broadcast concat const_shape from_extent_tensor from_extents meet shape_of",
    "size": "add get_extent mul num_elements rank",
    "witness": "cstr_broadcastable cstr_eq",
    "": "shape_eq size_to_index to_extent_tensor",
}
_SHAPE_RESULTS = {f"shape.{name}": result for result, names in _UNTYPED.items() for name in names.split()}


def _untyped_shape_op(p: ir.Parser, block: ir.Block, definition: OpDefinition) -> ir.Operation:
    """The operands have the types that they were defined with. The text gives some types, or none."""
    p.advance()
    name = definition.name
    references = [p.operand()] if p.at_operand() else []
    attributes: dict[str, ir.Attribute] = {}
    while p.accept(","):
        if name == "shape.meet" and p.accept("error"):
            p.expect("=")
            attributes["error"] = ir.StringAttr(p.string())
        else:
            references.append(p.operand())
    attributes |= p.attr_dict()
    extents = p.delimited("[", p.int64) if name == "shape.const_shape" else None
    if extents is not None:
        attributes["shape"] = ir.DenseElementsAttr.from_bits(ir.RankedTensorType((len(extents),), ir.index), extents)
    listed, results = p.types() if p.accept(":") else [], p.arrow_types()
    if name == "shape.to_extent_tensor" and not results:
        listed, results = [], listed
    operands: list[ir.Value] = []
    for number, reference in enumerate(references):
        known = listed[number] if number < len(listed) else p.known_type(reference)
        operands.append(p.resolve(reference, known or dialect.types["shape"]()))
    usual = dialect.types[_SHAPE_RESULTS[name]]() if _SHAPE_RESULTS[name] else definition.result_fields[0].fixed_type
    if len(listed) > len(references) or (usual is None and not results):
        raise p.error("the types do not fit the op")
    return definition.create(operands, results or ([usual] if usual else [])).set_attributes(attributes)


@ir.implements(OldSpellings, dialect)
class _Spellings(OldSpellings):
    renamed = {"shape.join": "shape.meet"}
    readers = dict.fromkeys(_SHAPE_RESULTS, _untyped_shape_op)
    older_syntax = tuple(_SHAPE_RESULTS)
