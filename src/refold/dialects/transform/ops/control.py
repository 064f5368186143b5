"""The ops that structure a schedule: sequences, calls of them, and loops over handles."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects.common.functions import PlainFunction
from refold.dialects.transform.base import dialect
from refold.dialects.transform.declaration import FLAG, FUNCTIONAL, Step, choice, optional, step

CONSUMED, READ_ONLY = "transform.consumed", "transform.readonly"

Failures = choice("Failures", "propagate suppress", first=1)


class Yield(ir.Op, name=dialect / "yield", traits=[ir.Terminator], syntax="$values attr-dict (`:` type($values)^)?"):
    """Ends a sequence with its results."""

    values: ir.Operands = ir.field(default=())

    def verify(self) -> None:
        parent = self.parent_op
        assert parent is not None
        wanted = parent.signature.results if isinstance(parent, NamedSequence) else parent.result_types
        if isinstance(parent, NamedSequence | Step) and len(wanted) != len(self.values):
            raise self.error(f"must have {len(wanted)} operands, one for each result of '{parent.name}'")


class NamedSequence(PlainFunction, name=dialect / "named_sequence", traits=[ir.IsolatedFromAbove]):
    """A schedule, or a part of one that others include. It may consume the arguments marked `transform.consumed`."""

    allows_public_declaration = True

    def consumes(self, argument: int) -> bool:
        return self.arg_attrs is not None and CONSUMED in self.arg_attrs[argument].mapping

    def verify(self) -> None:
        if not self.is_declaration and not (self.body.has_one_block and isinstance(self.body.entry.last, Yield)):
            raise self.error("expected one block that ends with 'transform.yield'")


class _CallsSequences(Step):
    def verify_symbols(self, symbols: ir.SymbolTables) -> None:
        for stored in self.properties:
            for name in stored.elements if isinstance(stored, ir.ArrayAttr) else [stored]:
                if isinstance(name, ir.SymbolRefAttr) and not isinstance(symbols.lookup(self, name), NamedSequence):
                    raise self.error(f"{name} does not reference a named transform sequence")


_YIELDS = [ir.ImplicitTerminator(Yield)]
_SYMBOLS = (tuple[ir.SymbolRefAttr, ...],)
_DICTIONARIES = optional(tuple[ir.DictionaryAttr, ...])

step(
    "sequence",
    "Runs its body on `root`, or on the whole payload.",
    "root? extra_bindings*:any -> outputs*",
    "custom<SequenceOperands>($root, type($root), $extra_bindings, type($extra_bindings)) (`->` type($outputs)^)?"
    " `failures` `(` $failure_propagation_mode `)` attr-dict-with-keyword $body",
    traits=_YIELDS,
    regions={"body": ir.Region},
    failure_propagation_mode=(Failures,),
)
step(
    "include",
    "Runs a named sequence.",
    "arguments*:any -> outputs*:any",
    "$target `failures` `(` $failure_propagation_mode `)` `(` $arguments `)`" + FUNCTIONAL,
    base=_CallsSequences,
    target=(ir.SymbolRefAttr,),
    failure_propagation_mode=(Failures,),
    arg_attrs=_DICTIONARIES,
    res_attrs=_DICTIONARIES,
)
step(
    "alternatives",
    "Runs the first of its regions that succeeds on a copy of `scope`.",
    "!scope? -> outputs*",
    "($scope^ `:` type($scope))? (`->` type($outputs)^)? attr-dict-with-keyword $alternatives",
    traits=[*_YIELDS, ir.IsolatedFromAbove],
    regions={"alternatives": Sequence[ir.Region]},
)
step(
    "foreach",
    "Runs its body for each item of the targets, and joins what that yields.",
    "targets*:any -> outputs*:any",
    "$targets oilist(`with_zip_shortest` $with_zip_shortest) `:` type($targets)"
    " (`->` type($outputs)^)? $body attr-dict",
    traits=_YIELDS,
    regions={"body": ir.Region},
    with_zip_shortest=FLAG,
)
step(
    "collect_matching",
    "What `matcher` yields for the ops in `root` that it accepts.",
    "root -> outputs*:any",
    "$matcher `in` $root" + FUNCTIONAL,
    base=_CallsSequences,
    matcher=(ir.SymbolRefAttr,),
)
step(
    "foreach_match",
    "For each op in `root`, runs the action of the first matcher that accepts it.",
    "!root forwarded_inputs*:any -> updated_root forwarded_outputs*:any",
    "oilist(`restrict_root` $restrict_root | `flatten_results` $flatten_results) `in` $root (`,` $forwarded_inputs^)?"
    " custom<MatchersAndActions>($matchers, $actions)" + FUNCTIONAL,
    base=_CallsSequences,
    named_results=True,
    restrict_root=FLAG,
    flatten_results=FLAG,
    matchers=_SYMBOLS,
    actions=_SYMBOLS,
)
