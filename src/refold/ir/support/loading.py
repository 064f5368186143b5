"""Importing dialects, rules and passes on first use, safely from any thread."""

from _thread import RLock
from contextlib import nullcontext
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType

_loaded: dict[str, ModuleType] = {}
_loading = RLock()


def load(name: str) -> ModuleType:
    """The module, complete even if another thread has begun to import it.

    Python's own locks do not suffice: a thread that asks for a submodule does not wait for its package. A plugin is
    imported without the lock, since it may call refold as it loads, and so wait for a thread that needs it.
    So is a module of this package, which a dialect may ask for while another thread waits for that dialect.
    """
    if name not in _loaded:
        with _loading if name.startswith("refold.") and not name.startswith("refold.ir.") else nullcontext():
            _loaded[name] = import_module(name)
    return _loaded[name]


def load_if_present(package: str, name: str) -> ModuleType | None:
    """The submodule `name`, if `package` is a package and has it."""
    if f"{package}.{name}" not in _loaded:
        path = getattr(load(package), "__path__", None)
        if not name or path is None or PathFinder.find_spec(f"{package}.{name}", path) is None:
            return None
    return load(f"{package}.{name}")
