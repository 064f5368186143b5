"""A bounded search for IR on which rules never stop rewriting."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from refold.checking.prove.obligations import Obligation, obligations
from refold.checking.prove.proofs import default_types
from refold.checking.prove.samples import edge_bits
from refold.dialects import func
from refold.ir.builtin.types import FunctionType
from refold.ir.core.base import Type
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import LiteralValue, Value
from refold.ir.editing.builder import materialize
from refold.ir.editing.cloning import clone
from refold.ir.support import registry
from refold.passes.simplify import Canonicalize
from refold.rewriting.greedy.driver import apply_greedily
from refold.rewriting.rules.pattern import Pattern
from refold.rewriting.rules.rule import Rule
from refold.semantics.meaning import attribute_from_bits
from refold.semantics.program import Program, in_dependency_order
from refold.semantics.terms import Term, constant_bits

_MOST_SETTINGS = 2000  # of a rule's constants, tried against its guard
_SETTINGS_KEPT = 8
_SOURCES_OF_A_RULE = 200
_DEEPEST_NESTING = 2
_MOST_ITERATIONS = 100


class _Source(NamedTuple):
    """Inert ops that a rule matches, the root last. They use one another and `unknowns`."""

    ops: list[Operation]
    unknowns: list[Value]


def check_terminates(
    *rules: Pattern, inputs: Sequence[Operation] = (), types: Sequence[Type] | None = None, tries: int = 500
) -> None:
    """Raise a `DiagnosticError` that names the rules and shows the IR, if `rules` and the folds go on for ever on any.

    Tried are copies of `inputs`, what each declarative rule matches, and `tries` seeded nestings of those matches.
    If any of `rules` is canonical, all canonical patterns take part.
    """
    chance, sources = random.Random(0), list[_Source]()
    for rule in rules:
        if isinstance(rule, Rule):
            found = [s for o in obligations(rule, types or default_types()) for s in _sources(rule, o, chance)]
            if not found and not inputs:
                raise ValueError(f"found nothing that {rule!r} matches: give `types` or `inputs`")
            sources += chance.sample(found, min(len(found), _SOURCES_OF_A_RULE))
    if not sources and not inputs:
        raise ValueError("only declarative rules show what they match: give `inputs`")
    nester = _Nester(sources, chance)
    for op in [*inputs, *(nester.function(source, 0) for source in sources)]:
        _rewrite_to_the_end(op, rules)
    for _ in range(tries if sources else 0):
        _rewrite_to_the_end(nester.function(chance.choice(sources), _DEEPEST_NESTING), rules)


def _rewrite_to_the_end(op: Operation, rules: Sequence[Pattern]) -> None:
    canonical, others = (
        Canonicalize().patterns,
        [rule for rule in rules if rule not in registry.canonical_patterns.ordered()],
    )
    patterns = rules if len(others) == len(rules) else lambda definition: [*canonical(definition), *others]
    try:
        if not apply_greedily(clone(op), patterns, max_iterations=_MOST_ITERATIONS).converged:
            raise DiagnosticError(op.location, f"rewrites still change the IR after {_MOST_ITERATIONS} iterations")
    except DiagnosticError as error:
        error.note(op.location, f"starting from:\n{op}")
        raise


def _sources(rule: Rule, obligation: Obligation, chance: random.Random) -> Iterator[_Source]:
    operands = dict.fromkeys(value for op in obligation.source for value in op.operands if value.defining_op is None)
    literals = {value: obligation.leaves[value] for value in operands if isinstance(value, LiteralValue)}
    dialect = obligation.source[-1].definition.dialect
    for bits in _allowed_constants(list(literals.values()), obligation.guards, chance):
        mapping: dict[Value, Value] = {}
        ops: list[Operation] = []
        for literal, pattern in zip(literals, bits, strict=True):
            attribute = attribute_from_bits(literal.type, [pattern])
            if attribute is None or (constant := materialize(dialect, attribute, literal.type)) is None:
                return
            mapping[literal] = constant.results[0]
            ops.append(constant)
        ops += [clone(op, mapping) for op in obligation.source]
        yield _Source([op.at(rule.location) for op in ops], [value for value in operands if value not in literals])


def _allowed_constants(literals: list[Term], guards: list[Term], chance: random.Random) -> list[tuple[int, ...]]:
    """A few choices of bits for `literals` under which `guards` hold."""
    terms = in_dependency_order([*literals, *guards])
    named = [constant_bits(term) + step for term in terms if term.operator == "constant" for step in (-1, 0, 1)]
    choices = {
        term.detail: sorted({*edge_bits(term.type, chance), *(bits % (1 << term.width) for bits in (4, 8, *named))})
        for term in terms
        if term.operator == "input"
    }
    program, inputs, allowed = Program([*literals, *guards]), [0] * (max(choices, default=0) + 1), []
    for _ in range(_MOST_SETTINGS if choices else 1):
        for place, values in choices.items():
            inputs[place] = chance.choice(values)
        bits = program.run(inputs).bits
        if all(bits[len(literals) :]):
            allowed.append(tuple(bits[: len(literals)]))
        if len(allowed) == _SETTINGS_KEPT:
            break
    return list(dict.fromkeys(allowed))


class _Nester:
    """Makes functions of sources, in which an unknown is an argument, a value used before, a constant or a source."""

    def __init__(self, sources: list[_Source], chance: random.Random) -> None:
        self.chance = chance
        constants = [_Source([op], []) for source in sources for op in source.ops if op.definition.is_constant]
        self.by_type: dict[Type, list[_Source]] = {}
        for source in sources + constants:
            for type_ in source.ops[-1].result_types[:1]:
                self.by_type.setdefault(type_, []).append(source)

    def function(self, source: _Source, depth: int) -> Operation:
        body, location = Block(), source.ops[-1].location
        root = self._place(source, body, depth)
        body.append(func.Return(root.results).at(location))
        return func.Func("input", FunctionType(body.argument_types, root.result_types), Region(body)).at(location)

    def _place(self, source: _Source, body: Block, depth: int) -> Operation:
        mapping: dict[Value, Value] = {value: self._operand(value.type, body, depth) for value in source.unknowns}
        for op in source.ops:
            body.append(clone(op, mapping))
        return body.terminator

    def _operand(self, type_: Type, body: Block, depth: int) -> Value:
        known = [v for v in (*body.arguments, *(r for op in body.ops for r in op.results)) if v.type is type_]
        way = self.chance.choice(["argument", "known", "source"]) if depth else "argument"
        if way == "source" and type_ in self.by_type:
            return self._place(self.chance.choice(self.by_type[type_]), body, depth - 1).results[0]
        return self.chance.choice(known) if way == "known" and known else body.add_argument(type_)
