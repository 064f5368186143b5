"""`refold dialect`."""

import argparse

from refold.cli.files import refuse_overwriting, write_text
from refold.importers.tablegen.translation import translate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a .td file, or the .json of llvm-tblgen --dump-json")
    parser.add_argument("-o", dest="output", metavar="FILE.py", default="-", help="default: standard output")
    parser.add_argument("--summary", action="store_true", help="instead, list what exists only as C++")


def run(arguments: argparse.Namespace) -> int:
    refuse_overwriting({"-o": arguments.output}, [arguments.file])
    translation = translate(arguments.file, arguments.include_dirs, arguments.tblgen)
    write_text(arguments.output, [translation.summary() if arguments.summary else translation.source])
    return 0
