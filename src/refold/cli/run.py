"""`refold run`."""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from importlib import import_module
from typing import Any

from refold.cli.files import decoded, display_name, is_bytecode, read_bytes, read_module, refuse_overwriting
from refold.cli.reporting import UsageError
from refold.execution.faults import ExecutionError
from refold.execution.implied_sizes import implied_size, with_implied_size
from refold.execution.python_values import from_python, to_lists, to_python
from refold.execution.refinement import member_type
from refold.execution.running import MAX_STEPS, execute, find_entry, runtime_arguments
from refold.execution.runtime_values import POISON, RuntimeValue
from refold.interfaces.symbols import Function
from refold.ir.builtin.floats import from_host
from refold.ir.builtin.types import FloatType
from refold.ir.core.base import Type
from refold.ir.core.operation import Operation
from refold.ir.queries.symbols import symbol_name
from refold.ir.support.stack import on_deep_stack
from refold.passes.pipeline import Instrument
from refold.text.formats.literals import integer_text, parse_integer

_WORDS = {"true": True, "false": False, "poison": POISON}
_MAX_LIST_DEPTH = 64


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="text or bytecode; - is standard input")
    examples = "none or more, such as -3, 0xFF, 1.5, true, poison or [[1,2],[3,4]]"
    # With nargs="*", argparse would refuse values that follow an option.
    parser.add_argument("values", nargs="+", default=[], metavar="ARG", help=examples).required = False
    parser._negative_number_matcher = re.compile(r"-(\.?\d|inf|nan)")  # its own takes -1e9 for an option
    parser.add_argument("--entry", metavar="NAME", help="default: main, or else the only function")
    parser.add_argument("--jit", action="store_true", help="compile to machine code, which checks only assertions")
    parser.add_argument("--opt-level", type=int, choices=range(4), help="LLVM's, for --jit; default: 3")
    parser.add_argument("--inputs", metavar="IN.npz", help="the arguments: arg0, arg1..., or else the arrays in order")
    parser.add_argument("--outputs", metavar="OUT.npz", help="write result0, result1... there instead of printing")
    parser.add_argument("--expect", metavar="WANT.npz", help="fail unless the results are close to these")
    parser.add_argument("--rtol", type=float, metavar="X", help="the relative tolerance; default: 2e-4 for f32")
    parser.add_argument("--atol", type=float, metavar="X", help="default: --rtol times the mean magnitude, up to 1")
    parser.add_argument("--max-steps", type=int, default=MAX_STEPS, metavar="N", help="default: %(default)s")
    parser.add_argument("--vscale", type=int, default=1, metavar="N", help="the scale of scalable vectors")
    parser.add_argument("--allow-unregistered-dialect", action="store_true")


def parse_argument(text: str) -> object:
    """A number, a word or a nested list."""
    stack: list[list[object]] = [[]]
    for token in re.findall(r"[\[\]]|[^\s,\[\]]+", text):
        if token == "[" and len(stack) <= _MAX_LIST_DEPTH:
            stack.append([])
        elif token == "]" and len(stack) > 1:
            stack[-2].append(stack.pop())
        else:
            stack[-1].append(_WORDS[token] if token in _WORDS else _number(token))
    if len(stack) != 1 or len(stack[0]) != 1:
        raise UsageError(f"the argument '{text}' is not one number or list")
    return stack[0][0]


def _number(token: str) -> object:
    if re.fullmatch("-?[0-9]+", token):  # of any length
        return -parse_integer(token[1:]) if token[0] == "-" else parse_integer(token)
    for read in (int, lambda text: int(text, 0), float, complex):
        try:
            return read(token)
        except ValueError:
            continue
    raise UsageError(f"'{token}' is not a number")


def shown(value: Any, type_: Type) -> str:
    """A result of `to_lists`. A float has the fewest digits that tell it from its neighbours."""
    if isinstance(value, list):
        return f"[{', '.join(shown(item, type_) for item in value)}]"
    while isinstance(value, float) and hasattr(type_, "element_type"):
        type_ = type_.element_type
    if isinstance(value, tuple):
        return f"({', '.join(shown(item, member_type(type_, index)) for index, item in enumerate(value))})"
    if isinstance(value, float) and isinstance(type_, FloatType):
        shorter = (float(f"{value:.{digits}g}") for digits in range(1, 18))
        return repr(next(near for near in shorter if from_host(type_.format, near) == from_host(type_.format, value)))
    if isinstance(value, Operation):
        return f"@{symbol_name(value)}"
    return integer_text(int(value)) if isinstance(value, int) else str(value)


