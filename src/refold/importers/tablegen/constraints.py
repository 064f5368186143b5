"""Translating the constraints of operands, results and properties into annotations."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from refold.importers.tablegen.cpp import CLASSES, OnlyInCppError, plain_name
from refold.importers.tablegen.parametrics import Enumeration, Parametrics, constant
from refold.importers.tablegen.records import Record
from refold.importers.tablegen.source import camel_case, literal
from refold.importers.tablegen.tidying import tidied

_ELEMENT_LAMBDA = re.compile(r"\[\]\(Type (\w+)\) \{ return\0; \}\((.*)\)")
_FOR_ALL = re.compile(r"all_of\((.*), \[&?\]\(Attribute (\w+)\) \{ return (?:\2 && )?\(\0\); \}\)")
_INTEGER_ARRAYS = {"DenseI8ArrayAttr": 8, "DenseI16ArrayAttr": 16, "DenseI32ArrayAttr": 32, "DenseI64ArrayAttr": 64}


class Stored(NamedTuple):
    """How a property is kept: the class of its values, and its codec. `plain` is an annotation that says both."""

    kind: str
    codec: str
    plain: str = ""
    enumeration: Enumeration | None = None


class Property(NamedTuple):
    """`obstacle` is what its syntax needs from C++, if anything."""

    annotation: str
    default: str
    is_stored: bool
    obstacle: str


_PLAIN = {
    "UnitAttr": Stored("bool", "ir.UnitCodec()", "bool"),
    "BoolAttr": Stored("bool", "ir.BOOL_CODEC", "ir.BoolProperty"),
    "StringAttr": Stored("str", "ir.StringCodec()", "str"),
    "FlatSymbolRefAttr": Stored("str", "ir.codec_for(ir.FlatSymbolRef)", "ir.FlatSymbolRef"),
    "DenseBoolArrayAttr": Stored("tuple[bool, ...]", "ods.DenseArrayCodec(ir.i1)", "tuple[bool, ...]"),
}


class Constraints:
    """The annotations of the fields of one op, whose name is `subject`."""

    def __init__(self, classes: Parametrics, subject: str) -> None:
        self.classes = classes
        self.source = classes.source
        self.subject = subject

    def predicate(
        self, record: Record, variables: Mapping[str, str], changes: tuple[Record, ...] = (), lenient: bool = True
    ) -> str:
        """As Python. A part that is only in C++ counts as `lenient`, which is whatever lets the whole hold."""
        try:
            return self._predicate(record, variables, changes, lenient)
        except OnlyInCppError as error:
            self.source.note(self.subject, str(error))
            return str(lenient)

    def _predicate(
        self, record: Record, variables: Mapping[str, str], changes: tuple[Record, ...], lenient: bool
    ) -> str:
        if record.is_a("CPred"):
            cpp = _substituted(record["predExpr"], changes).removeprefix("(").removesuffix(")")  # CPred adds these
            return self.classes.translate(cpp, variables)
        kind, children = record["kind"].name.removeprefix("PredCombiner"), record["children"]
        if kind in ("And", "Or"):
            neutral, deciding = str(kind == "And"), str(kind != "And")
            parts = dict.fromkeys(self.predicate(child, variables, changes, lenient) for child in children)
            parts.pop(neutral, None)
            joined = f" {kind.lower()} ".join(parts) or neutral
            return deciding if deciding in parts else f"({joined})" if len(parts) > 1 else joined
        if kind == "Not":
            inner = self.predicate(children[0], variables, changes, not lenient)
            return {"True": "False", "False": "True"}.get(inner, f"(not {inner})")
        if kind == "SubstLeaves":
            return self.predicate(children[0], variables, (record, *changes), lenient)
        around = _substituted(f"{record.text('prefix')}\0{record.text('suffix')}", changes)
        shape = re.sub(r"::(mlir::(?=Type |Attribute )|llvm::(?=all_of))", "", around)
        if found := _ELEMENT_LAMBDA.fullmatch(shape):
            element = self.classes.translate(found[2], variables)
            return self.predicate(children[0], {**variables, found[1]: element}, changes, lenient)
        if found := _FOR_ALL.fullmatch(shape):
            item = f"item{len(variables)}"
            inner = self.predicate(children[0], {**variables, found[2]: item}, changes, lenient)
            array = self.classes.translate(found[1], variables)
            return inner if inner == "True" else f"all({inner} for {item} in ods.items({array}))"
        raise OnlyInCppError(f"the C++ `{around.replace(chr(0), ' ... ')}`")

    def built_type(self, record: Record | None) -> str | None:
        """The one type that a constraint allows, if its `builderCall` can be read."""
        with suppress(OnlyInCppError):
            if record is not None and record["builderCall"]:
                return re.sub(
                    r"^ir.IntegerType\((1|8|16|32|64)\)$", r"ir.i\1", self.classes.translate(record["builderCall"], {})
                )
        return None

    def type_annotation(self, record: Record) -> str:
        """The `T` of `Operand[T]`."""
        own = self.classes.find(record.text("cppType"))
        base = own.name if own is not None and own.name else CLASSES.get(plain_name(record.text("cppType")), "ir.Type")
        holds, only = tidied(self.predicate(record["predicate"], {"$_self": "t"})), self.built_type(record)
        if holds in ("True", f"isinstance(t, {base})") and only in (None, f"{base}()" if own else None):
            return base
        arguments = [literal(record.text("summary") or record.name), f"ods.satisfies(lambda t: {holds})"]
        return self.source.annotated(_alias(record), base, "ir.Constraint", arguments + ([only] if only else []))

    def property(self, record: Record) -> Property:
        chain = [record]
        while (base := chain[-1]["baseAttr"] or chain[-1]["baseProperty"]) and not chain[-1].is_a("OptionalProp"):
            chain.append(base)
        stored, obstacle, narrowing = self._stored(chain[-1])
        narrowing += [constraint["predicate"] for link in chain for constraint in link["attrConstraints"] or ()]
        if any(link.is_a("ConfinedProp") for link in chain):
            self.source.note(self.subject, f"the property constraint '{record.text('summary')}'")
        checks = [check for p in narrowing if (check := self.predicate(p, {"$_self": "a"})) != "True"]
        checks = [check for check in checks if check != f"isinstance(a, {stored.kind})"]
        annotation, named = stored.plain, next((link for link in chain if not link["isOptional"]), record)
        if checks and stored.plain != "bool":
            holds = f"lambda a: {tidied(' and '.join(checks))}"
            arguments = [stored.codec, literal(record.text("summary")), holds]
            annotation = self.source.annotated(_alias(named), stored.kind, "ods.checked", arguments)
        elif not annotation:
            call, _, rest = stored.codec.partition("(")
            annotation = self.source.annotated(_alias(chain[-1]), stored.kind, call, [rest[:-1]])
        if stored.plain == "bool":
            return Property(annotation, "False", True, "")
        if default := record.text("defaultValue"):
            try:
                is_absent = chain[-1].is_a("OptionalProp") and default.endswith("nullopt")
                value = "()" if is_absent else _default(default, stored)
                return Property(annotation, value, not record["isOptional"], obstacle)
            except OnlyInCppError as error:
                self.source.note(self.subject, str(error))
        is_optional = bool(default or record["isOptional"])
        return Property(annotation + " | None" * is_optional, "None" * is_optional, True, obstacle)

    def _stored(self, record: Record) -> tuple[Stored, str, list[Record]]:
        """Also what its syntax needs from C++, and the predicates that its codec does not check."""
        storage, summary = plain_name(record.text("storageType")), literal(record.text("summary"))
        if record.is_a("EnumInfo", "EnumAttrInfo", "EnumProp"):
            info = record["enum"] or record
            members = self.classes.enumeration(info)
            if info["printBitEnumQuoted"]:
                return Stored(members.name, f"ods.QuotedEnumCodec({members.name})", "", members), "", []
            return Stored(members.name, f"ir.EnumCodec({members.name})", members.name, members), "", []
        if record.is_a("Property"):
            return self._stored_property(record, summary)
        predicates = [record["predicate"]]
        if (own := self.classes.find(record.text("storageType"))) is not None and own.name:
            if record.is_a("EnumAttr") and own.getters is not None:
                members = self.classes.enumeration(record["enum"])
                return Stored(members.name, f"ods.WrappedCodec({own.name})", "", members), "", []
            return Stored(own.name, f"ir.Codec({own.name})", own.name), "", predicates
        if record.name == "SymbolNameAttr":
            return Stored("str", "ir.codec_for(ir.SymbolName)", "ir.SymbolName"), "", []
        if storage in _PLAIN:
            return _PLAIN[storage], "", predicates if storage == "StringAttr" and record.name != "StrAttr" else []
        if storage in _INTEGER_ARRAYS:
            return Stored("tuple[int, ...]", f"ods.DenseArrayCodec(ir.i{_INTEGER_ARRAYS[storage]})"), "", []
        type_ = self.built_type(record["valueType"])
        if storage == "IntegerAttr" and type_:
            stored = Stored("int", f"ir.IntegerCodec({type_}, {summary})", "int" * (type_ == "ir.i64"))
            return stored, "", [] if re.fullmatch(r"([SU]?I[0-9]+|Index)Attr", record.name) else predicates
        if storage == "FloatAttr" and type_:
            return Stored("float", f"ir.FloatCodec({type_})"), "", []
        if record.name == "I64ArrayAttr":
            return Stored("tuple[int, ...]", "ir.codec_for(ir.I64List)", "ir.I64List"), "", []
        if storage == "TypeAttr":
            return Stored("ir.Type", "ir.codec_for(ir.Type)", "ir.Type"), "", predicates
        kind = CLASSES.get(storage, "ir.Attribute")
        is_stripped = own is not None or storage in ("DenseF32ArrayAttr", "DenseF64ArrayAttr")
        is_stripped |= record.is_a("DialectAttr") and kind == "ir.Attribute"
        return Stored(kind, f"ir.Codec({kind})", kind), f"the parser of {storage}" * is_stripped, predicates

    def _stored_property(self, record: Record, summary: str) -> tuple[Stored, str, list[Record]]:
        name = plain_name(record.text("storageType"))
        if record.name == "UnitProp":
            return Stored("bool", "ods.UnitPropCodec()"), "", []
        if record.name in ("BoolProp", "StringProp"):
            return _PLAIN[record.name.replace("Prop", "Attr")], "", []
        if record.is_a("IntProp") and (found := re.fullmatch(r"u?int(8|16|32|64)_t", name)):
            return Stored("int", f"ir.IntegerCodec(ir.i{found[1]}, {summary})"), "", []
        if record.is_a("OptionalProp") and (found := re.fullmatch(r"optional<u?int(8|16|32|64)_t>", name)):
            return Stored("tuple[int, ...]", f"ods.OptionalCodec(ir.IntegerCodec(ir.i{found[1]}, {summary}))"), "", []
        self.source.note(self.subject, f"its property of type {name}")
        return Stored("ir.Attribute", "ir.Codec(ir.Attribute)", "ir.Attribute"), f"the parser of {name}", []


def _default(cpp: str, stored: Stored) -> str:
    if stored.kind == "ir.ArrayAttr" and cpp == "{}":
        return "ir.ArrayAttr(())"
    return constant(cpp, stored.kind, stored.enumeration)


def _substituted(cpp: str, changes: tuple[Record, ...]) -> str:
    for change in changes:
        cpp = cpp.replace(change["pattern"], change["replacement"])
    return cpp


def _alias(record: Record) -> str:
    return camel_case(record.text("summary") if record.is_anonymous else record.name) or "Constrained"
