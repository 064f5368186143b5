"""Finding values for which a condition holds, or that there are none."""

from __future__ import annotations

import random
from collections.abc import Callable, Container, Iterator, Sequence
from functools import reduce
from operator import add, and_, mul, or_, xor
from typing import Any, Literal

import z3

from refold.checking.prove.claims import InexpressibleError
from refold.checking.prove.smt import OPERATORS, solve, steps_of
from refold.checking.symbolic.formulas import Formula, Formulas, cone

Model = Callable[[Formula], int]
"""The value of each formula, for one choice of the variables."""
Answer = Model | Literal["never", "timed out"]

_PATTERNS, _SMALL_PATTERNS = 48, 6
_SMALL = 1000  # parts of a formula that is first asked about as it is
_LOCAL_DEPTHS = 2, 4, 8
_LOCAL_STEPS = 150_000
_STEPS_OF_A_CALL = 10_000
_FOLDS = {"and": and_, "or": or_, "xor": xor, "product": mul}
_EXACT = {"power", "leading_zeros", "trailing_zeros", "count_ones", "classify"}  # the others with a term round floats


class _Encoding:
    """Formulas as z3's. The parts that are `opaque` are variables. Unless `has_floats`, floats are any functions."""

    def __init__(self, has_floats: bool, opaque: Container[Formula] = ()) -> None:
        self.has_floats, self.opaque = has_floats, opaque
        self._encoded: dict[Formula, Any] = {}

    def __getitem__(self, root: Formula) -> Any:
        pending = [root]
        while pending:
            part = pending[-1]
            missing = [] if part in self.opaque else [arg for arg in part.args if arg not in self._encoded]
            pending += missing
            if not missing and pending.pop() not in self._encoded:
                is_free = part in self.opaque or part.operator == "variable"
                self._encoded[part] = z3.BitVec(f"v{part.number}", part.width) if is_free else self._encode(part)
        return self._encoded[root]

    def _encode(self, part: Formula) -> Any:
        operator, args = part.operator, [self._encoded[arg] for arg in part.args]
        if operator == "constant":
            return z3.BitVecVal(part.detail, part.width)
        if operator == "sum":
            terms = [
                arg if factor == 1 else _times(arg, factor) for arg, factor in zip(args, part.detail, strict=False)
            ]
            return reduce(add, terms) + part.detail[-1]
        if operator in _FOLDS:
            return reduce(_FOLDS[operator], args)
        if operator == "select":
            return z3.If(args[0] == 1, *args[1:])
        if operator in ("extract", "concat"):
            return (
                z3.Concat(*args)
                if operator == "concat"
                else z3.Extract(part.detail + part.width - 1, part.detail, *args)
            )
        if operator in OPERATORS and (self.has_floats or part.term is part or operator in _EXACT):
            try:
                return OPERATORS[operator](part.term, *args)
            except InexpressibleError:
                pass
        sorts = [arg.sort() for arg in args]
        return z3.Function(f"{operator}{part.detail}", *sorts, z3.BitVecSort(part.width))(*args)

    def model(self, found: Any) -> Model:
        return lambda formula: int(found.eval(self[formula], model_completion=True).as_long())


def _has_floats(formula: Formula) -> bool:
    return any(part.term is not part and part.operator not in _EXACT for part in cone([formula]))


def _times(arg: Any, factor: int) -> Any:
    """A small negative factor has few bits once it is negated."""
    negated = (1 << arg.size()) - factor
    return -(arg * negated) if negated.bit_count() < factor.bit_count() else arg * factor


def _pattern(variable: Formula, number: int) -> int:
    chance, top = random.Random(variable.number * _PATTERNS + number), 1 << variable.width >> 1
    edges = 0, 1, -1, 2, 7, top, top - 1, chance.randrange(-100, 100), chance.randrange(-100, 100)
    if number >= _PATTERNS - _SMALL_PATTERNS:  # these make good indices and sizes
        return chance.randrange(number % 2, 2 + number % 3) & (1 << variable.width) - 1
    is_edge = chance.random() < (0, 0.5, 1)[number % 3]
    return (chance.choice(edges) if is_edge else chance.getrandbits(variable.width)) & (1 << variable.width) - 1


def evaluator(value_of: Callable[[Formula], int]) -> Model:
    """The model in which each variable has this value."""
    values: dict[Formula, int] = {}

    def evaluate(root: Formula) -> int:
        for part in [] if root in values else cone([root]):
            if part.operator in ("constant", "variable"):
                values[part] = part.detail if part.is_constant else value_of(part)
            elif part not in values:
                values[part] = part.evaluate([values[arg] for arg in part.args])
        return values[root]

    return evaluate


