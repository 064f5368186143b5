"""The export to LLVM IR, judged by LLVM itself and against mlir-translate."""

import re
import subprocess
from pathlib import Path

import llvmlite.binding as binding
import pytest
from conftest import refold_command, upstream_tool

import refold as ir
from refold.dialects import arith, llvm
from refold.targets.llvm_ir import to_llvm_ir
from refold.targets.lowering import lowered

TESTS = Path(__file__).parents[1]


def as_read_by_llvm(text):
    module = binding.parse_assembly(text, binding.create_context())
    module.verify()
    return module


def normalized(upstream, text):
    """The lines of the module, without what depends on the order of writing."""
    text = upstream("opt", text, "-S", "--preserve-ll-uselistorder=false")
    text = re.sub(r"(%|^)[vb]?\d+\b|[#!]\d+| *;.*", "", text, flags=re.MULTILINE)
    return sorted(line for line in text.splitlines() if not re.search("^:?$|module.flags|Debug Info|source_f", line))


def test_instructions_and_globals_are_as_upstream_writes_them(upstream):
    text = (TESTS / "inputs" / "instructions.mlir").read_text()
    ours = to_llvm_ir(ir.parse(text), line_tables=False)
    assert normalized(upstream, ours) == normalized(upstream, upstream("mlir-translate", text, "--mlir-to-llvmir"))
    assert as_read_by_llvm(to_llvm_ir(ir.parse(text))).get_function("branches")


def test_a_c_program_with_debug_information_exports():
    module = ir.parse((TESTS / "lit" / "llvm" / "clang-records-O1.mlir").read_text())
    names = {op.sym_name for op in module.walk() if isinstance(op, llvm.Func)}
    assert names <= {function.name for function in as_read_by_llvm(to_llvm_ir(module)).functions}


TYPES = {
    "b": "i1",
    "c": "i8",
    "i": "i32",
    "l": "i64",
    "f": "f32",
    "d": "f64",
    "p": "!llvm.ptr",
    "t": "!llvm.token",
    "g": "!llvm.ptr",
    "B": "vector<4xi1>",
    "I": "vector<4xi32>",
    "L": "vector<4xi64>",
    "F": "vector<4xf32>",
    "D": "vector<4xf64>",
    "P": "vector<4x!llvm.ptr>",
    "H": "vector<2xi32>",
    "o": "!llvm.struct<(i32, i1)>",
    "s": "!llvm.struct<(f32, f32)>",
    "e": "!llvm.struct<(f32, i32)>",
    "h": "!llvm.struct<(vector<2xi32>, vector<2xi32>)>",
}
SHAPE = "rows = 2 : i32, columns = 2 : i32"
ROUNDED = "roundingmode = 2 : i64, fpExceptionBehavior = 1 : i64"
# A pattern of names, the operands and the result in the letters of TYPES, and the properties. The first match counts.
INTRINSICS = [
    ("abs", "i>i", "is_int_min_poison = true"),
    ("ct[lt]z", "I>I", "is_zero_poison = false"),
    ("bitreverse|bswap|ctpop", "i>i", ""),
    ("[su](max|min|cmp|....sat)|expect", "ii>i", ""),
    (".*with.overflow", "ii>o", ""),
    ("fsh.", "iii>i", ""),
    ("expect.with.probability", "ii>i", "prob = 0.25 : f64"),
    ("is.fpclass", "f>b", "bit = 3 : i32"),
    ("is.constant", "f>b", ""),
    ("ll?r(int|ound)", "f>l", ""),
    ("sincos", "f>s", ""),
    ("frexp", "f>e", ""),
    ("ldexp|powi", "fi>f", ""),
    ("fma|fmuladd", "fff>f", ""),
    ("atan2|copysign|m..num|m..imum|pow", "FF>F", ""),
    ("ceil|floor|trunc|round.*|rint|nearbyint|fabs|sqrt|exp\\d*|log\\d*|a?(sin|cos|tan)h?", "f>f", ""),
    (".*constrained.fpext", "f>d", "fpExceptionBehavior = 2 : i64"),
    (".*constrained.fptrunc", "d>f", ROUNDED),
    (".*constrained..itofp", "i>f", ROUNDED),
    ("memcpy|memmove", "ppl>", "isVolatile = true"),
    ("memcpy.inline", "pp>", "isVolatile = false, len = 8 : i32"),
    ("memset", "pcl>", "isVolatile = false"),
    ("memset.inline", "pc>", "isVolatile = false, len = 8 : i64"),
    ("invariant.start", "p>p", "size = 4 : i64"),
    ("invariant.end", "pp>", "size = 4 : i64"),
    (".*invariant.group", "p>p", ""),
    ("prefetch", "p>", "rw = 1 : i32, hint = 3 : i32, cache = 1 : i32"),
    ("ubsantrap", ">", "failureKind = 7 : i8"),
    ("trap|debugtrap", ">", ""),
    ("assume", "b>", "op_bundle_sizes = array<i32>"),
    ("annotation", "ippi>i", ""),
    ("var.annotation", "pppip>", ""),
    ("ptr.annotation", "pppip>p", ""),
    ("eh.typeid.for", "p>i", ""),
    ("ptrmask", "pl>p", ""),
    ("stacksave", ">p", ""),
    ("stackrestore|vastart|vaend|coro.resume|lifetime.*", "p>", ""),
    ("threadlocal.address", "g>p", ""),
    ("vacopy", "pp>", ""),
    ("vscale|coro.(size|align)", ">l", ""),
    ("coro.id", "ippg>t", ""),
    ("coro.(begin|free)", "tp>p", ""),
    ("coro.promise", "pib>p", ""),
    ("coro.end", "pbt>b", ""),
    ("coro.save", "p>t", ""),
    ("coro.suspend", "tb>c", ""),
    ("stepvector", ">I", ""),
    ("get.active.lane.mask", "ll>B", ""),
    ("vector.interleave2", "HH>I", ""),
    ("vector.deinterleave2", "I>h", ""),
    ("vector.extract", "I>H", "pos = 2 : i64"),
    ("vector.insert", "IH>I", "pos = 2 : i64"),
    ("vector.reduce.f(add|mul)", "fF>f", ""),
    ("vector.reduce.f.*", "F>f", ""),
    ("vector.reduce.*", "I>i", ""),
    ("masked.load", "pB>F", "alignment = 4 : i32"),
    ("masked.gather", "PBF>F", "alignment = 8 : i32"),
    ("masked.store", "FpB>", "alignment = 4 : i32"),
    ("masked.scatter", "FPB>", "alignment = 4 : i32"),
    ("masked.compressstore", "FpB>", ""),
    ("masked.expandload", "pBF>F", ""),
    ("matrix.transpose", "F>F", SHAPE),
    ("matrix.column.major.load", "pl>F", f"{SHAPE}, isVolatile = true"),
    ("matrix.column.major.store", "Fpl>", f"{SHAPE}, isVolatile = false"),
    ("matrix.multiply", "FF>F", "lhs_rows = 2 : i32, lhs_columns = 2 : i32, rhs_columns = 2 : i32"),
    (".*strided.load", "plBi>F", ""),
    (".*strided.store", "FplBi>", ""),
    *(
        (f"vp.({names})", signature, "")
        for names, signature in {
            "reduce.f.*": "fFBi>f",
            "reduce.*": "iIBi>i",
            "merge|select": "BIIi>I",
            "load": "pBi>F",
            "store": "FpBi>",
            "fma|fmuladd": "FFFBi>F",
            "fneg": "FBi>F",
            "fpext": "FBi>D",
            "fptrunc": "DBi>F",
            "fpto.i": "FBi>I",
            ".itofp": "IBi>F",
            "trunc": "LBi>I",
            ".ext": "IBi>L",
            "inttoptr": "IBi>P",
            "ptrtoint": "PBi>I",
            "f.*": "FFBi>F",
            ".*": "IIBi>I",
        }.items()
    ),
]
NOT_CALLS = ("dbg.", "experimental.noalias.scope.decl", "ssa.copy")


