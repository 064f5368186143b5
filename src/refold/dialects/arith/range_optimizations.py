"""Simplifying integer code by the ranges of its values."""

import refold.extend as ir
from refold.dialects import arith


class IntRangeOptimizations(ir.Pass, name="int-range-optimizations"):
    """Replace integers that can have but one value with constants, and drop remainders that change nothing."""

    def run(self, op: ir.Operation) -> None:
        analysis = ir.RangeAnalysis(op)
        ops = op.walk()
        has_branches = any(inner.successors for inner in ops)
        candidates = {inner for inner in ops if isinstance(inner, (arith.RemSI, arith.RemUI))} | {
            value.defining_op or (value.block and value.block.parent_op)
            for value, known in analysis.facts.items()
            if known.width and (known.umin == known.umax or known.smin == known.smax)
        }

        def use_known_ranges(inner: ir.Operation, rw: ir.Rewriter) -> None:
            if inner in candidates and not inner.definition.is_constant:
                use_ranges(inner, analysis, rw)

        vars(use_known_ranges)["relies_on_callers"] = True
        ir.apply_greedily(op, [ir.pattern(use_known_ranges)], top_down=False)
        # Only now, as the ranges of one block's values would not hold in a merger of two.
        if has_branches:
            ir.apply_greedily(op, [], region_simplify="aggressive")


def use_ranges(op: ir.Operation, analysis: ir.RangeAnalysis, rw: ir.Rewriter) -> None:
    for result in op.results:
        _replace_if_constant(result, op, analysis, rw)
    if isinstance(op, (arith.RemSI, arith.RemUI)) and op.has_uses():
        dividend, divisor = analysis.range_of(op.lhs), analysis.range_of(op.rhs).constant
        if divisor is not None and 0 <= dividend.smin <= dividend.smax < divisor:
            rw.replace_uses(op.results[0], op.lhs)
    for region in op.regions:
        for argument in [argument for block in region.blocks for argument in block.arguments]:
            _replace_if_constant(argument, op, analysis, rw)


def _replace_if_constant(value: ir.Value, owner: ir.Operation, analysis: ir.RangeAnalysis, rw: ir.Rewriter) -> None:
    known = analysis.facts.get(value)
    if known is None or not known.width or known.constant is None or not value.has_uses():
        return
    type_, element = value.type, ir.element_type(value.type)
    if not ir.is_signless_integer_or_index(element):
        return
    attribute: ir.Attribute = ir.IntegerAttr(known.constant, element)
    if isinstance(type_, ir.VectorType | ir.RankedTensorType) and ir.DYNAMIC not in type_.shape:
        attribute = ir.DenseElementsAttr.from_bits(type_, [known.constant % (1 << known.width)])
    elif type_ is not element:
        return
    if made := arith.materialize(attribute, type_):
        if value.defining_op is None and value.block is not None:
            rw.position_at_start(value.block)
        else:
            rw.position_before(owner)
        rw.location = owner.location
        constant = rw.insert(made).results[0]
        analysis.facts[constant] = known
        rw.replace_uses(value, constant)
