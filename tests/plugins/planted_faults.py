"""Rewrites that are wrong on purpose. `--apply-fault=names=NAME,...` runs some of the patterns."""

import refold as ir
from refold import Bits, Lit, Rewrite, Value, lit, rewrite
from refold.dialects import arith, cf, func, memref, scf
from refold.dialects.arith import CmpIPredicate, FastMath, Overflow

dialect = ir.Dialect("planted")
dialect.materializer(arith.materialize)


class Binary(ir.Expr, traits=[ir.Pure, ir.SameType], syntax="$lhs `,` $rhs attr-dict `:` type($result)"):
    lhs: ir.Operand[ir.IntegerType]
    rhs: ir.Operand[ir.IntegerType]
    result: ir.Result[ir.IntegerType] = ir.inferred()


class Average(Binary, name=dialect / "average"):
    """The mean of two unsigned integers, rounded down."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return (lhs & rhs) + (lhs ^ rhs).lshr(1)

    def fold(self) -> ir.Folded:
        return self.lhs if ir.constant(self.rhs) == 0 else None


class Monus(Binary, name=dialect / "monus", traits=[ir.Commutative]):
    """Subtraction that stops at zero, and does not commute."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.ult(rhs).select(lhs.zero(), lhs - rhs)


class Spin(Binary, name=dialect / "spin"):
    """Its fold swaps the operands for ever."""

    def fold(self) -> ir.Folded:
        self.set_operands(self.operands[::-1])
        return self


class Clamp(Binary, name=dialect / "clamp"):
    """The lesser of two unsigned integers."""

    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return lhs.umin(rhs)

    def fold(self) -> ir.Folded:
        both = ir.constant(self.lhs), ir.constant(self.rhs)
        return None if both[0] is None or both[1] is None else ir.IntegerAttr(min(both[0], both[1]), self.type)


# Wrong algebra


@ir.rule
def subtract_either_way(x: Value, y: Value) -> Rewrite:
    return rewrite(arith.SubI(x, arith.AddI(x, y)), to=y)


@ir.rule
def halve_by_shifting(x: Value, c: Lit) -> Rewrite:
    return rewrite(arith.DivSI(x, c), to=arith.ShRSI(x, c.log2()), when=c.is_power_of_two())


@ir.rule
def successor_is_greater(x: Value) -> Rewrite:
    return rewrite(arith.CmpI(CmpIPredicate.sgt, arith.AddI(x, lit(1)), x), to=lit(1))


@ir.rule
def wrong_for_one_value(x: Value, c: Lit) -> Rewrite:
    return rewrite(arith.CmpI(CmpIPredicate.eq, arith.MulI(x, c), lit(77)), to=lit(0))


@ir.rule
def add_float_zero(x: Value, c: ir.FloatLit) -> Rewrite:
    return rewrite(arith.AddF(x, c), to=x, when=c.is_zero())


@ir.rule
def select_to_and(condition: Value, x: Value, c: Lit) -> Rewrite:
    """Lets poison through."""
    return rewrite(arith.Select(condition, x, c), to=arith.AndI(condition, x), when=c.type is ir.i1 and c == 0)


@ir.pattern
def extend_with_zeros(op: arith.ExtSI, rw: ir.Rewriter) -> None:
    rw.replace(op, arith.ExtUI(op.input, op.type))


@ir.pattern
def remainder_by_mask(op: arith.RemSI, rw: ir.Rewriter) -> None:
    if ir.constant(op.rhs) == 4:
        rw.replace(op, arith.AndI(op.lhs, arith.Constant.of(3, op.type)))


# Flags kept wrongly


@ir.rule
def keep_no_wrap(x: Value, a: Lit, b: Lit) -> Rewrite:
    source = arith.AddI(arith.AddI(x, a, Overflow.nsw), b, Overflow.nsw)
    return rewrite(source, to=arith.AddI(x, a + b, Overflow.nsw))


@ir.rule
def zero_without_nsz(x: Value, c: ir.FloatLit) -> Rewrite:
    return rewrite(arith.MulF(x, c, fastmath=FastMath.nnan), to=c, when=c.is_zero())


@ir.pattern
def claim_exact(op: arith.DivUI, rw: ir.Rewriter) -> None:
    if not op.exact:
        rw.update(op, exact=True)


# Control flow and memory


@ir.pattern
def swap_branch_operands(op: cf.CondBr, rw: ir.Rewriter) -> None:
    if op.true_dest_operands[0].index < op.false_dest_operands[0].index:
        rw.update(op, true_dest_operands=op.false_dest_operands, false_dest_operands=op.true_dest_operands)


