import subprocess
import sys

GENERIC = """func.func @f(%x: tensor<i32>) -> tensor<i32> {
  %r = "stablehlo.negate"(%x) : (tensor<i32>) -> tensor<i32>
  return %r : tensor<i32>
}"""
CUSTOM = GENERIC.replace('"stablehlo.negate"(%x) : (tensor<i32>) ->', "stablehlo.negate %x :")
ALLOW = "--allow-unregistered-dialect"


def printed(text, *flags):
    code = "from refold_launch import opt; opt()"
    return subprocess.run([sys.executable, "-c", code, *flags], input=text, text=True, capture_output=True).stdout


def test_generic_text_of_a_dialect_that_mlir_opt_lacks_stays_generic():
    assert '"stablehlo.negate"(' in printed(GENERIC, ALLOW)
    assert "stablehlo.negate %arg0" in printed(GENERIC)
    assert "stablehlo.negate %arg0" in printed(CUSTOM, ALLOW)
    assert "arith.subi" in printed(GENERIC, ALLOW, "--stablehlo-legalize-to-linalg")
