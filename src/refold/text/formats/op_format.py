"""Compiling an op's `syntax`, and reading and writing the op by it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, final

from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.locations import Location
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value
from refold.ir.definitions.assembly import property_type, result_types, solve_types
from refold.ir.definitions.definition import OpDefinition, attach_operands, attach_results
from refold.ir.definitions.fields import (
    GROUPED,
    OPTIONAL,
    SINGLE,
    Field,
    OperandField,
    PropertyField,
    RegionField,
    ResultField,
    SuccessorField,
    sizes_attribute,
)
from refold.ir.definitions.properties import UnitCodec
from refold.text.formats.format_syntax import GROUP, LITERAL, VARIABLE, Node, Spacing, read_format
from refold.text.formats.op_elements import (
    AllOperands,
    AttrDict,
    Clauses,
    Custom,
    Element,
    FunctionalType,
    Group,
    Literal,
    OperandVariable,
    Parsed,
    PropDict,
    PropertyVariable,
    RegionVariable,
    SuccessorVariable,
    Types,
    Variable,
)

if TYPE_CHECKING:
    from refold.text.read.parser import Parser
    from refold.text.write.printer import Printer


@final
class OpFormat:
    """`spelled` has the fields of variable length whose types the syntax gives, and so are empty if it gives none.

    If it `is_plain`, no hand-written code sees the op's operands, so its text and its signature decide each other.
    """

    def __init__(self, definition: OpDefinition, elements: list[Element], spelled: list[Field], is_plain: bool) -> None:
        self.definition = definition
        self.elements = elements
        self.spelled = spelled
        self.is_plain = is_plain
        self.typed_properties = [field for field in definition.property_fields if field.has_related_type]

    def print(self, p: Printer, op: Operation) -> None:
        for element in self.elements:
            element.print(p, op)

    def parse(self, p: Parser, location: Location) -> Operation:
        definition = self.definition
        op = definition.allocate(location)
        parsed = Parsed(op)
        for element in self.elements:
            element.parse(p, parsed)
        types = parsed.types
        for field in self.spelled:
            if types[field.number] is None:
                types[field.number] = []
        for typed in self.typed_properties:
            types[typed.number] = property_type(op.properties[typed.position])
            if types[typed.number] is None and typed.arity == SINGLE:
                raise op.error(f"requires a typed attribute '{typed.text_name}'")
        solve_types(definition, types)
        if definition.operand_fields:
            attach_operands(op, self._operands(p, parsed))
        if definition.region_fields or definition.successor_fields:
            self._add_control_flow(parsed)
        attach_results(op, result_types(op, types))
        return op

    def _operands(self, p: Parser, parsed: Parsed) -> list[Value]:
        operands: list[Value] = []
        fields = self.definition.operand_fields
        sizes: list[int] | None = [] if fields[0].sizes_property >= 0 else None
        for field in fields:
            written, types, before = parsed.items[field.number], parsed.types[field.number], len(operands)
            if field.arity == SINGLE:
                if types is None:
                    raise ValueError(f"does not give the type of '{field.name}'")
                operands.append(p.resolve(written, types))
            else:
                references = written if isinstance(written, list) else [] if written is None else [written]
                if field.arity == GROUPED:
                    group_sizes = sizes_attribute([len(group) for group in references])
                    parsed.op.set_property(field.group_sizes_property, group_sizes)
                    references = [reference for group in references for reference in group]
                elif field in self.spelled and not isinstance(types, list):
                    types = [types]
                operands.extend(p.resolve_all(references, [] if types is None else types))
            if sizes is not None:
                sizes.append(len(operands) - before)
        if sizes is not None:
            parsed.op.set_property(fields[0].sizes_property, sizes_attribute(sizes))
        return operands

    def _add_control_flow(self, parsed: Parsed) -> None:
        regions: list[Region] = []
        for region_field in self.definition.region_fields:
            written = parsed.items[region_field.number]
            regions.extend([written or Region()] if region_field.arity == SINGLE else written or [])
        successors: list[Block] = []
        for field in self.definition.successor_fields:
            written = parsed.items[field.number]
            successors.extend([written] if field.arity == SINGLE else written or [])
        parsed.op.set_regions(regions)
        parsed.op.set_successors(successors)


def format_of(definition: OpDefinition) -> OpFormat:
    compiled = definition.format
    if isinstance(compiled, OpFormat):
        return compiled
    try:
        definition.format = _Compiler(definition).compile()
    except ValueError as error:
        raise DiagnosticError(definition.declared_at, f"in the syntax of '{definition.name}': {error}") from None
    return format_of(definition)


@final
class _Compiler:
    def __init__(self, definition: OpDefinition) -> None:
        self.definition = definition
        self.spacing = Spacing(True)
        self.shown = {field.name for field in definition.property_fields if field.is_hidden}
        self.elided = self.shown  # by attr-dict; all properties once there is a prop-dict
        self.placed: set[Field] = set()
        self.typed: set[Field] = set()
        self.dictionary: AttrDict | None = None
        self.is_optional = False
        self.is_plain = True

    def compile(self) -> OpFormat:
        definition = self.definition
        elements = self.sequence(read_format(definition.syntax or ""))
        if self.dictionary is None:
            raise ValueError("'attr-dict' is missing")
        self.dictionary.shown = self.elided
        for field in definition.fields:
            if field not in self.placed and not isinstance(field, (ResultField, PropertyField)):
                raise ValueError(f"${field.name} is missing")
        self.check_types()
        spelled = [field for field in definition.fields if field in self.typed and field.arity != SINGLE]
        return OpFormat(definition, elements, spelled, self.is_plain or definition.has_plain_syntax)

    def check_types(self) -> None:
        definition = self.definition
        known = {f.number for f in definition.fields if f in self.typed or f.fixed_type or isinstance(f, PropertyField)}
        for _ in range(2):
            known |= {number for group in definition.same_types if known.intersection(group) for number in group}
            known |= {target for target, source, _ in definition.derived_types if source in known}
        for field in definition.fields:
            needs_type = isinstance(field, OperandField) or (
                isinstance(field, ResultField) and not definition.infer_hook
            )
            if needs_type and field.number not in known:
                raise ValueError(f"the type of ${field.name} is neither written nor implied; add type(${field.name})")

    def sequence(self, nodes: list[Node]) -> list[Element]:
        return [self.element(node) for node in nodes]

    def element(self, node: Node) -> Element:
        if node.kind == LITERAL:
            return Literal(node.text, self.spacing.literal(node.text))
        if node.kind == GROUP:
            return self.group(node.lists[0], node.lists[1], False)
        if node.kind == "oilist":
            return Clauses([self.group(clause, [], True) for clause in node.lists])
        if node.kind in ("attr-dict", "attr-dict-with-keyword"):
            self.spacing.after_punctuation = False
            self.dictionary = AttrDict(self.definition, node.kind != "attr-dict", self.shown)
            return self.dictionary
        if node.kind == "prop-dict":
            self.spacing.after_punctuation = False
            self.elided = {field.name for field in self.definition.property_fields}
            return PropDict(self.shown)
        if node.kind == "functional-type" and len(node.arguments) == 2:
            inputs, results = [self.types(argument, "", True) for argument in node.arguments]
            return FunctionalType(inputs, results, self.spacing.element())
        if node.kind == "custom":
            return self.custom(node)
        return self.variable(node, "" if self.is_unit(node) else self.spacing.element(), False)

    def group(self, first: list[Node], second: list[Node], is_clause: bool) -> Group:
        outer = self.is_optional
        self.is_optional = True
        elements = self.sequence(first + second)
        self.is_optional = outer
        nodes = first + second
        anchors = [e for e, node in zip(elements, nodes, strict=True) if is_clause or node.has_anchor()]
        inverted = any(node.has_anchor() for node in second)
        return Group(elements[: len(first)], elements[len(first) :], anchors, inverted)

    def custom(self, node: Node) -> Element:
        directive = self.definition.custom_directives.get(node.text)
        if directive is None:
            raise ValueError(f"custom<{node.text}> is not among the op's custom=[...]")
        arguments, references = [], []
        for argument in node.arguments:
            is_reference = argument.kind == "ref"
            arguments.append(self.variable(argument.arguments[0] if is_reference else argument, "", False))
            if is_reference:
                references.append(arguments[-1])
        self.is_plain = self.is_plain and all(isinstance(item, (Types, PropertyVariable)) for item in arguments)
        return Custom(directive, arguments, references, self.spacing.element())

    def field(self, node: Node) -> Field:
        if node.kind != VARIABLE:
            raise ValueError(f"'{node.kind}' cannot stand here")
        if node.text not in self.definition.fields_by_name:
            raise ValueError(f"${node.text} is not a field")
        return self.definition.fields_by_name[node.text]

    def is_unit(self, node: Node) -> bool:
        field = self.field(node) if node.kind == VARIABLE else None
        return isinstance(field, PropertyField) and isinstance(field.codec, UnitCodec)

    def variable(self, node: Node, space: str, is_qualified: bool) -> Variable:
        if node.kind in ("qualified", "type") and len(node.arguments) == 1:
            inner = node.arguments[0]
            return (
                self.variable(inner, space, True)
                if node.kind == "qualified"
                else self.types(inner, space, is_qualified)
            )
        if node.kind == "operands":
            self.placed.update(self.definition.operand_fields)
            return AllOperands(self.definition.operand_fields, space)
        field = self.field(node)
        self.placed.add(field)
        if isinstance(field, PropertyField):
            self.shown.add(field.name)
            variable = PropertyVariable(field, space, is_qualified, self.is_unit(node))
            variable.is_optional = field.arity == OPTIONAL and not self.is_optional
            return variable
        if isinstance(field, OperandField):
            return OperandVariable(field, space)
        if isinstance(field, RegionField):
            return RegionVariable(field, space)
        if isinstance(field, SuccessorField):
            return SuccessorVariable(field, space)
        raise ValueError(f"the result ${field.name} can only stand in type(...)")

    def types(self, node: Node, space: str, is_qualified: bool) -> Types:
        is_whole = node.kind in ("operands", "results")
        fields: list[Any] = [] if is_whole else [self.field(node)]
        if is_whole:
            fields.extend(self.definition.operand_fields if node.kind == "operands" else self.definition.result_fields)
        elif not isinstance(fields[0], (OperandField, ResultField)):
            raise ValueError(f"${node.text} has no type")
        self.typed.update(fields)
        constraint = None if is_whole or is_qualified else fields[0].constraint
        return Types(fields, is_whole, space, None if constraint is None else constraint.type_class)
