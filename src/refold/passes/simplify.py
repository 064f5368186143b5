"""Canonicalization, common subexpression elimination and constant folding."""

from typing import Literal

from refold.ir.core.operation import Operation
from refold.ir.definitions.definition import OpDefinition
from refold.ir.editing.rewriter import Rewriter
from refold.ir.support import registry
from refold.passes.base import Pass
from refold.passes.steps import PassStep
from refold.rewriting.cse import eliminate_common_subexpressions
from refold.rewriting.fold.constant_pool import OperationFolder
from refold.rewriting.greedy.driver import RegionSimplify, apply_greedily
from refold.rewriting.regions import dialects_in
from refold.rewriting.rules.decorators import load_rules
from refold.rewriting.rules.pattern import Pattern


class Canonicalize(Pass, name="canonicalize"):
    """Fold ops and apply their canonicalization patterns until nothing changes."""

    _keeps_validity = _is_self_contained = True

    top_down: bool = True
    region_simplify: RegionSimplify = "normal"
    max_iterations: int = 10
    max_num_rewrites: int = -1
    test_convergence: bool = False
    disable_patterns: tuple[str, ...] = ()
    enable_patterns: tuple[str, ...] = ()
    constant_order: Literal["upstream", "discovery"] = "upstream"

    def patterns(self, definition: OpDefinition) -> list[Pattern]:
        load_rules(definition.dialect, definition)
        if not self.disable_patterns and not self.enable_patterns:
            return list(registry.canonical_patterns.ordered())
        return [
            pattern
            for pattern in registry.canonical_patterns.ordered()
            if pattern.name not in self.disable_patterns
            and (not self.enable_patterns or pattern.name in self.enable_patterns)
        ]

    def run(self, op: Operation) -> None:
        for dialect in dialects_in(op):  # a dialect may have patterns for the ops of another
            load_rules(dialect)
        result = apply_greedily(
            op,
            self.patterns,
            top_down=self.top_down,
            region_simplify=self.region_simplify,
            max_iterations=self.max_iterations,
            max_rewrites=self.max_num_rewrites,
            discovery_order=self.constant_order == "discovery",
        )
        if self.test_convergence and not result.converged:
            raise op.error(f"did not converge in {self.max_iterations} iterations of canonicalization")


class CSE(Pass, name="cse"):
    """Eliminate common subexpressions."""

    _keeps_validity = _is_self_contained = True

    def run(self, op: Operation) -> None:
        _merge_repeated_ops(op)


def _merge_repeated_ops(root: Operation) -> None:
    eliminate_common_subexpressions(root, Rewriter(), PassStep(_merge_repeated_ops))


class ConstantFold(Pass, name="constant-fold", aliases=["test-constant-fold", "test-single-fold"]):
    """Fold each op once, from last to first, and erase the constants that are left unused."""

    max_iterations: int = 1

    def run(self, op: Operation) -> None:
        rewriter = Rewriter()
        folder = OperationFolder(rewriter)
        for inner in reversed(op.walk()[1:]):
            if not inner.is_erased:
                folder.try_fold(inner, self.max_iterations)
        rewriter.erase_together([constant for constant in folder.owned if not constant.has_uses()])
