"""Whole arrays give the very bits, the poison and the undefined behaviour that single elements give."""

import itertools
import random
import re

import ml_dtypes
import numpy as np
import pytest

import refold
import refold.extend as ir
from refold.checking.prove.samples import edge_bits
from refold.execution.lifting import run_on_scalars
from refold.semantics.array_programs import fold_on_arrays
from refold.semantics.meaning import evaluate_constants

INTEGERS = ["i1", "i5", "i8", "i32", "i48", "i64", "i70"]
FLOATS = ["f8E4M3FN", "f8E5M2", "f8E5M2FNUZ", "f4E2M1FN", "bf16", "f16", "f32", "f64", "f80"]

INTEGER_OPS = """addi subi muli divsi divui remsi remui ceildivsi floordivsi shli shrsi shrui andi ori xori maxsi minui
    math.ipowi"""
FLOAT_OPS = "addf subf mulf divf remf maximumf minimumf maxnumf minnumf math.copysign math.powf math.atan2"
FLOAT_FUNCTIONS = "absf sqrt rsqrt exp tanh erf floor ceil round roundeven trunc isnan isnormal"


def lines_for(type_):
    if type_ in INTEGERS:
        yield from (f"{'arith.' * ('.' not in name)}{name} %a, %b : {type_}" for name in INTEGER_OPS.split())
        yield from (f"arith.cmpi {order}, %a, %b : {type_}" for order in ("slt", "uge", "eq"))
        yield from (f"math.{name} %a : {type_}" for name in ("ctlz", "absi"))
        yield from (f"arith.{name} %a : {type_} to {to}" for name in ("sitofp", "uitofp") for to in FLOATS[4:8])
        yield f"arith.addi %a, %b overflow<nsw> : {type_}"
        yield f"arith.index_cast %a : {type_} to index"
        return
    yield from (f"{'arith.' * ('.' not in name)}{name} %a, %b : {type_}" for name in FLOAT_OPS.split())
    yield from (f"math.{name} %a : {type_}" for name in FLOAT_FUNCTIONS.split())
    yield from (f"arith.cmpf {order}, %a, %b : {type_}" for order in ("olt", "une"))
    yield from (f"arith.{name} %a : {type_} to {to}" for name in ("fptosi", "fptoui") for to in ("i8", "i64"))
    yield from (
        f"arith.negf %a : {type_}",
        f"math.fma %a, %b, %a : {type_}",
        f"arith.mulf %a, %b fastmath<nnan> : {type_}",
    )
    for to in FLOATS:
        if (change := ir.parse_type(to).width - ir.parse_type(type_).width) != 0:
            yield f"arith.{'extf' if change > 0 else 'truncf'} %a : {type_} to {to}"


@pytest.mark.parametrize("name", INTEGERS + FLOATS)
def test_semantics_agree(name):
    type_, chance = ir.parse_type(name), random.Random(name)
    pool = [bits % (1 << type_.width) for bits in edge_bits(type_, chance)]
    pool += [chance.getrandbits(type_.width) for _ in pool] + [ir.POISON]
    pairs = [[chance.choice(pool), chance.choice(pool)] for _ in range(120)]
    body = "\n".join(f"%r{number} = {line}" for number, line in enumerate(lines_for(name)))
    function = ir.parse(f"func.func @f(%a: {name}, %b: {name}) {{\n{body}\nreturn }}").regions[0].ops[0]
    for op in function.body.ops[:-1]:
        defined, expected = [], []
        for pair in pairs:
            row = [pair[operand.index] for operand in op.operands]
            try:
                expected += run_on_scalars(ir.program_of(op), row)
                defined.append(row)
            except ir.UndefinedBehaviorError:
                with pytest.raises(ir.UndefinedBehaviorError):
                    ir.semantics_in_bulk(op, *[ir.Bulk.of(each, type_) for each in row])
        columns = [ir.Bulk.of_elements(column, [len(column)], type_) for column in zip(*defined, strict=True)]
        assert ir.semantics_in_bulk(op, *columns)[0].elements() == expected, str(op)


