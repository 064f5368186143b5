"""Symbols, functions and calls."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache

from refold.ir.builtin.attributes import ArrayAttr, SymbolRefAttr
from refold.ir.builtin.types import FunctionType
from refold.ir.core.base import Attribute
from refold.ir.core.dialect import find_dialect
from refold.ir.core.values import Value
from refold.ir.declare.interface import Interface
from refold.ir.declare.op import Op
from refold.ir.declare.traits import DefinesSymbol
from refold.ir.queries.symbols import symbol_name, symbol_visibility


class Symbol(Op, Interface, traits=[DefinesSymbol]):
    """An op named by its property `sym_name`, with an optional `sym_visibility`."""

    allows_public_declaration = False

    @property
    def is_declaration(self) -> bool:
        """Whether the symbol is defined elsewhere."""
        return False

    def verify(self) -> None:
        if symbol_name(self) is None:
            return
        visibility = symbol_visibility(self)
        if visibility not in ("public", "private", "nested"):
            raise self.error(
                f'visibility expected to be one of ["public", "private", "nested"], but got "{visibility}"'
            )
        if self.is_declaration and visibility == "public" and not self.allows_public_declaration:
            raise self.error("symbol declaration cannot have public visibility")
        parent = self.parent_op
        if parent is not None and parent.definition.is_registered and not parent.definition.is_symbol_table:
            raise self.error("symbol's parent must have the SymbolTable trait")


class Call(Op, Interface):
    """An op whose results are those of a callee."""

    @property
    @abstractmethod
    def call_target(self) -> SymbolRefAttr | Value:
        raise NotImplementedError

    @property
    @abstractmethod
    def call_arguments(self) -> Sequence[Value]:
        raise NotImplementedError


class Function(Symbol):
    """A symbol that can be called. Its one region is empty in a declaration.

    The optional properties `arg_attrs` and `res_attrs` hold a dictionary for each argument and result.
    """

    @property
    @abstractmethod
    def signature(self) -> FunctionType:
        raise NotImplementedError

    @property
    def is_declaration(self) -> bool:
        return self.regions[0].is_empty

    def verify(self) -> None:
        signature = self.signature
        for name, noun, types in (
            ("arg_attrs", "argument", signature.inputs),
            ("res_attrs", "result", signature.results),
        ):
            dictionaries = self.attribute(name)
            if not isinstance(dictionaries, ArrayAttr):
                continue
            if (count := len(dictionaries.elements)) != len(types):
                raise self.error(f"expects {len(types)} {noun} attribute dictionaries, but got {count}")
            by_prefix = _entries_by_prefix(dictionaries)
            if None in by_prefix:
                raise self.error(f"{noun}s may only have dialect attributes")
            for prefix, entries in by_prefix.items() if name == "arg_attrs" else ():
                dialect = find_dialect(prefix or "")
                if dialect is not None and (model := HasArgumentAttributes.model_of(dialect)) is not None:
                    for key, value in entries:
                        model.verify_argument_attribute(self, key, value)
        if self.is_declaration or self.regions[0].entry.argument_types == signature.inputs:
            return
        arguments = self.regions[0].arguments
        if len(arguments) != len(signature.inputs):
            raise self.error(f"entry block must have {len(signature.inputs)} arguments to match function signature")
        for argument, expected in zip(arguments, signature.inputs, strict=True):
            if argument.type is not expected:
                raise self.error(
                    f"type of entry block argument #{argument.index}('{argument.type}') must match the type "
                    f"of the corresponding argument in function signature('{expected}')"
                )


@lru_cache(maxsize=256)
def _entries_by_prefix(dictionaries: ArrayAttr) -> dict[str | None, list[tuple[str, Attribute]]]:
    """Under None are those whose name has no dialect."""
    found: dict[str | None, list[tuple[str, Attribute]]] = {}
    for dictionary in dictionaries.elements:
        for key, value in dictionary.parameters[0]:
            found.setdefault(key.partition(".")[0] if "." in key else None, []).append((key, value))
    return found


class HasArgumentAttributes(Interface):
    """A dialect that checks the attributes with its prefix on the arguments of functions."""

    @abstractmethod
    def verify_argument_attribute(self, function: Function, name: str, value: Attribute) -> None:
        """Raise `function.error(...)` if the attribute is unknown, or its value is wrong."""
