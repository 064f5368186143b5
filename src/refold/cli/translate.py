"""`refold translate`."""

import argparse

from refold.cli.files import decoded, display_name, is_bytecode, read_bytes, read_module, refuse_overwriting, write_text
from refold.ir.core.diagnostics import DiagnosticError
from refold.targets.llvm_ir import to_llvm_ir


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", nargs="?", default="-", help="text or bytecode; - is standard input")
    parser.add_argument("-o", dest="output", metavar="FILE", default="-", help="default: standard output")
    parser.add_argument("--lower", action="store_true", help="first lower the built-in dialects to the llvm dialect")
    parser.add_argument("--no-line-tables", action="store_true", help="leave out debug information")


def run(arguments: argparse.Namespace) -> int:
    refuse_overwriting({"-o": arguments.output}, [arguments.file])
    module = read_module(arguments.file)
    try:
        if arguments.lower:
            from refold.targets.lowering import lowered

            module = lowered(module)
        text = to_llvm_ir(module, line_tables=not arguments.no_line_tables)
    except DiagnosticError as error:
        if arguments.file != "-" and not is_bytecode(data := read_bytes(arguments.file)):
            error.sources[display_name(arguments.file)] = decoded(data, arguments.file)
        raise
    write_text(arguments.output, [text])
    return 0