@pytest.mark.parametrize("name", ["i1", "i5", "i64", "f8E4M3FN", "bf16", "f32", "f64"])
def test_constants_fold_alike_on_arrays(name):
    type_, chance = ir.parse_type(name), random.Random(name)
    edges, shaped = [bits % (1 << type_.width) for bits in edge_bits(type_, chance)], f"tensor<8x{name}>"
    lines = [re.sub(r"(: | to )(\w+)", r"\1tensor<8x\2>", line) for line in lines_for(name) if "f80" not in line]
    body = "\n".join(f"%r{number} = {line}" for number, line in enumerate(lines))
    function = ir.parse(f"func.func @f(%a: {shaped}, %b: {shaped}) {{\n{body}\nreturn }}").regions[0].ops[0]
    for op, second in itertools.product(function.body.ops[:-1], [chance.choices(edges, k=8), [1]]):
        first = chance.choices(chance.sample(edges, 2), k=8)  # of few values, so that most ops fold
        pair = [ir.DenseElementsAttr.from_bits(ir.parse_type(shaped), bits) for bits in (first, second)]
        constants = [pair[operand.index] for operand in op.operands]
        inputs = [each.stored_bits()[0] if each.is_splat else each for each in constants]
        assert fold_on_arrays(ir.program_of(op), inputs, op.result_types) == evaluate_constants(op, constants), str(op)


def test_large_constants_fold():
    values = np.arange(5000, dtype="f4")
    module = ir.parse(f"""func.func @f() -> tensor<5000xf32> {{
      %a = arith.constant dense<"0x{values.tobytes().hex()}"> : tensor<5000xf32>
      %b = arith.constant dense<-3.0> : tensor<5000xf32>
      %r = arith.divf %a, %b : tensor<5000xf32>
      return %r : tensor<5000xf32> }}""")
    refold.Pipeline("canonicalize").run(module)
    assert (values / -3).tobytes().hex().upper() in str(module)


@pytest.mark.parametrize(
    ("element", "dtype"),
    [
        *[("i1", bool), ("i8", "i1"), ("ui16", "u2"), ("index", "i8"), ("f16", "f2"), ("complex<f32>", "c8")],
        *[("bf16", ml_dtypes.bfloat16), ("f8E4M3FN", ml_dtypes.float8_e4m3fn), ("f4E2M1FN", ml_dtypes.float4_e2m1fn)],
    ],
)
@pytest.mark.parametrize("engine", ["interpret", "jit"])
def test_every_element_type_goes_in_and_out(element, dtype, engine):
    whole, part = f"tensor<?x3x{element}>", f"tensor<2x{element}>"
    text = f"""func.func @main(%t: {whole}) -> {part} {{
      %s = tensor.extract_slice %t[0, 1] [2, 1] [1, 1] : {whole} to {part}
      return %s : {part} }}"""
    given = np.arange(6).reshape(2, 3).astype(dtype)
    result = refold.jit(text).main(given) if engine == "jit" else refold.interpret(text, "main", given)[0]
    assert result.dtype == given.dtype and result.tolist() == given[:, 1].tolist()
    assert not np.shares_memory(result, given)


def test_poison_moves_with_its_elements():
    text = """func.func @main(%t: tensor<300xi32>) -> tensor<602xi32> {
      %e = tensor.empty() : tensor<2xi32>
      %c = tensor.concat dim(0) %t, %e, %t : (tensor<300xi32>, tensor<2xi32>, tensor<300xi32>) -> tensor<602xi32>
      %s = arith.addi %c, %c : tensor<602xi32>
      return %s : tensor<602xi32> }"""
    [result] = refold.interpret(text, "main", np.arange(300, dtype="i4"))
    assert result.mask.nonzero()[0].tolist() == [300, 301] and result[-1] == 598


def test_small_floats_are_constants_too():
    array = np.array([1.5, -2], ml_dtypes.float8_e5m2)
    assert str(ir.from_numpy(array)) == "dense<[1.500000e+00, -2.000000e+00]> : tensor<2xf8E5M2>"
    assert ir.to_numpy(ir.from_numpy(array)).dtype == array.dtype
