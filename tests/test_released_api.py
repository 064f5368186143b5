"""Programs written against a release keep working. The lists and the programs in `released` are that release's own."""

import inspect
import re
import subprocess
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

from refold.cli.flags import FLAGS
from refold.compatibility import MOVED
from refold.passes.pipeline_syntax import make_pass

RELEASED = Path(__file__).parent / "released"


def fault_of(line):
    """A line is `module:Class.member(positional, optional=, *keyword)`."""
    module, path, listed = re.fullmatch(r"(.*):([\w.]+)(?:\((.*)\))?", line).groups()
    try:
        found = reduce(getattr, path.split("."), import_module(module))
    except (ImportError, AttributeError) as error:
        return str(error)
    if isinstance(found, type) and type(found.__init__) is type(object.__init__) and not found.__text_signature__:
        return None  # compiled without a signature, for which `inspect` gives that of a base
    try:
        today = inspect.signature(found).parameters if listed else None
    except ValueError:  # compiled
        return None
    if today is None or any(parameter.kind is parameter.VAR_POSITIONAL for parameter in today.values()):
        return None
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in today.values())
    for position, written in enumerate(sorted(listed.split(", "), key=lambda written: written[0] == "*")):
        name = written.strip("*=")
        if name not in today and not (takes_any and written[0] == "*"):
            return f"lacks {name}"
        if written[0] != "*" and list(today).index(name) != position:
            return f"has moved {name}"
        if written[-1] == "=" and name in today and today[name].default is inspect.Parameter.empty:
            return f"requires {name}"
    return None


def test_names_and_parameters_remain():
    lines = (RELEASED / "names.txt").read_text().splitlines()
    assert {line: fault for line in lines if (fault := fault_of(line))} == {}


def test_the_check_sees_a_break():
    assert fault_of("refold:parse(file, text)") == "has moved file"
    assert fault_of("refold:parse(text=)") == "requires text"
    assert "no attribute" in fault_of("refold:Builder.gone")


def test_flags_and_options_remain():
    for line in (RELEASED / "flags.txt").read_text().splitlines():
        name, _, options = line.removeprefix("--").partition(" ")
        assert name in FLAGS or set(options.split()) <= set(make_pass(name, options).spelled_options()), line


def test_moved_modules_are_todays_own():
    for old, new in MOVED.items():
        assert import_module(old) is import_module(new)


@pytest.mark.parametrize("program", sorted((RELEASED / "programs").iterdir()), ids=lambda path: path.stem)
def test_documented_programs_run_without_a_warning(program):
    done = subprocess.run(
        [sys.executable, "-Werror::UserWarning", program], capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
