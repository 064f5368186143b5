"""Whatever goes wrong while a command writes a file, the old file stays whole."""

import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from conftest import refold_command, refold_opt

from refold.text.write.output import write_file

MODULE = "".join(f"llvm.func @f{n}() {{\n  llvm.return\n}}\n" for n in range(40))
WRITERS = {
    "text": "opt {0} -o {0}",
    "bytecode": "opt {0} --emit-bytecode -o {0}",
    "reproducer": "opt --cse --mlir-generate-reproducer={0}",
    "trace": "opt --cse --trace-html={0}",
    "translate": "main translate -o {0}",
    "reduce": "main reduce {0} --test true -o {0}",
}
# Python ignores the signal for a file that grows too large. Here it kills the process in the middle of the write.
KILLED_AT_THE_LIMIT = "import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); "


def run_with_little_room(writer, path, prelude=""):
    module, *arguments = WRITERS[writer].format(path).split()
    # The reducer's own scratch file must fit, and it is written before the output.
    program = f"""{prelude}from refold.cli.{module} import main
import resource, sys
def on_open(event, arguments):
    if event == "open" and str(arguments[0]).startswith({str(path.parent)!r}) and arguments[1] != "r":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
sys.addaudithook(on_open)
main()"""
    return subprocess.run(
        [sys.executable, "-B", "-c", program, *arguments], input=MODULE, capture_output=True, text=True, timeout=120
    )


@pytest.fixture
def path(tmp_path):
    (tmp_path / "file").write_text(MODULE)
    return tmp_path / "file"


@pytest.mark.parametrize("writer", WRITERS)
def test_full_disk(writer, path):
    done = run_with_little_room(writer, path)
    assert done.returncode == 1
    assert done.stderr.endswith(f"error: {path}: File too large\n")
    assert path.read_text() == MODULE
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("writer", ["text", "translate"])
def test_kill_in_the_middle_of_the_write(writer, path):
    assert run_with_little_room(writer, path, KILLED_AT_THE_LIMIT).returncode == -signal.SIGXFSZ
    assert path.read_text() == MODULE


@pytest.mark.parametrize("locked", ["file", "."])
def test_unwritable_path(locked):
    program = "import os, sys; from refold.text.write.output import write_file; os.getuid() or os.setuid(65534); "
    with tempfile.TemporaryDirectory() as name:  # pytest's own folder is closed to other users
        folder = Path(name)
        (folder / "file").write_text("old")
        for item in ".", "file":
            (folder / item).chmod(0o555 if item == locked else 0o777)
        command = [sys.executable, "-c", program + "write_file(sys.argv[1], ['new'])", folder / "file"]
        assert f"Permission denied: '{folder}/file'" in subprocess.run(command, capture_output=True, text=True).stderr
        assert [item.read_text() for item in folder.iterdir()] == ["old"]


def test_the_new_file_keeps_its_name_mode_and_links(tmp_path):
    target, link = tmp_path / ("n" * 255), tmp_path / "link"
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to(target)
    write_file(link, ["new"])
    assert (target.read_text(), target.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o640, True)


SIDE_OUTPUTS = ["--trace-html", "--mlir-generate-reproducer", "--mlir-pass-pipeline-crash-reproducer"]


@pytest.mark.parametrize("flag", SIDE_OUTPUTS)
def test_only_the_result_may_replace_the_input(flag, path):
    link = path.with_name("link")
    link.symlink_to(path)
    status, _, errors = refold_opt(path, "--cse", f"{flag}={link}")
    assert (status, errors) == (1, f"refold-opt: error: {flag} would overwrite the input, {link}; name another file\n")
    assert path.read_text() == MODULE


@pytest.mark.parametrize("flag", SIDE_OUTPUTS)
def test_two_outputs_in_one_file(flag, tmp_path):
    status, _, errors = refold_opt("-o", tmp_path / "new", f"{flag}={tmp_path}/./new", text=MODULE)
    assert status == 1
    assert f"{flag} would overwrite the output of -o" in errors
    assert refold_opt("-o", "/dev/null", f"{flag}=/dev/null", text=MODULE)[0] == 0


def test_translation_does_not_replace_its_source(path):
    assert "would overwrite the input" in refold_command("translate", path, "-o", path)[2]
    assert path.read_text() == MODULE


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("opt {0} >&-", 1, "output: Bad file descriptor"),
        ("opt <&-", 1, "<stdin>: Bad file descriptor"),
        ("opt --version >&-", 1, "output: Bad file descriptor"),
        ("opt {0} -o {0} --mlir-timing <&- >&- 2>&-", 0, ""),
        ("opt {0}.missing 2>&-", 1, ""),
        ("opt --trace-html={0} < {0}", 1, "would overwrite the input"),
        ("main translate {0} >&-", 1, "output: Bad file descriptor"),
        ("main translate <&-", 1, "<stdin>: Bad file descriptor"),
    ],
)
def test_closed_and_redirected_streams(line, status, message, path):
    command = f"{shlex.quote(sys.executable)} -m refold.cli.{line.format(shlex.quote(str(path)))}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert done.stderr.count("\n") == bool(message)
    assert path.read_text().count("llvm.func") == 40
