"""Translating ops: their fields, and as much of their syntax as does not need C++."""

from __future__ import annotations

import re
from collections.abc import Iterator

import refold.extend as ir
from refold.importers.tablegen.constraints import Constraints
from refold.importers.tablegen.cpp import plain_name
from refold.importers.tablegen.parametrics import Parametrics
from refold.importers.tablegen.records import Record, flat_traits
from refold.importers.tablegen.source import IN_ANNOTATIONS, bracketed, identifier, literal, renamed_variables
from refold.importers.tablegen.traits import Traits, op_name
from refold.ir.declare.declaration import RESERVED
from refold.text.formats.format_syntax import VARIABLE, Node, read_format

_RESERVED = {*RESERVED, *dir(ir.Expr), *dir(ir.Symbol), "semantics"} | IN_ANNOTATIONS
_DEFAULT_DIALECT = re.compile(r'getDefaultDialect\(\) ?\{ ?return "(\w+)"; ?\}')
_INDEX_LIST = re.compile(r"custom<DynamicIndexList>\( ?\$\w+ ?, ?\$\w+ ?\)")  # MLIR's own, in its plain form
_HOOKS = {
    "hasVerifier": "its verifier",
    "hasRegionVerifier": "its verifier of regions",
    "hasFolder": "its folder",
    "hasCanonicalizer": "its canonicalizations",
    "hasCanonicalizeMethod": "its canonicalizations",
}


class Ops:
    """Writes each op when it is first needed. `readable` has those whose custom form is read."""

    def __init__(self, records: list[Record], classes: Parametrics) -> None:
        self.classes = classes
        self.readable: list[str] = []
        self._records = records
        self._names: dict[Record, str] = {}

    def find(self, cpp_name: str) -> Record | None:
        wanted = f"::{plain_name(cpp_name)}"
        for record in self._records:
            if f"::{plain_name(record.text('cppNamespace'))}::{_class_name(record)}".endswith(wanted):
                return record
        return None

    def class_of(self, record: Record) -> str:
        if record not in self._names:
            self._names[record] = self.classes.source.new_name(_class_name(record))
            _Op(self, record).write(self._names[record])
        return self._names[record]


def _class_name(record: Record) -> str:
    return record.name.partition("_")[2] or record.name


