"""What the fuzzers start from: the project's own test files, generated programs, and a dictionary of tokens."""

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import refold as ir
from refold.ir.core.dialect import dialect_names, find_dialect

TESTS = Path(__file__).parent.parent / "tests"
sys.path.append(str(TESTS))

import programs  # noqa: E402

MAX_SEED_SIZE = 4000
TOKENS = """-> :: ... ^bb0 %0 %arg0 #0 @f {-# #-} <{ }> loc( fused[ callsite( unknown dense< dense_resource< sparse<
    array< affine_map< affine_set< strided< offset: distinct[ tensor< memref< vector< tuple< complex< ?x *x [4]x
    floordiv ceildiv mod true false unit none index i0 i1 si8 ui64 f16 bf16 tf32 f80 f128 f8E4M3FN 0x7FC00000 1.0e400 -1
    9223372036854775807 -9223372036854775808 18446744073709551616 attributes dialect_resources"""


def generated(seed: int, functions: int, statements: int) -> str:
    text: str = programs.module(seed, functions, statements)
    return text


def pieces(text: str) -> Iterator[str]:
    """Each part of a test file; of a long part, each function, with the aliases and declarations."""
    for part in text.split("// -----"):
        part = re.sub(r"(?m)^\s*//.*\n", "", part)
        functions = re.findall(r"(?ms)^\w+\.func [^\n]*\{\n.*?^\}\n", part)
        if len(functions) < 2:
            yield part
            continue
        others = part
        for function in functions:
            others = others.replace(function, "")
        yield from (others + function for function in functions)


def texts(more: Iterable[Path] = ()) -> list[str]:
    """Small inputs, most of them valid. `more` has further folders of .mlir files."""
    paths = [path for folder in (TESTS, *more) for path in sorted(folder.rglob("*.mlir"))]
    found = [piece for path in paths for piece in pieces(path.read_text(errors="replace"))]
    found += [generated(seed, 1, 4) for seed in range(10)]
    return [text for text in dict.fromkeys(found) if 0 < len(text.strip()) < MAX_SEED_SIZE]


def parsed(text: str) -> ir.Operation | None:
    try:
        return ir.parse(text, allow_unregistered=True)
    except ir.DiagnosticError:
        return None


def dictionary() -> list[str]:
    words = TOKENS.split()
    for name in dialect_names():
        dialect = find_dialect(name)
        assert dialect is not None
        words += [*dialect.ops, *(f"!{name}.{key}" for key in dialect.types)]
        words += [f"#{name}.{key}" for key in dialect.attributes]
    return words
