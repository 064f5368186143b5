"""Dialects from TableGen files."""

import functools
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import UPSTREAM_BIN, refold_command, refold_opt, upstream_tool
from instances import differences

import refold as ir
from refold.dialects import arith
from refold.extend import find_dialect
from refold.importers.ods import extends
from refold.importers.tablegen.translation import translate

ROOT = Path(__file__).parents[2]
INCLUDE = Path(UPSTREAM_BIN).parent / "include"
PIXEL = ROOT / "examples" / "Pixel.td"
MIX = ROOT / "examples" / "pixel.mlir"
PLUGIN = ROOT / "examples" / "pixel_plugin.py"
POINTER = "!ptr.ptr<#ptr.generic_space>"
# The file, further types for its instances, and how many of its ops must get a valid one.
UPSTREAM = {
    "mpi": ("MPI/IR/MPIOps.td", [], 15),
    "ptr": ("Ptr/IR/PtrOps.td", [POINTER, f"vector<4x{POINTER}>", "memref<4xf32, #ptr.generic_space>"], 6),
    "smt": ("SMT/IR/SMT.td", ["!smt.array<[!smt.int -> !smt.bool]>", "!smt.func<(!smt.int) !smt.bool>"], 38),
    "x86vector": ("X86Vector/X86Vector.td", [], 10),
    "arm_sve": ("ArmSVE/IR/ArmSVE.td", [], 34),
    "nvgpu": ("NVGPU/IR/NVGPUOps.td", [], 10),
    "async": ("Async/IR/AsyncOps.td", ["!async.value<f32>"], 18),
    "emitc": ("EmitC/IR/EmitC.td", ["!emitc.array<4xi32>", "!emitc.lvalue<i32>", "!emitc.ptr<i32>"], 18),
    "gpu": ("GPU/IR/GPUOps.td", [], 18),
    "tosa": ("Tosa/IR/TosaOps.td", [], 35),
}
HEAD = """include "mlir/IR/OpBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
def D : Dialect { let name = "d"; }
"""


@pytest.fixture(autouse=True)
def tblgen():
    if not (INCLUDE / "mlir" / "IR" / "OpBase.td").exists():
        pytest.skip(f"needs MLIR's .td files in {INCLUDE}")
    with ir.registry_scope():
        yield upstream_tool("llvm-tblgen")


@pytest.fixture
def flags(tblgen):
    return [f"--load-dialect={PIXEL}", f"-I{INCLUDE}", "--tblgen", tblgen]


@pytest.fixture
def load(tmp_path, tblgen):
    def run(text, head=HEAD):
        (tmp_path / "Ops.td").write_bytes((head + text).encode())
        return ir.load_dialect(tmp_path / "Ops.td", [INCLUDE], tblgen=tblgen)

    return run


@functools.cache
def translation(name):
    return translate(f"{INCLUDE}/mlir/Dialect/{UPSTREAM[name][0]}", [str(INCLUDE)], upstream_tool("llvm-tblgen"))


def function(body, arguments="%x: i8"):
    return f"func.func @f({arguments}) {{\n{body}\nreturn\n}}"


