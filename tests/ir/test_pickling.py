"""IR and errors survive `pickle` and `copy.deepcopy`."""

import copy
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import refold as ir
from refold.execution.faults import UndefinedBehaviorError

TEXT = """func.func @f(%x: f32, %c: i1) -> f32 attributes {app.id = distinct[0]<>, app.same = distinct[0]<>} {
  cf.cond_br %c, ^use(%x : f32), ^define
^use(%y: f32 loc("y")):
  %sum = arith.addf %x, %y fastmath<nnan> : f32 loc(fused<"why">["a.py":1:2, callsite("f" at "b.py":3:4)])
  return %sum : f32
^define:
  %z = "app.op"(%x) <{map = affine_map<(d0) -> (d0 + 1)>}> ({
    "app.use"(%later, %x) : (i1, f32) -> ()
    %later = "app.define"() {data = dense_resource<blob> : tensor<1xi8>} : () -> i1
  }, {}) : (f32) -> f32
  %root = llvm.intr.sqrt(%z) : (f32) -> f32
  cf.br ^use(%root : f32)
}
{-# dialect_resources: {builtin: {blob: "0x0100000007"}} #-}"""


def pickled(item):
    return pickle.loads(pickle.dumps(item))


both_ways = pytest.mark.parametrize("duplicate", [pickled, copy.deepcopy])


def read():
    return ir.parse(TEXT, allow_unregistered=True)


def text(op):
    return ir.to_text(op, debug_info=True)


@both_ways
def test_a_module_is_copied_whole(duplicate):
    module = read()
    twin = duplicate(module)
    ir.verify(twin)
    assert text(twin) == text(module)
    assert not set(twin.walk()) & set(module.walk())


@both_ways
def test_the_order_of_uses_and_branches_is_kept(duplicate):
    def orders(module):
        entry, use, _ = module.walk()[1].regions[0].blocks
        return [op.name for op in (*entry.arguments[0].users, *use.branches)]

    module = read()
    branch = module.walk()[2]
    branch.deactivate()
    branch.activate()
    assert orders(duplicate(module)) == orders(module) != orders(read())


@both_ways
def test_parts_stay_in_their_module(duplicate):
    module = read()
    add = module.walk()[3]
    op, twin, value, block, region = duplicate((add, module, add.rhs, add.parent, add.parent_region))
    assert (op, value, block, region) == (twin.walk()[3], op.rhs, op.parent, op.parent_region)


@both_ways
def test_an_op_outside_any_block_keeps_its_operands(duplicate):
    module = read()
    twin, loose = duplicate((module, copy.copy(module.walk()[3])))
    assert loose.operands == twin.walk()[3].operands
    assert loose not in loose.lhs.users


@both_ways
def test_depth_is_no_limit(duplicate):
    attribute, location, op = ir.unit, ir.NameLoc("inner"), ir.Module()
    for _ in range(2000):
        attribute, location, inner, op = ir.ArrayAttr((attribute,)), ir.NameLoc("outer", location), op, ir.Module()
        op.regions[0].entry.append(inner)
    assert duplicate(attribute) is attribute
    assert duplicate(location) == location
    twin = duplicate(op.at(location).set_attributes({"app.deep": attribute}))
    assert (len(twin.walk()), twin.location, twin.attribute("app.deep")) == (2001, location, attribute)


@pytest.mark.parametrize("path", ["inputs/instructions.mlir", "../examples/loop.mlir"])
def test_a_fresh_process_loads_the_dialects(path):
    module = ir.parse((Path(__file__).parents[1] / path).read_text())
    program = "import pickle, sys; sys.stdout.write(str(pickle.load(sys.stdin.buffer)))"
    done = subprocess.run([sys.executable, "-c", program], input=pickle.dumps(module), capture_output=True, check=True)
    assert done.stdout.decode() == str(module)


@both_ways
@pytest.mark.parametrize(
    "fail",
    [
        lambda: ir.parse("func.func @f(%x: i32) -> i64 {\n  return %x : i32\n}"),
        lambda: ir.parse("acme.mac"),
        lambda: ir.opt("", "no-such-pass"),
    ],
)
def test_errors_keep_their_class_and_text(duplicate, fail):
    with pytest.raises((ir.DiagnosticError, ValueError)) as raised:
        fail()
    twin = duplicate(raised.value)
    assert (type(twin), str(twin)) == (raised.type, str(raised.value))


@both_ways
def test_an_error_of_the_interpreter_keeps_its_op(duplicate):
    module = ir.parse("func.func @f(%x: i8) -> i8 {\n  %r = arith.divsi %x, %x : i8\n  return %r : i8\n}")
    with pytest.raises(UndefinedBehaviorError) as raised:
        ir.interpret(module, "f", 0)
    twin = duplicate(raised.value)
    assert (str(twin), twin.op.name) == (str(raised.value), "arith.divsi")
