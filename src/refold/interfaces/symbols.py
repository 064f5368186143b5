"""Symbols, functions and calls."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

from refold.ir.builtin.attributes import SymbolRefAttr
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
            dictionaries = getattr(self.attribute(name), "elements", None)
            if dictionaries is None:
                continue
            if len(dictionaries) != len(types):
                raise self.error(f"expects {len(types)} {noun} attribute dictionaries, but got {len(dictionaries)}")
            if any("." not in key for dictionary in set(dictionaries) for key in dictionary.mapping):
                raise self.error(f"{noun}s may only have dialect attributes")
        entries = [entry for each in getattr(self.attribute("arg_attrs"), "elements", ()) for entry in each.entries]
        for prefix in dict.fromkeys(key.partition(".")[0] for key, _ in entries):
            dialect = find_dialect(prefix)
            if dialect is not None and (model := HasArgumentAttributes.model_of(dialect)) is not None:
                for key, value in entries:
                    if key.startswith(f"{prefix}."):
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


class HasArgumentAttributes(Interface):
    """A dialect that checks the attributes with its prefix on the arguments of functions."""

    @abstractmethod
    def verify_argument_attribute(self, function: Function, name: str, value: Attribute) -> None:
        """Raise `function.error(...)` if the attribute is unknown, or its value is wrong."""
