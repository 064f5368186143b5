"""The entry point of `refold-opt`. It stands outside the package so that it runs before that is imported."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES, BuiltinImporter, ModuleSpec, SourceFileLoader


class _OwnSources:
    """Finds refold's plain modules in one step. The general search for them is a twentieth of a small run."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not path or not name.startswith("refold."):
            return None
        stem = f"{path[0]}{os.sep}{name.rpartition('.')[2]}"
        is_package = not os.access(f"{stem}.py", os.F_OK)
        file = f"{stem}{os.sep}__init__.py" if is_package else f"{stem}.py"
        if not os.access(file, os.F_OK) if is_package else os.access(stem + EXTENSION_SUFFIXES[0], os.F_OK):
            return None
        spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
        spec.has_location, spec.submodule_search_locations = True, [stem] if is_package else None
        return spec


def opt() -> None:
    gc.disable()  # the process is short-lived, and what it allocates stays in use
    sys.meta_path.insert(sys.meta_path.index(BuiltinImporter), _OwnSources())
    from refold.cli.opt import main

    main()
