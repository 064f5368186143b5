"""The C++ expressions that MLIR's own TableGen classes expand to, as Python. Any other C++ is refused."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple


class OnlyInCppError(Exception):
    """The meaning of something is in C++ code. The argument says of what."""


class Code(NamedTuple):
    """A Python expression. `getters` maps the C++ methods of the dialect's class that it has to fields."""

    text: str
    getters: Mapping[str, str] | None = None


_FLOATS = {"Float16": "f16", "BFloat16": "bf16", "Float32": "f32", "Float64": "f64", "Float80": "f80"}
_FLOATS |= {"Float128": "f128", "FloatTF32": "tf32"}
_SAME_NAMES = """Type Attribute IntegerType IndexType FloatType NoneType ComplexType TupleType FunctionType ShapedType
    VectorType TensorType RankedTensorType UnrankedTensorType MemRefType UnrankedMemRefType BaseMemRefType OpaqueType
    IntegerAttr FloatAttr StringAttr TypeAttr ArrayAttr DictionaryAttr SymbolRefAttr UnitAttr DenseArrayAttr
    DenseElementsAttr ElementsAttr LocationAttr StridedLayoutAttr"""
CLASSES = {name: f"ir.{name}" for name in _SAME_NAMES.split()}
CLASSES |= {"AffineMapAttr": "ir.AffineMap", "IntegerSetAttr": "ir.IntegerSet"}
_TESTS = {
    "FixedVectorType": "(isinstance({0}, ir.VectorType) and not {0}.is_scalable)",
    "ScalableVectorType": "(isinstance({0}, ir.VectorType) and {0}.is_scalable)",
    "TypedAttr": "(ir.type_of({0}) is not None)",
    "BoolAttr": "({0} in (ir.true, ir.false))",
    "FlatSymbolRefAttr": "(isinstance({0}, ir.SymbolRefAttr) and not {0}.nested)",
    "DenseIntElementsAttr": "(isinstance({0}, ir.DenseElementsAttr) and ods.is_integral({0}.type.element_type))",
    "DenseFPElementsAttr": "(isinstance({0}, ir.DenseElementsAttr) and ods.is_float({0}.type.element_type))",
    **{
        f"Dense{name}ArrayAttr": f"(isinstance({{0}}, ir.DenseArrayAttr) and {{0}}.element_type is ir.{element})"
        for name, element in {"Bool": "i1", **{n: n.lower() for n in ("I8", "I16", "I32", "I64", "F32", "F64")}}.items()
    },
}
# By name and number of arguments. The receiver is {0}.
_METHODS = {
    "isSignlessInteger/0": "ir.is_signless_integer({0})",
    "isSignlessInteger/1": "({0} is ir.IntegerType({1}))",
    "isSignedInteger/0": "ods.is_integer({0}, signedness=ir.Signedness.SIGNED)",
    "isSignedInteger/1": "({0} is ir.IntegerType({1}, ir.Signedness.SIGNED))",
    "isUnsignedInteger/0": "ods.is_integer({0}, signedness=ir.Signedness.UNSIGNED)",
    "isUnsignedInteger/1": "({0} is ir.IntegerType({1}, ir.Signedness.UNSIGNED))",
    "isInteger/0": "ods.is_integer({0})",
    "isInteger/1": "ods.is_integer({0}, {1})",
    "isIndex/0": "({0} is ir.index)",
    "isFloat/0": "ods.is_float({0})",
    "isIntOrIndex/0": "ods.is_integral({0})",
    "isIntOrFloat/0": "isinstance({0}, ir.IntegerType | ir.FloatType)",
    "isIntOrIndexOrFloat/0": "isinstance({0}, ir.IntegerType | ir.IndexType | ir.FloatType)",
    "isSignlessIntOrIndex/0": "ir.is_signless_integer_or_index({0})",
    "isSignlessIntOrFloat/0": "(ir.is_signless_integer({0}) or ods.is_float({0}))",
    **{f"is{name.upper()}/0": f"ods.is_float({{0}}, {name!r})" for name in _FLOATS.values()},
    **{f"get{name.upper()}Type/0": f"ir.FloatType({name!r})" for name in _FLOATS.values()},
    **{f"getI{width}Type/0": f"ir.i{width}" for width in (1, 8, 16, 32, 64)},
    "getIndexType/0": "ir.index",
    "getNoneType/0": "ir.NoneType()",
    "getIntegerType/1": "ir.IntegerType({1})",
    "getIntegerType/2": "ir.IntegerType({1}, ir.Signedness.SIGNED if {2} else ir.Signedness.UNSIGNED)",
    "getContext/0": "None",
    "getType/0": "{0}.type",
    "getElementType/0": "{0}.element_type",
    "getWidth/0": "{0}.width",
    "getIntOrFloatBitWidth/0": "{0}.width",
    "hasRank/0": "{0}.has_rank",
    "getRank/0": "{0}.rank",
    "getShape/0": "{0}.shape",
    "getDimSize/1": "{0}.shape[{1}]",
    "hasStaticShape/0": "{0}.has_static_shape",
    "getNumElements/0": "{0}.element_count",
    "isScalable/0": "{0}.is_scalable",
    "getScalableDims/0": "{0}.scalable",
    "clone/1": "ir.with_element_type({0}, {1})",
    "setDim/2": "ods.with_size({0}, {1}, {2})",
    "getTypeID/0": "{0}.__class__",
    "getValue/0": "{0}.value",
    "getInt/0": "{0}.value",
    "isNegative/0": "({0} < 0)",
    "isStrictlyPositive/0": "({0} > 0)",
    "isZero/0": "({0} == 0)",
    "isPowerOf2/0": "({0} > 0 and {0}.bit_count() == 1)",
    "size/0": "len(ods.items({0}))",
    "empty/0": "(not ods.items({0}))",
    "asArrayRef/0": "ods.items({0})",
    "front/0": "{0}[0]",
    "back/0": "{0}[-1]",
    "drop_back/0": "{0}[:-1]",
    "drop_front/0": "{0}[1:]",
    "getOperand/1": "{0}.operands[{1}]",
    "getResult/1": "{0}.results[{1}]",
    "getNumOperands/0": "len({0}.operands)",
    "getNumResults/0": "len({0}.results)",
}
_FUNCTIONS = {
    "getElementTypeOrSelf/1": "ods.element_type_of({0})",
    "is_contained/2": "({1} in {0})",
    "all_of/2": "all(map({1}, ods.items({0})))",
    "any_of/2": "any(map({1}, ods.items({0})))",
    "all_equal/1": "(len(set({0})) < 2)",
    "equal_to()/2": "({0} == {1})",
    "ArrayRef/1": "{0}",
    "VectorType/1": "{0}",
    "VectorType::Builder/1": "{0}",
    "VectorType::get/2": "ir.VectorType({0}, {1})",
    "RankedTensorType::get/2": "ir.RankedTensorType({0}, {1})",
    "ComplexType::get/1": "ir.ComplexType({0})",
    "IntegerType::get/2": "ir.IntegerType({1})",
    "IndexType::get/1": "ir.index",
    "NoneType::get/1": "ir.NoneType()",
}
_OPERATORS = [{"||": "or"}, {"&&": "and"}, *({o: o for o in level.split()} for level in ("== !=", "< > <= >=", "+ -"))]
_OPERATORS.append({"*": "*"})
_TOKEN = re.compile(r'"[^"\\]*"|\$\w+|(?:::)?[A-Za-z_]\w*(?:::\w+)*|\d+|&&|\|\||[=!<>]=|\S', re.ASCII)


