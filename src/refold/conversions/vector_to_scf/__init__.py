"""--convert-vector-to-scf: from transfers of many dimensions to loops or sequences of smaller ones."""

import refold.extend as ir
from refold.conversions.vector_to_scf import permutations
from refold.conversions.vector_to_scf.elements import transfer_by_element
from refold.conversions.vector_to_scf.loops import loop_patterns
from refold.conversions.vector_to_scf.printing import print_by_element
from refold.conversions.vector_to_scf.rows import Scope
from refold.conversions.vector_to_scf.scalable import transposed_write_pattern
from refold.conversions.vector_to_scf.unrolling import unrolling_patterns


class VectorToSCF(ir.Pass, name="convert-vector-to-scf"):
    """Lower vector transfers and prints to scf and to transfers of a lower rank."""

    full_unroll: bool = False
    target_rank: int = 1
    lower_tensors: bool = False
    lower_scalable: bool = False

    def run(self, op: ir.Operation) -> None:
        if self.target_rank < 0:
            raise ir.DiagnosticError(op.location, f"target-rank cannot be negative, but is {self.target_rank}")
        scope = Scope(self.target_rank, self.lower_tensors)
        patterns = [*(unrolling_patterns if self.full_unroll else loop_patterns)(scope), print_by_element]
        if self.lower_scalable:
            patterns.append(transposed_write_pattern(scope))
        if self.target_rank == 1:
            patterns.append(transfer_by_element)
        for stage in (permutations.PATTERNS, patterns):
            ir.apply_greedily(op, stage, top_down=False, region_simplify="aggressive", watch_for_cycles=False)
