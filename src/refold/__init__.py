"""MLIR's rewriting core in typed Python. `__all__` is the public API."""

import sys
from typing import TYPE_CHECKING

from refold import preload  # noqa: F401
from refold.catalog import VERSION, register_built_ins
from refold.compatibility import MovedModules
from refold.interfaces.control_flow import Branch, RegionBranch
from refold.interfaces.inlining import InlinableFunction, RestrictsInlining
from refold.interfaces.loops import Loop
from refold.interfaces.simplification import ConditionallySpeculatable
from refold.interfaces.symbols import Call, Function, Symbol
from refold.ir.builtin.attributes import (
    ArrayAttr,
    DictionaryAttr,
    DistinctAttr,
    FloatAttr,
    IntegerAttr,
    LocationAttr,
    OpaqueAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
    UnitAttr,
    false,
    true,
    unit,
)
from refold.ir.builtin.dense import (
    DenseArrayAttr,
    DenseElementsAttr,
    DenseResourceAttr,
    DenseStringElementsAttr,
    ElementsAttr,
    Resource,
    SparseElementsAttr,
)
from refold.ir.builtin.shaped import (
    DYNAMIC,
    BaseMemRefType,
    MemRefLayout,
    MemRefType,
    RankedTensorType,
    ShapedType,
    StridedLayoutAttr,
    TensorType,
    UnrankedMemRefType,
    UnrankedTensorType,
    VectorType,
    element_type,
    with_element_type,
)
from refold.ir.builtin.types import (
    ComplexType,
    FloatType,
    FunctionType,
    IndexType,
    IntegerType,
    NoneType,
    OpaqueType,
    Signedness,
    TupleType,
    bf16,
    f16,
    f32,
    f64,
    i1,
    i8,
    i16,
    i32,
    i64,
    index,
)
from refold.ir.core.base import Attribute, Type, type_of
from refold.ir.core.diagnostics import Diagnostic, DiagnosticError, handle_diagnostics
from refold.ir.core.dialect import Dialect
from refold.ir.core.locations import (
    UNKNOWN_LOCATION,
    CallSiteLoc,
    FileLineColLoc,
    FusedLoc,
    Location,
    NameLoc,
    UnknownLoc,
    fuse,
)
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import BlockArgument, Def, Use, Value
from refold.ir.declare.interface import Interface, implements
from refold.ir.declare.op import (
    Expr,
    Folded,
    Op,
    Operand,
    OperandGroups,
    Operands,
    OptionalOperand,
    OptionalResult,
    Result,
    Results,
    ValueLike,
    field,
    inferred,
)
from refold.ir.declare.traits import (
    AffineScope,
    Allocates,
    AllocationScope,
    Commutative,
    ConstantLike,
    DefaultDialect,
    Elementwise,
    FoldsPoison,
    Frees,
    GraphRegions,
    HasParent,
    Idempotent,
    ImplicitTerminator,
    Involution,
    IsolatedFromAbove,
    NoMemoryEffect,
    NoRegionArguments,
    NoTerminator,
    PlainEffects,
    PlainSyntax,
    Pure,
    Reads,
    RecursiveEffects,
    ReturnLike,
    SameElementType,
    SameShape,
    SameType,
    SameVariadicSize,
    SingleBlock,
    Speculatable,
    SymbolTable,
    Terminator,
    Trait,
    TypeFrom,
    TypesMatch,
    Writes,
)
from refold.ir.definitions.constraints import (
    I1,
    I32,
    I64,
    BoolLike,
    Constraint,
    FixedIntegerLike,
    FloatLike,
    Index,
    IntegerLike,
    SignlessInteger,
    SignlessIntegerOrIndex,
)
from refold.ir.definitions.enums import enumeration
from refold.ir.definitions.properties import (
    BoolProperty,
    Codec,
    FlatSymbolRef,
    I32Array,
    I32Property,
    I64List,
    IndexProperty,
    SymbolName,
)
from refold.ir.editing.builder import Builder, materialize
from refold.ir.editing.cloning import clone, clone_region
from refold.ir.editing.listeners import Listener
from refold.ir.editing.rewriter import Replacement, Rewriter
from refold.ir.queries.constants import constant, constant_attribute, scalar_of
from refold.ir.queries.dominance import Dominance
from refold.ir.queries.edges import Edge
from refold.ir.queries.effects import Effect, effects_of, is_effect_free, is_trivially_dead
from refold.ir.queries.symbols import SymbolTables
from refold.ir.queries.verifier import verify
from refold.ir.support.loading import load
from refold.ir.support.registry import registry_scope
from refold.passes.base import Pass
from refold.passes.pipeline import Instrument, Pipeline
from refold.passes.pipeline_syntax import PipelineError
from refold.rewriting.fold.constant_pool import OperationFolder
from refold.rewriting.fold.single_op import fold
from refold.rewriting.greedy.driver import GreedyResult, apply_greedily
from refold.rewriting.rules.decorators import canonical_pattern, canonical_rule, fold_function, fold_rule, pattern, rule
from refold.rewriting.rules.pattern import Pattern
from refold.rewriting.rules.syntax import FloatLit, Lit, Rewrite, lit, rewrite
from refold.semantics.terms import Bit, Bits, Float
from refold.text import parse, parse_attribute, parse_type, to_text
from refold.text.formats.parameters import ParameterSyntax
from refold.text.read.attribute_parser import AttributeParser
from refold.text.read.parser import Parser
from refold.text.write.attribute_printer import AttributePrinter
from refold.text.write.printer import Printer

