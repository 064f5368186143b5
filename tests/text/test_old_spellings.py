"""The table of old names stays in step with the dialects, and out of the way of today's input."""

import subprocess
import sys

from refold.ir.definitions.definition import find_definition
from refold.text.read import old_spellings


def test_every_old_name_leads_to_a_registered_op():
    names = [*old_spellings._renamed().values(), *old_spellings._spellings("shape").older_syntax]
    assert [name for name in names if find_definition(name) is None] == []


def test_todays_syntax_does_not_load_the_table():
    code = "import refold, sys; refold.opt('func.func @f() { return }'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "refold.text.read.parser" in modules
    assert "refold.text.read.old_spellings" not in modules
