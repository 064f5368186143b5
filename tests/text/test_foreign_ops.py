"""Ops of dialects that refold lacks go back to mlir-opt as they came, in text and in bytecode."""

import subprocess
from pathlib import Path

import pytest
from conftest import refold_opt, upstream_tool

from refold.bytecode.container import Container
from refold.bytecode.reader import read_source
from refold.bytecode.writer import write_source
from refold.ir.core.diagnostics import handle_diagnostics
from refold.text.io import parse_source, to_text
from refold.text.write.options import DIALECT_VERSIONS

UNKNOWN = "--allow-unregistered-dialect"
GENERIC = "--mlir-print-op-generic"
FOREIGN = """module {
  func.func @foreign(%n: index, %keys: memref<?xi32>, %t: tensor<4xf32>) -> (index, tensor<4xf32>) {
    "sparse_tensor.sort"(%n, %keys)
        <{algorithm = #sparse_tensor<SparseTensorSortAlgorithm heap_sort>, perm_map = affine_map<(i) -> (i)>}>
        : (index, memref<?xi32>) -> ()
    %0 = "acme.reverse"(%t) <{dimensions = array<i64: 0>}> {note = #acme<direction LT>}
        : (tensor<4xf32>) -> tensor<4xf32>
    %1 = "tosa.reverse"(%0) <{axis = 0 : i32}> : (tensor<4xf32>) -> tensor<4xf32>
    %2 = "gpu.thread_id"() <{dimension = #gpu<dim y>}> : () -> index
    return %2, %1 : index, tensor<4xf32>
  }
"""
RELEASED = (Path(__file__).parents[1] / "released" / "custom.mlir").read_text()
SAMPLE = FOREIGN + RELEASED[RELEASED.index("  func.func @native") :]


def read_by_upstream(data, *flags):
    command = [upstream_tool("mlir-opt"), UNKNOWN, *flags]
    return subprocess.run(command, input=data, capture_output=True, check=True, timeout=60).stdout


def test_aliases_in_properties(upstream):
    text = SAMPLE + '"acme.op"() <{map = affine_map<(i) -> (i + 7)>}> : () -> ()\n'
    assert refold_opt(UNKNOWN, GENERIC, text=text)[1] == upstream("mlir-opt", text, UNKNOWN, GENERIC)


@pytest.mark.parametrize("version", [5, 6])
def test_upstream_reads_properties(version, upstream):
    source = parse_source(SAMPLE, allow_unregistered=True)
    warnings = []
    with handle_diagnostics(warnings.append):
        data = write_source(source, version)
    (warning,) = warnings
    assert warning.message.startswith("a tool that knows dialect 'acme' will misread")
    assert read_by_upstream(data).decode() == upstream("mlir-opt", SAMPLE, UNKNOWN)
    assert to_text(read_source(data, "-", allow_unregistered=True).op) == to_text(source.op)


def test_properties_become_attributes_in_early_versions(upstream):
    warnings = []
    with handle_diagnostics(warnings.append):
        data = write_source(parse_source(SAMPLE, allow_unregistered=True), 4)
    assert sum("so they become attributes" in warning.message for warning in warnings) == 4
    expected = upstream("mlir-opt", SAMPLE, UNKNOWN).replace(
        "<{dimensions = array<i64: 0>}> {", "{dimensions = array<i64: 0>, "
    )
    assert read_by_upstream(data).decode() == expected


def test_dialect_versions(tmp_path):
    source = parse_source(SAMPLE, allow_unregistered=True)
    data = write_source(source._replace(external_resources={DIALECT_VERSIONS: {"acme": "031701"}}))
    path = tmp_path / "versioned.mlirbc"
    assert refold_opt(UNKNOWN, "--cse", "--emit-bytecode", "-o", path, text=data)[0] == 0
    assert Container(path.read_bytes()).dialect_versions == {"acme": b"\x03\x17\x01"}
    _, text, errors = refold_opt(UNKNOWN, path)
    assert text == refold_opt(UNKNOWN, text=SAMPLE)[1]
    assert "warning: text has no place for the version of dialect 'acme'" in errors
    errors = refold_opt(UNKNOWN, path, "--emit-bytecode", "--emit-bytecode-version=0")[2]
    assert "no place for the version of dialect 'acme'" in errors


def test_upstream_reads_the_version_that_it_wrote():
    theirs = read_by_upstream(b'"test.unknown"() : () -> ()', "--emit-bytecode")
    ours = write_source(read_source(theirs, "-", allow_unregistered=True))
    assert Container(ours).dialect_versions == Container(theirs).dialect_versions != {}
    assert read_by_upstream(ours) == read_by_upstream(theirs)


def test_elided_resource_data(tmp_path):
    flags, path = ["--emit-bytecode", "--elide-resource-data-from-bytecode"], tmp_path / "elided.mlirbc"
    refold_opt(UNKNOWN, *flags, "-o", path, text=SAMPLE)
    ours = read_by_upstream(path.read_bytes())
    assert ours == read_by_upstream(read_by_upstream(SAMPLE.encode(), *flags))
    assert b"dense_resource<blob>" in ours
    assert "0x02" not in refold_opt(UNKNOWN, path)[1]
