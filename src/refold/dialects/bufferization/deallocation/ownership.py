"""Ending each block with a `bufferization.dealloc` of what it owns, and passing ownership along with each memref."""

from collections.abc import Iterable, Sequence

import refold.extend as ir
from refold.dialects import arith, cf, func, memref, scf
from refold.dialects.bufferization.models import rebuilt
from refold.dialects.bufferization.ops import Clone, Dealloc
from refold.dialects.common.value_flow import blocks_in_order, flows_from, flows_in

MANUAL = "bufferization.manual_deallocation"


def memrefs_among(values: Iterable[ir.Value]) -> list[ir.Value]:
    return [value for value in values if isinstance(value.type, ir.BaseMemRefType)]


def _is_manual_result(function: ir.Operation | None, index: int) -> bool:
    """A result with the attribute `MANUAL` is neither cloned by the function nor freed by its callers."""
    hints = getattr(function, "res_attrs", None)
    return hints is not None and MANUAL in hints[index].mapping


def live_memrefs(region: ir.Region) -> dict[ir.Block, list[ir.Value]]:
    """For each block, the memrefs of other blocks of the region that it, or one after it, uses."""
    live: dict[ir.Block, list[ir.Value]] = {block: [] for block in region.blocks}
    for home in [] if region.has_one_block else blocks_in_order(region):
        for value in memrefs_among([*home.arguments, *(result for op in home.ops for result in op.results)]):
            pending, seen = [_block_in(region, user) for user in value.users], {home}
            while pending:
                if (block := pending.pop()) not in seen:
                    seen.add(block)
                    live[block].append(value)
                    pending += block.predecessors
    return live


def _block_in(region: ir.Region, op: ir.Operation) -> ir.Block:
    while op.parent_region is not region and op.parent_op is not None:
        op = op.parent_op
    assert op.parent is not None
    return op.parent


def _captures_memrefs(block: ir.Block) -> bool:
    region = block.parent
    used = (value for op in block.ops for inner in op.walk() for value in memrefs_among(inner.operands))
    return region is not None and any(not region.contains(value.region) for value in used)


