"""The paths that modules had in earlier releases. Programs import them, and pickles name them."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# The modules that went from one package to another. `old=new` marks one whose name has changed too.
_MOVES = {
    ("checking", "checking.monitor"): "arithmetic blame checker integrity records",
    ("checking", "checking.runs"): "trials",
    ("checking", "checking.prove"): "claims lowerings obligations proofs prover relaxations samples smt termination",
    ("checking", "debugging.reduce"): "reduce=search reduce_edits=edits reduce_values=values",
    ("checking", "debugging.trace"): """trace=log trace_mirror=mirror trace_page=page trace_recorder=recorder
        trace_text=text""",
    ("checking", "execution"): "python_values running",
    ("dialects.common", "interfaces"): "index_lists reshapes slices",
    ("ir", "interfaces"): "inlining",
    ("ir", "ir.affine"): "affine_expr=expressions affine_map=maps affine_simplify=simplify",
    ("ir", "ir.builtin"): "arrays attributes dense floats placeholders shaped types",
    ("ir", "ir.core"): "base diagnostics dialect interned locations values",
    ("ir", "ir.declare"): "annotations declaration op traits",
    ("ir", "ir.definitions"): "assembly constraints definition enums fields properties signatures",
    ("ir", "ir.editing"): "builder cloning",
    ("ir", "ir.queries"): "constants dominance edges effects equivalence symbols use_search verifier",
    ("ir", "ir.support"): "interning=instance_tables loading services stack",
    ("ir", "text.read"): "suggestions upstream_names",
    ("passes", "analysis"): "call_graph merge_points",
    ("rewriting", "ir.editing"): "listeners rewriter",
    ("rewriting", "rewriting.conversion"): """conversion_casts=casts conversion_target=target conversion_types=types
        conversion_values=values""",
    ("rewriting", "rewriting.fold"): "folder=constant_pool folding=single_op",
    ("rewriting", "rewriting.greedy"): "worklist",
    ("rewriting", "rewriting.rules"): """operand_shapes pattern registry=decorators rule rule_instance=instance
        rule_syntax=syntax""",
    ("semantics", "execution"): "faults handlers interpreter library lifting memory refinement runtime_values",
    ("text", "text.fast_paths"): "repeats stencils",
    ("text", "text.formats"): """affine float_literals format_syntax functions literals op_elements op_format
        parameter_format parameters""",
    ("text", "text.read"): """alias_limits attribute_parser builtin_attributes builtin_types dense_parser lexer
        old_spellings parser source_file""",
    ("text", "text.write"): """aliases attribute_printer builtin_printer dense_printer highlighting naming options
        output printer resource_printer""",
}
MOVED = {
    f"refold.{old}.{entry.partition('=')[0]}": f"refold.{new}.{entry.rpartition('=')[2]}"
    for (old, new), entries in _MOVES.items()
    for entry in entries.split()
}


class MovedModules:
    """A finder and loader for `sys.meta_path`. An old path gives today's module itself, not a copy."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])
