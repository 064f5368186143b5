"""Everything that the core knows about one kind of op."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any, Final, final

from mypy_extensions import i64

from refold.ir.core.base import Attribute, Type
from refold.ir.core.dialect import Dialect, find_dialect
from refold.ir.core.locations import UNKNOWN_LOCATION, Location
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Use, Value

if TYPE_CHECKING:
    from refold.ir.definitions.fields import (
        Field,
        OperandField,
        PropertyField,
        RegionField,
        ResultField,
        SuccessorField,
    )

Hook = Callable[..., Any]

_serials: Final = count()


@final
class OpDefinition:
    """Filled in from an `Op` subclass. An unregistered op has one with a name and little else."""

    def __init__(self, name: str, dialect: Dialect | None, cls: type[Operation]) -> None:
        self.name = name
        self.serial = next(_serials)
        self.prefix, _, mnemonic = name.partition(".")
        self.short_name = name if "." in mnemonic else mnemonic  # where its dialect is the default
        self.dialect = dialect
        self.cls = cls
        self._new: Hook = cls.__new__
        self.is_registered = False

        self.fields: list[Field] = []
        self.fields_by_name: dict[str, Field] = {}
        self.operand_fields: list[OperandField] = []
        self.result_fields: list[ResultField] = []
        self.region_fields: list[RegionField] = []
        self.successor_fields: list[SuccessorField] = []
        self.property_fields: list[PropertyField] = []
        self.property_indices: dict[str, int] = {}
        self.default_properties: tuple[Attribute | None, ...] = ()
        self.positional_fields: list[Field] = []
        self.fixed_type_fields: list[Field] = []
        self.default_arguments: list[Any] = []  # for each field
        self.blank: list[Any] = []  # a None for each field, to copy

        # Relations between the types of fields, by field number.
        self.same_types: list[list[int]] = []
        self.derived_types: list[tuple[int, int, Callable[[Any], Any]]] = []

        self.traits: set[object] = set()
        self.is_terminator = False
        self.needs_terminators = False
        self.has_single_blocks = False
        self.has_graph_regions = True
        self.is_isolated = False
        self.is_symbol = False
        self.has_plain_syntax = False
        self.is_symbol_table = False
        self.is_constant = False
        self.is_commutative = False
        self.is_idempotent = False
        self.is_involution = False
        self.folds_poison = False
        self.is_speculatable = False
        self.implicit_terminator: Callable[[], Operation] | None = None
        self.default_dialect = ""

        self.has_known_effects = False
        self.has_recursive_effects = False
        self.has_plain_effects = False
        self.effects_hook: Hook | None = None
        self.declared_effects: list[tuple[str, Field | None]] = []

        self.signature_checks: list[Hook] = []
        self.checks: list[Hook] = []
        self.symbol_checks: list[Hook] = []
        self.infer_hook: Hook | None = None
        self.fold_hook: Hook | None = None
        self.semantics_hook: Hook | None = None
        self.parse_hook: Hook | None = None
        self.print_hook: Hook | None = None
        self.result_names_hook: Hook | None = None
        self.argument_names_hook: Hook | None = None

        self.syntax: str | None = None
        self.custom_directives: dict[str, Any] = {}
        self.declared_at: Location = UNKNOWN_LOCATION

        # What the layers above compile on first use.
        self.format: object = None
        self.folding: object = None
        self.kind_bit: i64 = 0

    def __repr__(self) -> str:
        return f"OpDefinition({self.name!r})"

    def allocate(self, location: Location) -> Operation:
        """An op of this kind with no operands, results or regions yet."""
        op: Operation = self._new(self.cls)
        Operation.__init__(op, self, location)
        return op

    def create(
        self,
        operands: Sequence[Value] = (),
        result_types: Sequence[Type] = (),
        regions: Sequence[Region] = (),
        successors: Sequence[Block] = (),
        location: Location = UNKNOWN_LOCATION,
    ) -> Operation:
        """An op of this kind from flat lists. Properties, segment sizes among them, are set afterwards."""
        op = self.allocate(location)
        attach_operands(op, list(operands))
        attach_results(op, list(result_types))
        if regions:
            op.set_regions(regions)
        if successors:
            op.set_successors(successors)
        return op


def attach_operands(op: Operation, operands: list[Value]) -> None:
    if len(operands) == 2:
        op.uses = (Use(operands[0], op, 0), Use(operands[1], op, 1))
    elif len(operands) == 1:
        op.uses = (Use(operands[0], op, 0),)
    elif operands:
        op.uses = tuple([Use(value, op, index) for index, value in enumerate(operands)])


def attach_results(op: Operation, result_types: list[Type]) -> None:
    if len(result_types) == 1:
        op.results = (Value(result_types[0], op, 0),)
    elif result_types:
        op.results = tuple([Value(type_, op, index) for index, type_ in enumerate(result_types)])


_MAX_UNREGISTERED: Final = 4096
_unregistered: Final[dict[str, OpDefinition]] = {}


def find_definition(name: str) -> OpDefinition | None:
    """The registered op `dialect.mnemonic`."""
    dialect = find_dialect(name.partition(".")[0])
    found: OpDefinition | None = None if dialect is None else dialect.find_op(name)
    return found


def unregistered_definition(name: str) -> OpDefinition:
    """Such an op has one property: the attribute between `<` and `>` in its generic form."""
    definition = _unregistered.get(name)
    if definition is None:
        if len(_unregistered) >= _MAX_UNREGISTERED:  # ops keep theirs; only their likeness to later ops is lost
            _unregistered.clear()
        definition = OpDefinition(name, None, Operation)
        definition.default_properties = (None,)
        definition = _unregistered.setdefault(name, definition)
    return definition
