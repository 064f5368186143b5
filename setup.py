"""Compiles the core with mypyc. With REFOLD_PURE=1, or without a C compiler, refold installs as plain Python."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# Modules whose classes are subclassed with keywords or annotated fields must stay interpreted.
# The hot ones run for every op. They form one unit of C, with mypyc's runtime, so that calls among them are inlined.
HOT = {
    "ir/core": "locations operation values",
    "ir/definitions": "definition signatures",
    "ir/editing": "builder rewriter",
    "ir/queries": "constants effects verifier",
    "rewriting": "cse regions",
    "rewriting/fold": "constant_pool single_op",
    "rewriting/greedy": "driver worklist",
    "rewriting/rules": "operand_shapes rule",
    "semantics": "program",
    "text/fast_paths": "repeats",
    "text/read": "lexer parser",
    "text/write": "naming printer",
}
# These are optimized less, which halves the time to compile them.
WARM = {
    ".": "preload",
    "analysis": "aliasing dependences distances inequalities integer_sets merge_points",
    "bytecode": "builtin_reader builtin_writer container decoder encoder entries properties reader records use_order"
    " wire writer",
    "dialects/affine": "composition scopes syntax",
    "dialects/affine/transforms": "accesses conditions scalars strips",
    "execution": "interpreter lifting",
    "ir/affine": "simplify",
    "ir/builtin": "floats",
    "ir/declare": "declaration models traits",
    "ir/definitions": "assembly fields",
    "ir/editing": "cloning listeners",
    "ir/queries": "dominance edges equivalence symbols use_search",
    "ir/support": "instance_tables parameter_numbers",
    "passes": "memory_slots promotion",
    "rewriting": "region_branch",
    "rewriting/conversion": "casts driver target types values",
    "rewriting/rules": "instance pattern",
    "semantics": "meaning operators",
    "text": "preload",
    "text/fast_paths": "stencils",
    "text/formats": "affine float_literals format_syntax literals op_elements op_format parameter_format parameters"
    " signatures",
    "text/read": "alias_limits attribute_parser builtin_attributes builtin_types dense_parser source_file",
    "text/write": "aliases attribute_printer builtin_printer dense_printer",
}
WARM_UNITS = 4


def can_compile() -> bool:
    compiler = os.environ.get("CC") or sysconfig.get_config_var("CC") or "cl"
    return bool(shutil.which(compiler.split()[0])) and Path(sysconfig.get_path("include"), "Python.h").exists()


def paths(modules: dict[str, str]) -> list[Path]:
    return [Path("refold", package, name) for package, names in modules.items() for name in names.split()]


def extensions() -> list:
    if os.environ.get("REFOLD_PURE") == "1" or not can_compile():
        return []
    from mypyc.build import mypycify

    sources = [f"src/{path}.py" for path in paths(HOT) + paths(WARM)]
    options = ["--config-file=", "--follow-imports=silent", "--ignore-missing-imports"]
    core = mypycify([*options, *sources], opt_level="2", debug_level="0", multi_file=True, group_name="refold")
    huge_pages = Extension("refold_huge_pages", ["native/huge_pages.c"], optional=True)
    return [*core, huge_pages] if sys.platform == "linux" else core


def unit(name: str, sources: list[str]) -> str:
    path = Path(sources[0]).with_name(name)
    included = ["native/shortcuts.h", *sources]
    path.write_text("".join(f'#include "{Path(source).resolve().as_posix()}"\n' for source in included))
    return str(path)


class UnitBuild(build_ext):
    """The core is one extension of many files. This compiles them in a few large units, side by side."""

    def build_extensions(self) -> None:
        from concurrent.futures import ThreadPoolExecutor

        compile_files = self.compiler.compile
        warm_names = {f"__native_{'___'.join(path.parts)}.c" for path in paths(WARM)}
        is_unix = self.compiler.compiler_type == "unix"

        def compile_in_units(sources: list[str], extra_postargs: list[str], **options: object) -> list[str]:
            warm = [source for source in sources if Path(source).name in warm_names]
            if not warm or not is_unix:
                return compile_files(sources, extra_postargs=extra_postargs, **options)
            units = {unit("hot.c", [source for source in sources if source not in warm]): "-O2"}
            units |= {unit(f"warm{number}.c", warm[number::WARM_UNITS]): "-O1" for number in range(WARM_UNITS)}

            def compile_unit(source: str) -> str:
                return compile_files([source], extra_postargs=[*extra_postargs, units[source]], **options)[0]

            with ThreadPoolExecutor(os.cpu_count()) as pool:
                return list(pool.map(compile_unit, units))

        self.compiler.compile = compile_in_units
        self.parallel = is_unix and os.cpu_count()  # each module also has a small extension that loads it
        super().build_extensions()


setup(ext_modules=extensions(), cmdclass={"build_ext": UnitBuild})
