"""`refold run` with .npz files."""

import ml_dtypes
import numpy as np
import pytest

from refold.cli.main import run

MODEL = """func.func @main(%x: tensor<?x2xf32>, %h: tensor<2xbf16>, %n: i32) -> (tensor<?x2xf32>, tensor<2xbf16>, i32) {
  %y = arith.addf %x, %x : tensor<?x2xf32>
  %g = arith.mulf %h, %h : tensor<2xbf16>
  return %y, %g, %n : tensor<?x2xf32>, tensor<2xbf16>, i32
}"""
X, H, N = np.array([[1, 2], [3, 4]], "f4"), np.array([1.5, -3], ml_dtypes.bfloat16), np.int32(7)


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.mlir").write_text(MODEL)
    np.savez("in.npz", X, H, N)

    def call(words):
        status = run(["run", "model.mlir", *words.split()])
        return status, "".join(capfd.readouterr())

    return call


@pytest.mark.parametrize("engine", ["", "--jit --opt-level 1"])
def test_results_are_written_and_read_back(command, engine):
    assert command(f"{engine} --inputs in.npz --outputs out.npz") == (0, "")
    written = {key: array.tolist() for key, array in np.load("out.npz").items()}
    assert written == {"result0": [[2, 4], [6, 8]], "result1.bf16": [2.25, 9], "result2": 7}
    assert command(f"{engine} --inputs in.npz --expect out.npz") == (0, "all 3 results are as expected\n")


@pytest.mark.parametrize(
    "arrays",
    [
        {"arg2": N, "arg1.bf16": H.astype("f4"), "arg0": X, "result0": X},
        {"pixels": X.astype(">f4"), "bias": H, "count": N},
        {"pixels": np.asfortranarray(X), "bias": H, "count": N},
    ],
)
def test_arguments_go_by_number_or_else_by_order(command, arrays):
    np.savez_compressed("in.npz", **arrays)
    assert command("--inputs in.npz") == (0, "[[2.0, 4.0], [6.0, 8.0]]\n[2.25, 9.0]\n7\n")


def test_tolerances(command):
    np.savez("want.npz", 2 * X + np.float32([[0, 0], [0.01, 0]]), H * H, N)
    status, output = command("--inputs in.npz --expect want.npz")
    assert status == 1 and "result #0 differs in 1 of 4 elements: at [1, 0] it is 6.0, but 6.01 is expected" in output
    assert [command(f"--inputs in.npz --expect want.npz {flag} 0.02")[0] for flag in ("--rtol", "--atol")] == [0, 0]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (
            (X.astype("f8"), H, N),
            "argument #0 of @main (tensor<?x2xf32>), 'arr_0' in in.npz: expected the dtype float32",
        ),
        (
            (X, H[:1], N),
            "argument #1 of @main (tensor<2xbf16>), 'arr_1' in in.npz: expected the shape [2], but got [1]",
        ),
        ((X,), "@main has 3 arguments"),
        ((X, H, np.array(None)), "in.npz cannot be read"),
    ],
)
def test_wrong_arrays_are_named(command, arrays, message):
    np.savez("in.npz", *arrays)
    status, output = command("--inputs in.npz")
    assert status == 1 and message in output


def test_mistakes_lose_nothing(command, tmp_path):
    before = (tmp_path / "in.npz").read_bytes()
    (tmp_path / "cut.npz").write_bytes(before[:-30])
    for words, message in [
        ("--inputs in.npz --outputs in.npz", "--outputs would overwrite the input"),
        ("--inputs cut.npz", "cut.npz cannot be read"),
        ("--inputs model.mlir", "is not a file of arrays"),
        ("--inputs in.npz 3", "either on the command line or with --inputs"),
        ("--inputs in.npz --opt-level 0", "--opt-level needs --jit"),
        ("[[1,2]] poison 1 --outputs in.npz", "result #1 holds poison"),
    ]:
        status, output = command(words)
        assert status == 1 and message in output
    assert (tmp_path / "in.npz").read_bytes() == before
