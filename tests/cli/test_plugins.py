import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import refold_command, refold_opt

EXAMPLES = Path(__file__).parents[2] / "examples"
PLUGIN = f"--load-plugin={EXAMPLES / 'saturating.py'}"


def test_saturating_dialect_folds_and_lowers():
    status, out, _ = refold_opt(PLUGIN, EXAMPLES / "saturating.mlir", "--canonicalize")
    assert (status, "sat.const 80" in out, "sat.min" in out, "sat.sub" in out) == (0, True, True, False)
    status, out, _ = refold_opt(PLUGIN, EXAMPLES / "saturating.mlir", "--convert-sat-to-arith")
    assert (status, "sat." in out) == (0, False)
    assert refold_command("run", "-", "--entry=drawn", 100, 30, text=out)[1] == "30\n"
    assert refold_command("run", PLUGIN, EXAMPLES / "saturating.mlir", "--entry=drawn", 10, 100)[1] == "90\n"


def test_saturating_rules_are_proved():
    status, out, _ = refold_command("prove", PLUGIN)
    assert (status, "5 rules: 5 proved" in out) == (0, True)


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ("class A(ir.Op, name=d / 'a', syntax='$x attr-dict'): pass", "$x is not a field"),
        ("class A(ir.Op, name=d / 'a'): weight: complex", "cannot be stored in a property"),
        ("class A(ir.Op, name=d / 'a', traits=[ir.Reads('m')]): pass", "not one of its fields"),
        ("r = ir.rule(lambda x: None)", "needs an annotation"),
        ("class A(:", "SyntaxError"),
    ],
)
def test_mistake_is_reported_at_its_line(tmp_path, declaration, message):
    plugin = tmp_path / "faulty.py"
    plugin.write_text(f"import refold as ir\nd = ir.Dialect('d')\n{declaration}\n")
    status, _, err = refold_opt(f"--load-plugin={plugin}")
    assert status == 1
    assert err.startswith(f"{plugin}:3:")
    assert message in err


def test_entry_point_loads_a_plugin(tmp_path):
    (tmp_path / "saturating.py").write_text((EXAMPLES / "saturating.py").read_text())
    metadata = tmp_path / "saturating-1.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: saturating\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[refold.plugins]\nsat = saturating\n")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    command = [sys.executable, "-m", "refold.cli.opt", EXAMPLES / "saturating.mlir", "--convert-sat-to-arith"]
    assert "arith.minui" in subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    command = [sys.executable, "-m", "refold.cli.main", "prove", "sub_self", "lower", "--type=!sat.uint<8>"]
    assert "2 rules: 2 proved" in subprocess.run(command, env=environment, capture_output=True, text=True).stdout
