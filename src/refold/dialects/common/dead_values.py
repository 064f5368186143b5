"""Removing the values that nothing needs, across branches, regions and calls."""

from collections.abc import Sequence

import refold.extend as ir
from refold.dialects import ub

_MOST_ROUNDS = 8


class Liveness(ir.BackwardAnalysis[bool]):
    """Whether an effect, a branch or a caller from outside depends on a value."""

    unknown = True
    unused = False
    follows_open_calls = False

    def join(self, first: bool, second: bool) -> bool:
        return first or second

    def transfer(self, op: ir.Operation, results: Sequence[bool]) -> Sequence[bool] | None:
        return None if any(results) or op.regions or not ir.would_be_dead(op) else [False] * len(op.uses)

    def private_functions(self) -> dict[ir.Function, list[ir.Call]]:
        """Those whose uses are all known calls, with these."""
        calls: dict[ir.Function, list[ir.Call]] = {op: [] for op in self._returned if op in self._only_called}
        for call, callee in self._callees.items():
            calls[callee].append(call)
        return calls


class RemoveDeadValues(ir.Pass, name="remove-dead-values"):
    """Remove unneeded ops, block arguments and carried values, and the arguments and results of private functions.

    Without `canonicalize`, a loop or a conditional keeps its unneeded values, and passes poison for them.
    """

    canonicalize: bool = True

    def run(self, op: ir.Operation) -> None:
        rw = ir.Rewriter()
        if rw.begin(_EMPTYING, op):
            _empty_unentered_loops(op, rw)
            rw.end()
        for _ in range(_MOST_ROUNDS):  # a loop that has gone may free its bounds
            if not rw.begin(_STEP, op):
                break
            has_erased_regions = remove_dead_values(op, rw, self.canonicalize)
            rw.end()
            if not has_erased_regions:
                break


def _empty_unentered_loops(root: ir.Operation, rw: ir.Rewriter) -> None:
    """The body of a `while` whose first test fails needs nothing. Other regions that never run fold away."""
    loops = [op for op in root.walk() if len(op.regions) > 1 and isinstance(op, ir.Loop)]
    live = ir.ConstantAnalysis(root).live if loops else set()
    for region in [region for op in loops if op.parent in live for region in op.regions]:
        if region.has_one_block and region.entry not in live:
            *ops, end = region.entry.ops
            rw.position_before(end)
            for use in end.uses:
                rw.set_operand(use, ub.Poison(use.value.type).at(use.value.location))
            rw.erase_together(ops)


def remove_dead_values(root: ir.Operation, rw: ir.Rewriter, drops_carried: bool = True) -> bool:
    """Says whether an op with regions went, after which more may be dead."""
    liveness, ops = Liveness(root), root.walk()[1:]
    functions = {
        function: (calls, _dead_results(function, calls, liveness))
        for function, calls in liveness.private_functions().items()
        if _has_plain_signature(function) and all(list(call.call_arguments) == call.operands for call in calls)
    }
    dead = [op for op in ops if not op.regions and not any(map(liveness.fact, op.results)) and ir.would_be_dead(op)]
    arguments = {
        block: [argument.index for argument in block.arguments if not liveness.fact(argument)]
        for op in ops
        for region in op.regions
        for block in region.blocks
        if (op in functions if block.is_entry else all(isinstance(branch, ir.Branch) for branch in block.branches))
    }
    going = [result for op in dead for result in op.results]
    going += (block.arguments[index] for block, indices in arguments.items() for index in indices)
    going += (call.results[index] for calls, indices in functions.values() for call in calls for index in indices)
    stand_ins = _replace_with_poison(going, set(dead), rw)
    rw.erase_together(dead)
    for function, (calls, results) in functions.items():
        _shrink_function(function, calls, arguments[function.regions[0].entry], results, rw)
    for block, indices in arguments.items():
        if indices and not block.is_entry:
            _shrink_block(block, indices, rw)
    has_erased_regions = False
    for op in reversed(ops):
        if op.regions and not op.is_erased and ir.is_trivially_dead(op):
            rw.erase(op)
            has_erased_regions = True
        elif drops_carried and isinstance(op, ir.RegionBranch) and not op.is_erased:
            before = -1
            while before != rw.changes and not op.is_erased:
                before = rw.changes
                ir.simplify_inputs(op, rw)
    rw.erase_together([op for op in stand_ins if not op.is_erased and not op.has_uses()])
    return has_erased_regions


_EMPTYING = ir.PassStep(_empty_unentered_loops, relies_on_callers=True)
_STEP = ir.PassStep(remove_dead_values, relies_on_callers=True)


def _replace_with_poison(values: Sequence[ir.Value], dead: set[ir.Operation], rw: ir.Rewriter) -> list[ir.Operation]:
    """In the ops that only pass them on."""
    stand_ins: list[ir.Operation] = []
    for value in values:
        if value.block is not None and any(user not in dead for user in value.users):
            rw.position_at_start(value.block)
            stand_ins.append(rw.insert(ub.Poison(value.type).at(value.location)))
            rw.replace_uses(value, stand_ins[-1].results[0])
    return stand_ins


def _has_plain_signature(function: ir.Function) -> bool:
    type_ = function.attribute("function_type")
    return not function.is_declaration and isinstance(type_, ir.TypeAttr) and type_.value is function.signature


def _dead_results(function: ir.Function, calls: Sequence[ir.Call], liveness: Liveness) -> list[int]:
    indices = range(len(function.signature.results))
    return [index for index in indices if not any(liveness.fact(call.results[index]) for call in calls)]


def _shrink_block(block: ir.Block, indices: Sequence[int], rw: ir.Rewriter) -> None:
    for branch in dict.fromkeys(block.branches):
        assert isinstance(branch, ir.Branch)
        for number, successor in enumerate(branch.successors):
            if successor is block:
                branch.set_successor_operands(number, ir.without_positions(branch.successor_operands(number), indices))
        rw.modified(branch)
    block.erase_arguments(indices)


def _shrink_function(
    function: ir.Function, calls: Sequence[ir.Call], arguments: list[int], results: list[int], rw: ir.Rewriter
) -> None:
    if not arguments and not results:
        return
    inputs, outputs = function.signature.inputs, function.signature.results
    signature = ir.FunctionType(ir.without_positions(inputs, arguments), ir.without_positions(outputs, results))
    function.set_attribute("function_type", ir.TypeAttr(signature))
    function.regions[0].entry.erase_arguments(arguments)
    for block in function.regions[0].blocks:
        if block.terminator.has_trait(ir.ReturnLike):
            block.terminator.set_operands(ir.without_positions(block.terminator.operands, results))
            rw.modified(block.terminator)
    for op in function, *calls:
        for name, dropped in ("arg_attrs", arguments), ("res_attrs", results):
            if isinstance(entries := op.attribute(name), ir.ArrayAttr):
                op.set_attribute(name, ir.ArrayAttr(ir.without_positions(entries.elements, dropped)))
        rw.modified(op)
    for call in calls:
        narrower = call.definition.create(ir.without_positions(call.operands, arguments), signature.results)
        narrower.properties = call.properties
        rw.position_before(call)
        kept = iter(rw.insert(narrower.set_attributes(call.attributes).at(call.location)).results)
        rw.replace(call, [None if result.index in results else next(kept) for result in call.results])
