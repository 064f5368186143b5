"""How the body of a structured op accumulates into its outputs, and what that allows."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import refold.extend as ir
from refold.dialects.linalg.structured import Structured

_INFINITY = float("inf")

# For each op that is associative and commutative: its name in the vector dialect, and its neutral element.
_COMBINERS: dict[str, tuple[str, float]] = {
    "arith.addi": ("add", 0),
    "arith.addf": ("add", 0),
    "arith.muli": ("mul", 1),
    "arith.mulf": ("mul", 1),
    "arith.andi": ("and_", -1),
    "arith.ori": ("or_", 0),
    "arith.xori": ("xor", 0),
    "arith.maxui": ("maxui", 0),
    "arith.minui": ("minui", -1),
    "arith.maxsi": ("maxsi", -_INFINITY),
    "arith.minsi": ("minsi", _INFINITY),
    "arith.maximumf": ("maximumf", -_INFINITY),
    "arith.minimumf": ("minimumf", _INFINITY),
    "arith.maxnumf": ("maxnumf", float("nan")),
    "arith.minnumf": ("minnumf", float("nan")),
}
_ZERO_IF_ANY_IS = {"arith.muli", "arith.mulf", "arith.andi"}
_ZERO_IF_ALL_ARE = {
    f"arith.{name}"
    for name in "addi addf subi subf ori xori extf extsi extui truncf trunci sitofp uitofp fptosi fptoui negf".split()  # noqa: SIM905
} | {"arith.index_cast", "math.absf", "math.absi"}


class Accumulation(NamedTuple):
    """An output becomes `combiner(output, term)`, and nothing else depends on it."""

    combiner: ir.Operation
    term: ir.Value

    @property
    def kind(self) -> str:
        return _COMBINERS[self.combiner.name][0]

    @property
    def neutral(self) -> ir.Attribute:
        """The term that changes nothing."""
        number, type_ = _COMBINERS[self.combiner.name][1], self.term.type
        if isinstance(type_, ir.FloatType):
            return ir.FloatAttr.of(number, type_)
        half = 1 << (ir.bit_width(type_) - 1)
        return ir.IntegerAttr.of(int(max(-half, min(number, half - 1))) if abs(number) > 1 else int(number), type_)


def accumulation(op: Structured, output: int) -> Accumulation | None:
    """None unless the terms of this output may be combined in any order, but for the rounding of floats."""
    old, new = op.body.arguments[len(op.inputs) + output], op.yielded[output]
    combiner = new.defining_op
    if combiner is None or combiner.name not in _COMBINERS or not (old.has_one_use() and new.has_one_use()):
        return None
    if old not in combiner.operands or isinstance(old.type, ir.ShapedType):
        return None
    return Accumulation(combiner, combiner.operand(1 - old.uses[0].index))


def repeating_loops(op: Structured, output: int) -> list[int]:
    """The loops whose iterations may update the same element of an output."""
    own = op.indexing_maps[len(op.inputs) + output].dim_positions
    return [loop for loop in range(op.loop_count) if loop not in own]


def ordered_loops(op: Structured) -> list[int]:
    """The loops whose order among one another decides a result."""
    sizes, found = op.static_loop_sizes, set[int]()
    for output, (use, new) in enumerate(zip(op.destinations, op.yielded, strict=True)):
        old, last = op.body.arguments[use.index], new.defining_op
        subtracts = last is not None and last.name in ("arith.subi", "arith.subf") and last.operand(0) is old
        if old.has_uses() and accumulation(op, output) is None and not (subtracts and old.has_one_use()):
            found.update(loop for loop in repeating_loops(op, output) if sizes[loop] != 1)
    return sorted(found)


def risky_ops(op: Structured) -> list[ir.Operation]:
    """The ops of the body that may not run on other elements than the program's own."""
    inner = op.body.ops[:-1]
    return [each for each in inner if not (ir.is_effect_free(each) and ir.can_speculate(each))]


def padding_fault(op: Structured, loops: Collection[int], padding: Mapping[int, ir.Attribute]) -> str | None:
    """Why more iterations of `loops` would show in the results, if the operands, by number, are padded so."""
    if loops and (risky := risky_ops(op)):
        return f"'{risky[0].name}' would run on the padding"
    for loop in loops:
        known = {
            op.body.arguments[number]: value
            for number, value in padding.items()
            if number < len(op.inputs) and loop in op.indexing_maps[number].dim_positions
        }
        for output in range(len(op.outputs)):
            if loop in repeating_loops(op, output) and not _adds_nothing(op, output, known):
                return f"the padding of loop {loop} would be accumulated into output {output}"
    return None


def _adds_nothing(op: Structured, output: int, known: Mapping[ir.BlockArgument, ir.Attribute]) -> bool:
    found = accumulation(op, output)
    if found is None:
        return False
    lowest = {"maxnumf": -_INFINITY, "minnumf": _INFINITY}.get(found.kind)
    for argument, value in known.items():
        if argument is found.term and (value is found.neutral or _number(value) == lowest is not None):
            return True
    zeros: set[ir.Value] = {argument for argument, value in known.items() if _number(value) == 0}
    for inner in op.body.ops:
        are_zero = [operand in zeros for operand in inner.operands]
        if (inner.name in _ZERO_IF_ANY_IS and any(are_zero)) or (inner.name in _ZERO_IF_ALL_ARE and all(are_zero)):
            zeros.update(inner.results)
    return found.term in zeros and _number(found.neutral) == 0


def _number(value: ir.Attribute) -> float | None:
    return value.value if isinstance(value, ir.IntegerAttr | ir.FloatAttr) else None
