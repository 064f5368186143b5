"""Affine maps and integer sets, which are attributes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

from refold.ir.affine.expressions import (
    ADD,
    MUL,
    AffineBinary,
    AffineConstant,
    AffineDim,
    AffineExpr,
    AffineSymbol,
    UndefinedAffineValueError,
    affine_constant_value,
    affine_dims,
    affine_symbols,
    replacements_by_position,
)
from refold.ir.affine.simplify import simplify_expr, simplify_map
from refold.ir.builtin.shaped import DYNAMIC, MemRefLayout, row_major_strides
from refold.ir.core.base import Attribute


class AffineMap(MemRefLayout):
    """A function from dimensions and symbols to a tuple of results. Its inputs are the dimensions, then the symbols."""

    num_dims: int
    num_symbols: int
    results: tuple[AffineExpr, ...]

    def verify(self) -> None:
        _verify_inputs(self.num_dims, self.num_symbols, self.results)

    def alias_name(self) -> str:
        return "map"

    # Constructors

    @staticmethod
    def of(*results: AffineExpr) -> AffineMap:
        """The map with just enough dimensions and symbols for `results`."""
        num_dims = max((result.dims_needed for result in results), default=0)
        return AffineMap(num_dims, max((result.symbols_needed for result in results), default=0), results)

    @staticmethod
    @lru_cache(maxsize=1024)
    def constant(*values: int) -> AffineMap:
        return AffineMap(0, 0, tuple(map(AffineConstant, values)))

    @staticmethod
    def identity(rank: int) -> AffineMap:
        return AffineMap(rank, 0, affine_dims(rank))

    @staticmethod
    def symbol_identity(count: int = 1) -> AffineMap:
        return AffineMap(0, count, affine_symbols(count))

    @staticmethod
    def minor_identity(num_dims: int, num_results: int) -> AffineMap:
        """The map that keeps the last `num_results` dimensions."""
        return AffineMap(num_dims, 0, affine_dims(num_results, start=num_dims - num_results))

    @staticmethod
    def projection(num_dims: int, positions: Iterable[int]) -> AffineMap:
        """The map whose results are the dimensions at `positions`."""
        return AffineMap(num_dims, 0, tuple(map(AffineDim, positions)))

    @staticmethod
    def permutation(positions: Sequence[int]) -> AffineMap:
        if sorted(positions) != list(range(len(positions))):
            raise ValueError(f"{list(positions)} is not a permutation")
        return AffineMap.projection(len(positions), positions)

    @staticmethod
    def strided(strides: Sequence[int], offset: int = 0) -> AffineMap:
        """The linear layout. A dynamic offset, and then each dynamic stride, becomes a new symbol."""
        unused_symbols = iter(affine_symbols(len(strides) + 1))
        values = [next(unused_symbols) if n == DYNAMIC else AffineConstant(n) for n in (offset, *strides)]
        total = sum((AffineDim(position) * stride for position, stride in enumerate(values[1:])), start=values[0])
        return AffineMap(len(strides), (offset, *strides).count(DYNAMIC), (total,))

    @staticmethod
    def concatenate(maps: Iterable[AffineMap]) -> AffineMap:
        """All the results of `maps`, which share their dimensions but not their symbols."""
        num_dims = num_symbols = 0
        results: list[AffineExpr] = []
        for part in maps:
            results += part.shift_symbols(num_symbols).results
            num_dims = max(num_dims, part.num_dims)
            num_symbols += part.num_symbols
        return AffineMap(num_dims, num_symbols, tuple(results))

    # Queries

    @property
    def num_inputs(self) -> int:
        return self.num_dims + self.num_symbols

    @cached_property
    def constant_results(self) -> tuple[int, ...] | None:
        """None unless every result is a constant."""
        values = tuple(result.value for result in self.results if isinstance(result, AffineConstant))
        return values if len(values) == len(self.results) else None

    @cached_property
    def single_constant(self) -> int | None:
        return affine_constant_value(self.results[0]) if len(self.results) == 1 else None

    @property
    def dim_positions(self) -> tuple[int | None, ...]:
        """For each result, its position if it is a bare dimension."""
        return tuple(result.position if isinstance(result, AffineDim) else None for result in self.results)

    @property
    def broadcast_results(self) -> tuple[int, ...]:
        """The indices of the results that are the constant 0."""
        return tuple(index for index, result in enumerate(self.results) if affine_constant_value(result) == 0)

    @property
    def is_identity(self) -> bool:
        """Unused symbols do not count."""
        return len(self.results) == self.num_dims and self.results == affine_dims(self.num_dims)

    @property
    def is_symbol_identity(self) -> bool:
        return self.results == affine_symbols(self.num_symbols)

    @property
    def is_minor_identity(self) -> bool:
        return not self.num_symbols and not self.broadcast_results and self.is_minor_identity_with_broadcasts

    @property
    def is_minor_identity_with_broadcasts(self) -> bool:
        """Whether this is a minor identity in which some results may have been replaced by 0."""
        skipped = self.num_dims - len(self.results)
        return skipped >= 0 and all(
            result is dim or affine_constant_value(result) == 0
            for result, dim in zip(self.results, affine_dims(len(self.results), start=skipped), strict=True)
        )

    @property
    def is_permutation(self) -> bool:
        return len(self.results) == self.num_dims and self.is_projected_permutation()

    def is_projected_permutation(self, allow_zeros: bool = False) -> bool:
        """Whether the results are distinct dimensions, and there are no symbols."""
        if self.num_symbols or len(self.results) > self.num_dims:
            return False
        zeros = len(self.broadcast_results) if allow_zeros else 0
        return len(set(self.dim_positions) - {None}) + zeros == len(self.results)

    def permutation_of_minor_identity(self) -> tuple[int, ...] | None:
        """Where to move each result to get a minor identity with broadcasts, if that can be done."""
        count, zeros = len(self.results), self.broadcast_results
        skipped = self.num_dims - count
        places = {index: dim - skipped for index, dim in enumerate(self.dim_positions) if dim is not None}
        taken = set(places.values())
        if len(taken) + len(zeros) != count or min(taken, default=0) < 0:
            return None
        places.update(zip(zeros, sorted(set(range(count)) - taken), strict=True))
        return tuple(places[index] for index in range(count))

    def unused_dims(self) -> set[int]:
        return _unused(AffineDim, self.num_dims, self.results)

    def unused_symbols(self) -> set[int]:
        return _unused(AffineSymbol, self.num_symbols, self.results)

    # Values

    def evaluate(self, inputs: Sequence[int | None]) -> tuple[int | None, ...]:
        """Each result as `AffineExpr.evaluate` gives it, which may raise UndefinedAffineValueError."""
        dims, symbols = _split_inputs(self.num_dims, self.num_symbols, inputs)
        return tuple(result.evaluate(dims, symbols) for result in self.results)

    def partial_constant_fold(self, inputs: Sequence[int | None]) -> AffineMap:
        """Replace each result whose inputs are all known by its value, unless that is undefined."""
        dims, symbols = _split_inputs(self.num_dims, self.num_symbols, inputs)

        def fold(result: AffineExpr) -> AffineExpr:
            try:
                value = result.evaluate(dims, symbols)
            except UndefinedAffineValueError:
                return result
            return result if value is None else AffineConstant(value)

        return self.with_results(map(fold, self.results))

    # Derived maps

    def with_results(self, results: Iterable[AffineExpr]) -> AffineMap:
        """Other results of the same inputs."""
        return AffineMap(self.num_dims, self.num_symbols, tuple(results))

    def simplified(self) -> AffineMap:
        """With like terms collected. The answer is kept, as rewriting comes back to each op."""
        return self._simpler or self

    @cached_property
    def _simpler(self) -> AffineMap | None:
        simplified = simplify_map(self)
        return None if simplified is self else simplified

    def drop_results(self, indices: Collection[int]) -> AffineMap:
        return self.with_results(result for index, result in enumerate(self.results) if index not in indices)

    def substitute(self, replacements: Mapping[AffineExpr, AffineExpr], num_dims: int, num_symbols: int) -> AffineMap:
        """Replace subexpressions, giving a map with the stated numbers of inputs."""
        return AffineMap(num_dims, num_symbols, tuple(result.substitute(replacements) for result in self.results))

    def replace_dims_and_symbols(
        self, dims: Sequence[AffineExpr], symbols: Sequence[AffineExpr], num_dims: int, num_symbols: int
    ) -> AffineMap:
        return self.substitute(replacements_by_position(dims, symbols), num_dims, num_symbols)

    def shift_dims(self, shift: int, start: int = 0) -> AffineMap:
        """Make room for `shift` new dimensions at position `start`."""
        dims = affine_dims(start) + affine_dims(self.num_dims - start, start + shift)
        return self.replace_dims_and_symbols(dims, (), self.num_dims + shift, self.num_symbols)

    def shift_symbols(self, shift: int, start: int = 0) -> AffineMap:
        """Make room for `shift` new symbols at position `start`."""
        symbols = affine_symbols(start) + affine_symbols(self.num_symbols - start, start + shift)
        return self.replace_dims_and_symbols((), symbols, self.num_dims, self.num_symbols + shift)

    def compose(self, inner: AffineMap) -> AffineMap:
        """This map applied to the results of `inner`. The symbols are this map's, then those of `inner`."""
        if len(inner.results) != self.num_dims:
            raise ValueError(f"cannot apply a map of {self.num_dims} dimensions to {len(inner.results)} results")
        inner = inner.shift_symbols(self.num_symbols)
        return self.replace_dims_and_symbols(inner.results, (), inner.num_dims, inner.num_symbols)

    def drop_inputs(self, dims: Collection[int] = (), symbols: Collection[int] = ()) -> AffineMap:
        """Remove the inputs at these positions, putting 0 where they are used, and renumber the rest."""
        new_dims, num_dims = _renumbered(AffineDim, self.num_dims, dims)
        new_symbols, num_symbols = _renumbered(AffineSymbol, self.num_symbols, symbols)
        return self.replace_dims_and_symbols(new_dims, new_symbols, num_dims, num_symbols)

    def compress_unused_dims(self) -> AffineMap:
        return self.drop_inputs(dims=self.unused_dims())

    def compress_unused_symbols(self) -> AffineMap:
        return self.drop_inputs(symbols=self.unused_symbols())

    def inverse_permutation(self) -> AffineMap | None:
        """The map that finds each dimension at the first result equal to it. None if one is not among the results."""
        inverse = self.inverse_with_broadcasts()
        return None if inverse.broadcast_results else inverse

    def inverse_with_broadcasts(self) -> AffineMap:
        """Like `inverse_permutation`, with 0 for each dimension that is not among the results."""
        sources: list[AffineExpr] = [AffineConstant(0)] * self.num_dims
        for index, position in reversed(list(enumerate(self.dim_positions))):
            if position is not None:
                sources[position] = AffineDim(index)
        return AffineMap(len(self.results), 0, tuple(sources))

    # As the layout of a memref

    def verify_layout(self, shape: tuple[int, ...]) -> None:
        if self.num_dims != len(shape):
            raise ValueError(f"memref layout mismatch between rank and affine map: {len(shape)} != {self.num_dims}")

    def strides_and_offset(self, shape: tuple[int, ...]) -> tuple[tuple[int, ...], int] | None:
        if self.is_identity:
            return row_major_strides(shape), 0
        coefficients = _linear_coefficients(self.results[0], self.num_dims) if len(self.results) == 1 else None
        if coefficients is None:
            return None
        values = [affine_constant_value(simplify_expr(coefficient)) for coefficient in coefficients]
        *strides, offset = [DYNAMIC if value is None else value for value in values]
        return tuple(strides), offset


