"""What compiled code needs around it: helpers that link, arrays that fit its pointers, and a way out of an abort."""

import ctypes
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import refold_command

import refold as ir
from refold.checking.prove.samples import edge_bits, is_same_scalar
from refold.semantics import ieee
from refold.targets.helpers import helpers_for
from refold.targets.machine import Host

FLOATS = {"hf": ("f16", "half"), "bf": ("bf16", "bfloat"), "sf": ("f32", "float"), "df": ("f64", "double")}
FLOATS["tf"] = "f128", "fp128"


@pytest.mark.parametrize("narrow", ["hf", "bf"])
@pytest.mark.parametrize("wide", ["sf", "df", "tf"])
@pytest.mark.parametrize("verb", ["trunc", "extend"])
def test_helpers_convert_exactly(verb, narrow, wide):
    letters = (wide, narrow) if verb == "trunc" else (narrow, wide)
    name, (source, target) = f"__{verb}{''.join(letters)}2", (ir.FloatType(FLOATS[each][0]) for each in letters)
    given, wanted = (FLOATS[each][1] for each in letters)
    caller = f"""define void @convert(ptr %in, ptr %out) {{
      %x = load {given}, ptr %in, align 1
      %y = call {wanted} @{name}({given} %x)
      store {wanted} %y, ptr %out, align 1
      ret void
    }}"""
    library = Host(0).load(helpers_for(name.encode()) + caller, {}, ["convert"])
    convert = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p)(library["convert"])
    chance, output = random.Random(0), ctypes.create_string_buffer(target.width // 8)
    samples = edge_bits(source, chance) + [chance.getrandbits(source.width) for _ in range(200)]
    for bits in [0, 1, 0x3FF, 0x7BFE, 0x7BFF, *(chance.getrandbits(16) for _ in range(200))] * (verb == "trunc"):
        exact = ieee.convert(target.format, source.format, bits)[0]
        tie = exact + (1 << source.format.precision - target.format.precision - 1)
        samples += [near % (1 << source.width) for near in (exact, tie - 1, tie, tie + 1)]
    for bits in samples:
        convert(bits.to_bytes(source.width // 8, "little"), output)
        expected = ieee.convert(source.format, target.format, bits)[0]
        assert is_same_scalar(target, int.from_bytes(output.raw, "little"), expected), hex(bits)


def test_helpers_link_in_a_fresh_process():
    text = """func.func @main(%a: i128, %b: i128, %x: f80, %n: i32) -> (i128, bf16, f16, f80) {
      %quotient = arith.divsi %a, %b : i128
      %brain = arith.truncf %x : f80 to bf16
      %half = arith.sitofp %a : i128 to f16
      %power = math.fpowi %x, %n : f80, i32
      return %quotient, %brain, %half, %power : i128, bf16, f16, f80
    }"""
    status, output, _ = refold_command("run", "--jit", "-", "100", "7", "1.5", "2", text=text)
    assert (status, list(map(float, output.split()))) == (0, [14, 1.5, 100, 2.25])


@pytest.mark.parametrize("type_", ["f80", "f128"])
def test_extremes_of_wide_floats(type_):
    compiled = ir.jit(f"""func.func @f(%a: {type_}, %b: {type_}) -> ({type_}, {type_}) {{
      %low = arith.minimumf %a, %b : {type_}
      %high = arith.maximumf %a, %b : {type_}
      return %low, %high : {type_}, {type_}
    }}""")
    results = [compiled.f(*pair) for pair in [(2, 1), (0.0, -0.0), (1, float("nan"))]]
    assert str(results) == "[(1.0, 2.0), (-0.0, 0.0), (nan, nan)]"


def test_a_power_that_llvm_cannot_compile_is_an_error():
    with pytest.raises(ir.DiagnosticError, match="exponent of type 'i32'"):
        ir.jit("llvm.func @f(%x: f64, %n: i64) { %r = llvm.intr.powi(%x, %n) : (f64, i64) -> f64 llvm.return }")


@pytest.fixture(scope="module")
def pointers():
    return ir.jit("""
    llvm.func @read(%p: !llvm.ptr) -> i32 {
      %v = llvm.load %p : !llvm.ptr -> i32
      llvm.return %v : i32
    }
    llvm.func @copy(%from: !llvm.ptr, %to: !llvm.struct<(ptr)>) {
      %v = llvm.call @read(%from) : (!llvm.ptr) -> i32
      %start = llvm.extractvalue %to[0] : !llvm.struct<(ptr)>
      %second = llvm.getelementptr %start[1] : (!llvm.ptr) -> !llvm.ptr, i32
      llvm.br ^write(%second : !llvm.ptr)
    ^write(%p: !llvm.ptr):
      llvm.store %v, %p : i32, !llvm.ptr
      llvm.return
    }""")


def test_a_read_only_array_serves_only_a_pointer_that_is_not_written(pointers):
    fixed, free = np.frombuffer(np.int32([7, 8]).tobytes(), np.int32), np.zeros(2, np.int32)
    pointers.copy(fixed, [free])
    assert free.tolist() == [0, 7]
    with pytest.raises(ir.DiagnosticError, match=r"argument #1 .* read-only"):
        pointers.copy(free, [fixed])


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (np.zeros(4, np.int32)[::2], "C-contiguous"),
        (np.zeros((2, 2), np.int32).T, "C-contiguous"),
        (np.zeros(2, np.dtype(np.int32).newbyteorder()), "byte order"),
        (np.zeros(9, np.uint8)[1:].view(np.int32), "multiple of 4"),
    ],
)
def test_a_pointer_takes_only_the_layout_of_c(pointers, array, words):
    with pytest.raises(ir.DiagnosticError, match=words):
        pointers.read(array)


CHECKED = """func.func private @check(%x: i32) {
  %zero = arith.constant 0 : i32
  %holds = arith.cmpi sge, %x, %zero : i32
  cf.assert %holds, "a \\"negative\\" number" loc("user.mlir":4:2)
  return
}
func.func @same(%x: i32) -> i32 {
  call @check(%x) : (i32) -> ()
  return %x : i32
}
llvm.func @trap() {
  llvm.intr.trap
  llvm.unreachable
}"""


@pytest.mark.parametrize("opt_level", [0, 3])
def test_a_failed_assertion_raises_and_the_module_stays_usable(opt_level, capfd):
    compiled = ir.jit(CHECKED, opt_level=opt_level)

    def outcome(x):
        try:
            return compiled.same(x)
        except ir.DiagnosticError as error:
            return str(error)

    failure = "user.mlir:4:2: error: aborted in 'cf.assert': a \"negative\" number"
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(outcome, [-1, 1] * 50)) == [failure, 1] * 50
    with pytest.raises(ir.DiagnosticError, match=r"aborted in 'llvm\.intr\.trap'"):
        compiled.trap()
    assert capfd.readouterr() == ("", "")


def test_an_index_is_as_wide_as_this_processor_has_it():
    compiled = ir.jit("""module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>} {
      func.func @same(%i: index) -> index { return %i : index }
    }""")
    assert compiled.same(-1 << 40) == -1 << 40
