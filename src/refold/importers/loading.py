"""Loading a TableGen dialect: it is translated to Python, and that is run as a module."""

from __future__ import annotations

import linecache
import os
import sys
from collections.abc import Sequence
from types import CodeType, ModuleType

import refold.extend as ir
from refold.importers.tablegen.records import file_error
from refold.importers.tablegen.translation import translate
from refold.text.formats import op_format, parameter_format

Path = str | os.PathLike[str]


def load_dialect(path: Path, include_dirs: Sequence[Path] | Path = (), *, tblgen: Path | None = None) -> ModuleType:
    """Declare the dialect of a `.td` file, or of the `.json` that `llvm-tblgen --dump-json` makes of one.

    Returns a module, which can then also be imported as `NAME_dialect`. It has `dialect`, the classes, and in
    `UNCHECKED` what exists only as C++. A bad file, or a name that is taken, raises a `DiagnosticError`.
    """
    file = os.fspath(path)
    folders = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else include_dirs
    translation = translate(file, [os.fspath(folder) for folder in folders], os.fspath(tblgen) if tblgen else None)
    name = f"{translation.name}_dialect"
    if (taken := ir.find_dialect(translation.name)) is not None:
        earlier = sys.modules.get(name)
        if earlier and vars(earlier).get("dialect") is taken and vars(earlier).get("_source") == translation.source:
            return earlier
        whose = "a built-in dialect" if taken.is_built_in else "a dialect that is loaded already"
        raise file_error(file, f"the name '{translation.name}' is taken by {whose}")
    origin = f"<{file} as Python>"
    linecache.cache[origin] = (len(translation.source), None, translation.source.splitlines(keepends=True), origin)
    code = compile(translation.source, origin, "exec", dont_inherit=True)
    try:
        with ir.registry_scope():  # a trial, so that a bad file declares nothing
            _compile_syntax(_run(code, name).dialect)
    except (TypeError, ValueError, ir.DiagnosticError) as error:
        cause = error.diagnostics[0].message if isinstance(error, ir.DiagnosticError) else error
        raise file_error(file, f"bad record: {cause}") from error
    module = sys.modules[name] = _run(code, name)
    vars(module)["_source"] = translation.source
    return module


def _run(code: CodeType, name: str) -> ModuleType:
    module = ModuleType(name)
    exec(code, vars(module))
    return module


def _compile_syntax(dialect: ir.Dialect) -> None:
    for definition in dialect.ops.values():
        if definition.syntax is not None:
            op_format.format_of(definition)
    for cls in (*dialect.types.values(), *dialect.attributes.values()):
        if cls.assembly_format is not None:
            parameter_format.format_of(cls)