class Ownership:
    """Inserts the deallocations of one function.

    A function owns none of its arguments, and its caller owns all its results. The functions in `flagged` instead
    return, for each memref, whether the caller owns it.
    """

    def __init__(self, rewriter: ir.Rewriter, flagged: set[ir.Operation], symbols: ir.SymbolTables) -> None:
        self.rw, self.flagged, self.symbols = rewriter, flagged, symbols
        self.owns: dict[ir.Value, ir.Value | None] = {}  # None for a view of several buffers with different owners
        self.replaced: dict[ir.Value, ir.Value] = {}  # of each result of an op that was rebuilt

    def run(self, function: ir.Function) -> None:
        self._regions(function)
        if function in self.flagged:
            signature = function.signature
            added = sum(isinstance(type_, ir.BaseMemRefType) for type_ in signature.results)
            fields: dict[str, object] = {
                "function_type": signature.replace(results=(*signature.results, *[ir.i1] * added))
            }
            if isinstance(hints := function.attribute("res_attrs"), ir.ArrayAttr):
                fields["res_attrs"] = (*hints.elements, *[ir.DictionaryAttr()] * added)
            self.rw.update(function, **fields)

    def _flag(self, value: bool) -> ir.Value:
        return self.rw.value(arith.Constant.of(int(value), ir.i1))

    def _current(self, values: list[ir.Value]) -> list[ir.Value]:
        return [self.replaced.get(value, value) for value in values]

    def _regions(self, op: ir.Operation) -> None:
        receivers = {target for _, target in flows_in(op)}
        for region in op.regions:
            live = live_memrefs(region)
            for block in blocks_in_order(region):
                if block.last is not None:
                    self._block(block, live, receivers)

    def _block(self, block: ir.Block, live: dict[ir.Block, list[ir.Value]], receivers: set[ir.Value]) -> None:
        rw, ops, held = self.rw, block.ops, self._current(live[block])
        rw.position_at_start(block)
        rw.location = ops[0].location
        arguments = memrefs_among(block.arguments)
        unowned = self._flag(False) if arguments or _captures_memrefs(block) else None
        for argument in arguments:
            if argument in receivers or not block.is_entry:
                self.owns[argument] = block.add_argument(ir.i1, argument.location)
                held.append(argument)
            else:
                self.owns[argument] = unowned
        for op in ops:
            if op.regions and not op.definition.is_isolated and not isinstance(op, ir.InParallel):
                self._regions(op)
            rw.position_before(op)
            rw.location = op.location
            if op is not ops[-1]:
                held += self._op(op)
            elif isinstance(op, ir.Branch):
                self._branch(op, held, live)
            else:
                self._exit(op, held)

    def _op(self, op: ir.Operation) -> list[ir.Value]:
        """Settle who owns the results, and give those that the block may have to free."""
        results, operands = memrefs_among(op.results), memrefs_among(op.operands)
        if isinstance(op, ir.RegionBranch):
            passed = {use for use, _ in flows_from(op, op) if use.value in operands}
            self._append_operands(op, [self._flag(False) for _ in passed])
            return self._with_flags(op)
        if not results and not operands:
            return []
        if isinstance(op, ir.Call):
            target = op.call_target
            callee = self.symbols.lookup(op, target) if isinstance(target, ir.SymbolRefAttr) else None
            if callee in self.flagged:
                return self._with_flags(op)
            self.rw.position_after(op)
            owned = [each for n, each in enumerate(op.results) if each in results and not _is_manual_result(callee, n)]
            self.owns.update({result: self._flag(result in owned) for result in results})
            return owned
        effects = ir.own_effects(op)
        if effects is None:
            raise op.error("has unknown memory effects, so the buffers that it touches cannot be freed")
        if op.regions and results:
            raise op.error("has regions and gives memrefs, so it must implement RegionBranch")
        for effect in effects:
            if effect.kind == "free" and effect.value is not None:
                self._require_unowned(op, effect.value)
        allocated = [result for result in results if ("allocate", result) in effects]
        is_on_heap = not isinstance(op, memref.Alloca) and op.attribute(MANUAL) is None
        self.owns.update({result: self._flag(is_on_heap) for result in allocated})
        self.rw.position_after(op)
        self.owns.update({result: self._shared_flag(op, operands) for result in results if result not in allocated})
        return allocated if is_on_heap else []

    def _require_unowned(self, op: ir.Operation, buffer: ir.Value) -> None:
        if op.attribute(MANUAL) is None:
            raise op.error(f"frees a buffer, as only ops marked '{MANUAL}' may before deallocation")
        if (flag := self.owns.get(buffer)) is not None:
            self.rw.insert(
                cf.Assert(arith.XOrI(flag, self._flag(True)), "expected that the block does not have ownership")
            )

    def _shared_flag(self, op: ir.Operation, sources: list[ir.Value]) -> ir.Value | None:
        """That of a view of any of `sources`."""
        if isinstance(op, ir.ViewLike):
            sources = [op.view_source]
        flags = [self.owns.get(source) for source in sources]
        if not flags or (known := [flag for flag in flags if flag is not None]) != flags:
            return None if flags else self._flag(False)
        if all(ir.same_index(flag, known[0]) for flag in known):
            return known[0]
        return self.rw.value(arith.Select(op.condition, *known)) if isinstance(op, arith.Select) else None

    def _append_operands(self, op: ir.Operation, flags: Sequence[ir.Value]) -> None:
        if flags:
            field = op.definition.operand_fields[-1]
            self.rw.update(op, **{field.name: [*field.values(op), *flags]})

    def _with_flags(self, op: ir.Operation) -> list[ir.Value]:
        """Give `op` one more result for each memref, and give those memrefs."""
        count, added = len(op.results), len(memrefs_among(op.results))
        if not added:
            return []
        new = self.rw.insert(rebuilt(op, op.operands, [*op.result_types, *[ir.i1] * added]))
        self.replaced.update(zip(op.results, new.results, strict=False))
        self.rw.replace(op, new.results[:count])
        buffers = memrefs_among(new.results)
        self.owns.update(zip(buffers, new.results[count:], strict=True))
        return buffers

    def _free(self, held: list[ir.Value], retained: list[ir.Value], when: ir.Value | None = None) -> Sequence[ir.Value]:
        """Free what the block owns, and tell which of `retained` it thereby hands on."""
        if not held and not retained:
            return ()
        bases, flags = list(map(self._base_of, held)), [self.owns.get(each) or self._flag(False) for each in held]
        conditions = flags if when is None else [self.rw.value(arith.AndI(flag, when)) for flag in flags]
        return self.rw.insert(Dealloc(bases, conditions, retained)).results

    def _base_of(self, buffer: ir.ShapedValue) -> ir.Value:
        if not buffer.type.has_rank:
            scalar = ir.MemRefType((), buffer.type.element_type, None, buffer.type.memory_space)
            buffer = self.rw.value(memref.ReinterpretCast(buffer, *ir.Window([0], [], []).fields(), scalar))
        if buffer.type.strides_and_offset() is None:
            return buffer
        return self.rw.insert(memref.ExtractStridedMetadata(buffer)).base_buffer

    def _exit(self, op: ir.Operation, held: list[ir.Value]) -> None:
        parent = op.parent_op
        gives_away = isinstance(parent, ir.Function) and parent not in self.flagged
        if op.successors or not op.definition.is_terminator:
            if held or memrefs_among(op.operands):
                raise op.error("ends a block that has buffers, so it must be a known terminator")
            return
        if gives_away:
            for use in op.uses:
                if memrefs_among([use.value]) and not _is_manual_result(parent, use.index):
                    self.rw.set_operand(use, self._owned(use.value, held))
        elif memrefs_among(op.operands) and not (isinstance(parent, ir.Function) or any(flows_from(op, parent))):
            raise op.error("passes on a memref in a way that deallocation cannot follow")
        flags = self._free(held, memrefs_among(op.operands))
        if not gives_away:
            self._append_operands(op, flags)

    def _owned(self, buffer: ir.Value, held: list[ir.Value]) -> ir.Value:
        """`buffer`, or a clone if the block does not own that."""
        flag = self.owns.get(buffer)
        if flag is not None and ir.constant(flag):
            return buffer
        if flag is None:
            owned = self.rw.value(Clone(buffer, buffer.type))
        else:
            choice = scf.branch(self.rw, flag, [buffer.type])
            with choice.then():
                choice.yield_(buffer)
            with choice.otherwise():
                choice.yield_(Clone(buffer, buffer.type))
            owned = choice.results[0]
        self.owns[owned] = self._flag(True)
        held.append(owned)
        return owned

    def _branch(self, op: ir.Branch, held: list[ir.Value], live: dict[ir.Block, list[ir.Value]]) -> None:
        """Each edge frees for itself, under the condition that it is taken."""
        passed = [memrefs_among(op.successor_operands(index)) for index in range(len(op.successors))]
        if not held and not any(passed) and not any(live[successor] for successor in op.successors):
            return
        handed: dict[ir.Value, ir.Value] = {}
        for index, taken in enumerate(self._edge_conditions(op)):
            kept, count = self._current(live[op.successors[index]]), len(passed[index])
            flags = self._free(held, [*passed[index], *kept], taken)
            op.set_successor_operands(index, [*op.successor_operands(index), *flags[:count]])
            for buffer, flag in zip(kept, flags[count:], strict=True):
                is_first = buffer not in handed or taken is None
                handed[buffer] = flag if is_first else self.rw.value(arith.OrI(handed[buffer], flag))
        self.rw.modified(op)
        self.owns.update({buffer: flag for buffer, flag in handed.items() if buffer.block is op.parent})

    def _edge_conditions(self, op: ir.Branch) -> Sequence[ir.Value | None]:
        rw = self.rw
        if len(op.successors) == 1:
            return [None]
        if isinstance(op, cf.CondBr):
            return [op.condition, rw.value(arith.XOrI(op.condition, self._flag(True)))]
        if not isinstance(op, cf.Switch):
            raise op.error("has several successors, and deallocation cannot tell which one is taken")
        equal, matches = arith.CmpIPredicate.eq, self._flag(False)
        cases = [rw.value(arith.CmpI(equal, op.flag, arith.Constant.of(case.value, op.flag.type))) for case in op.cases]
        for case in cases:
            matches = rw.value(arith.OrI(matches, case))
        return [rw.value(arith.XOrI(matches, self._flag(True))), *cases]


def insert_deallocations(root: ir.Operation, rewriter: ir.Rewriter, *, dynamic_ownership: bool = False) -> None:
    """With `dynamic_ownership`, a private function returns whether its results are owned, and so needs no clones."""
    ops, symbols = root.walk(), ir.SymbolTables()
    for op in ops:
        if isinstance(op, Dealloc):
            raise op.error("is there already: deallocation must run only once")
    functions = [op for op in ops if isinstance(op, ir.Function) and not op.is_declaration]
    flagged: set[ir.Operation] = set()
    if dynamic_ownership:
        flagged = {
            op for op in functions if isinstance(op, func.Func) and op.sym_visibility == "private" and op is not root
        }
        flagged -= {symbols.lookup(op, op.value) for op in ops if isinstance(op, func.Constant)}
    for function in functions:
        Ownership(rewriter, flagged, symbols).run(function)
