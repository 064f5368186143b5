"""Each op's range holds every value that its `semantics` give, for all intervals of three bits."""

from contextlib import suppress
from itertools import combinations_with_replacement, product

import pytest

import refold
from refold.dialects.common.range_arithmetic import BINARY, WRAPPING
from refold.extend import POISON, HasRanges, IntRange, UndefinedBehaviorError, bit_width

WIDTH = 3
PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
OPS = [
    *(f"arith.{name} %a, %b : i3" for name in BINARY),
    *(f"arith.{name} %a, %b overflow<{flags}> : i3" for name in WRAPPING for flags in ("nsw", "nuw", "nsw, nuw")),
    *(f"arith.cmpi {predicate}, %a, %b : i3" for predicate in PREDICATES.split()),
    "arith.extsi %a : i3 to i5",
    "arith.extui %a : i3 to i5",
    "arith.trunci %a : i3 to i2",
    "arith.index_cast %a : i3 to index",
    "arith.index_castui %a : i3 to index",
]
# Every set of values that is an interval when read as unsigned, or as signed.
INTERVALS = {
    IntRange.of(WIDTH, low, high): [value % 8 for value in range(low, high + 1)]
    for values in (range(8), range(-4, 4))
    for low, high in combinations_with_replacement(values, 2)
}


@pytest.mark.parametrize("text", OPS)
def test_the_range_holds_every_result(text):
    type_ = "i1" if "cmpi" in text else text.split()[-1]
    module = refold.parse(f"func.func @main(%a: i3, %b: i3) -> {type_} {{ %r = {text}\n return %r : {type_} }}")
    op = module.walk()[2]
    model, width, results = HasRanges.model_of(op), bit_width(op.results[0].type), {}
    for inputs in product(range(8), repeat=2):
        with suppress(UndefinedBehaviorError):
            (output,) = refold.interpret(module, "main", *(bits - 8 * (bits > 3) for bits in inputs))
            if output is not POISON:
                results[inputs[: len(op.operands)]] = int(output) % (1 << width)
    assert results
    for operands in product(INTERVALS, repeat=len(op.operands)):
        (found,) = model.result_ranges(operands)
        for bits in {results[inputs] for inputs in product(*map(INTERVALS.get, operands)) if inputs in results}:
            assert found.umin <= bits <= found.umax, operands
            assert found.smin <= bits - (bits >> (width - 1) << width) <= found.smax, operands
