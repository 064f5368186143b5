"""Sparse conditional constant propagation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from refold.analysis.dataflow.forward import ForwardAnalysis
from refold.ir.core.base import Attribute
from refold.ir.core.dialect import Dialect
from refold.ir.core.operation import Block, Operation
from refold.ir.core.values import Value
from refold.ir.editing.builder import materialize
from refold.ir.editing.cloning import clone
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.constants import constant_attribute, value_of_constant
from refold.ir.queries.effects import would_be_dead
from refold.passes.base import Pass
from refold.passes.steps import PassStep
from refold.rewriting.fold.constant_pool import OperationFolder, replace_constant_results
from refold.rewriting.fold.single_op import fold, folding_of


class Known(NamedTuple):
    """A constant and the dialect that can make an op for it; without them, any value."""

    value: Attribute | None = None
    dialect: Dialect | None = None


class ConstantAnalysis(ForwardAnalysis[Known]):
    """Finds the values that are constants, and the blocks that can run given those."""

    unknown = Known()

    def join(self, first: Known, second: Known) -> Known:
        return first if first.value is second.value else self.unknown

    def constant(self, fact: Known) -> Attribute | None:
        return fact.value

    def transfer(self, op: Operation, operands: Sequence[Known]) -> Sequence[Known | Value] | None:
        definition = op.definition
        if definition.is_constant:
            return [Known(value_of_constant(op), definition.dialect)]
        if not folding_of(definition).is_possible or all(self.facts.get(r) is self.unknown for r in op.results):
            return None
        stand_ins = {
            value: constant.results[0]
            for value, (attribute, dialect) in zip(op.operands, operands, strict=True)
            if attribute is not None
            and constant_attribute(value) is None
            and (constant := materialize(dialect, attribute, value.type))
        }
        structural = None
        if any(value.defining_op for value in stand_ins):  # a stand-in hides the op that the fold might look into
            plain = _trial_copy(op, {})
            structural = fold(plain)
            if structural == [] and not set(plain.operands) <= set(op.operands):
                return None  # as for an extension of an extension, mlir-opt does this first, and learns nothing
        originals = {stand_in: value for value, stand_in in stand_ins.items()}
        return [
            originals.get(item, item) if isinstance(item, Value) else Known(item, definition.dialect)
            for item in fold(_trial_copy(op, stand_ins)) or structural or ()
        ]


def _trial_copy(op: Operation, stand_ins: dict[Value, Value]) -> Operation:
    """A fold may change its op, and the constants are only guesses so far. So it gets a copy that nothing can see."""
    trial = clone(op, dict(stand_ins))
    trial.parent = op.parent
    return trial


class SCCP(Pass, name="sccp"):
    """Propagate constants through branches, regions and calls, along the paths that can run."""

    def run(self, op: Operation) -> None:
        _Replacer(ConstantAnalysis(op)).run(op)


class _Replacer:
    def __init__(self, analysis: ConstantAnalysis) -> None:
        self.analysis = analysis
        self.rewriter = Rewriter()
        self.folder = OperationFolder(self.rewriter)

    def run(self, root: Operation) -> None:
        rewriter = self.rewriter
        pending = _blocks_last_first(root)
        while pending:
            owner, block = pending.pop()
            for op in block.ops:
                if op.results and rewriter.begin(_RESULTS, op):
                    self.propagate_to_results(op, block)
                    rewriter.end()
                if not op.is_erased:
                    pending += _blocks_last_first(op)
            if block.arguments and rewriter.begin(_ARGUMENTS, owner):
                self.propagate_to_arguments(block)
                rewriter.end()

    def propagate_to_results(self, op: Operation, block: Block) -> None:
        if block in self.analysis.live:
            replace_constant_results(op, self.rewriter)
        replaced = [self._replace(result, block) for result in op.results]
        if all(replaced) and would_be_dead(op):
            self.rewriter.erase(op)

    def propagate_to_arguments(self, block: Block) -> None:
        for argument in block.arguments:
            self._replace(argument, block)

    def _replace(self, value: Value, block: Block) -> bool:
        attribute, dialect = self.analysis.fact(value)
        constant = self.folder.constant(block, dialect, attribute, value.type, value.location) if attribute else None
        if constant is not None:
            self.rewriter.replace_uses(value, constant)
        return constant is not None


_RESULTS = PassStep(_Replacer.propagate_to_results, relies_on_callers=True)
_ARGUMENTS = PassStep(_Replacer.propagate_to_arguments, relies_on_callers=True)


def _blocks_last_first(op: Operation) -> list[tuple[Operation, Block]]:
    return [(op, block) for region in op.regions for block in reversed(region.blocks)]
