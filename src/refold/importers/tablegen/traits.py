"""Translating the traits of an op."""

from __future__ import annotations

import re
from collections.abc import Callable

from refold.importers.tablegen.constraints import Constraints
from refold.importers.tablegen.cpp import OnlyInCppError
from refold.importers.tablegen.parametrics import last_part
from refold.importers.tablegen.records import Record
from refold.importers.tablegen.source import bracketed, literal
from refold.importers.tablegen.tidying import tidied

_NATIVE = {
    "AffineScope": "ir.AffineScope",
    "AlwaysSpeculatableImplTrait": "ir.Speculatable",
    "AutomaticAllocationScope": "ir.AllocationScope",
    "Elementwise": "ir.Elementwise",
    "HasOnlyGraphRegion": "ir.GraphRegions",
    "HasRecursiveMemoryEffects": "ir.RecursiveEffects",
    "IsCommutative": "ir.Commutative",
    "IsIdempotent": "ir.Idempotent",
    "IsInvolution": "ir.Involution",
    "IsIsolatedFromAbove": "ir.IsolatedFromAbove",
    "IsTerminator": "ir.Terminator",
    "NoRegionArguments": "ir.NoRegionArguments",
    "NoTerminator": "ir.NoTerminator",
    "ReturnLike": "ir.ReturnLike",
    "SameOperandsAndResultElementType": "ir.SameElementType",
    "SameOperandsAndResultRank": "ods.SameRank",
    "SameOperandsAndResultShape": "ir.SameShape",
    "SameOperandsAndResultType": "ir.SameType",
    "SameVariadicOperandSize": "ir.SameVariadicSize",
    "SameVariadicResultSize": "ir.SameVariadicSize",
    "SingleBlock": "ir.SingleBlock",
    "SymbolTable": "ir.SymbolTable",
}
_CONDITIONS = {
    "SameOperandsElementType": (
        "all operands have the same element type",
        "len(set(map(ir.element_type, op.operand_types))) < 2",
    ),
    "SameOperandsShape": (
        "all operands have the same shape",
        "all(ir.compatible_shapes(op.operand_types[0], t) for t in op.operand_types)",
    ),
    "ResultsAreFloatLike": ("results are floats", "all(ods.is_float(ir.element_type(t)) for t in op.result_types)"),
    "ResultsAreBoolLike": ("results are bools", "all(ir.element_type(t) is ir.i1 for t in op.result_types)"),
}
# These check nothing, or follow from the fields.
_IMPLIED = """AttrSizedOperandSegments AttrSizedResultSegments ConditionallySpeculatable RegionKindInterface
    RecursivelySpeculatableImplTrait Scalarizable Vectorizable Tensorizable MemRefsNormalizable SymbolOpInterface"""
_BUILT_IN_PARENTS = {"ModuleOp": "builtin.module", "func::FuncOp": "func.func"}
_EFFECTS = {"Read": "ir.Reads", "Write": "ir.Writes", "Allocate": "ir.Allocates", "Free": "ir.Frees"}


