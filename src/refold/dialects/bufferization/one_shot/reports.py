"""Showing what the analysis decided."""

import re

import refold.extend as ir
from refold.dialects import bufferization, func
from refold.dialects.bufferization.one_shot.analysis import InPlaceAnalysis, explained
from refold.dialects.bufferization.one_shot.tensor_flow import owner_of, tensor_uses
from refold.dialects.func.bufferization import returned_at, returns_of
from refold.extend import is_tensor


def remark_on_copies(analysis: InPlaceAnalysis) -> None:
    """Say of each new buffer which read and which write forced it."""
    for use, conflict in reversed(analysis.conflicts.items()):
        if analysis.flow.is_known(use.owner):
            outcome = "is copied" if analysis.flow.needs_contents(use) else "gets a new buffer"
            report = ir.DiagnosticError(use.owner.location, f"operand #{use.index} of '{use.owner.name}' {outcome}")
            for line in explained(report, conflict).diagnostics:
                for part in (line, *line.notes):
                    ir.emit("remark" if part is line else "note", part.location, part.message)


def _strings(texts: list[str]) -> ir.ArrayAttr:
    return ir.ArrayAttr(tuple(map(ir.StringAttr, texts)))


def annotate(root: ir.Operation, analysis: InPlaceAnalysis) -> None:
    """Write the decisions on the ops, as attributes."""
    names = _value_names(root) if analysis.options.dump_alias_sets else None
    for op in root.walk():
        if tensor_uses(op) and analysis.options.covers(op):
            states = [str(use not in analysis.conflicts).lower() if is_tensor(use.value) else "none" for use in op.uses]
            op.set_attribute("__inplace_operands_attr__", _strings(states))
        if isinstance(op, func.Func) and analysis.has_analyzed(op) and not op.is_declaration:
            _annotate_function(op, analysis)
        if names is not None:
            _annotate_aliases(op, analysis, names)
    if analysis.options.print_conflicts:
        _annotate_conflicts(analysis)


def _annotate_conflicts(analysis: InPlaceAnalysis) -> None:
    counts = {"C": 0, "W": 0}
    for conflict in analysis.conflicts.values():
        kind, tensor = "C" if conflict.read else "W", conflict.definition
        label, place = f"{kind}_{counts[kind]}", f"{'result' if tensor.defining_op else 'bbArg'} {tensor.index}"
        counts[kind] += 1
        owner_of(tensor).set_attribute(f"{label}[{'DEF' if conflict.read else 'NOT-WRITABLE'}: {place}]", ir.unit)
        if conflict.read is not None:
            conflict.write.owner.set_attribute(f"{label}[CONFL-WRITE: {conflict.write.index}]", ir.unit)
            conflict.read.owner.set_attribute(f"{label}[READ: {conflict.read.index}]", ir.unit)


def _annotate_function(function: func.Func, analysis: InPlaceAnalysis) -> None:
    tensors = list(filter(is_tensor, function.body.arguments))
    entries = [dict(each.mapping) for each in function.arg_attrs or ()] or [{} for _ in function.body.arguments]
    for tensor in tensors:
        access = ["read"] * analysis.is_read(tensor) + ["write"] * analysis.is_written(tensor)
        entries[tensor.index].setdefault("bufferization.access", ir.StringAttr("-".join(access) or "none"))
    if tensors:
        function.arg_attrs = tuple(map(ir.DictionaryAttr.of, entries))
    for end in returns_of(function):
        same = [
            next((t.index for t in tensors if all(analysis.are_equivalent(t, v) for v in returned_at(function, i))), -1)
            for i in range(len(end.uses))
        ]
        if max(same, default=-1) >= 0:
            end.set_attribute("__equivalent_func_args__", ir.ArrayAttr(tuple(ir.IntegerAttr(i, ir.i64) for i in same)))


def _value_names(root: ir.Operation) -> dict[ir.Value, str]:
    """What the text calls each value, read from a printed copy in which an extra op uses them all."""
    values = [value for op in root.walk() for value in op.results]
    values += [value for op in root.walk() for r in op.regions for block in r.blocks for value in block.arguments]
    mapping: dict[ir.Value, ir.Value] = {}
    copy = ir.clone(root, mapping)
    tensors = list(filter(is_tensor, values))
    for number, tensor in enumerate(tensors):
        block = mapping[tensor].block
        assert block is not None
        marker = bufferization.DeallocTensor(mapping[tensor]).set_attributes({"alias.id": ir.StringAttr(str(number))})
        block.insert(marker, block.last)
    found = re.findall(r'dealloc_tensor (%\S+) \{alias.id = "(\d+)"\}', ir.to_text(copy))
    return {tensors[int(number)]: name for name, number in found}


def _annotate_aliases(op: ir.Operation, analysis: InPlaceAnalysis, names: dict[ir.Value, str]) -> None:
    def sets_of(values: list[ir.Value]) -> ir.ArrayAttr:
        sets = [[names[alias] for alias in analysis.aliases_of(value)] for value in values if is_tensor(value)]
        return ir.ArrayAttr(tuple(map(_strings, sets)))

    if any(map(is_tensor, op.results)):
        op.set_attribute("__opresult_alias_set_attr__", sets_of(list(op.results)))
    if any(is_tensor(value) for region in op.regions for block in region.blocks for value in block.arguments):
        regions = [ir.ArrayAttr(tuple(sets_of(list(b.arguments)) for b in region.blocks)) for region in op.regions]
        op.set_attribute("__bbarg_alias_set_attr__", ir.ArrayAttr(tuple(regions)))
