"""Comparing two modules, function by function."""

from collections.abc import Callable, Collection, Iterable

from refold.checking.compare.functions import Comparison, Verdict
from refold.checking.compare.versions import Version
from refold.interfaces.symbols import Function
from refold.ir.core.operation import Operation
from refold.ir.queries.symbols import symbol_name, symbol_visibility
from refold.ir.support.stack import on_deep_stack
from refold.text.io import parse

EFFORT = 10.0


def _functions(module: Operation) -> dict[str, Function]:
    """By name, after those of the modules that they are in."""
    named: dict[str, Function] = {}
    for op in module.walk():
        if isinstance(op, Function):
            names, outer = [symbol_name(op) or ""], op.parent_op
            while outer is not None and outer is not module and op is not module:
                names, outer = [symbol_name(outer) or "", *names], outer.parent_op
            named["::@".join(filter(None, names))] = op
    return named


def compare(
    before: Operation | str,
    after: Operation | str,
    *,
    effort: float = EFFORT,
    pure: Collection[str] = (),
    progress: Callable[[list[str]], Iterable[str]] = iter,
) -> list[Verdict]:
    """A verdict on each function: whether that of `after` does all that the one of its name in `before` does.

    `effort` scales the inputs tried and the solver's steps. `pure` names unregistered ops that have no effects.
    `progress` is given the names, and goes through them, as `tqdm` does.
    """
    if not 0 < effort <= 1000:
        raise ValueError(f"effort must be above 0 and at most 1000, not {effort}")
    versions = [
        Version(parse(side, allow_unregistered=True) if isinstance(side, str) else side) for side in (before, after)
    ]
    old, new = (_functions(version.module) for version in versions)

    def judge(name: str) -> Verdict:
        for side, functions in ("before", old), ("after", new):
            if name not in functions or functions[name].is_declaration:
                return Verdict(name, "unknown", f"it is not defined {side}")
        return Verdict(name, *Comparison(versions, (old[name], new[name]), effort, pure).verdict())

    names = [name for name in old | new if any(name in side and not side[name].is_declaration for side in (old, new))]
    verdicts = [on_deep_stack(lambda: judge(name)) for name in progress(names)]  # noqa: B023
    return [_given_callers(verdict, verdicts, old, versions[0]) for verdict in verdicts]


def _given_callers(
    verdict: Verdict, verdicts: list[Verdict], functions: dict[str, Function], version: Version
) -> Verdict:
    """A pass that sees all callers of a private function may make it right for those alone."""
    if verdict.status != "refuted" or symbol_visibility(function := functions[verdict.name]) == "public":
        return verdict
    public = [
        other for other in verdicts if other.name in functions and symbol_visibility(functions[other.name]) == "public"
    ]
    callers = [other.status for other in public if function in version.closure(functions[other.name])]
    if not callers or "refuted" in callers:
        return verdict
    return Verdict(verdict.name, "unknown", f"{verdict.reason}, but it is private, and no caller is known to differ")