class Traits:
    """The `written` traits of an op, and the `implications` among its types: the first fields give the second.

    `fields` has the Python name of each field, and `kinds` whether that is an operand, a result, a property and so on.
    """

    def __init__(
        self,
        constraints: Constraints,
        fields: dict[str, str],
        kinds: dict[str, str],
        find_op: Callable[[str], Record | None],
        class_of: Callable[[Record], str],
    ) -> None:
        self.written: list[str] = []
        self.implications: list[tuple[list[str], list[str]]] = []
        self.obstacles: list[str] = []
        self._constraints = constraints
        self._fields, self._kinds = fields, kinds
        self._find_op, self._class_of = find_op, class_of

    def _note(self, what: str) -> None:
        self._constraints.source.note(self._constraints.subject, what)

    def _of_kind(self, *kinds: str) -> list[str]:
        return [field for field, kind in self._kinds.items() if kind in kinds]

    def _field(self, trait: Record, name: str) -> str:
        if name not in self._fields:
            raise trait.error(
                f"a trait of '{self._constraints.subject}' names '{name}', which is not one of its fields"
            )
        return self._fields[name]

    def add_effects(self, effects: list[Record], field: str | None = None) -> None:
        for effect in effects:
            if effect.is_a("MemoryEffect"):
                kind = _EFFECTS.get(last_part(effect.text("effect")), "ir.Writes")
                self.written.append(f"{kind}({literal(field) if field else ''})")

    def add(self, trait: Record) -> None:
        name = trait.text("trait").removesuffix("::Trait").removesuffix("::Impl").removeprefix("OpTrait::")
        template, _, arguments = name.removesuffix(">").partition("<")
        if trait.is_a("MemoryEffects"):
            self.add_effects(trait["effects"])
            self.written += [] if trait["effects"] else ["ir.NoMemoryEffect"]
        elif trait.is_a("AllTypesMatch"):
            self._match([self._field(trait, field) for field in trait["values"]])
        elif trait.is_a("PredOpTrait"):
            self._add_condition(trait)
        elif name in _NATIVE:
            self.written.append(_NATIVE[name])
            if name == "SameOperandsAndResultType":
                self.implications.append((self._of_kind("operand", "result"),) * 2)
        elif name in _CONDITIONS:
            self._require(*_CONDITIONS[name])
        elif name == "SameTypeOperands":
            self._match(self._of_kind("operand"))
        elif name == "ConstantLike" and len(self._kinds) == 2 and self._of_kind("attribute"):
            self.written.append("ir.ConstantLike")
        elif template == "HasParent":
            self._add_parents([parent.strip() for parent in arguments.split(",")])
        elif template == "SingleBlockImplicitTerminator":
            self._add_terminator(arguments)
        elif name not in _IMPLIED.split():
            self._note(f"the {'interface' if trait.is_a('InterfaceTrait') else 'trait'} {name or trait.name}")

    def _match(self, fields: list[str]) -> None:
        if fields:
            self.written.append(f"ir.TypesMatch({', '.join(map(literal, fields))})")
            self.implications.append((fields, fields))

    def _require(self, description: str, holds: str) -> None:
        self.written.append(bracketed("ods.Requires(", [literal(description), f"lambda op: {holds}"], ")", 9))

    def _add_condition(self, trait: Record) -> None:
        if trait.is_a("TypesMatchWith"):
            source, target = self._field(trait, trait["lhs"]), self._field(trait, trait["rhs"])
            try:
                derived = self._constraints.classes.translate(trait["transformer"], {"$_self": "t"})
            except OnlyInCppError as error:
                self._note(str(error))
                self.obstacles.append(f"{error} for the type of ${trait['rhs']}")
                return
            derived = f"list({derived})" if trait.is_a("RangedTypesMatchWith") and derived != "t" else derived
            function = [f"lambda t: {derived}"] * (derived != "t")
            self.written.append(bracketed("ir.TypeFrom(", [literal(target), literal(source), *function], ")", 9))
            self.implications.append(([source], [target]))
            return
        variables = {
            f"${name}": f"op.{field}" for name, field in self._fields.items() if self._kinds[field] != "decoded"
        }
        holds = self._constraints.predicate(trait["predicate"], {"$_op": "op", "$_self": "op", **variables})
        if holds != "True":
            self._require(trait.text("summary"), tidied(holds))

    def _add_parents(self, classes: list[str]) -> None:
        names = []
        for cls in classes:
            parent = self._find_op(cls)
            name = op_name(parent) if parent else _BUILT_IN_PARENTS.get(re.sub("^(::)?mlir::", "", cls))
            if name is None:
                self._note(f"that its parent is {' or '.join(classes)}")
                return
            names.append(literal(name))
        self.written.append(f"ir.HasParent({', '.join(names)})")

    def _add_terminator(self, cls: str) -> None:
        terminator = self._find_op(cls)
        if terminator is None or op_name(terminator) == self._constraints.subject:
            self._note(f"that its regions end in {cls}")
            self.obstacles.append(f"the terminator {cls}")
        else:
            name = self._class_of(terminator)
            self.written.append(f"ir.ImplicitTerminator({name}, {name}.op_definition.create)")


def op_name(record: Record) -> str:
    return f"{record['opDialect']['name']}.{record['opName']}"