def _walk(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from _walk(node.arguments)


class _Op:
    def __init__(self, ops: Ops, record: Record) -> None:
        self.ops, self.record, self.source = ops, record, ops.classes.source
        self.subject = op_name(record)
        self.constraints = Constraints(ops.classes, self.subject)
        self.fields: dict[str, str] = {}  # by their names in TableGen
        self.kinds: dict[str, str] = {}
        self.lines: dict[str, str] = {}
        self.fixed: set[str] = set()
        self.variable: set[str] = set()
        self.obstacles: dict[str, str] = {}
        self.traits = Traits(self.constraints, self.fields, self.kinds, ops.find, ops.class_of)

    def write(self, name: str) -> None:
        record = self.record
        for dag, kind in (
            ("arguments", "operand"),
            ("results", "result"),
            ("regions", "region"),
            ("successors", "block"),
        ):
            for constraint, written in record[dag]:
                self._add_field(constraint, written, kind)
        traits = list(flat_traits(record["traits"]))
        for trait in traits:
            self.traits.add(trait)
        native = {trait.text("trait").removesuffix("::Trait") for trait in traits}
        self._check_segments(native)
        for flag, what in _HOOKS.items():
            if record[flag]:
                self.source.note(self.subject, what)
        if found := _DEFAULT_DIALECT.search(record.text("extraClassDeclaration") + record.text("extraClassDefinition")):
            self.traits.written.append(f"ir.DefaultDialect({literal(found[1])})")
        results = self._of_kind("result")
        names = [written or "" for _, written in record["results"]]
        if len(names) > 1 and any(names) and "OpAsmOpInterface" not in native:
            self.traits.written.append(f"ods.NamedResults({', '.join(map(literal, names))})")
        for field in self._known({*self.kinds} - {*results}).intersection(results) - self.variable:
            self.lines[field] += " = ir.inferred()"
        syntax = self._syntax()
        is_expression = len(results) == 1 and results[0] not in self.variable
        bases = ["ir.Expr"] * is_expression + ["ir.Symbol"] * ("SymbolOpInterface" in native)
        header = [*(bases or ["ir.Op"]), f"name=dialect / {literal(record['opName'])}"]
        if self.traits.written:
            header.append(bracketed("traits=[", list(dict.fromkeys(self.traits.written)), "]", 5))
        header += [] if syntax is None else [f"syntax={literal(syntax)}"]
        header += ["custom=[ir.DynamicIndexList]"] * bool(_INDEX_LIST.search(record.text("assemblyFormat")))
        self.source.add_class(name, header, record.text("summary"), self.lines.values())

    def _of_kind(self, kind: str) -> list[str]:
        return [field for field in self.kinds if self.kinds[field] == kind]

    def _add_field(self, constraint: object, written: str | None, kind: str) -> None:
        decorators = []
        if isinstance(constraint, Record) and constraint.is_a("OpVariable"):
            constraint, decorators = constraint["constraint"], constraint["decorators"]
        wanted = {"operand": ("TypeConstraint", "Attr", "Property"), "result": ("TypeConstraint",)}
        wanted |= {"region": ("Region",), "block": ("Successor",)}
        if not isinstance(constraint, Record) or not constraint.is_a(*wanted[kind]):
            raise self.record.error(f"${written or ''} is not a {' or '.join(wanted[kind])}")
        if written in self.fields:
            raise self.record.error(f"two of its fields are named ${written}")
        field = identifier(
            written or f"{kind}{len(self._of_kind(kind))}",
            {*_RESERVED, *self.source.names, *self.kinds} - {"a", "t", "op"},
        )
        self.fields[written or field], self.kinds[field] = field, kind
        if kind in ("region", "block"):
            self._add_control_field(constraint, field, f"ir.{kind.title()}")
        elif constraint.is_a("TypeConstraint"):
            self._add_value_field(constraint, field, kind.title())
        else:
            self._add_property(constraint, field, written or field)
        self.traits.add_effects(decorators, field if constraint.is_a("TypeConstraint") else None)

    def _add_control_field(self, constraint: Record, field: str, cls: str) -> None:
        is_variadic = constraint.is_a("VariadicRegion", "VariadicSuccessor")
        self.lines[field] = f"{field}: Sequence[{cls}]" if is_variadic else f"{field}: {cls}"
        summary = constraint.text("summary")
        if found := re.fullmatch(r"region with (at least |at most )?([0-9]+) blocks", summary):
            limits = [f"{end}={int(found[2])}" for end in ("least", "most") if end in (found[1] or end)]
            self.traits.written.append(f"ods.Blocks({literal(field)}, {literal(summary)}, {', '.join(limits)})")
        elif summary not in ("any region", "any successor"):
            self.source.note(self.subject, f"the constraint '{summary}'")

    def _add_value_field(self, constraint: Record, field: str, noun: str) -> None:
        cls, options = noun, ""
        if constraint.is_a("Variadic", "Optional"):
            self.variable.add(field)
            cls = f"Optional{noun}" if constraint.is_a("Optional") else f"{noun}s"
            if constraint.is_a("VariadicOfVariadic"):
                cls, options = "OperandGroups", f" = ir.field(name={literal(constraint['segmentAttrName'])})"
            constraint = constraint["baseType"]
        if self.constraints.built_type(constraint):
            self.fixed.add(field)
        elif constraint["builderCall"]:
            self.obstacles[f"type({field})"] = f"the C++ `{constraint.text('builderCall')}`"
        self.lines[field] = f"{field}: ir.{cls}[{self.constraints.type_annotation(constraint)}]{options}"

    def _add_property(self, constraint: Record, field: str, written: str) -> None:
        if any(
            isinstance(other, Record) and other["segmentAttrName"] == written for other, _ in self.record["arguments"]
        ):
            del self.kinds[field], self.fields[written]
            return
        annotation, default, is_stored, obstacle = self.constraints.property(constraint)
        is_attribute = "Attr" in constraint.text("storageType") and plain_name(constraint.text("returnType")) in (
            plain_name(constraint.text("storageType")),
            "",
        )
        self.kinds[field] = "attribute" if is_attribute else "decoded"
        self.obstacles[field] = obstacle
        options = [f"default={default}", "kw_only=True"] if default else []
        options += [f"name={literal(written)}"] * (written != field) + ["stored=False"] * (not is_stored)
        self.lines[field] = f"{field}: {annotation}" + (f" = ir.field({', '.join(options)})" if options else "")

    def _check_segments(self, native: set[str]) -> None:
        for kind in "Operand", "Result":
            ways = f"AttrSized{kind}Segments", f"SameVariadic{kind}Size"
            count = len(self.variable.intersection(self._of_kind(kind.lower())))
            if count > 1 and not any(name.endswith(ways) for name in native):
                raise self.record.error(f"several {kind.lower()}s of variable length need {' or '.join(ways)}")
            if count < 2 and ways[0] in native:
                self.traits.written.append(f"ods.{kind}Segments")

    def _known(self, given: set[str]) -> set[str]:
        """The fields whose types follow from those of the `given` ones."""
        known = given | self.fixed
        for _ in range(2):
            for sources, targets in self.traits.implications:
                known.update(targets if known.intersection(sources) else ())
        return known

    def _syntax(self) -> str | None:
        """The op's `syntax`; or None, and a trait that says why, if that needs C++."""
        syntax = renamed_variables(self.record.text("assemblyFormat"), self.fields)
        if not syntax:
            if self.record["hasCustomAssemblyFormat"]:
                self._refuse(["its hand-written parser"])
            else:
                self.ops.readable.append(self.subject)
            return None
        for word, kind in ("regions", "region"), ("successors", "block"):
            listed = " `,` ".join(f"${field}" for field in self._of_kind(kind))
            syntax = re.sub(rf"(?<![\w$`]){word}(?![\w`])", listed, syntax)
        directives = list(dict.fromkeys(re.findall(r"custom<\s*(\w+)\s*>", _INDEX_LIST.sub("", syntax))))
        reasons = [f"custom<{name}>" for name in directives]
        if re.search(r'(?<!`)"', syntax):
            self._refuse([*reasons, "the C++ arguments of a directive"])
            return None
        try:
            nodes = list(_walk(read_format(syntax)))
        except ValueError as error:
            raise self.record.error(f"bad assemblyFormat: {error}") from None
        used = {node.text for node in nodes if node.kind == VARIABLE}
        if unknown := used - self.kinds.keys():
            raise self.record.error(f"its assemblyFormat names ${min(unknown)}, which is not one of its fields")
        lasting = [self.obstacles[field] for field in sorted(used) if self.obstacles.get(field)]
        lasting += [obstacle for obstacle in self.traits.obstacles if obstacle.startswith("the terminator")]
        untyped = self._untyped(nodes)
        causes = [self.obstacles[key] for field in untyped if (key := f"type({field})") in self.obstacles]
        if untyped:
            reasons += causes + self.traits.obstacles or ["its type inference, which is in C++"]
        if not reasons and not lasting:
            self.ops.readable.append(self.subject)
            return syntax
        if lasting or any(self.kinds[field] == "operand" for field in untyped):
            self._refuse(reasons + lasting)
        else:
            needs = [f"directives=[{', '.join(map(literal, directives))}]"] * bool(directives)
            self._refuse(reasons, f"syntax={literal(syntax)}", *needs, *["infers=True"] * bool(untyped))
        return None

    def _untyped(self, nodes: list[Node]) -> list[str]:
        """The operands and results whose types a syntax neither gives nor implies."""
        given = {*self._of_kind("attribute"), *self._of_kind("decoded")}
        for node in nodes:
            for inner in node.arguments if node.kind in ("type", "functional-type") else ():
                given.update([inner.text] if inner.kind == VARIABLE else self._of_kind(inner.kind.removesuffix("s")))
        known = self._known(given)
        return [field for field in (*self._of_kind("operand"), *self._of_kind("result")) if field not in known]

    def _refuse(self, reasons: list[str], *options: str) -> None:
        reason = " and ".join(dict.fromkeys(reasons))
        self.source.note(self.subject, f"its custom form, which needs {reason}")
        self.traits.written.append(bracketed("ods.NeedsCpp(", [literal(reason), *options], ")", 9))
