"""Declaring the ops of a schedule, each from one row of a table."""

import enum
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import refold.extend as ir
from refold.dialects.transform import directives
from refold.dialects.transform.base import AnyValueType, OpHandleType, ParameterType, ScheduleType, dialect

FUNCTIONAL = " attr-dict `:` functional-type(operands, results)"
ON_TARGET = "$target" + FUNCTIONAL
IN_PLACE = "$target attr-dict `:` type($target)"


class Step(ir.Op, custom=directives.ALL):
    """An op of a schedule. It may change or erase what the operands named in `consumed_fields` stand for."""

    consumed_fields: ClassVar[Sequence[str]] = ()

    if TYPE_CHECKING:  # the fields come from tables

        def __getattr__(self, name: str) -> Any: ...

    @property
    def consumed(self) -> list[ir.Value]:
        """The handles that may not be used after this op."""
        fields = self.definition.fields_by_name
        return [value for name in self.consumed_fields for value in fields[name].values(self)]


class _NamesItsResults(Step):
    def result_names(self) -> Sequence[str]:
        groups = [(field.name, len(field.values(self))) for field in self.definition.result_fields]
        return [name if number == 0 else "" for name, count in groups for number in range(count)]


def _of_kind(kinds: Any, description: str) -> Any:
    return Annotated[ScheduleType, ir.Constraint(description, lambda type_: isinstance(type_, kinds))]


_KINDS = {
    "": _of_kind(OpHandleType, "a handle to ops"),
    "value": _of_kind(AnyValueType, "a handle to values"),
    "param": _of_kind(ParameterType, "a parameter"),
    "any": _of_kind(ScheduleType, "a handle or a parameter"),
}
_OPERANDS: dict[str, Any] = {"": ir.Operand, "?": ir.OptionalOperand, "*": ir.Operands}
_RESULTS: dict[str, Any] = {"": ir.Result, "*": ir.Results}

Property = tuple[Any, ...]
"""An annotation, and a default unless the property is required."""

FLAG: Property = bool, False
SIZES: Property = tuple[int, ...], ir.field(default=(), stored=False)
SCALABLE: Property = tuple[bool, ...], ir.field(default=(), stored=False)
INTEGERS: Property = ir.I64List, ()
MAPPING: Property = ir.ArrayAttr | None, None
NO: Property = ir.BoolProperty, False
YES: Property = ir.BoolProperty, True
POSITIVE = Annotated[int, ir.IntegerCodec(ir.i64, "64-bit integer attribute that is positive", lambda n: n > 0)]


def optional(annotation: Any) -> Property:
    return annotation | None, None


def choice(name: str, spellings: str, first: int = 0) -> Any:
    """An enumeration that is stored as an `i32`."""
    members = {word.replace("-", "_"): word for word in spellings.split()}
    cls = enum.Enum(name, list(members), start=first, module=__name__)  # type: ignore[misc]
    return ir.enumeration(storage=ir.i32, spellings=members)(cls)


def step(
    name: str,
    doc: str,
    signature: str,
    syntax: str = ON_TARGET,
    /,
    *,
    named_results: bool = False,
    base: type[Step] = Step,
    traits: Sequence[ir.Trait] = (),
    regions: Mapping[str, Any] | None = None,
    **properties: Property,
) -> type[Step]:
    """Declare `transform.<name>`.

    `signature` is like `"!target sizes*:any -> tiled loops*"`. An entry is a handle to ops unless its kind follows a
    colon; `?` makes it optional and `*` variadic, and `!` marks an operand as consumed.
    """
    operands, _, results = (part.split() for part in signature.partition("->"))
    fields: dict[str, Any] = {}
    for entries, forms in (operands, _OPERANDS), (results, _RESULTS):
        for entry in entries:
            written, _, kind = entry.lstrip("!").partition(":")
            bare = written.rstrip("?*")
            fields[bare] = forms[written[len(bare) :]][_KINDS[kind]]
    fields |= {key: annotation for key, (annotation, *_) in properties.items()} | dict(regions or {})
    members = {key: stated[1] for key, stated in properties.items() if len(stated) > 1}
    consumed = [entry[1:].partition(":")[0].rstrip("?*") for entry in operands if entry.startswith("!")]
    members |= {"__doc__": doc, "consumed_fields": consumed}
    if sum("*" in entry or "?" in entry for entry in operands) > 1:
        names = list(fields)[: len(operands)]
        parts = ", ".join([*(f"ref(${name})" for name in names), *(f"type(${name})" for name in names)])
        syntax = syntax.replace("functional-type(operands, results)", f"custom<Signature>({parts}, type(results))")
    interfaces = [_NamesItsResults] if named_results else []
    return ir.declare(base, dialect / name, fields, members, interfaces=interfaces, syntax=syntax, traits=traits)
