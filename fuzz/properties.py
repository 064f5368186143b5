"""What must hold for any input. Each check returns, or raises what it found."""

import contextlib
import io
import random
import re
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from findings import BrokenPropertyError

import refold as ir
from refold.bytecode.reader import read_source
from refold.bytecode.writer import write_source
from refold.catalog import PASSES
from refold.checking.runs.trials import Mismatch, Trials
from refold.ir.queries.symbols import symbol_name
from refold.ir.queries.verifier import is_valid
from refold.text.io import Source, parse_source, print_pieces
from refold.text.write.options import PrintOptions

_GENERIC = PrintOptions(generic=True)
_EXACT = PrintOptions(generic=True, debug_info=True)
_PASSES = [name for name in PASSES if not name.startswith("test-")]
_PASSES += ["canonicalize{top-down=false}", "canonicalize{region-simplify=aggressive}"]
_PASSES += ["convert-vector-to-scf{full-unroll=true}"]
# As in mlir-opt: lowering around an affine op that stays, LLVM attributes on arguments that they do not suit, and
# the address of a block that is unreachable.
_LEFT_TO_THE_VERIFIER = (
    r"""(to-llvm|lower-affine): ('affine\.|'llvm.func' op "llvm\.)|'llvm.blockaddress' op expects an existing"""
)
# As in mlir-opt, expressions and constant bounds get simpler, and lists of numbers lose their shape.
_SIMPLIFIED_IN_TEXT = r"affine|scf\.forall|cf\.switch|shape\.const_shape"


def _text(source: Source, options: PrintOptions = _EXACT) -> str:
    return "".join(print_pieces(source.op, options, source.external_resources))


def _gist(error: ir.DiagnosticError) -> str:
    return re.sub(r"(?<=.)'[^']*'", "_", error.diagnostics[0].message)[:70]


def _refusal(error: ir.DiagnosticError) -> None:
    if "internal error" in str(error):
        raise BrokenPropertyError(_gist(error)) from error


@contextlib.contextmanager
def _must_succeed(what: str, unless: str | None = None) -> Iterator[None]:
    try:
        yield
    except ir.DiagnosticError as error:
        if unless is None or unless not in error.diagnostics[0].message:
            raise BrokenPropertyError(f"{what}: {_gist(error)}") from error


def _require_same(what: str, expected: str, actual: str) -> None:
    for old, new in zip(expected.split("\n"), actual.split("\n"), strict=False):
        if old != new and old != new.replace("unnamed_addr = 0 : i64, ", ""):  # the custom form states the default
            if re.search(_SIMPLIFIED_IN_TEXT, old):
                return
            name = re.search(r"[a-z]+\.[a-z_.]+", old)
            raise BrokenPropertyError(f"{what} changes {name[0] if name else 'a line'}", old, new)


def _round_trips(source: Source) -> None:
    exact = _text(source)
    with _must_succeed("the generic form is not read back"):
        _require_same("the generic form", exact, _text(parse_source(exact, allow_unregistered=True)))
    custom = _text(source, PrintOptions(debug_info=True))
    with _must_succeed("the custom form is not read back", unless="failed to construct function type"):  # as mlir-opt
        again = parse_source(custom, allow_unregistered=True)
        _require_same("the custom form", custom, _text(again, PrintOptions(debug_info=True)))
        plain = parse_source(_text(source, PrintOptions()), allow_unregistered=True)
        _require_same("the custom form without locations", _text(source, _GENERIC), _text(plain, _GENERIC))
    with _must_succeed("bytecode is not read back"):
        _require_same("bytecode", exact, _text(read_source(write_source(source), "-", allow_unregistered=True)))


def _ignores_comments(text: str, source: Source | None) -> None:
    """The reader copies ops whose lines repeat, and the comments make it read each line afresh."""
    if re.search(r"(?m)[#!].*<[^>]*$", text):  # a comment would become part of an unknown dialect's type
        return
    try:
        other = parse_source(text.replace("\n", " //\n"), allow_unregistered=True)
    except ir.DiagnosticError:
        other = None
    if (source is None) != (other is None):
        raise BrokenPropertyError("comments decide whether the text is valid")
    if source is not None and other is not None:
        _require_same("a comment", _text(source), _text(other))


