"""What a dialect writes to declare an op: the base classes, and the annotations and defaults of fields."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from types import GenericAlias
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, Self, TypeAlias, TypeVar, dataclass_transform

from refold.ir.core.base import Attribute, T_co, Type
from refold.ir.core.dialect import QualifiedName, require_qualified
from refold.ir.core.operation import Operation, Region
from refold.ir.core.values import Value, ValueSource
from refold.ir.declare.declaration import RESERVED, FieldOptions, declare
from refold.ir.declare.interface import Interface
from refold.ir.declare.traits import Trait
from refold.ir.definitions.assembly import construct
from refold.ir.definitions.definition import OpDefinition
from refold.ir.definitions.fields import GROUPED, OPTIONAL, REQUIRED, SINGLE, VARIADIC, OperandField, ResultField
from refold.ir.queries.effects import Effect
from refold.ir.queries.symbols import SymbolTables
from refold.ir.support.constructors import NO_DEFAULT, Parameter, ShownSignature
from refold.ir.support.misuse import warn_of_misuse

Folded: TypeAlias = "Value | Attribute | Sequence[Value | Attribute] | Operation | None"
"""What `fold` returns: a value or a constant for each result, the op after a change in place, or None."""

Read = TypeVar("Read")
Given = TypeVar("Given")

_set = object.__setattr__


if TYPE_CHECKING:

    class _Accessor(Generic[Read, Given]):
        """Tells type checkers what a field reads as and what it takes. At run time a property stands in its place."""

        def __get__(self, op: Operation | None, owner: object = None) -> Read: ...
        def __set__(self, op: Operation, value: Given) -> None: ...

else:

    class _Accessor:
        def __class_getitem__(cls, arguments):
            """`Generic` would compile the quoted arguments, which slows start-up."""
            return cls if cls is _Accessor else GenericAlias(cls, arguments)


class Operand(_Accessor["Value[T_co]", "ValueLike"], Generic[T_co]):
    """Reads as a value; the constructor takes a value, or an op with one result."""

    field_kind = OperandField, SINGLE


class OptionalOperand(_Accessor["Value[T_co] | None", "ValueLike | None"], Generic[T_co]):
    """An operand, or None."""

    field_kind = OperandField, OPTIONAL


class Operands(_Accessor["Sequence[Value[T_co]]", Sequence["ValueLike"]], Generic[T_co]):
    """Any number of operands."""

    field_kind = OperandField, VARIADIC


class OperandGroups(_Accessor["Sequence[Sequence[Value[T_co]]]", Sequence[Sequence["ValueLike"]]], Generic[T_co]):
    """Lists of operands. `field(name=...)` names the property that holds their sizes."""

    field_kind = OperandField, GROUPED


class Result(_Accessor["Value[T_co]", Type], Generic[T_co]):
    """Reads as a value; the constructor takes its type, unless it is `inferred()`."""

    field_kind = ResultField, SINGLE


class OptionalResult(_Accessor["Value[T_co] | None", Type | None], Generic[T_co]):
    """A result, or None."""

    field_kind = ResultField, OPTIONAL


class Results(_Accessor["Sequence[Value[T_co]]", Sequence[Type]], Generic[T_co]):
    """Any number of results; the constructor takes their types."""

    field_kind = ResultField, VARIADIC


def inferred(*, init: Literal[False] = False) -> Any:
    """Marks a result whose type follows from traits, its constraint or `infer_types`."""
    return FieldOptions(in_constructor=init)


def field(
    *,
    default: Any = REQUIRED,
    default_factory: Callable[[], Region] | None = None,
    name: str | None = None,
    stored: bool = True,
    kw_only: bool = False,
) -> Any:
    """Options of a field.

    `name` is a property's name in text. With `stored=False`, a property that has its default is absent from the
    generic form. `default_factory` is for a region, as each op needs its own.
    """
    return FieldOptions(default_factory or default, name, stored, kw_only)


def _constructor_parameters(cls: Any) -> list[Parameter]:
    fields = cls.op_definition.fields if hasattr(cls, "op_definition") else []
    return [
        Parameter(field.name, NO_DEFAULT if field.default is REQUIRED else field.default, field.keyword_only)
        for field in fields
        if field.in_constructor
    ]


@dataclass_transform(eq_default=False, field_specifiers=(inferred, field))
class Op(Operation):
    """The base of declared ops. Annotated fields give the constructor, accessors, verifier and syntax.

    A subclass without a `name` is abstract: it passes on its fields, traits, syntax and methods.
    A field whose name every op already has, such as `name`, is read and assigned as `name_`.
    The methods below are hooks; the core calls only those that a subclass defines.
    """

    op_definition: ClassVar[OpDefinition]
    __signature__ = ShownSignature(_constructor_parameters)

    def __init_subclass__(
        cls,
        name: QualifiedName | None = None,
        traits: Sequence[Trait] = (),
        syntax: str | None = None,
        custom: Sequence[Any] = (),
    ) -> None:
        require_qualified(name, cls)
        declare(cls, Op, name, traits, syntax, custom)
        if name is not None and issubclass(cls, Interface):
            cls.require_methods()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        construct(self, self.op_definition, args, kwargs)

    if not TYPE_CHECKING:  # type checkers would take any name for granted

        def __setattr__(self, name, value):
            if not hasattr(type(self), name) and name not in RESERVED and name[:1] != "_" and name not in vars(self):
                fields = ", ".join(self.op_definition.fields_by_name)
                warn_of_misuse(
                    f"{self.op_definition.name} has no field '{name}', so the IR stays as it is; it has: {fields}"
                )
            _set(self, name, value)

    def verify_signature(self) -> None:
        """Raise `self.error(...)` for bad operand types, result types or properties, and look at nothing else.

        Ops with the same signature are checked once. Every class in the hierarchy has its own version called.
        """

    def verify(self) -> None:
        """Raise `self.error(...)` for any other fault. Every class in the hierarchy has its own version called.

        All ops have by now passed their declared checks and `verify_signature`, and the parent its `verify`.
        """

    def verify_symbols(self, symbols: SymbolTables) -> None:
        """Raise `self.error(...)` for a bad reference to a symbol."""

    def infer_types(self) -> Sequence[Type]:
        """The result types, from operands, properties and regions. Raise ValueError if there are none."""
        raise NotImplementedError

    def fold(self) -> Folded:
        """An existing value or a constant for each result, `self` after a change in place, or None.

        It creates no ops. Constant operands fold through `semantics` without this.
        """

    def effects(self) -> Iterable[Effect] | None:
        """Memory effects that traits cannot state; None if they are unknown."""

    def result_names(self) -> Sequence[str]:
        """Names for results in text, as in `%name`. An empty one joins the group of the result before it."""
        return ()

    def argument_names(self, region: Region) -> Sequence[str]:
        """Names in text for the arguments of a region's entry block."""
        return ()

    @classmethod
    def parse(cls, p: Any) -> Self:
        """Read what follows the op's name from a `Parser`. With `print`, this is for what `syntax` cannot say."""
        raise NotImplementedError

    def print(self, p: Any) -> None:
        """Write to a `Printer` what follows the op's name, from the first space on."""
        raise NotImplementedError


class Expr(Op):
    """An op with one result, usable wherever a value is."""

    @property
    def type(self) -> Type:
        return self.results[0].type


ValueLike: TypeAlias = Value | Expr | ValueSource
"""What an operand can be given as."""
