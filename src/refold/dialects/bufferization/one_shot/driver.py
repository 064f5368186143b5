"""The pass `one-shot-bufferize`."""

import refold.extend as ir
from refold.dialects import func
from refold.dialects.bufferization.one_shot import reports
from refold.dialects.bufferization.one_shot.analysis import InPlaceAnalysis
from refold.dialects.bufferization.one_shot.conversion import Conversion, involves_tensors
from refold.dialects.bufferization.one_shot.options import Options
from refold.dialects.bufferization.one_shot.tensor_flow import tensor_uses
from refold.dialects.bufferization.steps import run_step
from refold.dialects.func.bufferization import tighten_results


class OneShotBufferize(Options, name="one-shot-bufferize"):
    """Turn tensors into buffers, and copy only where an update in place would change what is read later."""

    def run(self, op: ir.Operation) -> None:
        if fault := self.fault():
            raise ir.DiagnosticError(op.location, f"invalid option: {fault}")
        if self.test_analysis_only:
            reports.annotate(op, analyze(op, self))
        else:
            run_step(one_shot_bufferize, op, self)


def analyze(root: ir.Operation, options: Options) -> InPlaceAnalysis:
    """Decide which operands in `root` are used in place, and change nothing."""
    analysis = InPlaceAnalysis(options)
    for unit in _units(root, options):
        if _is_analyzed(unit, options):
            analysis.analyze(unit)
        else:
            analysis.copy_before_writes(unit)
    return analysis


def one_shot_bufferize(root: ir.Operation, rewriter: ir.Rewriter, options: Options) -> None:
    """Replace the tensors in `root` with buffers. Nothing frees those: `buffer-deallocation-pipeline` adds that."""
    units = _units(root, options)
    if not options.allow_unknown_ops:
        _require_models(root, options)
    analysis = analyze(root, options)
    copies = {use: needed for unit in units for use, needed in _copies_in(unit, analysis).items()}
    if options.print_conflicts:
        reports.remark_on_copies(analysis)
    conversion = Conversion(options, rewriter)
    conversion.insert_copies(copies, analysis)
    infers_results = options.function_boundary_type_conversion == "infer-layout-map"
    for unit, is_recursive in units.items():
        results = unit.function_type.results if isinstance(unit, func.Func) else ()
        conversion.convert(unit)
        if isinstance(unit, func.Func) and infers_results and not is_recursive:
            tighten_results(unit, [i for i, type_ in enumerate(results) if isinstance(type_, ir.TensorType)], rewriter)


def _is_analyzed(unit: ir.Operation, options: Options) -> bool:
    return not options.copy_before_write and ir.symbol_name(unit) not in options.no_analysis_func_filter


def _require_models(root: ir.Operation, options: Options) -> None:
    for op in root.walk_post_order():
        lacks_model = involves_tensors(op) and options.covers(op) and options.model(op) is None
        if lacks_model and not op.definition.is_terminator and (op.has_uses() or not ir.is_effect_free(op)):
            error = ir.DiagnosticError(op.location, "op was not bufferized")
            hint = "run convert-elementwise-to-linalg first" if op.has_trait(ir.Elementwise) else _NO_MODEL
            raise error.note(op.location, f"'{op.name}' does not implement Bufferizable: {hint}")


_NO_MODEL = "lower it first, or pass allow-unknown-ops to leave it on tensors"


def _copies_in(unit: ir.Operation, analysis: InPlaceAnalysis) -> dict[ir.Use, bool]:
    """The operands that need a buffer of their own, each with whether that must start as a copy."""
    flow, options, copies = analysis.flow, analysis.options, {}
    for op in unit.walk_post_order():
        uses = tensor_uses(op)
        if not (uses or op.regions) or not flow.is_known(op):
            continue
        copies.update({use: flow.needs_contents(use) for use in uses if use in analysis.conflicts})
        if op.regions and _is_analyzed(unit, options):
            for use in () if options.allow_return_allocs_from_loops else flow.model(op).reallocated_operands(analysis):
                message = f"Yield operand #{use.index} is not equivalent to the corresponding iter bbArg"
                error = ir.DiagnosticError(use.owner.location, message)
                raise error.note(op.location, "pass allow-return-allocs-from-loops to let this loop yield new buffers")
            copies.update(dict.fromkeys(flow.model(op).operands_to_copy(analysis), True))
    return copies


def _units(root: ir.Operation, options: Options) -> dict[ir.Operation, bool]:
    """The ops to analyze one by one, callees first, each with whether it calls itself or one that does."""
    units = _outermost_functions(root)
    if not options.bufferize_function_boundaries:
        return dict.fromkeys(units, False)
    symbols = ir.SymbolTables()
    callers: dict[ir.Operation, list[ir.Operation]] = {unit: [] for unit in units}
    waiting = dict.fromkeys(units, 0)
    for unit in units:
        calls = [op for op in unit.walk() if isinstance(op, func.Call) and involves_tensors(op)]
        for callee in dict.fromkeys(symbols.lookup(call, call.callee) for call in calls):
            if callee is not None and callee in callers:
                callers[callee].append(unit)
                waiting[unit] += 1
    ordered: dict[ir.Operation, bool] = {}
    ready = [unit for unit in units if not waiting[unit]]
    while ready:
        ordered[unit := ready.pop()] = False
        for caller in callers[unit]:
            waiting[caller] -= 1
            if not waiting[caller]:
                ready.append(caller)
    return ordered | {unit: True for unit in units if unit not in ordered}


def _outermost_functions(root: ir.Operation) -> list[ir.Operation]:
    """The ops of a module, if no tensor passes between them; else `root` itself."""
    ops = [op for region in root.regions for op in region.ops]
    if not root.has_trait(ir.SymbolTable) or any(ir.is_tensor(result) for op in ops for result in op.results):
        return [root]
    return [unit for op in ops for unit in _outermost_functions(op)]
