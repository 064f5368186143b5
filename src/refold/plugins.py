"""Plugins: Python files and modules that declare dialects, rules, conversions and passes when they are imported."""

import os
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from types import ModuleType

from refold.ir.core.base import Parametric
from refold.ir.core.diagnostics import DiagnosticError
from refold.ir.core.dialect import loaded_dialects
from refold.ir.core.locations import UNKNOWN_LOCATION, FileLineColLoc, Location
from refold.ir.definitions.definition import OpDefinition
from refold.rewriting.rules.pattern import Pattern
from refold.text.formats import op_format, parameter_format

ENTRY_POINT_GROUP = "refold.plugins"


def load_plugin(name: str) -> ModuleType:
    """Import a `.py` file or a module, and check its declarations. A mistake raises a `DiagnosticError` at its line."""
    known = set(_declarations())
    try:
        module = _import_file(name) if name.endswith(".py") else import_module(name)
        _check_declarations(module, [declaration for declaration in _declarations() if declaration not in known])
    except DiagnosticError:
        raise
    except Exception as error:
        raise DiagnosticError(blame(error), f"in plugin '{name}': {type(error).__name__}: {error}") from error
    return module


def _import_file(path: str) -> ModuleType:
    from importlib.util import module_from_spec, spec_from_file_location

    name = os.path.basename(path).removesuffix(".py")
    taken = sys.modules.get(name)
    if taken is not None and os.path.realpath(getattr(taken, "__file__", None) or "") == os.path.realpath(path):
        return taken
    spec = spec_from_file_location(name if taken is None else f"refold_plugin_{name}", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[spec.name]
        raise
    return module


def _declarations() -> Iterator[OpDefinition | type[Parametric]]:
    """The ops, types and attributes that users have declared so far."""
    for dialect in loaded_dialects():
        yield from (op for op in dialect.declared_ops.values() if not op.cls.__module__.startswith("refold."))
        classes = (*dialect.types.values(), *dialect.attributes.values())
        yield from (cls for cls in classes if not cls.__module__.startswith("refold."))


def _check_declarations(module: ModuleType, added: Iterable[OpDefinition | type[Parametric]]) -> None:
    """Compile now what would otherwise be compiled on first use."""
    for declaration in added:
        if isinstance(declaration, OpDefinition):
            if declaration.syntax is not None:
                op_format.format_of(declaration)
        elif declaration.assembly_format is not None:
            parameter_format.format_of(declaration)
    for declared in vars(module).values():
        if isinstance(declared, Pattern):
            declared.matchers()


def blame(error: BaseException) -> Location:
    """The innermost line of a user's code that `error` passed through."""
    if isinstance(error, SyntaxError) and error.filename:
        return FileLineColLoc(error.filename, error.lineno or 0, error.offset or 1)
    location, trace = UNKNOWN_LOCATION, error.__traceback__
    while trace is not None:
        package = str(trace.tb_frame.f_globals.get("__name__")).partition(".")[0]
        if package != "refold" and package not in sys.stdlib_module_names and package != "__main__":
            location = FileLineColLoc(trace.tb_frame.f_code.co_filename, trace.tb_lineno, 1)
        trace = trace.tb_next
    return location


def load_installed_plugins() -> list[ModuleType]:
    """Load the modules that installed packages name in the entry point group `refold.plugins`."""
    if not any(map(_names_group, sys.path)):  # importlib.metadata alone would double start-up time
        return []
    from importlib.metadata import entry_points

    return [load_plugin(entry.module) for entry in entry_points(group=ENTRY_POINT_GROUP)]


def _names_group(folder: str) -> bool:
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        path = f"{folder}/{name}/entry_points.txt"
        if name.endswith("-info") and os.path.isfile(path):
            with open(path, "rb") as file:
                if f"[{ENTRY_POINT_GROUP}]".encode() in file.read():
                    return True
    return False
