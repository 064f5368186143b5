"""What this version holds: where each built-in dialect and pass is, so that it can be imported on first use."""

from refold.ir.support import registry

VERSION = "0.1.0"

DIALECTS = [
    "affine",
    "arith",
    "bufferization",
    "builtin",
    "cf",
    "chlo",
    "complex",
    "dlti",
    "func",
    "index",
    "linalg",
    "llvm",
    "math",
    "memref",
    "ml_program",
    "scf",
    "shape",
    "stablehlo",
    "tensor",
    "tm_tensor",
    "transform",
    "ub",
    "vector",
]

WITH_OLD_NAMES = ["arith", "builtin", "cf", "func", "math", "memref", "scf", "shape", "tensor"]
IN_FIRST_RELEASE = [*WITH_OLD_NAMES, "affine", "dlti", "index", "llvm", "ub", "vector"]

PASSES = {
    "arith-expand": "dialects.arith.expand",
    "buffer-deallocation-pipeline": "dialects.bufferization.deallocation.passes",
    "buffer-deallocation-simplification": "dialects.bufferization.deallocation.passes",
    "buffer-results-to-out-params": "dialects.bufferization.function_results",
    "bufferization-lower-deallocations": "dialects.bufferization.deallocation.passes",
    "canonicalize": "passes.simplify",
    "chlo-legalize-to-stablehlo": "conversions.chlo_to_stablehlo",
    "constant-fold": "passes.simplify",
    "convert-arith-to-llvm": "conversions.to_llvm",
    "convert-bufferization-to-memref": "dialects.bufferization.deallocation.passes",
    "convert-cf-to-llvm": "conversions.to_llvm",
    "convert-complex-to-llvm": "conversions.to_llvm",
    "convert-complex-to-standard": "conversions.complex_to_standard",
    "convert-elementwise-to-linalg": "conversions.elementwise_to_linalg",
    "convert-func-to-llvm": "conversions.to_llvm",
    "convert-index-to-llvm": "conversions.to_llvm",
    "convert-linalg-to-affine-loops": "conversions.linalg_to_loops",
    "convert-linalg-to-loops": "conversions.linalg_to_loops",
    "convert-linalg-to-parallel-loops": "conversions.linalg_to_loops",
    "convert-math-to-libm": "conversions.math_to_libm",
    "convert-math-to-llvm": "conversions.to_llvm",
    "convert-ml-program-to-standard": "conversions.ml_program_to_standard",
    "convert-scf-to-cf": "conversions.scf_to_cf",
    "convert-scf-to-std": "conversions.scf_to_cf",
    "convert-shape-constraints": "conversions.shape_constraints",
    "convert-to-llvm": "conversions.to_llvm",
    "convert-ub-to-llvm": "conversions.to_llvm",
    "convert-vector-to-llvm": "conversions.to_llvm",
    "convert-vector-to-scf": "conversions.vector_to_scf",
    "cse": "passes.simplify",
    "drop-equivalent-buffer-results": "dialects.bufferization.function_results",
    "eliminate-empty-tensors": "dialects.bufferization.empty_tensors",
    "empty-tensor-to-alloc-tensor": "dialects.bufferization.empty_tensors",
    "expand-realloc": "dialects.bufferization.deallocation.passes",
    "expand-strided-metadata": "dialects.memref.expand_strided_metadata",
    "finalize-memref-to-llvm": "conversions.to_llvm",
    "inline": "passes.inline",
    "linalg-decompose-composite-ops": "dialects.linalg.decomposition",
    "linalg-fold-unit-extent-dims": "dialects.linalg.transforms",
    "linalg-fuse-elementwise-ops": "dialects.linalg.transforms",
    "linalg-generalize-named-ops": "dialects.linalg.transforms",
    "linalg-specialize-generic-ops": "dialects.linalg.transforms",
    "llvm-type-consistency": "dialects.llvm.type_consistency",
    "loop-invariant-code-motion": "passes.licm",
    "lower-affine": "conversions.lower_affine",
    "mem2reg": "passes.mem2reg",
    "one-shot-bufferize": "dialects.bufferization.one_shot.driver",
    "ownership-based-buffer-deallocation": "dialects.bufferization.deallocation.passes",
    "reconcile-unrealized-casts": "conversions.reconcile_casts",
    "remove-shape-constraints": "dialects.shape.passes",
    "sccp": "passes.sccp",
    "scf-for-loop-peeling": "dialects.scf.transforms.passes",
    "scf-for-to-while": "dialects.scf.transforms.passes",
    "scf-forall-to-for": "dialects.scf.transforms.passes",
    "scf-forall-to-parallel": "dialects.scf.transforms.passes",
    "shape-to-shape-lowering": "dialects.shape.passes",
    "sroa": "passes.sroa",
    "stablehlo-legalize-to-linalg": "conversions.stablehlo_to_linalg",
    "strip-debuginfo": "passes.strip_debuginfo",
    "symbol-dce": "passes.symbol_dce",
    "test-constant-fold": "passes.simplify",
    "test-single-fold": "passes.simplify",
    "tm-tensor-to-loops": "dialects.tm_tensor.loops",
}


def register_built_ins() -> None:
    registry.dialects.promised |= {name: f"refold.dialects.{name}" for name in DIALECTS}
    registry.passes.promised |= {name: f"refold.{module}" for name, module in PASSES.items()}
    registry.with_old_names += WITH_OLD_NAMES
    registry.in_first_release += IN_FIRST_RELEASE
