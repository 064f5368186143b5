"""Optimizing and linking LLVM IR for this processor, with llvmlite."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import llvmlite.binding as binding

from refold.targets import runtime
from refold.targets.cache import DiskCache
from refold.targets.helpers import helpers_for

LINE = 64
"""The bytes of a line of the cache."""


@cache
def _initialize() -> None:
    runtime.process()
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    binding.initialize_native_asmparser()


def _features() -> tuple[dict[str, bool], list[str]]:
    """Those of the host, and those that the environment turns off. LLVM turns off what depends on them."""
    names = [name for name in os.environ.get("REFOLD_DISABLE_CPU_FEATURES", "").split(",") if name]
    features = dict(binding.get_host_cpu_features())
    if unknown := [name for name in names if name not in features]:
        raise ValueError(f"REFOLD_DISABLE_CPU_FEATURES names '{unknown[0]}', which is no feature of this processor")
    return features, names


class Processor(NamedTuple):
    """What a schedule goes by: the vector registers, and the second-level cache of one core."""

    vector_bytes: int
    registers: int
    cache_bytes: int

    @classmethod
    def of_host(cls) -> Self:
        _initialize()
        features, disabled = _features()
        cache_bytes = 512 << 10
        with suppress(OSError, ValueError):
            size = Path("/sys/devices/system/cpu/cpu0/cache/index2/size").read_text()
            cache_bytes = int(size.strip().removesuffix("K")) << 10
        for needed, vector_bytes, registers in (("avx512f avx2 avx fma", 64, 32), ("avx", 32, 16), ("sse2", 16, 16)):
            if all(features.get(name) and name not in disabled for name in needed.split()):
                return cls(vector_bytes, registers, cache_bytes)
        return cls(16, 32, cache_bytes)

    def lanes(self, element_bytes: int) -> int:
        return self.vector_bytes // element_bytes


class Host:
    """One compilation for the processor that Python runs on."""

    def __init__(self, opt_level: int, *, unrolls: bool = True, cache: DiskCache | None = None) -> None:
        _initialize()
        self.opt_level, self.unrolls, self._cache = opt_level, unrolls, cache
        features, disabled = _features()
        flags = [f"{'+' if is_on else '-'}{name}" for name, is_on in sorted(features.items())]
        self._processor = binding.get_host_cpu_name(), ",".join([*flags, *(f"-{name}" for name in disabled)])
        self.triple: str = binding.get_process_triple()
        self._machine = binding.Target.from_triple(self.triple).create_target_machine(
            *self._processor, opt_level, "pic", "small"
        )
        self.data_layout = str(self._machine.target_data)

    def _compiled(self, text: str, context: Any) -> bytes:
        with binding.parse_assembly(text, context) as module:
            module.verify()
            tuning = binding.create_pipeline_tuning_options(speed_level=self.opt_level)
            tuning.loop_vectorization = tuning.slp_vectorization = self.opt_level > 1
            tuning.loop_unrolling = tuning.loop_unrolling and self.unrolls
            passes = binding.create_pass_builder(self._machine, tuning)
            passes.getModulePassManager().run(module, passes)
            return bytes(self._machine.emit_object(module))

    def load(self, text: str, imports: Mapping[str, int], exports: Iterable[str]) -> Any:
        """A library, which gives the address of each export by `[name]`. Raises RuntimeError if LLVM refuses."""
        context = binding.create_context()
        if self._cache is None:
            code = self._compiled(text, context)
        else:
            key = f"{binding.llvm_version_info} {self.triple} {self._processor} {self.opt_level} {self.unrolls}\n{text}"
            code = self._cache.get(key, lambda: self._compiled(text, context))
        linker = binding.JITLibraryBuilder().add_object_img(code).add_current_process()
        if helpers := helpers_for(code):
            with binding.parse_assembly(helpers, context) as module:
                module.triple, module.data_layout = self.triple, self.data_layout
                linker.add_object_img(self._machine.emit_object(module))
        for name, address in imports.items():
            linker.import_symbol(name, address)
        for name in exports:
            linker.export_symbol(name)
        engine = binding.create_lljit_compiler(suppress_errors=True)
        library = linker.link(engine, "refold")
        library.engine = engine  # which owns the code
        return library
