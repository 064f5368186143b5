"""Bytecode: trips through refold alone, and to and from upstream's tools."""

import os
import random
import shutil
import subprocess

import pytest
from bytecode_samples import BUILTIN, DEBUG_INFO, PROGRAM, text_of
from conftest import refold_opt, upstream_tool

import refold as ir
from refold.bytecode.reader import read_source
from refold.bytecode.wire import Input, Output
from refold.bytecode.writer import write_source
from refold.dialects.llvm import dwarf
from refold.ir.core.diagnostics import handle_diagnostics
from refold.text.io import parse_source

VERSIONS = range(7)
EVERYTHING = f"{PROGRAM}{DEBUG_INFO}{BUILTIN}"


def parsed(text):
    return parse_source(text, "<stdin>", allow_unregistered=True)


def read(data):
    return read_source(data, "in.mlirbc", allow_unregistered=True)


def mlir_opt(data, *flags, tool=None):
    command = [tool or upstream_tool("mlir-opt"), "--allow-unregistered-dialect", *flags]
    data = data.encode() if isinstance(data, str) else data
    done = subprocess.run(command, input=data, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@pytest.mark.parametrize(
    ("value", "stored"),
    [(0, "01"), (127, "ff"), (128, "0202"), (2**56 - 1, "80" + "ff" * 7), (2**56, "00" + "00" * 7 + "01")],
)
def test_numbers(value, stored):
    out = Output()
    out.number(value)
    assert out.data.hex() == stored
    assert Input(bytes(out.data), 0, len(out.data)).number() == value


@pytest.mark.parametrize("version", VERSIONS)
def test_own_trip(version):
    source = parsed(EVERYTHING)
    data = write_source(source, version)
    assert data[:5] == b"ML\xefR" + bytes([version * 2 + 1])
    assert text_of(read(data)) == text_of(source)
    assert write_source(read(data), version) == data


@pytest.mark.parametrize("version", VERSIONS)
def test_trips_with_upstream(version):
    source = parsed(EVERYTHING)
    theirs = mlir_opt(EVERYTHING, "--emit-bytecode", f"--emit-bytecode-version={version}")
    expected = mlir_opt(EVERYTHING, "--mlir-print-debuginfo").decode().strip()
    assert text_of(read(theirs)).strip() == expected
    assert mlir_opt(write_source(source, version), "--mlir-print-debuginfo").decode().strip() == expected


NATIVE = """
func.func @f(%a: i32, %p: !llvm.ptr, %i: index) {
  %0 = llvm.add %a, %a overflow<nsw, nuw> : i32
  %1 = llvm.getelementptr inbounds|nuw %p[%0] : (!llvm.ptr, i32) -> !llvm.ptr, i8
  %2 = affine.linearize_index disjoint [%i, %i] by (%i, 4) : index
  "other.op"() <{size = 3}> : () -> ()
  return
}
llvm.func @pick() -> !llvm.ptr {
  %0 = llvm.mlir.zero : !llvm.ptr
  llvm.return %0 : !llvm.ptr
}
llvm.mlir.ifunc external @picked : !llvm.func<void ()>, !llvm.ptr @pick
"""


@pytest.mark.parametrize("version", [5, 6])
def test_properties_that_are_not_attributes(version):
    source = parsed(NATIVE)
    assert text_of(read(write_source(source, version))) == text_of(source)
    assert text_of(read(mlir_opt(NATIVE, "--emit-bytecode", f"--emit-bytecode-version={version}"))) == text_of(source)
    assert mlir_opt(write_source(source, version)) == mlir_opt(NATIVE)


def test_early_versions_warn_of_what_they_lose():
    warnings = []
    with handle_diagnostics(warnings.append):
        text = text_of(read(write_source(parsed(NATIVE), 4)))
    assert [warning.message.removeprefix("bytecode version 4 has no place for ") for warning in warnings] == [
        "the property 'overflowFlags' of 'llvm.add'",
        "the property 'noWrapFlags' of 'llvm.getelementptr'",
        "the property 'disjoint' of 'affine.linearize_index'",
        "the properties of 'other.op', so they become attributes",
    ]
    assert "llvm.add %arg0, %arg0 : i32" in text


def test_every_dwarf_constant_has_upstreams_number():
    unit = 'di_compile_unit<id = distinct[0]<>, sourceLanguage = {}, file = <"a" in "b">, isOptimized = true, '
    forms = {
        "di_derived_type<tag = {}>": dwarf.TAGS[1:],
        "di_subroutine_type<callingConvention = {}>": dwarf.CALLING_CONVENTIONS,
        "di_expression<[{}]>": dwarf.OPERATORS,
        unit + "emissionKind = Full>": dwarf.LANGUAGES,
    }
    attributes = ", ".join("#llvm." + form.format(name) for form, names in forms.items() for name in names)
    text = f'"other.op"() {{all = [{attributes}]}} : () -> ()'
    assert text_of(read(mlir_opt(text, "--emit-bytecode"))) == text_of(parsed(text))


def test_what_upstreams_encoding_drops_survives():
    source = parsed("""
    #domain = #llvm.alias_scope_domain<id = distinct[0]<>>
    "other.op"() {
      a = #llvm.alias_scope<id = distinct[1]<>, domain = #domain>,
      b = #llvm.alias_scope<id = distinct[2]<>, domain = #domain>,
      c = distinct[1]<>,
      d = #llvm.di_compile_unit<id = distinct[3]<>, sourceLanguage = DW_LANG_C, file = <"a" in "b">,
                                isOptimized = false, emissionKind = Full, splitDebugFilename = "a.dwo">
    } : () -> ()""")
    assert text_of(read(write_source(source))) == text_of(source)


def test_blobs_are_aligned_in_the_file():
    source = parsed(BUILTIN.replace("0x10000000DEADBEEF", "0x00010000DEADBEEF"))
    data = write_source(source)
    assert data.index(bytes.fromhex("DEADBEEF")) % 256 == 0
    assert text_of(read(data)) == text_of(source)


def test_resources_of_one_name_stay_apart():
    first, second = (ir.DenseResourceAttr(ir.parse_type("tensor<1xi8>"), ir.Resource("r", b)) for b in (b"a", b"b"))
    source = parsed("module {}")
    source.op.set_attributes({"t.first": first, "t.second": second})
    attributes = read(write_source(source)).op.attributes
    assert [(a.resource.name, a.resource.data) for a in attributes.values()] == [("r", b"a"), ("r_1", b"b")]


def _values(module):
    ops = module.walk()
    arguments = [value for op in ops for region in op.regions for block in region.blocks for value in block.arguments]
    return [*arguments, *(result for op in ops for result in op.results)]


def _use_lists(module):
    positions = {op: position for position, op in enumerate(module.walk())}
    return [[(positions[use.owner], use.index) for use in value.uses] for value in _values(module)]


def _with_moved_uses(moved):
    """The first few uses of each value are shuffled. Upstream stores pairs if few move, and all places otherwise."""
    uses = '"other.use"(%a, %b, %r#0, %r#1, %s, %a) : (i1, i1, i1, i1, i1, i1) -> ()\n' * 12
    definitions = '%r:2 = "other.two"() : () -> (i1, i1)\n%s = "other.one"() : () -> i1\n'
    source = parsed(f"func.func @f(%a: i1, %b: i1) {{\n{definitions}{uses}return\n}}")
    generator = random.Random(moved)
    for value in _values(source.op):
        for use in generator.sample(value.uses[:moved], moved):
            use.set(value)
    return source


@pytest.mark.parametrize("moved", [4, 12])
def test_use_order(moved):
    source = _with_moved_uses(moved)
    data = write_source(source)
    assert _use_lists(read(data).op) == _use_lists(source.op)
    assert _use_lists(read(write_source(source, 2)).op) == _use_lists(_with_moved_uses(0).op) != _use_lists(source.op)
    assert _use_lists(read(mlir_opt(data, "--emit-bytecode")).op) == _use_lists(source.op)


def test_use_order_of_values_that_are_used_early():
    source = parsed(PROGRAM)
    assert _use_lists(read(write_source(source)).op) == _use_lists(source.op)


OF_RELEASE_19 = """
func.func @f(%c: i1, %m: memref<4xf32>, %i: index, %n: i32) {
  %0 = arith.divsi %n, %n : i32
  %1 = arith.trunci %0 : i32 to i8
  %2:2 = affine.delinearize_index %i into (%i, %i) : index, index
  scf.for %j = %i to %i step %i {
    %3 = memref.load %m[%j] : memref<4xf32>
    %4 = vector.load %m[%j] : memref<4xf32>, vector<2xf32>
    %5 = vector.shuffle %4, %4 [3, 0] : vector<2xf32>, vector<2xf32>
  }
  affine.if affine_set<(d0) : (d0 >= 0)>(%i) {
    func.call @f(%c, %m, %i, %n) : (i1, memref<4xf32>, index, i32) -> ()
  }
  cf.cond_br %c, ^done, ^done
^done:
  return
}
llvm.mlir.global internal @g(1 : i32) : i32
llvm.func @h(%p: !llvm.ptr, %n: i64, %c: i1) attributes {EFFECTS} {
  %0 = llvm.getelementptr inbounds %p[%n] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  %1 = llvm.load %0 {alignment = 8} : !llvm.ptr -> i64
  %2 = llvm.add %1, %n overflow<nsw> : i64
  %3 = llvm.trunc %2 : i64 to i8
  "llvm.intr.assume"(%c) BUNDLES : (i1) -> ()
  llvm.call @h(%p, %2, %c) : (!llvm.ptr, i64, i1) -> ()
  llvm.return
}
"""


@pytest.mark.parametrize("version", [4, 5, 6])
def test_files_of_release_19(version):
    tool = shutil.which("mlir-opt", path=os.environ.get("MLIR_19_BIN", "/usr/lib/llvm-19/bin"))
    if tool is None:
        pytest.skip("needs mlir-opt 19 (set MLIR_19_BIN)")
    effects = "#llvm.memory_effects<other = read, argMem = write, inaccessibleMem = none"
    then = OF_RELEASE_19.replace("EFFECTS", f"memory = {effects}>").replace("BUNDLES", "")
    now = OF_RELEASE_19.replace("BUNDLES", "<{op_bundle_sizes = array<i32>}>")
    now = now.replace("EFFECTS", f"memory_effects = {effects}, errnoMem = read, targetMem0 = none, targetMem1 = none>")
    if version < 5:
        now = now.replace(" overflow<nsw>", "")
    data = mlir_opt(then, "--emit-bytecode", f"--emit-bytecode-version={version}", tool=tool)
    assert ir.to_text(read(data).op) == ir.to_text(parsed(now).op)


def test_command_line(tmp_path):
    path = tmp_path / "out.mlirbc"
    text = "func.func private @f(i32)"
    assert refold_opt("--emit-bytecode", "--emit-bytecode-version=5", "-o", path, text=text) == (0, "", "")
    assert path.read_bytes().startswith(b"ML\xefR\x0b")
    assert refold_opt(path) == (0, f"module {{\n  {text}\n}}\n\n", "")


def test_top_level_op_that_is_not_a_module():
    source = parse_source("%0 = arith.constant 1 : i8", implicit_module=False)
    data = write_source(source)
    assert read_source(data, "f", implicit_module=False).op.name == "arith.constant"
    assert [op.name for op in read_source(data, "f").op.walk()] == ["builtin.module", "arith.constant"]
