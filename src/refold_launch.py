"""The entry point of `refold-opt`. It stands outside the package so that it runs before that is imported."""

import gc
import marshal
import os
import sys
from collections import deque
from collections.abc import Sequence
from importlib._bootstrap_external import MAGIC_NUMBER
from importlib.machinery import EXTENSION_SUFFIXES, BuiltinImporter, ExtensionFileLoader, ModuleSpec, SourceFileLoader
from types import CodeType


class _OwnSources:
    """Finds refold's modules in one step. The general search and loader take a tenth of a small run."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not path or not name.startswith("refold."):
            return None
        folder, stem = path[0], name.rpartition(".")[2]
        if not os.access(f"{folder}{os.sep}{stem}.py", os.F_OK):
            folder = f"{folder}{os.sep}{stem}"
            is_package = os.access(f"{folder}{os.sep}__init__.py", os.F_OK)
            return _spec(name, folder, "__init__", [folder]) if is_package else None
        compiled = f"{folder}{os.sep}{stem}{EXTENSION_SUFFIXES[0]}"
        if not os.access(compiled, os.F_OK):
            return _spec(name, folder, stem, None)
        spec = ModuleSpec(name, ExtensionFileLoader(name, compiled), origin=compiled)
        spec.has_location = True
        return spec


class _Loader(SourceFileLoader):
    cached = ""

    def get_code(self, fullname: str) -> CodeType | None:
        """The cached code if its header has the source's time and size. The general loader takes all other cases."""
        try:
            source = os.stat(self.path)
            with open(self.cached, "rb", buffering=0) as file:
                data = file.read()
        except OSError:
            return super().get_code(fullname)
        if data[:16] == MAGIC_NUMBER + (source.st_size << 64 | (int(source.st_mtime) & 0xFFFFFFFF) << 32).to_bytes(
            12, "little"
        ):
            code: CodeType = marshal.loads(data[16:])
            if code.co_filename == self.path:
                return code
        return super().get_code(fullname)


def _spec(name: str, folder: str, stem: str, folders: list[str] | None) -> ModuleSpec:
    loader = _Loader(name, f"{folder}{os.sep}{stem}.py")
    spec = ModuleSpec(name, loader, origin=loader.path)
    spec.cached = loader.cached = f"{folder}{os.sep}__pycache__{os.sep}{stem}.{sys.implementation.cache_tag}.pyc"
    spec.has_location, spec.submodule_search_locations = True, folders
    return spec


def opt() -> None:
    gc.disable()  # the process is short-lived, and what it allocates stays in use
    try:  # noqa: SIM105 (what contextlib imports belongs in huge pages too)
        __import__("refold_huge_pages")
    except ImportError:  # only the compiled build has it, on Linux
        pass
    sys.meta_path.insert(sys.meta_path.index(BuiltinImporter), _OwnSources())
    from refold.cli.opt import main
    from refold.ir.support import services

    services.let_go = deque[object](maxlen=1).append
    main()