@ir.pattern
def if_to_swapped_select(op: scf.If, rw: ir.Rewriter) -> None:
    then, otherwise = (region.entry.terminator.operand(0) for region in op.regions)
    rw.replace(op, arith.Select(op.condition, otherwise, then))


@ir.pattern
def drop_store(op: memref.Store, rw: ir.Rewriter) -> None:
    rw.erase(op)


@ir.pattern
def load_before_store(op: memref.Load, rw: ir.Rewriter) -> None:
    if isinstance(op.previous, memref.Store):
        rw.move_before(op, op.previous)


@ir.pattern
def drop_call(op: func.Call, rw: ir.Rewriter) -> None:
    rw.erase(op)


@ir.pattern
def drop_assertion(op: cf.Assert, rw: ir.Rewriter) -> None:
    rw.erase(op)


@ir.pattern
def hoist_division(op: arith.DivUI, rw: ir.Rewriter) -> None:
    if isinstance(op.parent_op, scf.If):
        rw.move_before(op, op.parent_op)


@ir.pattern
def skip_first_iteration(op: scf.For, rw: ir.Rewriter) -> None:
    if ir.constant(op.lower_bound) == 0:
        rw.update(op, lower_bound=op.step)


# Invalid IR, and changes that the rewriter does not hear of


@ir.pattern
def use_before_definition(op: arith.MulI, rw: ir.Rewriter) -> None:
    if isinstance(op.previous, arith.AddI):
        rw.move_before(op, op.previous)


@ir.pattern
def return_narrower(op: arith.ExtUI, rw: ir.Rewriter) -> None:
    rw.replace(op, op.input)


@ir.pattern
def swap_in_secret(op: arith.AddI, rw: ir.Rewriter) -> None:
    op.set_operands(op.operands[::-1])


@ir.pattern
def replace_in_secret(op: arith.MaxUI, rw: ir.Rewriter) -> None:
    op.result.replace_all_uses_with(op.lhs)
    rw.erase(op)


@ir.pattern
def forget_location(op: arith.SubI, rw: ir.Rewriter) -> None:
    rw.replace(op, negation := arith.AddI(op.lhs, arith.MulI(op.rhs, arith.Constant.of(-1, op.type))))
    negation.location = ir.UNKNOWN_LOCATION


# Rewrites that never end. Each step is right.


@ir.rule
def double_to_sum(x: Value) -> Rewrite:
    return rewrite(arith.MulI(x, lit(2)), to=arith.AddI(x, x))


@ir.rule
def sum_to_double(x: Value) -> Rewrite:
    return rewrite(arith.AddI(x, x), to=arith.MulI(x, lit(2)))


@ir.rule
def sum_to_shift(x: Value) -> Rewrite:
    return rewrite(arith.AddI(x, x), to=arith.ShLI(x, lit(1)), when=x.type is not ir.i1)


@ir.rule
def shift_to_double(x: Value) -> Rewrite:
    return rewrite(arith.ShLI(x, lit(1)), to=arith.MulI(x, lit(2)))


@ir.rule
def constant_first(x: Value, c: Lit) -> Rewrite:
    """Undoes the fold of every commutative op."""
    return rewrite(arith.MulI(x, c), to=arith.MulI(c, x))


@ir.rule
def pad_difference(x: Value, y: Value) -> Rewrite:
    return rewrite(arith.SubI(x, y), to=arith.SubI(arith.MaxUI(x, arith.MinUI(x, y)), y))


# Lowerings

lower_average = ir.Conversion("lower-average", illegal=[Average], legal=[arith.dialect], fold=False)
lower_if = ir.Conversion("lower-if", illegal=[scf.If], unknown=True)


@lower_average.op
def overflowing_average(op: Average, new: ir.Converted) -> ir.Replacement:
    return arith.ShRUI(arith.AddI(new[op.lhs], new[op.rhs]), arith.Constant.of(1, op.type))


@lower_if.pattern
def always_then(op: scf.If, rw: ir.Rewriter) -> None:
    end = op.then_region.entry.terminator
    results = end.operands
    rw.erase(end)
    rw.inline_block(op.then_region.entry, op)
    rw.replace(op, results)


class ApplyFault(ir.Pass, name="apply-fault"):
    """Fold, and apply the patterns of these names."""

    names: tuple[str, ...] = ()
    max_iterations: int = 10

    def run(self, op: ir.Operation) -> None:
        ir.apply_greedily(op, [globals()[name] for name in self.names], max_iterations=self.max_iterations)


class ForgetStores(ir.Pass, name="forget-stores"):
    """Use a rewriter without any driver."""

    def run(self, op: ir.Operation) -> None:
        rewriter = ir.Rewriter()
        for inner in op.walk():
            if isinstance(inner, memref.Store):
                rewriter.erase(inner)
