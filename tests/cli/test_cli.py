from pathlib import Path

import pytest
from conftest import refold_opt as run

import refold

GOOD = "func.func @f() -> i8 {\n  %a = arith.constant 2 : i8\n  %b = arith.muli %a, %a : i8\n  return %b : i8\n}\n"
BAD = "func.func @f() {\n\treturn %x : i8\n}\n"


@pytest.mark.parametrize(
    "flags",
    [["--canonicalize"], ["-canonicalize", "-"], ["--pass-pipeline", "builtin.module(func.func(canonicalize))"]],
)
def test_prints_what_the_library_gives(flags):
    status, out, _ = run(*flags, text=GOOD)
    assert (status, out) == (0, refold.opt(GOOD, "canonicalize") + "\n")
    assert "arith.constant 4 : i8" in out


def test_error_quotes_the_line_with_a_caret():
    status, out, err = run(text=BAD)
    assert (status, out) == (1, "")
    assert err.splitlines() == [
        "<stdin>:2:9: error: use of undeclared SSA value name",
        "        return %x : i8",
        "               ^",
    ]


def test_failed_run_keeps_the_output_file(tmp_path):
    target = tmp_path / "out.mlir"
    target.write_text("precious")
    assert run("-o", target, text=BAD)[0] == 1
    assert target.read_text() == "precious"
    assert run("-o", target, text=GOOD)[0] == 0
    assert target.read_text().startswith("module {")
    assert list(tmp_path.iterdir()) == [target]


def test_split_input_goes_on_after_an_error_and_counts_lines_of_the_whole_file():
    status, out, err = run("--split-input-file", text=f"{GOOD}// -----\n{BAD}// -----\n{GOOD}")
    assert status == 1
    assert [bool(part) for part in out.split("// -----\n")] == [True, False, True]
    assert err.startswith("<stdin>:8:9: error:")


def test_unmet_and_unexpected_diagnostics_fail():
    status, _, err = run("--verify-diagnostics", text="// expected-error {{something else}}\n" + BAD)
    assert status == 1
    assert "unexpected error: use of undeclared" in err
    assert 'expected error "something else" was not produced' in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--no-such-flag"], "no-such-flag"),
        (["--canonicalize=depth=3"], "no option 'depth'"),
        (["--canonicalize=max-iterations=many"], "'many' is not an integer"),
        (["--constant-locations=keep"], "not one of fuse, erase"),
        (["--pass-pipeline=builtin.module(cse"], "missing ')'"),
        (["--pass-pipeline=builtin.module(arith.addi(cse))"], "cannot run on 'arith.addi'"),
        (["--pass-pipeline=func.func(cse)"], "can't run 'func.func' pass manager on 'builtin.module'"),
        (["absent.mlir"], "absent.mlir: No such file"),
    ],
)
def test_bad_command_line(arguments, message):
    status, _, err = run(*arguments, text=GOOD)
    assert status == 1
    assert message in err


@pytest.mark.parametrize(
    "saved",
    [GOOD.replace("\n", "\r\n"), "\ufeff" + GOOD, GOOD.replace("  ", "\t"), GOOD.rstrip(), "// größe\n" + GOOD],
    ids=["crlf", "byte-order mark", "tabs", "no final newline", "non-ascii comment"],
)
def test_files_as_people_save_them(saved):
    assert run(text=saved) == (0, refold.opt(GOOD) + "\n", "")


def test_help_lists_every_pass():
    status, out, _ = run("--help")
    assert status == 0
    assert all(f"--{name} " in out for name in refold.catalog.PASSES)


def test_loop_example_matches_upstream(upstream):
    example = Path(__file__).parents[2] / "examples" / "loop.mlir"
    out = run(example, "--canonicalize", "--cse")[1]
    assert "scf.if" not in out
    assert out == upstream("mlir-opt", example.read_text(), "--canonicalize", "--cse")