def test_intrinsics_are_as_upstream_writes_them(upstream):
    lines = []
    for op_name in llvm.dialect.ops:
        name = op_name.removeprefix("llvm.intr.")
        if name != op_name and not name.startswith(NOT_CALLS):
            signature, properties = next(row[1:] for row in INTRINSICS if re.fullmatch(row[0], name))
            operands, results = signature.split(">")
            types = [", ".join(TYPES[letter] for letter in side) for side in (operands, results)]
            values = ", ".join(f"%{letter}" for letter in operands)
            properties = properties and f"<{{{properties}}}>"
            lines.append(f'"{op_name}"({values}) {properties} : ({types[0]}) -> ({types[1]})')
    arguments = ", ".join(f"%{letter}: {type_}" for letter, type_ in TYPES.items() if letter not in "gpt")
    text = "\n".join(lines)
    text = f"""llvm.mlir.global external thread_local constant @g([1 : i8]) : !llvm.struct<(i8)>
        llvm.func @f({arguments}, ...) {{
          %g = llvm.mlir.addressof @g : !llvm.ptr
          %p = llvm.alloca %i x i8 : (i32) -> !llvm.ptr
          %t = llvm.mlir.none : !llvm.token
          {text}
          llvm.return
        }}"""
    ours, theirs = to_llvm_ir(ir.parse(text), line_tables=False), upstream("mlir-translate", text, "--mlir-to-llvmir")

    def calls(module):
        read = re.sub(r"(matrix.*ptr) align 4", r"\1", str(as_read_by_llvm(module)))  # which is the default
        return re.findall(r"call .*\)", re.sub(r"%v?\d+", "", read))

    assert len(calls(ours)) == len(lines) > 190
    assert calls(ours) == calls(theirs)