class Solver:
    """`steps` limits each call of z3, so that a busy machine gives the same answers. All take `steps_left` at most."""

    def __init__(self, formulas: Formulas, steps: int, steps_left: int | None = None) -> None:
        self.formulas, self.steps, self._all_steps = formulas, steps, steps
        self.steps_left = 3 * steps if steps_left is None else steps_left
        self._patterns = [evaluator(lambda variable, n=n: _pattern(variable, n)) for n in range(_PATTERNS)]  # type: ignore[misc]

    def economize(self, share: int) -> None:
        """From now on, as if it had been given one in `share` of the steps."""
        self.steps = self._all_steps // share
        self.steps_left = min(self.steps_left, 3 * self.steps)

    def find(self, condition: Formula, share: int = 1) -> Answer:
        """It is worth one in `share` of the steps."""
        if condition.is_constant:
            return self._patterns[0] if condition.detail else "never"
        if found := next((pattern for pattern in self._patterns if pattern(condition)), None):
            return found
        steps = min(self.steps, self._all_steps // share)
        total, self.steps_left = self.steps_left, (allowed := min(self.steps_left, 3 * steps))
        answer = self._search(condition, steps)
        self.steps_left = total - (allowed - self.steps_left)
        return answer

    def _search(self, condition: Formula, steps: int) -> Answer:
        if len(cone([condition])) < _SMALL:
            answer = self._ask(condition, _Encoding(False), min(steps, 2 * _LOCAL_STEPS))
            if answer == "never" or (callable(answer) and not _has_floats(condition)):
                return answer
        condition = self._merged(condition)
        if _has_floats(condition) and self._ask(condition, _Encoding(False), steps // 4) == "never":
            return "never"
        answer = self._ask(condition, _Encoding(True), steps // 8)
        for narrower in self._narrowed(condition) if answer == "timed out" else ():
            if callable(model := self._ask(narrower, _Encoding(True), steps // 8)):
                return model
        return self._ask(condition, _Encoding(True), steps) if answer == "timed out" else answer

    def _ask(self, condition: Formula, encoding: _Encoding, steps: int) -> Answer:
        if condition is self.formulas.false:
            return "never"
        if self.steps_left <= 0:
            return "timed out"
        solver, steps = z3.Solver(), min(steps, self.steps_left)
        before = steps_of(solver)
        result, model = solve(encoding[condition] == 1, steps, solver)
        self.steps_left -= _STEPS_OF_A_CALL + (steps if result == z3.unknown else (steps_of(solver) - before) % 2**32)
        return encoding.model(model) if result == z3.sat else "never" if result == z3.unsat else "timed out"

    def _narrowed(self, condition: Formula) -> Iterator[Formula]:
        """With all variables but one fixed, most of a formula is known, and the rest is often easy."""
        formulas = self.formulas
        variables = [part for part in cone([condition]) if part.operator == "variable"]
        for number in range(4 * (len(variables) > 1)):
            free = sorted(variables, key=lambda variable: -variable.width)[number // 2 * (len(variables) > 2)]
            fixed = {v: formulas.constant(self._patterns[number](v), v.width) for v in variables if v is not free}
            yield formulas.all(formulas.substitute(condition, fixed), *map(formulas.equal, fixed, fixed.values()))

    def _merged(self, condition: Formula) -> Formula:
        """Two programs differ in a few places. So parts that agree on all patterns are proved equal, inputs first."""
        new: dict[Formula, Formula] = {}
        first_with: dict[tuple[int, ...], Formula] = {}
        floor, waste = self.steps_left // 2, self.steps_left // 12
        for part in self.formulas.rebuilt([condition], new):
            values = [pattern(part) for pattern in self._patterns]
            is_fixed = len(set(values)) == 1
            twin = self.formulas.constant(values[0], part.width) if is_fixed else None
            twin = twin or first_with.setdefault((part.width, *values), new[part])
            is_open = twin is not new[part] and part is not condition and not _is_plainly_open(new[part])
            if is_open and self.steps_left > floor and waste > 0:
                steps = self.steps_left
                if self._differ_locally(twin, new[part]) == "never":
                    new[part] = twin
                else:
                    waste -= steps - self.steps_left
        return new[condition]

    def _differ_locally(self, *pair: Formula) -> Answer:
        differ = self.formulas.not_(self.formulas.equal(*pair))
        for depth in _LOCAL_DEPTHS:
            edge = _edge(pair, depth)
            answer = self._ask(differ, _Encoding(False, edge), _LOCAL_STEPS)
            if not callable(answer) or not edge:
                break
        return answer


def _is_plainly_open(formula: Formula) -> bool:
    """A variable, or one compared with a constant: it looks fixed only as no pattern hits that."""
    return not formula.args or (formula.width == 1 and all(not arg.args for arg in formula.args))


def _edge(pair: Sequence[Formula], depth: int) -> set[Formula]:
    """The parts at which to stop looking: those that both share, `depth` levels below where they do not."""
    cones = [set(cone([root])) for root in pair]
    shared = cones[0] & cones[1] if pair[0].args else cones[1]
    seen = (cones[0] | cones[1]) - shared | set(pair)
    level = seen
    for _ in range(depth - 1):
        level = {arg for part in level for arg in part.args} - seen
        seen = seen | level
    return {arg for part in level for arg in part.args if arg.args} - seen