def _run(step: str, module: ir.Operation) -> bool:
    """Whether the pass ran. It may refuse a module, but must not break it."""
    try:
        ir.Pipeline(step).run(module, verify_each=False)
    except ir.DiagnosticError as error:
        _refusal(error)
        if step.startswith(("canonicalize", "cse", "constant-fold", "sccp")):
            raise BrokenPropertyError(f"{step.partition('{')[0]} fails: {_gist(error)}") from error
        return False
    try:
        ir.verify(module)
    except ir.DiagnosticError as error:
        if not re.search(_LEFT_TO_THE_VERIFIER, f"{step}: {error.diagnostics[0].message}"):
            raise BrokenPropertyError(f"{step.partition('{')[0]} gives invalid IR: {_gist(error)}") from error
        return False
    return True


def _functions(module: ir.Operation) -> dict[str | None, ir.Function]:
    return {symbol_name(op): op for op in module.regions[0].ops if isinstance(op, ir.Function)}


def _behaves_as_before(step: str, module: ir.Operation, trials: dict[str | None, Trials]) -> None:
    for name, function in _functions(module).items():
        is_comparable = name in trials and not function.is_declaration and trials[name].fits(function)
        if is_comparable and isinstance(outcome := trials[name].repeat(function), Mismatch):
            if "llvm" in step and re.search(
                "aborts before|, and calls @", outcome.message
            ):  # the op has become a call of a library
                continue
            dialects = sorted({op.definition.prefix for op in function.walk()} - {"func", "arith"})
            raise BrokenPropertyError(f"{step} changes the behaviour of {' '.join(dialects)}", outcome.message)


def _read(text: str) -> Source | None:
    source = None
    try:
        source = parse_source(text, allow_unregistered=True)
    except ir.DiagnosticError as error:
        _refusal(error)
        if error.diagnostics[0].location.file_position() is None and "loc" not in text:
            raise BrokenPropertyError(f"no location: {_gist(error)}") from error
    else:
        _round_trips(source)
    _ignores_comments(text, source)
    return source


def check_text(data: bytes) -> None:
    """Text is refused with a located error, or round-trips and canonicalizes."""
    if source := _read(data.decode("utf-8", "surrogateescape")):
        _run("canonicalize", source.op)


def check_mutant(data: bytes) -> None:
    """As `check_text`, and passes keep its validity and behaviour. Its bytes decide which are tried."""
    text, rng = data.decode("utf-8", "surrogateescape"), random.Random(zlib.crc32(data))
    if (source := _read(text)) is None:
        return
    is_exact = "fastmath<" not in text.replace("fastmath<none>", "")
    trials = {name: Trials(function) for name, function in _functions(source.op).items() if is_exact}
    for steps in ["canonicalize", rng.choice(_PASSES)], [rng.choice(_PASSES), "convert-to-llvm"]:
        module = ir.clone(source.op)
        for step in takewhile(partial(_run, module=module), steps):
            ir.to_text(module)
            if step == "remove-shape-constraints":  # which is meant to change what a function does
                break
            _behaves_as_before(step, module, trials)
    if is_valid(module):
        with contextlib.suppress(ir.DiagnosticError):
            ir.to_llvm_ir(module)


def check_bytecode(data: bytes) -> bool:
    """Bytecode is refused, or round-trips. Returns whether it was read."""
    try:
        source = read_source(data, "-", allow_unregistered=True)
    except ir.DiagnosticError as error:
        _refusal(error)
        return False
    _round_trips(source)
    return True


def _outcome(module: ir.Operation) -> tuple[str, str]:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        return repr(ir.interpret(module, max_steps=2_000_000)), printed.getvalue()


def check_pipeline(data: bytes) -> None:
    """The first line is a comment that lists passes. None of them changes what `@main` returns or prints."""
    text = data.decode()
    module = ir.parse(text)
    expected = _outcome(module)
    for step in text.partition("\n")[0].split()[1:]:
        if not _run(step, module):
            return
        try:
            actual = _outcome(module)
        except ir.ExecutionError as error:
            raise BrokenPropertyError(f"after {step}: {_gist(error)}") from error
        if actual != expected:
            raise BrokenPropertyError(f"{step} changes the result", expected, actual)


def with_pipeline(text: str, rng: random.Random) -> bytes:
    """An input for `check_pipeline`."""
    steps = rng.choices(_PASSES + 3 * ["canonicalize", "inline", "mem2reg", "sccp", "cse"], k=rng.randint(2, 10))
    return f"// {' '.join(steps)}\n{text}".encode()
