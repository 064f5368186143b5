"""The entry point of `refold-opt`. It stands outside the package so that it runs before that is imported."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES, BuiltinImporter, ModuleSpec, SourceFileLoader


class _OwnSources:
    """Finds refold's plain modules in one step. The general search for them is about 4% of a small run."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not path or not name.startswith("refold."):
            return None
        stem = f"{path[0]}{os.sep}{name.rpartition('.')[2]}"
        if not os.access(f"{stem}.py", os.F_OK):
            package = f"{stem}{os.sep}__init__.py"
            return _spec(name, package, [stem]) if os.access(package, os.F_OK) else None
        is_compiled = os.access(stem + EXTENSION_SUFFIXES[0], os.F_OK)
        return None if is_compiled else _spec(name, f"{stem}.py", None)


def _spec(name: str, file: str, folders: list[str] | None) -> ModuleSpec:
    spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
    spec.has_location, spec.submodule_search_locations = True, folders
    return spec


def opt() -> None:
    gc.disable()  # the process is short-lived, and what it allocates stays in use
    sys.meta_path.insert(sys.meta_path.index(BuiltinImporter), _OwnSources())
    from refold.cli.opt import main

    main()
