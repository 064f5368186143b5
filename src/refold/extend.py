"""All that a dialect may import from the core, built in or not: the names of `refold`, and those for deeper work.

Each is imported on first use. Type checkers read `extend.pyi`, which `scripts/extend_stub.py` writes from this table.
"""

from refold.ir.support.loading import load as _load

_NAMES = {
    "analysis.aliasing": "Aliasing aliases_of is_allocation",
    "analysis.dataflow.backward": "BackwardAnalysis",
    "analysis.dataflow.forward": "ForwardAnalysis",
    "analysis.dependences": """Dependence MemoryAccess conflicting_pairs dependence_between find_dependence
        shared_depth touched_extents""",
    "analysis.distances": "Distances",
    "analysis.inequalities": "Sum",
    "analysis.integer_ranges": "RangeAnalysis",
    "analysis.integer_sets": "Formula Parameters expr_of_isl is_empty_set is_impossible isl isl_term variables",
    "bytecode.encodings": "BOOL Change DialectEncoding NUMBER Part Record STRING",
    "bytecode.entries": "EntryInput EntryOutput",
    "bytecode.wire": "of_class",
    "execution.bulk.programs": "semantics_in_bulk",
    "execution.bulk.regions": "Lanes",
    "execution.bulk.values": "Bulk bulk_dtype",
    "execution.faults": "AbortError ExecutionError LimitReachedError UndefinedBehaviorError UnsupportedError",
    "execution.handlers": "Interpreted InterpretedInBulk handler_of interprets library_function",
    "execution.interpreter": "Frame Interpreter",
    "execution.leaks": "allocated_by",
    "execution.library": "printed_number",
    "execution.lifting": "evaluate_semantics",
    "execution.memory": "Buffer CONSTANT GLOBAL HEAP MemRef STACK contiguous_strides in_parallel",
    "execution.refinement": "member_type",
    "execution.running": "interpret",
    "execution.runtime_values": """Aggregate Array INDEX_MASK POISON RuntimeValue element_count from_attribute in_bounds
        poison_of positions reinterpret static_shape""",
    "interfaces.bufferization": "BufferAlias BufferBuilder Bufferizable ShapedValue TensorFacts is_tensor may_repeat",
    "interfaces.control_flow": "Branch RegionBranch",
    "interfaces.destinations": "DestinationStyle",
    "interfaces.index_lists": """DynamicIndexList MixedIndex ParenthesizedIndexList constant_index fold_constants
        is_valid_size is_valid_stride merge_indices same_index split_indices static_part verify_index_list""",
    "interfaces.inlining": "CastingCall InlinableFunction RestrictsInlining",
    "interfaces.loops": "Bounds Carried InParallel Loop ParallelCombining",
    "interfaces.lowering": "LoweredByPasses",
    "interfaces.memory_slots": "PartUse Slot SlotAccess SlotAllocator SlotUser",
    "interfaces.ranges": "HasRanges IntRange",
    "interfaces.reshapes": """Collapse Expand Reassociation Reshape collapsed_shape compose_reassociations groups_of
        reassociation_for_collapse""",
    "interfaces.shapes": "InfersShapes",
    "interfaces.simplification": "ConditionallySpeculatable PartlyConstant",
    "interfaces.slices": "Slice WINDOW_SYNTAX Window rank_reduction rank_reduction_fault without_positions",
    "interfaces.symbols": "Call Function HasArgumentAttributes Symbol",
    "interfaces.tiling": "ComputedTile Tile Tiling",
    "interfaces.views": "ViewLike viewed_buffer",
    "ir.affine.expressions": """ADD AffineBinary AffineConstant AffineDim AffineExpr AffineKind AffineSymbol CEILDIV
        FLOORDIV MOD MUL UndefinedAffineValueError affine_binary affine_constant_value affine_dims affine_symbols
        fits_int64""",
    "ir.affine.maps": "AffineMap IntegerSet",
    "ir.affine.simplify": "linear_terms",
    "ir.builtin.arrays": "from_numpy to_numpy",
    "ir.builtin.attributes": """ArrayAttr DictionaryAttr DistinctAttr FloatAttr IntegerAttr LocationAttr OpaqueAttr
        StringAttr SymbolRefAttr TypeAttr UnitAttr false true unit""",
    "ir.builtin.dense": """DenseArrayAttr DenseElementsAttr DenseResourceAttr DenseStringElementsAttr ElementsAttr
        Resource SparseElementsAttr element_size is_numeric""",
    "ir.builtin.floats": "DOWNWARD F32 FloatFormat NEAREST_AWAY NEAREST_EVEN TOWARD_ZERO UPWARD",
    "ir.builtin.shaped": """BaseMemRefType DYNAMIC MemRefLayout MemRefType RankedTensorType ShapedType StridedLayoutAttr
        TensorType UnrankedMemRefType UnrankedTensorType VectorType compatible_shapes element_type row_major_strides
        with_element_type
        has_identity_layout""",
    "ir.builtin.types": """ComplexType FloatType FunctionType IndexType IntegerType NoneType OpaqueType Signedness
        TupleType bf16 f16 f32 f64 i1 i16 i32 i64 i8 index is_signless_integer""",
    "ir.core.base": "Attribute Type type_of",
    "ir.core.diagnostics": "Diagnostic DiagnosticError emit handle_diagnostics",
    "ir.core.dialect": "Dialect QualifiedName find_dialect",
    "ir.core.locations": "CallSiteLoc FileLineColLoc FusedLoc Location NameLoc UNKNOWN_LOCATION UnknownLoc fuse",
    "ir.core.operation": "Block Operation Region",
    "ir.core.values": "BlockArgument Def Use Value",
    "ir.declare.annotations": "codec_for resolve_annotation split_optional",
    "ir.declare.from_data": "declare",
    "ir.declare.interface": "Interface implements",
    "ir.declare.op": """Expr Folded Op Operand OperandGroups Operands OptionalOperand OptionalResult Result Results
        ValueLike field inferred""",
    "ir.declare.speculation": "DefinedIf MayBeUndefined",
    "ir.declare.traits": """AffineScope Allocates AllocationScope Commutative ConstantLike DefaultDialect Elementwise
        FoldsPoison Frees GraphRegions HasParent Idempotent ImplicitTerminator Involution IsolatedFromAbove
        NoMemoryEffect NoRegionArguments NoTerminator Pure QualifiesRegions Reads RecursiveEffects ReturnLike
        PlainEffects PlainSyntax
        SameElementType SameShape SameType SameVariadicSize SingleBlock Speculatable SymbolTable Terminator Trait
        TypeFrom TypesMatch Writes""",
    "ir.definitions.constraints": """BoolLike Constraint FixedIntegerLike FloatLike I1 I32 I64 Index IntegerLike
        SignlessInteger SignlessIntegerOrIndex is_signless_integer_or_index""",
    "ir.definitions.definition": "OpDefinition find_definition",
    "ir.definitions.enums": "enum_syntax enumeration",
    "ir.definitions.fields": "as_value sizes_attribute sizes_in",
    "ir.definitions.signatures": "PerSignature",
    "ir.definitions.properties": """ArrayCodec BOOL_CODEC BoolProperty Codec EnumCodec FlatSymbolRef FloatCodec I32Array
        I32Property I64List I64_CODEC IndexProperty IntegerCodec StringCodec SymbolName UnitCodec""",
    "ir.editing.builder": "Builder materialize",
    "ir.editing.cloning": "clone clone_region",
    "ir.editing.listeners": "Listener",
    "ir.editing.rewriter": "Replacement Rewriter",
    "ir.queries.constants": "constant constant_attribute scalar_of",
    "ir.queries.dominance": "Dominance reverse_post_order",
    "ir.queries.edges": "Edge edge_sources",
    "ir.queries.effects": "Effect effects_of is_effect_free is_trivially_dead own_effects would_be_dead",
    "ir.queries.symbols": "SymbolTables nearest_symbol_table symbol_name",
    "ir.queries.use_search": "uses_in",
    "ir.queries.verifier": "verify",
    "ir.support.registry": "registry_scope",
    "ir.support.strictness": "strict_semantics",
    "passes.base": "Pass",
    "passes.conversion": "Conversion",
    "passes.driver": "opt",
    "passes.licm": "can_speculate hoist_invariants",
    "passes.pipeline": "Instrument Pipeline",
    "passes.pipeline_syntax": "PipelineError",
    "passes.sccp": "ConstantAnalysis",
    "passes.simplify": "CSE Canonicalize",
    "passes.steps": "PassStep",
    "rewriting.conversion.driver": "ConversionRules apply_conversion",
    "rewriting.conversion.types": "TypeConverter",
    "rewriting.conversion.values": "Converted",
    "rewriting.cse": "eliminate_common_subexpressions",
    "rewriting.fold.constant_pool": "OperationFolder",
    "rewriting.fold.single_op": "fold",
    "rewriting.greedy.driver": "GreedyResult apply_greedily",
    "rewriting.region_branch": "simplify_inputs",
    "rewriting.rules.decorators": "canonical_pattern canonical_rule fold_function fold_rule pattern rule",
    "rewriting.rules.pattern": "Pattern",
    "rewriting.rules.selection": "with_canonical_patterns",
    "rewriting.rules.syntax": "FloatLit Lit Rewrite lit rewrite",
    "semantics.array_programs": "any_of",
    "semantics.fast_math": "apply_function is_ruled_out names_of under_flags",
    "semantics.meaning": "MAX_FOLDED_WIDTH bit_width program_of",
    "semantics.operators": "signed",
    "semantics.terms": "Bit Bits Float Term term_width",
    "text.formats.affine": "affine_expr_text affine_map_text parse_affine_expr parse_affine_map",
    "text.formats.functions": """ParsedSignature parse_function parse_signature print_body print_function
        print_signature""",
    "text.formats.literals": "integer_text",
    "text.formats.parameters": "ParameterSyntax",
    "text.io": "parse parse_attribute parse_type to_text",
    "text.read.attribute_parser": "AttributeParser",
    "text.read.old_spellings": "OldSpellings renamed_op stored_integers",
    "text.read.parser": "Argument Parser Reference",
    "text.read.upstream_names": "is_declared_upstream",
    "text.write.attribute_printer": "AttributePrinter",
    "text.write.printer": "Printer",
}
_MODULES = {name: f"refold.{module}" for module, names in _NAMES.items() for name in names.split()}

__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'refold.extend' has no attribute '{name}'")
    return globals().setdefault(name, getattr(_load(_MODULES[name]), name))


def __dir__() -> list[str]:
    return __all__
