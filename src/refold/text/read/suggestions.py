"""Hints for a name that is not known."""

from collections.abc import Iterable
from difflib import get_close_matches

from refold.ir.core.dialect import dialect_names, find_dialect
from refold.ir.definitions.definition import find_definition
from refold.text.read import upstream_names


def did_you_mean(name: str, known: Iterable[str], prefix: str = "") -> str:
    """`; did you mean '...'?`, or nothing."""
    matches = get_close_matches(name, list(known), 1, 0.7)
    return f"; did you mean '{prefix}{matches[0]}'?" if matches else ""


def hint_for_partial(dialect: str) -> str:
    return f'; declare it, or let undeclared ops through in the generic form: Dialect("{dialect}", allows_unknown=True)'


def hint_for_op(name: str) -> str:
    prefix, dot, mnemonic = name.partition(".")
    if not dot:
        return did_you_mean(name, ("module", "return", "call"))
    if dialect := find_dialect(prefix):
        similar_op = did_you_mean(mnemonic, [known.partition(".")[2] for known in dialect.ops], f"{prefix}.")
        return similar_op + ("" if dialect.is_built_in or dialect.allows_unknown else hint_for_partial(prefix))
    if prefix in upstream_names.DIALECTS:
        return (
            f"; refold lacks MLIR's {prefix} dialect, but passes it through in the generic form: "
            "print it with mlir-opt --mlir-print-op-generic, and use --allow-unregistered-dialect"
        )
    similar = [f"{known}.{mnemonic}" for known in get_close_matches(prefix, dialect_names())]
    return did_you_mean(name, filter(find_definition, similar)) or (
        f'; an op of an unknown dialect passes through in the generic form, "{name}"(...) : (...) -> ..., '
        "with --allow-unregistered-dialect"
    )


def hint_for_pass(name: str, known: Iterable[str], prefix: str = "") -> str:
    if name in upstream_names.PASSES:
        return "; it is a pass of mlir-opt that refold lacks: pipe the IR through mlir-opt for it, or see --list-passes"
    if prefix and name in upstream_names.FLAGS:
        return "; it is a flag of mlir-opt that refold lacks: see --help"
    return did_you_mean(name, known, prefix)
