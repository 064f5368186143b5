"""Dialects from IRDL accept what they accept in mlir-opt."""

import random

import pytest
from conftest import refold_opt, upstream_tool
from instances import upstream_prints

import refold as ir

DEFINITION = """irdl.dialect @box {
  irdl.type @pair {
    %any = irdl.any
    %integer = irdl.base "!builtin.integer"
    irdl.parameters(first: %any, second: %integer)
  }
  irdl.attribute @mark
  irdl.operation @pack {
    %a = irdl.is i32
    %b = irdl.is f32
    %item = irdl.any_of(%a, %b)
    %any = irdl.any
    %pair = irdl.parametric @box::@pair<%item, %any>
    irdl.operands(first: %item, rest: variadic %any)
    irdl.results(pair: optional %pair)
  }
  irdl.operation @choose {
    %any = irdl.any
    %pair = irdl.base @box::@pair
    %mark = irdl.base @box::@mark
    irdl.operands(left: optional %pair, right: variadic %any)
    irdl.attributes {"mark" = %mark}
  }
  irdl.operation @scope {
    %a = irdl.is i32
    %body = irdl.region(%a) with size 1
    irdl.regions(body: %body)
  }
}
"""
TYPES = [
    "i32",
    "i32",
    "f32",
    "i8",
    "!box.pair<i32, i32>",
    "!box.pair<f32, i8>",
    "!box.pair<3, i8>",
    "!box.pair<i8, f32>",
]


def instance(rng):
    name = rng.choice(["pack", "pack", "choose", "scope"])
    operands = rng.choices(TYPES, k=rng.randrange(3) * (name != "scope"))
    results = rng.choices(TYPES, k=rng.randrange(2) * (name == "pack"))
    sizes = f"operandSegmentSizes = array<i32: {rng.randrange(2)}, {rng.randrange(2)}>"
    rest = {
        "choose": f"{{mark = {rng.choice(['#box.mark', '#box.mark', '1'])}, {sizes}}}",
        "scope": f"({{^entry(%x: {rng.choice(TYPES)}): ub.unreachable}})",
    }.get(name, "")
    names = [f"%a{number}" for number in range(len(operands))]
    op = f'"box.{name}"({", ".join(names)}) {rest} : ({", ".join(operands)}) -> ({", ".join(results)})'
    return f"func.func @f({', '.join(map('{}: {}'.format, names, operands))}) {{\n{op}\nreturn\n}}\n"


def printed(text):
    try:
        return ir.opt(text).strip()
    except ir.DiagnosticError:
        return ""


def test_the_same_ops_are_valid_as_upstream(tmp_path):
    (tmp_path / "box.irdl").write_text(DEFINITION)
    rng = random.Random(2)
    texts = sorted({instance(rng) for _ in range(600)})
    wanted = upstream_prints(upstream_tool("mlir-opt"), texts, f"--irdl-file={tmp_path}/box.irdl")
    assert 20 < sum(map(bool, wanted)) < len(texts) - 20
    with ir.registry_scope():
        ir.load_irdl(ir.parse(DEFINITION))
        assert {text: printed(text) for text in texts} == dict(zip(texts, wanted, strict=True))


@pytest.mark.parametrize("generic", [False, True])
def test_definitions_print_as_upstream(upstream, generic):
    wanted = upstream("mlir-opt", DEFINITION, *["--mlir-print-op-generic"] * generic)
    assert ir.opt(DEFINITION, generic=generic).strip() == ir.opt(wanted, generic=generic).strip() == wanted.strip()


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ('irdl.base "!builtin.integer"', 'irdl.c_pred "ok()"', "4:16: error: 'irdl.c_pred' op cannot be loaded"),
        ("!builtin.integer", "!no.such", "4:16: error: 'irdl.base' op names no registered type: !no.such"),
        ("@box::@mark", "@box::@absent", "symbol '@box::@absent' not found"),
        ("@box", "@arith", "1:1: error: 'irdl.dialect' op cannot be loaded: the name 'arith' is taken"),
        ("second:", "first:", "name #1 is a duplicate of name #0"),
    ],
)
def test_bad_definitions(tmp_path, old, new, wanted):
    (tmp_path / "box.irdl").write_text(DEFINITION.replace(old, new))
    status, _, errors = refold_opt(f"--irdl-file={tmp_path}/box.irdl")
    assert status == 1
    assert wanted in errors
