"""Moving ops into the branch that alone uses them."""

from refold.interfaces.control_flow import RegionBranch
from refold.interfaces.inlining import RestrictsInlining
from refold.interfaces.loops import Loop
from refold.ir.builtin.types import index
from refold.ir.core.operation import Operation, Region
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.edges import edge_sources
from refold.ir.queries.effects import is_effect_free
from refold.passes.base import Pass
from refold.passes.steps import PassStep


class ControlFlowSink(Pass, name="control-flow-sink"):
    """Move ops without effects into the branch of a conditional that has all their uses."""

    def run(self, op: Operation) -> None:
        rewriter = Rewriter()
        for inner in op.walk_post_order():
            if inner is not op and _is_conditional(inner) and rewriter.begin(_SINKING, inner):
                for region in inner.regions:
                    sink_into(region, rewriter)
                rewriter.end()


def _is_conditional(op: Operation) -> bool:
    """Whether it runs one of its regions, once."""
    if not isinstance(op, RegionBranch) or isinstance(op, Loop | RestrictsInlining):
        return False
    if len(op.edges(op)) < 2 and not op.operands:
        return False
    return all(edge.target is None for source in edge_sources(op)[1:] for edge in op.edges(source))


def sink_into(region: Region, rewriter: Rewriter) -> None:
    inside = set(region.walk())
    # An op that restricts where it may stand can need its indices to be defined where they are.
    pins_indices = any(isinstance(op, RestrictsInlining) for op in inside)
    pending = region.ops
    while pending:
        for value in pending.pop().operands:
            op = value.defining_op
            if op is None or op in inside or op.contains(region.parent) or (pins_indices and value.type is index):
                continue
            if all(user in inside for result in op.results for user in result.users) and is_effect_free(op):
                rewriter.move(op, region.entry, region.entry.first)
                inside.update(op.walk())
                pending.append(op)


_SINKING = PassStep(sink_into)
