"""Traits: facts about an op that the verifier checks and passes rely on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mypy_extensions import mypyc_attr

from refold.ir.builtin.shaped import ShapedType, TensorType, VectorType, compatible_shapes, element_type
from refold.ir.core.base import Type
from refold.ir.core.operation import Operation
from refold.ir.definitions.definition import OpDefinition
from refold.ir.definitions.fields import Field

Check = Callable[[Any], None]


@mypyc_attr(allow_interpreted_subclasses=True)
class Trait:
    """`verify_signature` and `verify` raise for a bad op, as the methods of `Op` with those names do."""

    def __init__(
        self,
        name: str,
        *,
        verify_signature: Check | None = None,
        verify: Check | None = None,
        implies: Sequence[Trait] = (),
    ) -> None:
        self.name = name
        self.verify_signature = verify_signature
        self.verify = verify
        self.implies = implies

    def apply(self, definition: OpDefinition) -> None:
        """Record the trait in the definition of an op that has it."""
        for implied in self.implies:
            if implied not in definition.traits:
                implied.apply(definition)
        definition.traits.add(self)
        if self.verify_signature:
            definition.signature_checks.append(self.verify_signature)
        if self.verify:
            definition.checks.append(self.verify)
        self.configure(definition)

    def configure(self, definition: OpDefinition) -> None:
        """What a subclass changes in the definition."""

    def __repr__(self) -> str:
        return self.name


class _Setting(Trait):
    """A trait that the compiled core reads from attributes of the definition."""

    def __init__(self, name: str, *implies: Trait, **settings: object) -> None:
        super().__init__(name, implies=implies)
        self.settings = settings

    def configure(self, definition: OpDefinition) -> None:
        for name, value in self.settings.items():
            setattr(definition, name, value)


def _field(definition: OpDefinition, name: str) -> Field:
    if name not in definition.fields_by_name:
        raise TypeError(f"a trait of {definition.cls.__name__} names '{name}', which is not one of its fields")
    return definition.fields_by_name[name]


# Structure

Terminator: Trait = _Setting("Terminator", is_terminator=True)
"""The op is the last of its block."""
ReturnLike: Trait = _Setting("ReturnLike", Terminator)
"""A terminator that hands its operands to the op around it."""
SingleBlock: Trait = _Setting("SingleBlock", has_single_blocks=True)
"""Each region has at most one block."""
NoTerminator: Trait = _Setting("NoTerminator", needs_terminators=False)
"""The op's blocks need not end in a terminator."""
GraphRegions: Trait = _Setting("GraphRegions", has_graph_regions=True)
"""In the op's regions, a value may be used before it is defined."""
IsolatedFromAbove: Trait = _Setting("IsolatedFromAbove", is_isolated=True)
"""The op's regions use no value from outside, so passes can run on it."""
SymbolTable: Trait = _Setting("SymbolTable", is_symbol_table=True)
"""The symbols directly inside the op have distinct names, and can be looked up."""
DefinesSymbol: Trait = _Setting("DefinesSymbol", is_symbol=True)
QualifiesRegions: Trait = Trait("QualifiesRegions")
"""The op changes what the ops in its regions do, so they do not equal their likes outside."""
AllocationScope = Trait("AllocationScope")
"""Memory on the stack that is allocated in the op's regions ends when control leaves them."""
AffineScope = Trait("AffineScope")
"""Values defined directly in the op's regions are valid affine symbols."""
PlainSyntax: Trait = _Setting("PlainSyntax", has_plain_syntax=True)
"""The op's hand-written syntax shows nothing but its operands, types and attributes, so equal ops can share text."""
SameVariadicSize = Trait("SameVariadicSize")
"""The op's fields of variable length are all equally long, so no property stores their sizes."""


def _verify_no_region_arguments(op: Operation) -> None:
    for number, region in enumerate(op.regions):
        if region.arguments:
            raise op.error(f"region {f'#{number} ' * (len(op.regions) > 1)}should have no arguments")


NoRegionArguments = Trait("NoRegionArguments", verify=_verify_no_region_arguments)
"""The op's regions have no arguments."""


class DefaultDialect(_Setting):
    """Ops of this dialect drop its name inside the op's regions."""

    def __init__(self, name: str) -> None:
        super().__init__(f"DefaultDialect({name})", default_dialect=name)


class HasParent(Trait):
    """The op sits directly in one of the named ops."""

    def __init__(self, *names: str) -> None:
        super().__init__(f"HasParent({', '.join(names)})")
        self.names = names
        self.verify = self._verify

    def _verify(self, op: Operation) -> None:
        parent = op.parent_op
        if parent is None or parent.name not in self.names:
            raise op.error(f"expects parent op {'to be one of ' * (len(self.names) > 1)}'{', '.join(self.names)}'")


class ImplicitTerminator(_Setting):
    """Each region is empty or one block that ends in `terminator`, which syntax may omit when it has no operands.

    `make` builds the omitted op, if its constructor needs arguments.
    """

    def __init__(self, terminator: type[Operation], make: Callable[[], Operation] | None = None) -> None:
        super().__init__(
            f"ImplicitTerminator({terminator.__name__})", SingleBlock, implicit_terminator=make or terminator
        )
        self.terminator: Any = terminator
        self.verify = self._verify

    def _verify(self, op: Operation) -> None:
        for region in op.regions:
            if not region.is_empty and not isinstance(last := region.entry.terminator, self.terminator):
                raise op.error(
                    f"expects regions to end with '{self.terminator.op_definition.name}', found '{last.name}'"
                )