class IntegerSet(Attribute):
    """The points at which each constraint is `== 0` if its flag in `is_equality` is set, and `>= 0` if not."""

    num_dims: int
    num_symbols: int
    constraints: tuple[AffineExpr, ...]
    is_equality: tuple[bool, ...]

    @classmethod
    def normalize(
        cls, num_dims: int, num_symbols: int, constraints: tuple[AffineExpr, ...], is_equality: tuple[bool, ...]
    ) -> tuple[Any, ...]:
        if not constraints and not is_equality:
            return num_dims, num_symbols, (AffineConstant(0),), (True,)
        return num_dims, num_symbols, constraints, is_equality

    def verify(self) -> None:
        if len(self.constraints) != len(self.is_equality):
            raise ValueError("an integer set needs one equality flag for each constraint")
        _verify_inputs(self.num_dims, self.num_symbols, self.constraints)

    def alias_name(self) -> str:
        return "set"

    @staticmethod
    def empty(num_dims: int, num_symbols: int) -> IntegerSet:
        """The usual way to write a set without points: `1 == 0`."""
        return IntegerSet(num_dims, num_symbols, (AffineConstant(1),), (True,))

    @property
    def num_inputs(self) -> int:
        return self.num_dims + self.num_symbols

    @property
    def constraint_map(self) -> AffineMap:
        """The constraints as the results of a map, so that whatever rewrites maps can rewrite sets."""
        return AffineMap(self.num_dims, self.num_symbols, self.constraints)

    def with_constraint_map(self, constraints: AffineMap) -> IntegerSet:
        return IntegerSet(constraints.num_dims, constraints.num_symbols, constraints.results, self.is_equality)

    def contains(self, inputs: Sequence[int]) -> bool:
        values = self.constraint_map.evaluate(inputs)
        return all(
            value is not None and (value == 0 if is_equality else value >= 0)
            for value, is_equality in zip(values, self.is_equality, strict=True)
        )


