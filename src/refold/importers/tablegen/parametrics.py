"""Translating enumerations, and the definitions of types and attributes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

import refold.extend as ir
from refold.importers.tablegen.cpp import CLASSES, OnlyInCppError, OwnClass, Translator, plain_name
from refold.importers.tablegen.records import Record, Records, flat_traits
from refold.importers.tablegen.source import IN_ANNOTATIONS, Source, bracketed, identifier, literal, renamed_variables
from refold.text.formats.format_syntax import read_format

_RESERVED = {*dir(ir.Attribute), "parameters", "type"} | IN_ANNOTATIONS
_INTEGERS = {"int": "int32_t", "unsigned": "uint32_t", "unsigned int": "uint32_t", "size_t": "uint64_t"}


class Enumeration(NamedTuple):
    """`members` has the Python name of each C++ symbol."""

    name: str
    members: dict[str, str]


def last_part(cpp_name: str) -> str:
    return cpp_name.strip().rpartition("::")[2]


def constant(cpp: str, kind: str, enumeration: Enumeration | None = None) -> str:
    """A default in C++ as Python, for a field whose values are of the class `kind`."""
    cpp = cpp.strip()
    if enumeration is not None and last_part(cpp) in enumeration.members and "|" not in cpp:
        return f"{enumeration.name}.{enumeration.members[last_part(cpp)]}"
    if kind == "bool" and cpp in ("true", "false", "1", "0"):
        return str(cpp in ("true", "1"))
    if kind == "int" and (found := re.fullmatch(r"(-?(?:0|[1-9][0-9]*|0x[0-9a-fA-F]+))[uUlL]*", cpp)):
        return found[1]
    if kind == "float" and (found := re.fullmatch(r"(-?[0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?)[fF]?", cpp)):
        return repr(float(found[1]))
    if kind == "str" and re.fullmatch(r'"[^"\\]*"', cpp):
        return literal(cpp[1:-1])
    if kind.startswith("tuple[") and (found := re.fullmatch(r"(?:[\w:]+<.*>)?(?:\(\)|\{(.*)\})", cpp)):
        items = [constant(item, kind[6:-6]) for item in (found[1] or "").split(",") if item.strip()]
        return f"({', '.join(items)}{',' * (len(items) == 1)})"
    raise OnlyInCppError(f"the default `{cpp}`")


def _spaced(syntax: str) -> str:
    """With the spaces spelled out that MLIR's printer of parameters puts elsewhere than refold's."""
    syntax = re.sub(r"(`[^\w` ]+` ?` `)", r"\1 ``", syntax)
    return re.sub(r"^(\( ?)?(?![( ]|`[][<>(){}, ]?`)", r"\1` ` `` ", syntax)


def _is_self_type(parameter: Record | str) -> bool:
    return isinstance(parameter, Record) and parameter.is_a("AttributeSelfTypeParameter")


def _has_plain_builder(record: Record) -> bool:
    """Whether `get` can be called with the parameters alone, and hands them on as they are."""
    for builder in record["builders"] or ():
        names = ", ".join(name for _, name in builder["dagParams"])
        body = re.fullmatch(
            rf"return (\$_get|Base::get)\(\w+\.getContext\(\), {re.escape(names)}\);", builder.text("body")
        )
        if body and len(builder["dagParams"]) == len(record["parameters"]):
            return True
    return False


class Parametrics:
    """Writes each enumeration, type and attribute into `source` when it is first needed."""

    def __init__(self, records: Records, dialect: Record, source: Source) -> None:
        self.dialect = dialect
        self.source = source
        self._records = records
        self.definitions = records.of_class("AttrOrTypeDef")
        self._enum_records = records.of_class("EnumInfo") or records.of_class("EnumAttrInfo")
        self._enums: dict[Record, Enumeration] = {}
        self._classes: dict[Record, OwnClass | None] = {}
        self._translated: dict[object, str] = {}
        self._found: dict[str, Record | None] = {}

    def translate(self, cpp: str, variables: Mapping[str, str]) -> str:
        key = (cpp, *variables.items())
        if key not in self._translated:
            self._translated[key] = Translator(cpp, variables, self.find).python()
        return self._translated[key]

    def _lookup(self, cpp_name: str) -> Record | None:
        """The definition that C++ inside the dialect's namespace means by a name."""
        if cpp_name not in self._found:
            known = {plain_name(f"{r.text('cppNamespace')}::{r['className']}"): r for r in self._enum_records}
            for record in self.definitions:
                known[plain_name(f"{record['dialect'].text('cppNamespace')}::{record['cppClassName']}")] = record
            scopes = plain_name(self.dialect.text("cppNamespace")).split("::")
            depth = 0 if re.match("::|mlir::", cpp_name.strip()) else len(scopes)
            tried = ["::".join([*scopes[:count], plain_name(cpp_name)]) for count in range(depth, -1, -1)]
            self._found[cpp_name] = next((known[name] for name in tried if name in known), None)
        return self._found[cpp_name]

    def find(self, cpp_name: str) -> OwnClass | None:
        record = self._lookup(cpp_name)
        return self.class_of(record) if record is not None and record.is_a("AttrOrTypeDef") else None

    def enumeration(self, record: Record) -> Enumeration:
        if record not in self._enums:
            name, is_flag = self.source.new_name(record["className"]), record.is_a("BitEnumBase", "BitEnumAttr")
            members: dict[str, str] = {}
            body, spellings = [], []
            for number, case in enumerate(record["enumerants"]):
                member = identifier(case["symbol"], {"name", "value", "mro", *members.values()})
                members[case["symbol"]] = member
                body.append(f"{member} = {int(case['value']) if case['value'] >= 0 else number}")
                if member.removesuffix("_") != case["str"]:
                    spellings.append(f"{literal(member)}: {literal(case['str'])}")
            options = [f"storage=ir.IntegerType({int(record['bitwidth'] or 32)})"]
            options += [f"separator={literal(record['separator'])}"] if is_flag else []
            options += [bracketed("spellings={", spellings, "}", 5)] if spellings else []
            above = bracketed("@ir.enumeration(", options, ")") + "\n"
            self.source.add_class(name, ["enum.Flag" if is_flag else "enum.Enum"], record.text("summary"), body, above)
            self._enums[record] = Enumeration(name, members)
        return self._enums[record]

    def class_of(self, record: Record) -> OwnClass | None:
        """None for a built-in class, for one without a mnemonic, and for one that is among its own parameters."""
        if record not in self._classes:
            self._classes[record] = None
            dialect, mnemonic = record["dialect"], record["mnemonic"]
            if mnemonic and dialect is self.dialect:
                self._classes[record] = self._declare(record, f"{dialect['name']}.{mnemonic}")
            elif mnemonic and dialect["name"] != "builtin":
                self._classes[record] = OwnClass("", f"{dialect['name']}.{mnemonic}", None)
        return self._classes[record]

    def _declare(self, record: Record, text_name: str) -> OwnClass:
        base, subject = ("ir.Type", f"!{text_name}") if record.is_a("TypeDef") else ("ir.Attribute", f"#{text_name}")
        header = [base, f"name=dialect / {literal(record['mnemonic'])}"]
        parameters = record["parameters"]
        interfaces = {trait["cppInterfaceName"] for trait in flat_traits(record["traits"])}
        is_typed = "TypedAttr" in interfaces or any(_is_self_type(parameter) for parameter, _ in parameters)
        names = {n: "type" if _is_self_type(p) else identifier(n or "", _RESERVED) for p, n in parameters}
        getters: dict[str, str] | None
        try:
            body = self._fields(record, names, is_typed)
            if record["assemblyFormat"]:
                header.append(f"syntax={literal(_spaced(renamed_variables(record.text('assemblyFormat'), names)))}")
            getters = {"get" + re.sub(r"(?:^|_)(.)", lambda m: m[1].upper(), n): names[n] for n in names}
        except OnlyInCppError as error:
            self.source.note(subject, f"its parameters are kept as text, as reading them needs {error}")
            header, getters = ["ods.KeptAsText", *header], None
            body = ["text: str", *["type: ir.Type = ir.NoneType()"] * is_typed]
        body += ["type_follows = True"] * is_typed
        body += [f"fits_{k.lower()} = True" for k in ("Vector", "MemRef") if f"{k}ElementTypeInterface" in interfaces]
        if record["genVerifyDecl"]:
            self.source.note(subject, "its verifier")
        name = self.source.new_name(record["cppClassName"])
        self.source.add_class(name, header, record.text("summary"), body)
        return OwnClass(name, text_name, getters, _has_plain_builder(record))

    def _fields(self, record: Record, names: dict[str, str], is_typed: bool) -> list[str]:
        syntax = record.text("assemblyFormat")
        if record["hasCustomAssemblyFormat"] or (names and not syntax):
            raise OnlyInCppError("its hand-written parser")
        if directive := re.search(r"custom<\w+>", syntax):
            raise OnlyInCppError(directive[0])
        if is_typed and ("type" not in names.values() or re.search(r"\bparams\b", syntax)):
            raise OnlyInCppError("the getter of its type")
        try:
            read_format(syntax)
        except ValueError as error:
            raise record.error(f"bad assemblyFormat: {error}") from None
        if unknown := set(re.findall(r"\$(\w+)", syntax)) - names.keys():
            raise record.error(f"its assemblyFormat names ${min(unknown)}, which is not a parameter")
        body, follows_default = [], False
        for parameter, name in record["parameters"]:
            annotation, default = self._parameter(parameter)
            remark = "  # type: ignore[misc]" if follows_default and not default else ""
            body.append(f"{names[name]}: {annotation}{' = ' * bool(default)}{default}{remark}")
            follows_default |= bool(default)
        if keys := [f"{literal(field)}: {literal(name)}" for name, field in names.items() if name != field]:
            body += ["", "@classmethod", "def parameter_key(cls, name: str) -> str:"]
            body.append(f"    return {{{', '.join(keys)}}}.get(name, name)")
        return body

    def _parameter(self, parameter: Record | str) -> tuple[str, str]:
        """Its annotation, and its default if it has one."""
        if isinstance(parameter, str):
            return self._annotation(parameter)[0], ""
        if _is_self_type(parameter):
            return "ir.Type", "ir.NoneType()"
        if (parameter["parser"] or parameter["printer"]) and not parameter.is_a("EnumParameter", "StringRefParameter"):
            raise OnlyInCppError(f"the parser of a parameter of type {parameter.text('cppType')}")
        annotation, kind = self._annotation(parameter.text("cppType"))
        default = parameter.text("defaultValue")
        if not default:
            return annotation, ""
        if kind == "object" and re.fullmatch(r"[\w:<> ]+\(\)|nullptr|\{\}|(::)?std::nullopt", default):
            return f"{annotation} | None", "None"
        if default.endswith("()") and parameter.is_a("OptionalParameter") and kind in ("int", "bool", "str"):
            return annotation, {"int": "0", "bool": "False", "str": '""'}[kind]
        found = self._lookup(parameter.text("cppType"))
        return annotation, constant(default, kind, None if found is None else self._enums.get(found))

    def _annotation(self, cpp_type: str) -> tuple[str, str]:
        """For a parameter of a C++ type; and the class of its values, which is `object` if one may be absent."""
        name = plain_name(cpp_type)
        if inner := re.fullmatch(r"[\w:]*?(ArrayRef|SmallVector|optional)<(.*)>", cpp_type.strip()):
            annotation, kind = self._annotation(inner[2])
            if inner[1] == "optional":
                return annotation, "object"
            return f"tuple[{annotation}, ...]", f"tuple[{kind}, ...]"
        if integer := re.fullmatch(r"(u?)int(8|16|32|64)_t", _INTEGERS.get(name, name)):
            arguments = [integer[2], f"signed={not integer[1]}"]
            return self.source.annotated(f"{integer[1].upper()}Int{integer[2]}", "int", "ods.integer", arguments), "int"
        if name in ("bool", "StringRef", "string"):
            return ("bool", "bool") if name == "bool" else ("str", "str")
        record = self._lookup(cpp_type)
        if record is not None and not record.is_a("AttrOrTypeDef"):
            return self.enumeration(record).name, "enum"
        if (own := self.find(cpp_type)) is not None and own.name:
            return own.name, "object"
        if name in CLASSES:
            return CLASSES[name], "object"
        if name in ("FlatSymbolRefAttr", "BoolAttr", "TypedAttr"):
            return {"FlatSymbolRefAttr": "ir.SymbolRefAttr", "BoolAttr": "ir.IntegerAttr"}.get(
                name, "ir.Attribute"
            ), "object"
        for kind in "Type", "Attr":
            if any(r["cppInterfaceName"] == last_part(name) for r in self._records.of_class(f"{kind}Interface")):
                self.source.note(self.dialect["name"], f"which parameters implement {name}")
                return "ir.Type" if kind == "Type" else "ir.Attribute", "object"
        raise OnlyInCppError(f"the parser of {name}")