# Effects

NoMemoryEffect: Trait = _Setting("NoMemoryEffect", has_known_effects=True)
"""The op touches no memory, so it can be merged with its like, or erased if it is unused."""
Speculatable: Trait = _Setting("Speculatable", is_speculatable=True)
"""The op may run where it would not have: it ends, and has no undefined behaviour."""
Pure: Trait = _Setting("Pure", NoMemoryEffect, Speculatable)
"""`NoMemoryEffect` and `Speculatable`."""
RecursiveEffects: Trait = _Setting("RecursiveEffects", has_known_effects=True, has_recursive_effects=True)
"""The op has the effects of the ops in its regions."""
PlainEffects: Trait = _Setting("PlainEffects", has_plain_effects=True)
"""The kinds of effects that `effects` gives depend only on the op's properties and types, so equal ops share them."""


class _HasEffect(Trait):
    """An effect on the memory behind an operand or result field, or on any memory."""

    def __init__(self, kind: str, field: str | None) -> None:
        super().__init__(f"{type(self).__name__}({field or ''})")
        self.kind = kind
        self.field = field

    def configure(self, definition: OpDefinition) -> None:
        definition.has_known_effects = True
        definition.declared_effects.append((self.kind, _field(definition, self.field) if self.field else None))


class Reads(_HasEffect):
    """The op reads the memory behind an operand, or any memory."""

    def __init__(self, field: str | None = None) -> None:
        super().__init__("read", field)


class Writes(_HasEffect):
    """The op writes the memory behind an operand, or any memory."""

    def __init__(self, field: str | None = None) -> None:
        super().__init__("write", field)


class Allocates(_HasEffect):
    """The op allocates the memory behind a result."""

    def __init__(self, field: str | None = None) -> None:
        super().__init__("allocate", field)


class Frees(_HasEffect):
    """The op frees the memory behind an operand."""

    def __init__(self, field: str | None = None) -> None:
        super().__init__("free", field)


# Algebra

ConstantLike: Trait = _Setting("ConstantLike", is_constant=True)
"""The op's result is its first property, or what its `fold` returns."""
Commutative: Trait = _Setting("Commutative", is_commutative=True)
"""The order of the operands does not matter. Constants move to the right, and rules match either way."""
Idempotent: Trait = _Setting("Idempotent", is_idempotent=True)
"""`f(f(x))` is `f(x)`, or `f(x, x)` is `x`."""
Involution: Trait = _Setting("Involution", is_involution=True)
"""`f(f(x))` is `x`."""
FoldsPoison: Trait = _Setting("FoldsPoison", folds_poison=True)
"""A poison operand makes the results poison, and the op folds to that."""


# Types


class TypesMatch(Trait):
    """The named fields have one type; with no names, all operands and results do. Any one of them implies the rest."""

    def __init__(self, *fields: str) -> None:
        super().__init__(f"TypesMatch({', '.join(fields)})" if fields else "SameType")
        self.fields = fields

    def configure(self, definition: OpDefinition) -> None:
        fields = [_field(definition, name) for name in self.fields]
        fields = fields or [*definition.operand_fields, *definition.result_fields]
        definition.same_types.append([field.number for field in fields])


SameType: Trait = TypesMatch()
"""All operands and results have one type."""


class TypeFrom(Trait):
    """The type of `target` is `derive` of the type of `source`. A field of variable length has a list of types."""

    def __init__(self, target: str, source: str, derive: Callable[[Any], Type | list[Type]] = lambda t: t) -> None:
        super().__init__(f"TypeFrom({target}, {source})")
        self.target, self.source, self.derive = target, source, derive

    def configure(self, definition: OpDefinition) -> None:
        target, source = _field(definition, self.target), _field(definition, self.source)
        definition.derived_types.append((target.number, source.number, self.derive))


def _verify_same_shape(op: Operation) -> None:
    types = (*op.operand_types, *op.result_types)
    scalable = {t.scalable for t in types if isinstance(t, VectorType)}
    if len(scalable) > 1 or not all(compatible_shapes(a, b) for a in set(types) for b in set(types)):
        raise op.error("requires the same shape for all operands and results")


def _verify_same_element_type(op: Operation) -> None:
    if len({element_type(t) for t in (*op.operand_types, *op.result_types)}) > 1:
        raise op.error("requires the same element type for all operands and results")


def _verify_elementwise(op: Operation) -> None:
    operands = [t for t in op.operand_types if isinstance(t, (VectorType, TensorType))]
    results = [t for t in op.result_types if isinstance(t, (VectorType, TensorType))]
    if not operands and not results:
        return
    if results and not operands:
        raise op.error("if a result is non-scalar, then at least one operand must be non-scalar")
    if operands and len(results) != len(op.results):
        raise op.error("if an operand is non-scalar, then all results must be non-scalar")
    shaped: set[ShapedType] = {*operands, *results}
    kinds = {(type(t), getattr(t, "scalable", None)) for t in shaped}
    if len(kinds) > 1 or not all(compatible_shapes(a, b) for a in shaped for b in shaped):
        raise op.error("all non-scalar operands/results must have the same shape and base type")


SameShape = Trait("SameShape", verify_signature=_verify_same_shape)
"""All operands and results have shapes that could be equal."""
SameElementType = Trait("SameElementType", verify_signature=_verify_same_element_type)
"""All operands and results have one element type."""
Elementwise = Trait("Elementwise", verify_signature=_verify_elementwise)
"""On vectors and tensors, the op does to each element what it does to scalars."""