def _compiled(module: Operation, function: Function, opt_level: int | None, progress: Sequence[Instrument]) -> Any:
    jit = import_module("refold.targets.jit").jit
    compiled = jit(module, opt_level=3 if opt_level is None else opt_level, instruments=progress)
    return getattr(compiled, symbol_name(function) or "")


def _call(compiled: Any, values: Sequence[RuntimeValue]) -> Iterator[RuntimeValue]:
    signature = compiled.signature
    arguments = list(map(to_python, values, signature.inputs))
    if any(argument is POISON or hasattr(argument, "mask") for argument in arguments):
        raise UsageError("machine code cannot take poison")
    returned = compiled(*arguments)
    return map(from_python, [returned] if len(signature.results) == 1 else returned or (), signature.results)


def call_compiled(module: Operation, function: Function, given: list[object]) -> list[RuntimeValue]:
    values = runtime_arguments(function, with_implied_size(function, given))
    return list(_call(_compiled(module, function, None, ()), values))


def read_inputs(function: Function, path: str) -> list[object]:
    implied = int(implied_size(function) is not None)
    return list(_array_files().read_arrays(path, "arg", function.signature.inputs, symbol_name(function), implied))


def _check_options(arguments: argparse.Namespace) -> None:
    if arguments.max_steps < 1 or arguments.vscale < 1:
        raise UsageError("--max-steps and --vscale must be positive")
    if arguments.inputs is not None and arguments.values:
        raise UsageError("give the arguments either on the command line or with --inputs")
    if arguments.opt_level is not None and not arguments.jit:
        raise UsageError("--opt-level needs --jit")
    tolerances = [each for each in (arguments.rtol, arguments.atol) if each is not None]
    if tolerances and (arguments.expect is None or not all(each >= 0 for each in tolerances)):
        raise UsageError("--rtol and --atol need --expect, and cannot be negative")
    if arguments.outputs is not None:
        read = [path for path in (arguments.file, arguments.inputs, arguments.expect) if path is not None]
        refuse_overwriting({"--outputs": arguments.outputs}, read)


def _array_files() -> Any:
    return import_module("refold.cli.array_files")  # which imports NumPy


def _deliver(results: list[RuntimeValue], types: Sequence[Type], expected: Any, arguments: argparse.Namespace) -> int:
    if arguments.outputs is None and expected is None:
        for result, type_ in zip(results, types, strict=True):
            print(shown(to_lists(result, type_), type_))
        return 0
    arrays = _array_files().result_arrays(results, types)
    if arguments.outputs is not None:
        _array_files().write_results(arguments.outputs, arrays, types)
    if expected is None:
        return 0
    faults = list(_array_files().differences(arrays, expected, types, arguments.rtol, arguments.atol))
    for fault in faults:
        print(f"refold: error: {fault}", file=sys.stderr)
    if not faults and arguments.outputs != "-":
        print("the result is as expected" if len(types) == 1 else f"all {len(types)} results are as expected")
    return int(bool(faults))


def run(arguments: argparse.Namespace) -> int:
    return on_deep_stack(lambda: _run(arguments))  # arguments and results may be as deep as their types


def _run(arguments: argparse.Namespace) -> int:
    _check_options(arguments)
    with ExitStack() as until_it_runs:  # the program may print
        progress = [import_module("refold.cli.progress").Progress("compiling")] if sys.stderr.isatty() else []
        for status_line in progress:
            until_it_runs.callback(status_line.finish)
        module = read_module(arguments.file, arguments.allow_unregistered_dialect)
        function = find_entry(module, arguments.entry)
        signature, name = function.signature, symbol_name(function)
        given, expected = [parse_argument(text) for text in arguments.values], None
        if arguments.inputs is not None:
            given = read_inputs(function, arguments.inputs)
        if arguments.expect is not None:
            expected = _array_files().read_arrays(arguments.expect, "result", signature.results, name)
        values = runtime_arguments(function, with_implied_size(function, given))
        compiled = _compiled(module, function, arguments.opt_level, progress) if arguments.jit else None
    try:
        if compiled is not None:
            results = list(_call(compiled, values))
        else:
            results = execute(function, values, arguments.max_steps, arguments.vscale)
    except ExecutionError as error:
        if arguments.file != "-" and not is_bytecode(data := read_bytes(arguments.file)):
            error.sources[display_name(arguments.file)] = decoded(data, arguments.file)
        raise
    return _deliver(results, signature.results, expected, arguments)
