"""`refold prove`."""

import argparse
from collections import Counter
from importlib import import_module

from refold.checking.proofs import SECONDS, TYPES, judge
from refold.ir.base import Type
from refold.ir.dialect import dialect_names, find_dialect, loaded_dialects
from refold.ir.types import i1, i8, i32, i64
from refold.rewriting import registry
from refold.rewriting.rule import Rule
from refold.text import parse_type


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names", nargs="*", metavar="RULE", help="default: the plugins' rules, or else the built-in ones"
    )
    parser.add_argument("--type", action="append", default=[], help="prove for this type; may be repeated")
    parser.add_argument("--timeout", type=float, default=SECONDS, metavar="SECONDS", help="for each query")


def _rules(arguments: argparse.Namespace) -> list[Rule]:
    if not arguments.plugins:
        for dialect in map(find_dialect, dialect_names()):
            if dialect is not None and dialect.rules is not None:
                import_module(dialect.rules)
    declared = [value for plugin in arguments.plugins for value in vars(plugin).values()]
    rules = [rule for rule in (*declared, *registry.fold_rules, *registry.canonical_patterns) if isinstance(rule, Rule)]
    if arguments.plugins:
        rules = [rule for rule in rules if not rule.function.__module__.startswith("refold.")]
    return [rule for rule in dict.fromkeys(rules) if not arguments.names or rule.name in arguments.names]


def _dialect_types() -> list[Type]:
    """Those whose one parameter is their width."""
    classes = [cls for dialect in loaded_dialects() for cls in dialect.types.values()]
    sized = [cls for cls in classes if cls.parameter_names == ("width",)]
    return [cls(*(integer.width,)) for cls in sized for integer in (i1, i8, i32, i64)]


def run(arguments: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.progress import track

    rules = _rules(arguments)
    types = [parse_type(text) for text in arguments.type] or [*TYPES, *_dialect_types()]
    counts: Counter[str] = Counter()
    console = Console(stderr=True)
    for rule in track(rules, "Proving", console=console, transient=True, disable=not console.is_terminal):
        verdict = judge(rule, types, arguments.timeout)
        counts[verdict.status] += 1
        print(verdict, flush=True)
    totals = ", ".join(f"{counts[status]} {status}" for status in ("proved", "refuted", "timed out", "not expressible"))
    print(f"{len(rules)} rules: {totals}")
    return int(counts["refuted"] > 0 or not rules)