if TYPE_CHECKING:
    from refold.analysis.dataflow.backward import BackwardAnalysis
    from refold.analysis.dataflow.forward import ForwardAnalysis
    from refold.checking.compare.functions import Verdict
    from refold.checking.compare.modules import compare
    from refold.checking.prove.proofs import prove
    from refold.checking.prove.termination import check_terminates
    from refold.dialects.builtin import Module
    from refold.execution.faults import (
        AbortError,
        ExecutionError,
        LimitReachedError,
        UndefinedBehaviorError,
        UnsupportedError,
    )
    from refold.execution.interpreter import Frame
    from refold.execution.running import interpret
    from refold.execution.runtime_values import POISON
    from refold.importers.irdl import load_irdl
    from refold.importers.loading import load_dialect
    from refold.ir.affine.expressions import AffineBinary, AffineConstant, AffineDim, AffineExpr, AffineSymbol
    from refold.ir.affine.maps import AffineMap, IntegerSet
    from refold.ir.builtin.arrays import from_numpy, to_numpy
    from refold.ir.declare.from_data import declare
    from refold.passes.conversion import Conversion
    from refold.passes.driver import opt
    from refold.plugins import load_plugin
    from refold.rewriting.conversion.types import TypeConverter
    from refold.rewriting.conversion.values import Converted
    from refold.targets.jit import default_schedule, jit
    from refold.targets.llvm_ir import to_llvm_ir

__version__ = VERSION

