"""Compiles the core with mypyc. With REFOLD_PURE=1, or without a C compiler, refold installs as plain Python."""

import os
import shutil
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from setuptools import setup
from setuptools.command.build_ext import build_ext

# Modules whose classes are subclassed with keywords or annotated fields must stay interpreted.
COMPILED = {
    ".": "preload",
    "ir": """assembly builder cloning constants core declaration definition dominance edges effects equivalence fields
        floats interning locations signatures symbols traits use_search values verifier""",
    "text": """affine alias_limits aliases attribute_parser attribute_printer builtin_attributes builtin_printer
        builtin_types dense_parser dense_printer float_literals format_syntax lexer literals naming op_elements
        op_format parameter_format parser printer repeats source_file stencils""",
    "bytecode": "builtin_reader container decoder reader wire",
    "semantics": "interpreter lifting meaning operators program",
    "rewriting": """conversion conversion_casts conversion_target conversion_types conversion_values cse folder
        folding greedy listeners operand_shapes pattern region_branch regions rewriter rule rule_instance worklist""",
}


def can_compile() -> bool:
    compiler = os.environ.get("CC") or sysconfig.get_config_var("CC") or "cl"
    return bool(shutil.which(compiler.split()[0])) and Path(sysconfig.get_path("include"), "Python.h").exists()


def extensions() -> list:
    if os.environ.get("REFOLD_PURE") == "1" or not can_compile():
        return []
    from mypyc.build import mypycify

    paths = [
        str(Path("src/refold", package, f"{name}.py")) for package, names in COMPILED.items() for name in names.split()
    ]
    options = ["--config-file=", "--follow-imports=silent", "--ignore-missing-imports"]
    return mypycify([*options, *paths], opt_level="2", debug_level="0", multi_file=True, group_name="refold")


class ParallelBuild(build_ext):
    """The core is one extension of many files, which setuptools would compile one by one."""

    def build_extensions(self) -> None:
        compile_files = self.compiler.compile

        def compile_each(sources: list[str], **options: object) -> list[str]:
            first = compile_files(sources[:1], **options)  # alone, as it sets the compiler up
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                rest = pool.map(lambda source: compile_files([source], **options), sources[1:])
                return first + [path for paths in rest for path in paths]

        self.compiler.compile = compile_each
        super().build_extensions()


setup(ext_modules=extensions(), cmdclass={"build_ext": ParallelBuild})