def plain_name(name: str) -> str:
    """A C++ name without the namespaces of MLIR, LLVM and the standard library."""
    return re.sub(r"(?<![\w>])(::)?((mlir|llvm|std)::)*(?=\w)", "", name.strip())


def float_name(cls: str) -> str | None:
    found = re.fullmatch(r"Float([468]E\dM\d\w*)Type", cls)
    return f"f{found[1]}" if found else _FLOATS.get(cls.removesuffix("Type"))


class OwnClass(NamedTuple):
    """A type or attribute of the file. `name` is empty for another dialect's; `getters` is None without fields."""

    name: str
    text_name: str
    getters: Mapping[str, str] | None
    needs_no_context: bool = False


class Translator:
    """Reads one expression. `variables` has the Python for each of `$_self` and its like."""

    def __init__(self, cpp: str, variables: Mapping[str, str], find: Callable[[str], OwnClass | None]) -> None:
        self._cpp = " ".join(cpp.split())
        self._tokens = ["", *reversed(_TOKEN.findall(re.sub(r"/\*.*?\*/", "", self._cpp)))]
        self._variables = {"true": "True", "false": "False", "$_builder": "None", "$_ctxt": "None", **variables}
        self._find = find

    def python(self) -> str:
        code = self._binary()
        self._expect("")
        return code.text

    def _refusal(self) -> OnlyInCppError:
        return OnlyInCppError(f"the C++ `{self._cpp}`")

    def _next(self) -> str:
        if not self._tokens:
            raise self._refusal()
        return self._tokens.pop()

    def _accept(self, token: str) -> bool:
        return self._tokens[-1:] == [token] and self._next() == token

    def _expect(self, *tokens: str) -> None:
        if not all(map(self._accept, tokens)):
            raise self._refusal()

    def _binary(self, level: int = 0) -> Code:
        if level == len(_OPERATORS):
            return self._unary()
        code = self._binary(level + 1)
        while self._tokens and self._tokens[-1] in _OPERATORS[level]:
            code = Code(f"({code.text} {_OPERATORS[level][self._next()]} {self._binary(level + 1).text})")
        return code

    def _unary(self) -> Code:
        for token, operator in ("!", "not "), ("-", "-"):
            if self._accept(token):
                return Code(f"({operator}{self._unary().text})")
        code = self._primary()
        while self._tokens[-1:] in (["."], ["["]):
            code = self._method(code) if self._next() == "." else Code(f"ods.items({code.text})[{self._list(']')[0]}]")
        return code

    def _list(self, end: str) -> list[str]:
        items: list[str] = []
        while not self._accept(end):
            self._expect(*[","][: len(items)])
            items.append(self._binary().text)
        return items

    def _template_arguments(self) -> list[str]:
        names = []
        if self._accept("<"):
            while (token := self._next()) != ">":
                names += [] if token == "," else [token]
        return names

    def _method(self, receiver: Code) -> Code:
        name, classes = self._next(), self._template_arguments()
        self._expect("(")
        arguments = self._list(")")
        if name == "getType" and len(classes) == 1:
            return self._construct(classes[0], arguments)
        if name == "hasTrait" and list(map(plain_name, classes)) == ["ValueSemantics"]:
            return Code(f"isinstance({receiver.text}, ir.VectorType | ir.TensorType)")
        if receiver.getters is not None and name in receiver.getters:
            return Code(f"{receiver.text}.{receiver.getters[name]}")
        template = _METHODS.get(f"{name}/{len(arguments)}")
        if template is None or classes or (receiver.getters is not None and name != "getContext"):
            raise self._refusal()
        return Code(template.format(receiver.text, *arguments))

    def _primary(self) -> Code:
        token = self._next()
        if token == "(":
            code = self._binary()
            self._expect(")")
            return code
        if token == "{":
            items = self._list("}")
            return Code(f"({', '.join(items)}{',' * (len(items) == 1)})")
        if token == "[":
            return self._lambda()
        if token in self._variables:
            return Code(self._variables[token])
        if re.fullmatch(r'0|[1-9][0-9]*|".*"', token):
            return Code(token if token.isdigit() else repr(token[1:-1]))
        return Code("ir.DYNAMIC") if plain_name(token) == "ShapedType::kDynamic" else self._call(token)

    def _lambda(self) -> Code:
        self._accept("&")
        self._expect("]", "(")
        name = ""
        while (token := self._next()) != ")":
            name = token
        variable = self._variables[name] = f"item{len(self._tokens)}"
        self._expect("{", "return")
        body = self._binary().text
        self._expect(";", "}")
        return Code(f"lambda {variable}: {body}")

    def _call(self, written: str) -> Code:
        name, classes = plain_name(written), self._template_arguments()
        self._expect("(")
        arguments = self._list(")")
        if name == "equal_to":
            self._expect("(")
            name, arguments = "equal_to()", self._list(")")
        if name in ("isa", "isa_and_nonnull", "isa_and_present") and len(arguments) == 1 and classes:
            tests = [self._test(cls, arguments[0]) for cls in classes]
            return Code(tests[0] if len(tests) == 1 else f"({' or '.join(tests)})")
        if name == "cast" and len(arguments) == len(classes) == 1:
            own = self._find(classes[0])
            is_built_in = own is None and plain_name(classes[0]) in (*CLASSES, *_TESTS)
            return Code(arguments[0], None if is_built_in else (own and own.getters) or {})
        if template := _FUNCTIONS.get(f"{name}/{len(arguments)}"):
            return Code(template.format(*arguments))
        if name.endswith("::get"):
            cls = written.removesuffix("::get")
            if arguments[:1] == ["None"]:  # the context
                return self._construct(cls, arguments[1:])
            if (own := self._find(cls)) is not None and own.needs_no_context:
                return self._construct(cls, arguments)
        raise self._refusal()

    def _construct(self, cls: str, arguments: list[str]) -> Code:
        own, name = self._find(cls), plain_name(cls)
        if own is not None and own.getters is not None and len(arguments) == len(own.getters):
            return Code(f"{own.name}({', '.join(arguments)})")
        if own is None and not arguments and (float_name(name) or name in ("NoneType", "IndexType")):
            return Code(f"ir.FloatType({float_name(name)!r})" if float_name(name) else f"ir.{name}()")
        raise self._refusal()

    def _test(self, cls: str, subject: str) -> str:
        name = plain_name(cls)
        if (own := self._find(cls)) is not None:
            return f"isinstance({subject}, {own.name})" if own.name else f"ods.is_named({subject}, {own.text_name!r})"
        if name in CLASSES:
            return f"isinstance({subject}, {CLASSES[name]})"
        if name in _TESTS:
            return _TESTS[name].format(subject)
        if float_name(name):
            return f"ods.is_float({subject}, {float_name(name)!r})"
        raise self._refusal()