# Names from the layers that are built on this API, imported on first use.
_LAZY = {
    "declare": "refold.ir.declare.from_data",
    "opt": "refold.passes.driver",
    "compare": "refold.checking.compare.modules",
    "Verdict": "refold.checking.compare.functions",
    "BackwardAnalysis": "refold.analysis.dataflow.backward",
    "ForwardAnalysis": "refold.analysis.dataflow.forward",
    "IntegerSet": "refold.ir.affine.maps",
    "AffineMap": "refold.ir.affine.maps",
    "AffineSymbol": "refold.ir.affine.expressions",
    "AffineExpr": "refold.ir.affine.expressions",
    "AffineDim": "refold.ir.affine.expressions",
    "AffineConstant": "refold.ir.affine.expressions",
    "AffineBinary": "refold.ir.affine.expressions",
    "to_llvm_ir": "refold.targets.llvm_ir",
    "jit": "refold.targets.jit",
    "default_schedule": "refold.targets.jit",
    "UnsupportedError": "refold.execution.faults",
    "LimitReachedError": "refold.execution.faults",
    "AbortError": "refold.execution.faults",
    "UndefinedBehaviorError": "refold.execution.faults",
    "ExecutionError": "refold.execution.faults",
    "POISON": "refold.execution.runtime_values",
    "Frame": "refold.execution.interpreter",
    "interpret": "refold.execution.running",
    "from_numpy": "refold.ir.builtin.arrays",
    "to_numpy": "refold.ir.builtin.arrays",
    "Conversion": "refold.passes.conversion",
    "Converted": "refold.rewriting.conversion.values",
    "TypeConverter": "refold.rewriting.conversion.types",
    "load_dialect": "refold.importers.loading",
    "load_irdl": "refold.importers.irdl",
    "load_plugin": "refold.plugins",
    "prove": "refold.checking.prove.proofs",
    "check_terminates": "refold.checking.prove.termination",
    "Module": "refold.dialects.builtin",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _LAZY:
            raise AttributeError(f"module 'refold' has no attribute '{name}'")
        return globals().setdefault(name, getattr(load(_LAZY[name]), name))


register_built_ins()
sys.meta_path.append(MovedModules())

__all__ = [
    "DYNAMIC",
    "I1",
    "I32",
    "I64",
    "POISON",
    "UNKNOWN_LOCATION",
    "AbortError",
    "AffineBinary",
    "AffineConstant",
    "AffineDim",
    "AffineExpr",
    "AffineMap",
    "AffineScope",
    "AffineSymbol",
    "Allocates",
    "AllocationScope",
    "ArrayAttr",
    "Attribute",
    "AttributeParser",
    "AttributePrinter",
    "BackwardAnalysis",
    "BaseMemRefType",
    "Bit",
    "Bits",
    "Block",
    "BlockArgument",
    "BoolLike",
    "BoolProperty",
    "Branch",
    "Builder",
    "Call",
    "CallSiteLoc",
    "Codec",
    "Commutative",
    "ComplexType",
    "ConditionallySpeculatable",
    "ConstantLike",
    "Constraint",
    "Conversion",
    "Converted",
    "Def",
    "DefaultDialect",
    "DenseArrayAttr",
    "DenseElementsAttr",
    "DenseResourceAttr",
    "DenseStringElementsAttr",
    "Diagnostic",
    "DiagnosticError",
    "Dialect",
    "DictionaryAttr",
    "DistinctAttr",
    "Dominance",
    "Edge",
    "Effect",
    "ElementsAttr",
    "Elementwise",
    "ExecutionError",
    "Expr",
    "FileLineColLoc",
    "FixedIntegerLike",
    "FlatSymbolRef",
    "Float",
    "FloatAttr",
    "FloatLike",
    "FloatLit",
    "FloatType",
    "Folded",
    "FoldsPoison",
    "ForwardAnalysis",
    "Frame",
    "Frees",
    "Function",
    "FunctionType",
    "FusedLoc",
    "GraphRegions",
    "GreedyResult",
    "HasParent",
    "I32Array",
    "I32Property",
    "I64List",
    "Idempotent",
    "ImplicitTerminator",
    "Index",
    "IndexProperty",
    "IndexType",
    "InlinableFunction",
    "Instrument",
    "IntegerAttr",
    "IntegerLike",
    "IntegerSet",
    "IntegerType",
    "Interface",
    "Involution",
    "IsolatedFromAbove",
    "LimitReachedError",
    "Listener",
    "Lit",
    "Location",
    "LocationAttr",
    "Loop",
    "MemRefLayout",
    "MemRefType",
    "Module",
    "NameLoc",
    "NoMemoryEffect",
    "NoRegionArguments",
    "NoTerminator",
    "NoneType",
    "Op",
    "OpaqueAttr",
    "OpaqueType",
    "Operand",
    "OperandGroups",
    "Operands",
    "Operation",
    "OperationFolder",
    "OptionalOperand",
    "OptionalResult",
    "ParameterSyntax",
    "Parser",
    "Pass",
    "Pattern",
    "Pipeline",
    "PipelineError",
    "PlainEffects",
    "PlainSyntax",
    "Printer",
    "Pure",
    "RankedTensorType",
    "Reads",
    "RecursiveEffects",
    "Region",
    "RegionBranch",
    "Replacement",
    "Resource",
    "RestrictsInlining",
    "Result",
    "Results",
    "ReturnLike",
    "Rewrite",
    "Rewriter",
    "SameElementType",
    "SameShape",
    "SameType",
    "SameVariadicSize",
    "ShapedType",
    "Signedness",
    "SignlessInteger",
    "SignlessIntegerOrIndex",
    "SingleBlock",
    "SparseElementsAttr",
    "Speculatable",
    "StridedLayoutAttr",
    "StringAttr",
    "Symbol",
    "SymbolName",
    "SymbolRefAttr",
    "SymbolTable",
    "SymbolTables",
    "TensorType",
    "Terminator",
    "Trait",
    "TupleType",
    "Type",
    "TypeAttr",
    "TypeConverter",
    "TypeFrom",
    "TypesMatch",
    "UndefinedBehaviorError",
    "UnitAttr",
    "UnknownLoc",
    "UnrankedMemRefType",
    "UnrankedTensorType",
    "UnsupportedError",
    "Use",
    "Value",
    "ValueLike",
    "VectorType",
    "Verdict",
    "Writes",
    "apply_greedily",
    "bf16",
    "canonical_pattern",
    "canonical_rule",
    "check_terminates",
    "clone",
    "clone_region",
    "compare",
    "constant",
    "constant_attribute",
    "declare",
    "default_schedule",
    "effects_of",
    "element_type",
    "enumeration",
    "f16",
    "f32",
    "f64",
    "false",
    "field",
    "fold",
    "fold_function",
    "fold_rule",
    "from_numpy",
    "fuse",
    "handle_diagnostics",
    "i1",
    "i8",
    "i16",
    "i32",
    "i64",
    "implements",
    "index",
    "inferred",
    "interpret",
    "is_effect_free",
    "is_trivially_dead",
    "jit",
    "lit",
    "load_dialect",
    "load_irdl",
    "load_plugin",
    "materialize",
    "opt",
    "parse",
    "parse_attribute",
    "parse_type",
    "pattern",
    "prove",
    "registry_scope",
    "rewrite",
    "rule",
    "scalar_of",
    "to_llvm_ir",
    "to_numpy",
    "to_text",
    "true",
    "type_of",
    "unit",
    "verify",
    "with_element_type",
]
