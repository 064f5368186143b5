"""`refold prove`."""

import argparse
import sys
from collections import Counter
from typing import get_args

from refold.checking.prove.proofs import EFFORT, default_types, judge, provable_patterns
from refold.checking.prove.prover import Status
from refold.cli.reporting import UsageError
from refold.ir.core.dialect import dialect_names, find_dialect
from refold.ir.support import registry
from refold.passes.base import find_pass, pass_names
from refold.passes.conversion import Conversion
from refold.rewriting.rules.decorators import load_rules
from refold.rewriting.rules.pattern import Pattern
from refold.rewriting.rules.rule import Rule
from refold.text import parse_type


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="RULE", help="default: the rules of --load-plugin, or else all")
    parser.add_argument("--type", action="append", default=[], help="prove for this type; may be repeated")
    parser.add_argument(
        "--effort", type=float, default=EFFORT, help=f"millions of solver steps for each query (default {EFFORT:g})"
    )


def _built_in_modules() -> list[object]:
    """All that may hold rules, loaded."""
    for dialect in map(find_dialect, dialect_names()):
        for definition in [] if dialect is None else list(dialect.ops.values()):
            load_rules(dialect, definition)
    return [sys.modules[cls.__module__] for cls in map(find_pass, pass_names()) if cls is not None]


def _rules(arguments: argparse.Namespace) -> dict[Pattern, Conversion | None]:
    """In the order of their source, each with the conversion that it needs."""
    plugins = arguments.plugins or arguments.installed_plugins
    in_plugins = [value for module in plugins for value in vars(module).values()]
    built_in = [] if arguments.plugins else [value for module in _built_in_modules() for value in vars(module).values()]
    registered = (*registry.fold_rules.ordered(), *registry.canonical_patterns.ordered(), *built_in, *in_plugins)
    rules: dict[Pattern, Conversion | None] = {rule: None for rule in registered if isinstance(rule, Rule)}
    rules |= {p: value for value in in_plugins if isinstance(value, Conversion) for p in provable_patterns(value)}
    if arguments.plugins:
        rules = {rule: rules[rule] for rule in rules if not rule.function.__module__.startswith("refold.")}
    for name in sorted(set(arguments.names) - {rule.name for rule in rules}):
        raise UsageError(f"there is no declarative rule '{name}'")
    if not rules:
        raise UsageError("the plugins declare no declarative rules")
    ordered = sorted(
        rules, key=lambda rule: (rule.function.__code__.co_filename, rule.function.__code__.co_firstlineno)
    )
    return {rule: rules[rule] for rule in ordered if not arguments.names or rule.name in arguments.names}


def run(arguments: argparse.Namespace) -> int:
    from rich.console import Console
    from rich.progress import track

    if not 0 < arguments.effort <= 4000:  # z3 counts steps in 32 bits
        raise UsageError("--effort must be above 0 and at most 4000")
    rules = _rules(arguments)
    types = [parse_type(text) for text in arguments.type] or default_types()
    counts: Counter[str] = Counter()
    console = Console(stderr=True)
    for rule in track(rules, "Proving", console=console, transient=True, disable=not console.is_terminal):
        verdict = judge(rule, types, arguments.effort, rules[rule])
        counts[verdict.status] += 1
        print(verdict, flush=True)
    print(f"{len(rules)} rules: {', '.join(f'{counts[status]} {status}' for status in get_args(Status))}")
    return int(counts["refuted"] > 0)
