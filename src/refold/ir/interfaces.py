"""Interfaces: abstract ops that passes work with. An op inherits from those that it implements."""

from __future__ import annotations

from collections.abc import Sequence

from refold.ir.attributes import SymbolRefAttr
from refold.ir.base import Attribute, Type
from refold.ir.core import Block, Operation, Region
from refold.ir.edges import Edge, edge_sources
from refold.ir.op import Op
from refold.ir.symbols import symbol_name, symbol_visibility
from refold.ir.traits import DefinesSymbol, Terminator
from refold.ir.types import FunctionType
from refold.ir.values import Value


class Symbol(Op, traits=[DefinesSymbol]):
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


class Branch(Op, traits=[Terminator]):
    """A terminator that passes operands to its successors' arguments."""

    def successor_operands(self, index: int) -> Sequence[Value]:
        raise NotImplementedError

    def set_successor_operands(self, index: int, values: Sequence[Value]) -> None:
        raise NotImplementedError

    def taken_successor(self, operands: Sequence[Attribute | None]) -> Block | None:
        """Where control goes if the operands are these constants, where None is unknown."""
        return None

    def verify(self) -> None:
        for index, successor in enumerate(self.successors):
            passed, arguments = self.successor_operands(index), successor.arguments
            if len(passed) != len(arguments):
                raise self.error(
                    f"branch has {len(passed)} operands for successor #{index}, but target block has {len(arguments)}"
                )
            for value, argument in zip(passed, arguments, strict=True):
                if value.type is not argument.type:
                    raise self.error(f"type mismatch for bb argument #{argument.index} of successor #{index}")


class RegionBranch(Op):
    """An op that passes control and values into its regions, between them, and back."""

    def edges(self, source: Operation) -> Sequence[Edge]:
        """Where control can go from `source`: this op on entry, or a terminator of one of its regions."""
        raise NotImplementedError

    def edges_given(self, source: Operation, operands: Sequence[Attribute | None]) -> Sequence[Edge]:
        """`edges` when the operands of `source` are these constants, where None is unknown."""
        return self.edges(source)

    def verify_edges(self) -> None:
        """Check the types along every edge. Call it from `verify`, once the regions are known to be well formed."""
        for source in edge_sources(self):
            for edge in self.edges(source):
                passed, taken = source.operand_types[edge.start :], tuple(value.type for value in edge.inputs)
                if taken != (passed[: len(taken)] if source is self else passed):
                    origin = "its operands" if source is self else f"'{source.name}'"
                    end = "its results" if edge.target is None else f"region #{edge.target.number}"
                    error = self.error(
                        f"along control flow edge from {origin} to {end}: "
                        f"source types ({_listed(passed)}) should match input types ({_listed(taken)})"
                    )
                    raise error if source is self else error.note(source.location, "region branch point")


def _listed(types: Sequence[Type]) -> str:
    return ", ".join(map(str, types))


class Loop(Op):
    """An op whose regions may run many times."""

    def loop_regions(self) -> Sequence[Region]:
        return self.regions

    @property
    def induction_variables(self) -> Sequence[Value]:
        return ()

    def trip_count(self) -> int | None:
        """How often the body runs, if that is known."""
        return None


class ConditionallySpeculatable(Op):
    """An op without the trait `Speculatable` that some operands make safe to run where it would not have run."""

    def is_speculatable(self) -> bool:
        """Whether it ends, and without undefined behaviour, provided that the ops in its regions do."""
        raise NotImplementedError


class PartlyConstant(Op):
    """An op of which some results can be constants while the others stay, which `fold` cannot say."""

    def constant_results(self) -> Sequence[tuple[Value, Attribute]]:
        raise NotImplementedError


class InParallel(Op, traits=[Terminator]):
    """The terminator of a parallel loop, which holds the ops that combine what the iterations computed."""

    def parent_result(self, destination: Value) -> Value:
        """The result of the loop that `destination`, an argument of its body, becomes."""
        raise NotImplementedError


class ParallelCombining(Op):
    """An op directly inside an `InParallel`. It writes its iteration's part of the loop's shared outputs."""

    @property
    def updated_destinations(self) -> Sequence[Value]:
        raise NotImplementedError


class Call(Op):
    """An op whose results are those of a callee."""

    @property
    def call_target(self) -> SymbolRefAttr | Value:
        raise NotImplementedError

    @property
    def call_arguments(self) -> Sequence[Value]:
        raise NotImplementedError


class Function(Symbol):
    """A symbol that can be called. Its one region is empty in a declaration.

    The optional properties `arg_attrs` and `res_attrs` hold a dictionary for each argument and result.
    """

    @property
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
            if any("." not in key for dictionary in dictionaries for key in dictionary.mapping):
                raise self.error(f"{noun}s may only have dialect attributes")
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