@pytest.mark.parametrize("name", UPSTREAM)
def test_instances_print_as_upstream_prints_them(name, tblgen):
    file, types, least = UPSTREAM[name]
    module = ir.load_dialect(INCLUDE / "mlir" / "Dialect" / file, INCLUDE, tblgen=tblgen)
    names = translation(name).readable
    valid, different = differences(upstream_tool("mlir-opt"), module, names, 200 // len(names), types)
    assert different == {}
    assert len(set(valid)) >= least


@pytest.mark.parametrize("name", UPSTREAM)
def test_the_docs_have_the_share_of_each_dialect(name):
    found = translation(name)
    assert f"| {name} | {len(found.readable)} of {len(found.ops)} |" in (ROOT / "docs" / "tablegen.md").read_text()


def test_effects_allow_cse_and_dead_code_removal(flags):
    status, output, _ = refold_opt(*flags, MIX, "--cse")
    assert (status, output.count("pixel.blend"), output.count("round up")) == (0, 2, 1)


def test_reduce_and_compare(flags, tmp_path):
    status, output, _ = refold_command("reduce", *flags, MIX, "--test", "grep -q 'round up'")
    assert (status, output.count("pixel.blend")) == (0, 1)
    (tmp_path / "down.mlir").write_text(MIX.read_text().replace(" round up", ""))
    refold_opt(*flags, MIX, "--cse", "-o", tmp_path / "same.mlir")
    for other, wanted in ("same.mlir", 0), ("down.mlir", 1):
        assert refold_command("compare", *flags, "--load-plugin", PLUGIN, MIX, tmp_path / other)[0] == wanted


def test_a_plugin_supplies_a_directive_and_a_meaning(flags):
    text = "func.func @f() -> i8 {\n%c = arith.constant 50 : i8\n%r = pixel.dim %c by 20 percent\nreturn %r : i8\n}"
    status, _, errors = refold_opt(*flags, text=text)
    assert status == 1
    assert "3:6: error: 'pixel.dim' op cannot be read in its custom form, which needs custom<Percent>" in errors
    flags.append(f"--load-plugin={PLUGIN}")
    assert "by 20 percent" in refold_opt(*flags, text=text)[1]
    assert "arith.constant 40 : i8" in refold_opt(*flags, "--canonicalize", text=text)[1]
    assert "maximum value is 100" in refold_opt(*flags, text=text.replace("20", "120"))[2]


def test_rules_and_lowerings_from_outside(tblgen):
    pixel = ir.load_dialect(PIXEL, INCLUDE, tblgen=tblgen)
    assert ir.load_dialect(PIXEL, INCLUDE, tblgen=tblgen) is pixel is sys.modules["pixel_dialect"]

    @extends("pixel.blend")
    class Meaning(ir.Op):
        def semantics(self, lhs, rhs):
            return (lhs & rhs) + (lhs ^ rhs).lshr(1)

    @ir.rule
    def with_itself(x: ir.Value):
        return ir.rewrite(pixel.BlendOp(x, x), to=x)

    @ir.rule
    def with_another(x: ir.Value, y: ir.Value):
        return ir.rewrite(pixel.BlendOp(x, y), to=x)

    ir.prove(with_itself)
    with pytest.raises(ir.DiagnosticError, match="rule with_another is wrong"):
        ir.prove(with_another)
    lowering = ir.Conversion("lower-pixel", illegal=[pixel.dialect])

    @lowering.op
    def blend(op: pixel.BlendOp, new: ir.Converted):
        return arith.MaxUI(op.lhs, op.rhs)

    assert ir.jit(MIX.read_text(), pipeline="lower-pixel").mix(3, 9) == 9


def test_unknown_predicates_let_through_and_known_ones_hold(load):
    module = load("""
        def Odd : Type<And<[AnySignlessInteger.predicate, Neg<CPred<"isEven($_self)">>]>, "odd">;
        def A : Op<D, "a"> { let arguments = (ins Odd:$in); let hasVerifier = 1; }""")
    assert module.UNCHECKED == {"d.a": ["the C++ `isEven($_self)`", "its verifier"]}
    assert '"d.a"(%arg0)' in ir.opt(function('"d.a"(%x) : (i8) -> ()'))
    with pytest.raises(ir.DiagnosticError, match="must be odd"):
        ir.opt(function('"d.a"(%x) : (f32) -> ()', "%x: f32"))


def test_segments_regions_flags_and_reserved_names(load):
    load("""
        def Mode : I32BitEnumAttr<"Mode", "", [I32BitEnumAttrCaseNone<"None">, I32BitEnumAttrCaseBit<"r", 0>,
                                               I32BitEnumAttrCaseBit<"w", 1>]>;
        def EndOp : Op<D, "end", [Terminator, HasParent<"ScopeOp">]> { let assemblyFormat = "attr-dict"; }
        def ScopeOp : Op<D, "scope", [AttrSizedOperandSegments, SingleBlockImplicitTerminator<"EndOp">]> {
          let arguments = (ins Variadic<I8>:$in, StrAttr:$name, Mode:$lambda);
          let regions = (region SizedRegion<1>:$body);
          let assemblyFormat = "$name $lambda `(` $in `)` regions attr-dict";
        }""")
    text = function('d.scope "n" "r|w"(%x, %x) {}')
    assert 'd.scope "n" "r|w"(%arg0, %arg0) {\n    }' in ir.opt(text)
    assert '<{lambda = 3 : i32, name = "n", operandSegmentSizes = array<i32: 2>}>' in ir.opt(text, generic=True)
    with pytest.raises(ir.DiagnosticError, match=r"expects parent op 'd\.scope'"):
        ir.opt("func.func @f() { d.end }")


def test_mlirs_own_index_lists(load):
    load("""def A : Op<D, "a"> {
          let arguments = (ins Variadic<Index>:$sizes, DenseI64ArrayAttr:$fixed);
          let assemblyFormat = "custom<DynamicIndexList>($sizes, $fixed) attr-dict";
        }""")
    assert "d.a [4, %arg0]" in ir.opt(function("d.a [4, %x]", "%x: index"))


def test_typed_attributes_and_types_whose_syntax_is_in_cpp(load):
    module = load("""include "mlir/IR/AttrTypeBase.td"
        def Level : AttrDef<D, "Level"> {
          let mnemonic = "level";
          let parameters = (ins AttributeSelfTypeParameter<"">:$kind, "uint8_t":$value);
          let assemblyFormat = "`<` $value `>`";
        }
        def Grid : TypeDef<D, "Grid"> { let mnemonic = "grid"; let hasCustomAssemblyFormat = 1; }
        def Token : DialectType<D, CPred<"isa<TokenType>($_self)">>;""")
    assert ir.parse_attribute("#d.level<3> : i8") is module.LevelAttr(ir.i8, 3)
    for text in '!d.grid<4x?x<"a>b">, (i1) -> i1>', "!d.async.token":
        assert f": {text})" in ir.opt(function("", f"%x: {text}"), allow_unregistered=True)
    with pytest.raises(ir.DiagnosticError, match="too large"):
        ir.parse_attribute("#d.level<256> : i8")


def test_a_file_as_editors_save_it(load):
    text = 'def A : Op<D, "a"> { let assemblyFormat = [{\n`x`\nattr-dict\n}]; }\n'
    load(text.replace("\n", "\r\n"), "\ufeff" + HEAD.replace("\n", "\r\n"))
    assert "d.a x\n" in ir.opt("d.a x")


def test_the_json_dump_needs_no_tblgen(tblgen, tmp_path):
    subprocess.run([tblgen, "--dump-json", "-I", INCLUDE, PIXEL, "-o", tmp_path / "pixel.json"], check=True)
    assert "round up" in refold_opt(f"--load-dialect={tmp_path}/pixel.json", "--tblgen=absent", MIX)[1]
    assert "needs absent, which was not found" in refold_opt(f"--load-dialect={PIXEL}", "--tblgen=absent", MIX)[2]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('include "Absent.td"', r"Ops.td:5:\d+: error: .*include file 'Absent.td'"),
        ("def A : Nothing;", r"Ops.td:5:\d+: error: .*'Nothing'"),
        ('def A : Op<D, "a"> { let assemblyFormat = "$x attr-dict"; }', r"Ops.td:5:1: error: in 'A': .*\$x"),
        ('def A : Op<D, "a"> { let assemblyFormat = "`x`"; }', r"Ops.td:.*'d.a'.*attr-dict"),
        ('def A : Op<D, "a"> { let arguments = (ins 3:$x); }', r"Ops.td:5:1: error: in 'A': \$x is not"),
        ('def A : Op<D, "a">;\ndef B : Op<D, "a">;', r"Ops.td:6:1: error: in 'B': the name 'a' is taken by 'A'"),
        ('def E : Dialect { let name = "arith"; }\ndef A : Op<E, "a">;', r"Ops.td:.*'arith' is taken by a built-in"),
    ],
)
def test_errors_name_the_file_and_the_cause(load, text, wanted):
    with pytest.raises(ir.DiagnosticError, match=wanted):
        load(text)
    assert find_dialect("d") is None


def test_text_stays_text(load):
    text = '""" + str(1 / 0) + \\ \' #'
    module = load(f"""
        def A : Op<D, "a"> {{
          let summary = [{{{text}}}];
          let arguments = (ins Type<And<[I8.predicate, CPred<[{{{text}}}]>]>, [{{{text}}}]>:$x);
        }}""")
    assert module.A.__doc__ == text
    assert module.UNCHECKED["d.a"] == [f"the C++ `{text}`"]


def test_the_python_form_is_the_same_dialect(flags, tmp_path):
    written = tmp_path / "pixel_dialect.py"
    assert refold_command("dialect", PIXEL, *flags[1:], "-o", written)[0] == 0
    assert refold_opt(f"--load-plugin={written}", MIX, "--cse") == refold_opt(*flags, MIX, "--cse")
    assert "  pixel.load\n    its verifier\n" in refold_command("dialect", PIXEL, *flags[1:], "--summary")[1]


def test_the_python_form_passes_ruff(tmp_path):
    ruff = shutil.which("ruff") or pytest.skip("needs ruff")
    for name in UPSTREAM:
        (tmp_path / f"{name}_dialect.py").write_text(translation(name).source)
    done = subprocess.run([ruff, "check", "--no-cache", "--isolated", tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