def _verify_inputs(num_dims: int, num_symbols: int, exprs: Sequence[AffineExpr]) -> None:
    if num_dims < 0 or num_symbols < 0:
        raise ValueError("the numbers of dimensions and symbols cannot be negative")
    if any(expr.dims_needed > num_dims or expr.symbols_needed > num_symbols for expr in exprs):
        raise ValueError(f"an expression uses more than {num_dims} dimensions or {num_symbols} symbols")


def _split_inputs(
    num_dims: int, num_symbols: int, inputs: Sequence[int | None]
) -> tuple[Sequence[int | None], Sequence[int | None]]:
    if len(inputs) != num_dims + num_symbols:
        raise ValueError(f"expected {num_dims + num_symbols} inputs, but got {len(inputs)}")
    return inputs[:num_dims], inputs[num_dims:]


def _unused(kind: type[AffineDim | AffineSymbol], count: int, exprs: Sequence[AffineExpr]) -> set[int]:
    return set(range(count)) - {part.position for expr in exprs for part in expr.walk() if isinstance(part, kind)}


def _renumbered(
    kind: type[AffineDim | AffineSymbol], count: int, dropped: Collection[int]
) -> tuple[list[AffineExpr], int]:
    """What stands for each of `count` inputs once some are dropped, and how many are left."""
    kept = [position for position in range(count) if position not in dropped]
    replacements: list[AffineExpr] = [AffineConstant(0)] * count
    for new_position, position in enumerate(kept):
        replacements[position] = kind(new_position)
    return replacements, len(kept)


def _linear_coefficients(expr: AffineExpr, num_dims: int) -> list[AffineExpr] | None:
    """The symbolic factor of each dimension in `expr`, and then what is left. None if it is not of that form."""
    coefficients: list[AffineExpr] = [AffineConstant(0)] * (num_dims + 1)
    pending: list[tuple[AffineExpr, AffineExpr]] = [(simplify_expr(expr), AffineConstant(1))]
    while pending:
        term, scale = pending.pop()
        if isinstance(term, AffineDim):
            coefficients[term.position] += scale
        elif not isinstance(term, AffineBinary):
            coefficients[-1] += term * scale
        elif term.kind is ADD:
            pending += (term.rhs, scale), (term.lhs, scale)
        elif term.kind is MUL and term.lhs.is_symbolic_or_constant:
            pending.append((term.rhs, scale * term.lhs))
        elif term.kind is MUL and term.rhs.is_symbolic_or_constant:
            pending.append((term.lhs, scale * term.rhs))
        else:
            return None
    return coefficients
