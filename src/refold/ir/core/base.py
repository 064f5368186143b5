"""The roots of all types and attributes, through which dialects declare their own."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from refold.ir.core.dialect import QualifiedName, require_qualified
from refold.ir.core.interned import Interned
from refold.ir.support import services


class Parametric(Interned):
    """What types and attributes share: a name, parameters and a syntax."""

    qualified_name: ClassVar[QualifiedName | None] = None
    assembly_format: ClassVar[str | None] = None
    custom_directives: ClassVar[tuple[Any, ...]] = ()

    def __init_subclass__(
        cls, name: QualifiedName | None = None, syntax: str | None = None, custom: Sequence[Any] = ()
    ) -> None:
        require_qualified(name, cls)
        super().__init_subclass__()
        cls.qualified_name = name
        cls.custom_directives = (*cls.custom_directives, *custom)
        if syntax is not None:
            cls.assembly_format = syntax
        if name is not None and hasattr(cls, "require_methods"):  # it inherits an interface
            cls.require_methods()
        if name is not None and issubclass(cls, Type):
            name.declare(name.dialect.types, name.mnemonic, cls)
        elif name is not None and issubclass(cls, Attribute):
            name.declare(name.dialect.attributes, name.mnemonic, cls)

    @classmethod
    def parse(cls, p: Any) -> Self:
        """Read what follows the mnemonic from an `AttributeParser`. With `print`, this is for what `syntax` cannot."""
        parsed: Self = services.parse_parameters(cls, p)
        return parsed

    def print(self, p: Any) -> None:
        """Write what follows the mnemonic to an `AttributePrinter`."""
        services.print_parameters(self, p)

    @classmethod
    def parameter_key(cls, name: str) -> str:
        """How `struct(...)` in the syntax spells the parameter `name`."""
        return name

    def alias_name(self) -> str | None:
        """The stem of the alias under which this is printed at the top of a file, if it has one."""
        return None

    def __str__(self) -> str:
        return services.to_text(self)


class Type(Parametric):
    """The type of a value. A subclass with an integer `width` can have `Bits` semantics."""


class Attribute(Parametric):
    """Constant data. A typed attribute keeps its type in a field named `type`."""

    is_poison: ClassVar[bool] = False
    type_follows: ClassVar[bool] = False
    """Whether text has the field `type` after the attribute, as `: type`, unless it is `none`."""


def type_of(attribute: Attribute) -> Type | None:
    """The type of a typed attribute."""
    found = getattr(attribute, "type", None)
    return found if isinstance(found, Type) else None


if TYPE_CHECKING:
    import typing_extensions

    T_co = typing_extensions.TypeVar("T_co", bound=Type, covariant=True, default=Type)
else:
    T_co = TypeVar("T_co", covariant=True)