def test_names_and_strings_stay_text():
    name = 'a" () { ret void }\n\\22 é; !0'
    spelled = str(ir.StringAttr(name))
    module = ir.parse(f"""
        llvm.mlir.global external @text({spelled}) {{section = {spelled}}}
        llvm.func @{spelled}(%s: !llvm.struct<{spelled}, (i8)>) attributes {{passthrough = [{spelled}]}} {{
          llvm.return loc({spelled}:1:1)
        }}
        llvm.func @"0"()""")
    read = as_read_by_llvm(to_llvm_ir(module))
    assert [function.name for function in read.functions] == [name, "0"]
    assert [struct.name for struct in read.struct_types] == [name]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("func.func @f() { return }", "1:1: error: 'func.func' op cannot be exported to LLVM IR: it is not in the"),
        ("llvm.func @f() {\n %0 = arith.constant 1 : i8\n llvm.return }", "2:7: error: 'arith.constant' op cannot"),
        ("module { module {} }", "1:10: error: 'builtin.module' op cannot be exported to LLVM IR: LLVM's modules"),
        ('llvm.func @"a\\00"()', "null byte"),
        ('llvm.func @f(!llvm.struct<"s", (struct<"s">)>)', "contains itself"),
        ("llvm.mlir.global external @g(1.0 : f32) : i64", "is not a constant of type 'i64'"),
        ("llvm.mlir.global external @g(dense<1> : tensor<9999999999xi8>) : !llvm.array<9999999999 x i8>", "too large"),
        ("llvm.mlir.global external @g(dense_resource<r> : tensor<1xi8>) : !llvm.array<1 x i8>", "has no data"),
        ("llvm.func @f() attributes {alignment = 3 : i64}", "not a power of 2"),
        ("llvm.func @f() attributes {passthrough = [1]}", "neither a string nor a pair"),
        ("llvm.func @f(%a: i8) { llvm.switch %a : i8, ^b [1: ^b, 1: ^b] ^b: llvm.return }", "the same value"),
        (
            "llvm.mlir.global external @g() : f32 {\n %0 = llvm.mlir.zero : f32\n %1 = llvm.fneg %0 : f32\n"
            "llvm.return %1 : f32 }",
            "3:7: error: 'llvm.fneg' op cannot be exported to LLVM IR: LLVM has no such constant expression",
        ),
    ],
)
def test_what_cannot_be_exported_is_a_located_error(text, message):
    module = ir.parse(text)
    with pytest.raises(ir.DiagnosticError, match=re.escape(message)):
        to_llvm_ir(module)


STEPS = """\
func.func @f() {
  call @use_nothing() : () -> ()
  call @use_nothing() : () -> ()
  %a = arith.constant 7 : i32
  call @use(%a) : (i32) -> ()
  %b = arith.constant 7 : i32
  call @use(%b) : (i32) -> ()
  call @use(%b) : (i32) -> () loc(callsite("inner.src":40:1 at "outer.src":9:2))
  return loc(unknown)
}
func.func private @use_nothing()
func.func private @use(i32)
llvm.func @box(i32) -> i32
"""


def test_a_debugger_does_not_step_back_and_forth_for_a_hoisted_constant(tmp_path):
    boxing = ir.Conversion(illegal=[arith.Constant], legal=[llvm.dialect], fold=False)

    @boxing.op
    def box(op: arith.Constant, new: ir.Converted) -> ir.Replacement:
        """LLVM's own constants are not instructions, and so have no line."""
        return llvm.Call("box", [llvm.Constant(op.value, op.type)], op.type)

    module = ir.parse(STEPS, "steps.mlir")
    ir.Pipeline("canonicalize", boxing).run(module)
    hoisted = next(op for op in module.walk() if isinstance(op, llvm.Call))
    assert 'fused<"CSE">["steps.mlir":4:8' in str(hoisted.location)

    code, text = tmp_path / "steps.o", to_llvm_ir(lowered(module))
    subprocess.run([upstream_tool("llc"), "-O0", "-filetype=obj", "-o", code], input=text, text=True, check=True)
    dump = subprocess.check_output([upstream_tool("llvm-dwarfdump"), "--debug-line", code], text=True)
    lines = [int(line) for line in re.findall(r"^0x[0-9a-f]{16} +(\d+)", dump, re.MULTILINE) if line != "0"]
    assert lines == sorted(lines)
    assert set(lines) == {1, 2, 3, 5, 7, 9}
    assert re.findall(r'name: "(.*)"', dump) == ["steps.mlir", "outer.src"]


def test_the_command(tmp_path):
    source = tmp_path / "twice.mlir"
    source.write_text("func.func @twice(%x: i32) -> i32 {\n  %y = arith.addi %x, %x : i32\n  return %y : i32\n}")
    status, output, _ = refold_command("translate", "--lower", source)
    assert status == 0
    assert "add i32" in str(as_read_by_llvm(output))
    assert "!DILocation(line: 2, column: 8" in output
    status, output, errors = refold_command("translate", source)
    assert (status, output) == (1, "")
    assert "lower it first\nfunc.func @twice" in errors
