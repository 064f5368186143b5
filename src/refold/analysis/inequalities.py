"""A cheap test of linear inequalities, which settles most questions about loops before isl is asked.

It is exact for bounds on a variable or on the difference of two, which form a graph whose longest paths are a solution.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import final

from refold.ir.core.values import Value


@final
class Sum:
    """Each of `terms` times its factor, which is not 0, plus `constant`; then divided, rounding down."""

    def __init__(self, terms: dict[Value, int], constant: int, divisor: int = 1) -> None:
        self.terms = terms
        self.constant = constant
        self.divisor = divisor

    def plus(self, other: Sum, times: int = 1) -> Sum:
        """Of the two dividends."""
        terms = self.terms.copy()
        for value, factor in other.terms.items():
            if total := terms.get(value, 0) + factor * times:
                terms[value] = total
            else:
                del terms[value]
        return Sum(terms, self.constant + other.constant * times)


@final
class Inequalities:
    """On variables that go by number. Number 0 is zero, and those past `count` are values that stay fixed."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.is_complete = True  # nothing was required that is not linear
        self.is_contradictory = False
        self._fixed: dict[Value, int] = {}
        self._gaps: list[tuple[int, int, int]] = []
        self._others: list[tuple[dict[int, int], int]] = []

    def require(self, natural: Sum | None, numbers: Mapping[Value, int]) -> None:
        """That a sum is not negative. `numbers` has the variables among its terms."""
        if natural is None:
            self.is_complete = False
        else:
            self._require_row(self._row(natural, numbers, 1, {}), natural.constant)

    def require_equal(
        self, first: Sum | None, numbers: Mapping[Value, int], second: Sum | None, its_numbers: Mapping[Value, int]
    ) -> None:
        if first is None or second is None or first.divisor != second.divisor:
            self.is_complete = False
            return
        row = self._row(second, its_numbers, -1, self._row(first, numbers, 1, {}))
        gap, slack = first.constant - second.constant, first.divisor - 1
        self._require_row(row, gap + slack)
        self._require_row({number: -factor for number, factor in row.items()}, slack - gap)
        self.is_complete = self.is_complete and not slack

    def _row(self, sum_: Sum, numbers: Mapping[Value, int], sign: int, row: dict[int, int]) -> dict[int, int]:
        for value, factor in sum_.terms.items():
            number = numbers.get(value) or self._fixed.setdefault(value, self.count + len(self._fixed) + 1)
            if total := row.get(number, 0) + sign * factor:
                row[number] = total
            else:
                del row[number]
        return row

    def _require_row(self, row: dict[int, int], constant: int) -> None:
        greater = lesser = scale = 0
        for number, factor in row.items():
            if (greater if factor > 0 else lesser) or (scale and abs(factor) != scale):
                self._others.append((row, constant))
                return
            greater, lesser, scale = (number, lesser, factor) if factor > 0 else (greater, number, -factor)
        if scale:
            self._gaps.append((greater, lesser, -(constant // scale)))
        elif constant < 0:
            self.is_contradictory = True

    def candidate(self, gaps: list[tuple[int, int, int]]) -> list[int] | None:
        """A value for each variable, or None if there is no solution. Each of `gaps` adds `x - y >= c`."""
        if self.is_contradictory:
            return None
        point, gaps = [0] * (self.count + len(self._fixed) + 1), gaps + self._gaps
        for _ in range(len(point)):
            is_settled = True
            for greater, lesser, gap in gaps:
                if point[greater] < point[lesser] + gap:
                    point[greater] = point[lesser] + gap
                    is_settled = False
            if is_settled:
                return [coordinate - point[0] for coordinate in point]
        return None

    def is_solution(self, candidate: list[int]) -> bool:
        """If not, only isl can tell whether there is one."""
        return self.is_complete and all(
            sum(candidate[number] * factor for number, factor in row.items()) + constant >= 0
            for row, constant in self._others
        )
