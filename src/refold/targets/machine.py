"""Optimizing and linking LLVM IR for this processor, with llvmlite."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import llvmlite.binding as binding

from refold.targets import runtime
from refold.targets.helpers import helpers_for


@cache
def _initialize() -> None:
    runtime.process()
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    binding.initialize_native_asmparser()


class Host:
    """One compilation for the processor that Python runs on."""

    def __init__(self, opt_level: int, *, unrolls: bool = True) -> None:
        _initialize()
        self.opt_level, self.unrolls = opt_level, unrolls
        self.triple: str = binding.get_process_triple()
        self._machine = binding.Target.from_triple(self.triple).create_target_machine(
            binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten(), opt_level, "pic", "small"
        )
        self.data_layout = str(self._machine.target_data)

    def load(self, text: str, imports: Mapping[str, int], exports: Iterable[str]) -> Any:
        """A library, which gives the address of each export by `[name]`. Raises RuntimeError if LLVM refuses."""
        context = binding.create_context()
        with binding.parse_assembly(text, context) as module:
            module.verify()
            tuning = binding.create_pipeline_tuning_options(speed_level=self.opt_level)
            tuning.loop_vectorization = tuning.slp_vectorization = self.opt_level > 1
            tuning.loop_unrolling = tuning.loop_unrolling and self.unrolls
            passes = binding.create_pass_builder(self._machine, tuning)
            passes.getModulePassManager().run(module, passes)
            code = self._machine.emit_object(module)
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
