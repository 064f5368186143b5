"""The choices that bufferization offers."""

from typing import Literal

import refold.extend as ir

Layouts = Literal["infer-layout-map", "identity-layout-map", "fully-dynamic-layout-map"]


class Options(ir.Pass):
    """The options of `one-shot-bufferize`."""

    allow_return_allocs_from_loops: bool = False
    allow_unknown_ops: bool = False
    analysis_fuzzer_seed: int = 0
    analysis_heuristic: Literal["bottom-up", "top-down", "bottom-up-from-terminators"] = "bottom-up"
    buffer_alignment: int = 64
    bufferize_function_boundaries: bool = False
    check_parallel_regions: bool = True
    copy_before_write: bool = False
    dialect_filter: tuple[str, ...] = ()
    dump_alias_sets: bool = False
    function_boundary_type_conversion: Layouts = "infer-layout-map"
    must_infer_memory_space: bool = False
    no_analysis_func_filter: tuple[str, ...] = ()
    print_conflicts: bool = False
    test_analysis_only: bool = False
    unknown_type_conversion: Layouts = "fully-dynamic-layout-map"
    use_encoding_for_memory_space: bool = False

    def fault(self) -> str | None:
        """Why these options do not go together; None if they do."""
        if self.unknown_type_conversion == "infer-layout-map":
            return "'infer-layout-map' is not a valid value for 'unknown-type-conversion'"
        if self.must_infer_memory_space and self.use_encoding_for_memory_space:
            return "only one of 'must-infer-memory-space' and 'use-encoding-for-memory-space' is allowed"
        if self.copy_before_write and self.test_analysis_only:
            return "'copy-before-write' cannot be used with 'test-analysis-only'"
        if self.dump_alias_sets and not self.test_analysis_only:
            return "'dump-alias-sets' requires 'test-analysis-only'"
        if self.buffer_alignment < 0 or self.buffer_alignment & (self.buffer_alignment - 1):
            return "'buffer-alignment' must be 0 or a power of 2"
        return None

    def covers(self, op: ir.Operation) -> bool:
        """Whether the op is among those that are asked to be bufferized."""
        dialect = op.name.partition(".")[0]
        if dialect == "func" and not self.bufferize_function_boundaries:
            return False
        return not self.dialect_filter or dialect in self.dialect_filter

    def model(self, op: ir.Operation) -> ir.Bufferizable | None:
        """None for an op that keeps its tensors. A terminator does if the op around it does."""
        parent = op.parent_op
        if op.definition.is_terminator and parent is not None and self.model(parent) is None:
            return None
        return ir.Bufferizable.model_of(op) if self.covers(op) else None
