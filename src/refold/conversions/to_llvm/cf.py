"""Lowering the cf dialect."""

import refold.extend as ir
from refold.conversions.to_llvm.emitter import Emitter, Lowerings
from refold.dialects import cf, llvm

conversion = Lowerings(of=cf.dialect)


def lower_arguments(emit: Emitter, block: ir.Block) -> None:
    """Give the arguments of `block` their llvm types."""
    wanted = tuple(map(emit.type, block.argument_types))
    while block.argument_types != wanted:
        emit.new.convert_arguments(block)


@conversion.lower()
def lower_branch(op: cf.Br | cf.CondBr | cf.Switch, emit: Emitter) -> ir.Operation:
    for block in op.successors:
        lower_arguments(emit, block)
    passed = [emit.all(op.successor_operands(edge)) for edge in range(len(op.successors))]
    branch: ir.Operation
    if isinstance(op, cf.Br):
        branch = llvm.Br(op.dest, passed[0])
    elif isinstance(op, cf.CondBr):
        weights = op.branch_weights
        branch = llvm.CondBr(op.condition, op.true_dest, passed[0], op.false_dest, passed[1], branch_weights=weights)
    else:
        flag, values = emit[op.flag], op.case_values
        if values is not None:
            values = ir.DenseElementsAttr(values.type.with_element_type(flag.type), values.data)
        branch = llvm.Switch(flag, op.default_destination, passed[0], op.case_destinations, passed[1:], values)
    return branch.set_attributes(op.attributes)


def declines_blocks(emit: Emitter) -> bool:
    """Whether the op is in a region that cannot take more blocks. If so, that is noted as the reason to decline."""
    parent = emit.op.parent_op
    if isinstance(parent, ir.Function) or (parent is not None and parent.name == "scf.execute_region"):
        return False
    emit.decline("it needs new blocks, so the ops around it must be lowered to branches first")
    return True


@conversion.lower()
def lower_assertions(op: cf.Assert, emit: Emitter) -> None:
    """All those left in the block are lowered from its end, so that no op is moved twice."""
    if declines_blocks(emit):
        return
    block, region, rewriter = op.parent, op.parent_region, emit.rewriter
    assert block is not None
    assert region is not None
    for assertion in [other for other in reversed(block.ops) if isinstance(other, cf.Assert)]:
        rewriter.location = assertion.location
        rest = rewriter.split_block(block, assertion.next)
        failure = ir.Block()
        region.append(failure)
        rewriter.position_at_end(failure)
        emit.call("puts", [emit.string("assert_msg", assertion.msg)])
        emit.call("abort", [])
        rewriter.insert(llvm.Unreachable())
        rewriter.replace(assertion, llvm.CondBr(assertion.arg, rest, (), failure))
