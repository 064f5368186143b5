"""The text of each instruction, after the name of its result."""

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.llvm.arithmetic import FloatBinary, IntegerBinary
from refold.dialects.llvm.casts import Cast
from refold.targets.llvm_ir import calls
from refold.targets.llvm_ir.body import Body
from refold.targets.llvm_ir.constants import LITERALS, gep_flags
from refold.targets.llvm_ir.spelling import address_space, aligned, keyword, listed, quoted, words

WITHOUT_CODE = (*LITERALS, llvm.BlockTag, llvm.DbgDeclare, llvm.DbgValue, llvm.DbgLabel, llvm.NoAliasScopeDecl)

_FLAGS = {
    "is_exact": "exact",
    "is_disjoint": "disjoint",
    "non_neg": "nneg",
    "weak": "weak",
    "inalloca": "inalloca",
    "is_volatile": "volatile",
}


def _opcode(op: ir.Operation, *, atomic: bool = False) -> str:
    """With its flags."""
    fields = op.definition.fields_by_name
    flags = [word for name, word in _FLAGS.items() if name in fields and getattr(op, name)]
    flags += [keyword(getattr(op, name)) for name in ("overflow_flags", "fastmath") if name in fields]
    return words(op.name.removeprefix("llvm."), "atomic" * atomic, *flags)


def _ordered(scope: str | None, *orderings: llvm.Ordering) -> str:
    return words(f"syncscope({quoted(scope)})" if scope else None, *map(keyword, orderings))


def _memory(body: Body, op: ir.Operation, operands: str) -> str | None:
    match op:
        case llvm.Alloca():
            size, space = body.typed(op.array_size), address_space(op.res.type.address_space)
            return listed(f"{_opcode(op)} {body.types(op.elem_type)}", size, aligned(op.alignment), space)
        case llvm.GEP():
            parts = listed(body.types(op.elem_type), body.typed(op.base), *map(body.typed, op.indices))
            return words(_opcode(op), gep_flags(op), parts)
        case llvm.Load() | llvm.Store():
            opcode = _opcode(op, atomic=op.ordering is not llvm.Ordering.not_atomic)
            access = words(opcode, listed(*map(body.types, op.result_types), operands))
            return listed(
                words(access, _ordered(op.syncscope, op.ordering)),
                aligned(op.alignment),
                f"!nontemporal {body.metadata.tuple_of('i32 1')}" if op.nontemporal else None,
                f"!invariant.load {body.metadata.tuple_of()}" if getattr(op, "invariant", False) else None,
            )
        case llvm.AtomicRMW():
            access = words(_opcode(op), keyword(op.bin_op), operands, _ordered(op.syncscope, op.ordering))
            return listed(access, aligned(op.alignment))
        case llvm.AtomicCmpXchg():
            orderings = _ordered(op.syncscope, op.success_ordering, op.failure_ordering)
            return listed(words(_opcode(op), operands, orderings), aligned(op.alignment))
        case llvm.Fence():
            return f"fence {_ordered(op.syncscope, op.ordering)}"
        case llvm.VaArg():
            return f"va_arg {operands}, {body.types(op.type)}"
    return None


def _computation(body: Body, op: ir.Operation, operands: str) -> str | None:
    match op:
        case IntegerBinary() | FloatBinary():
            return f"{_opcode(op)} {body.typed(op.lhs)}, {body.bare(op.rhs)}"
        case llvm.ICmp() | llvm.FCmp():
            return f"{_opcode(op)} {op.predicate.name} {body.typed(op.lhs)}, {body.bare(op.rhs)}"
        case Cast():
            return f"{_opcode(op)} {operands} to {body.types(op.type)}"
        case llvm.Select() if not isinstance(ir.element_type(op.type), ir.FloatType):
            return f"select {operands}"
        case llvm.Select() | llvm.FNeg() | llvm.Freeze() | llvm.ExtractElement() | llvm.InsertElement():
            return f"{_opcode(op)} {operands}"
        case llvm.ExtractValue() | llvm.InsertValue():
            if not op.position:
                raise ValueError("the position is empty")
            return f"{_opcode(op)} {listed(operands, *map(str, op.position))}"
        case llvm.ShuffleVector():
            if max(op.mask, default=0) >= 2 * op.v1.type.shape[0]:
                raise ValueError("the mask picks an element that is in neither vector")
            picks = ["poison" if pick < 0 else str(pick) for pick in op.mask]
            mask = body.constants.typed([*picks] if any(op.mask) else "zeroinitializer", _mask_type(op))
            return f"shufflevector {operands}, {mask}"
    return None


def _mask_type(op: llvm.ShuffleVector) -> ir.Type:
    return ir.with_element_type(op.type, ir.i32)


def _branch(body: Body, op: llvm.Br | llvm.CondBr | llvm.Switch | llvm.IndirectBr) -> str:
    labels = body.edges(op)
    match op:
        case llvm.Br():
            return f"br {labels[0]}"
        case llvm.IndirectBr():
            return f"indirectbr {body.typed(op.addr)}, [{listed(*labels)}]"
        case llvm.CondBr():
            text = f"br {listed(body.typed(op.condition), *labels)}"
        case llvm.Switch():
            type_, values = op.value.type, op.case_values.elements() if op.case_values else []
            if len(set(values)) < len(values):
                raise ValueError("two cases have the same value")
            cases = [body.constants.typed(body.constants.of_attribute(value, type_), type_) for value in values]
            rows = "".join(f"\n    {case}, {label}" for case, label in zip(cases, labels[1:], strict=True))
            text = f"switch {body.typed(op.value)}, {labels[0]} [{rows}\n  ]"
    if not op.branch_weights:
        return text
    weights = body.metadata.tuple_of('!"branch_weights"', *map(body.typed, op.branch_weights))
    return f"{text}, !prof {weights}"


def _landing_pad(body: Body, op: llvm.Landingpad) -> str:
    clauses = []
    for clause in op.clauses:
        if isinstance(cast := clause.defining_op, llvm.Bitcast):
            clause = cast.arg
        if not isinstance(clause.defining_op, LITERALS):
            raise ValueError("a clause is not a constant")
        clauses.append(f"{'filter' if isinstance(clause.type, llvm.ArrayType) else 'catch'} {body.typed(clause)}")
    return words("landingpad", body.types(op.type), "cleanup" * op.cleanup, *clauses)


def instruction(body: Body, op: ir.Operation) -> str:
    if op.definition.dialect is not llvm.dialect:
        raise ValueError("it is not in the llvm dialect; lower it first")
    match op:
        case llvm.Call() | llvm.Invoke():
            return calls.function_call(body, op)
        case llvm.CallIntrinsic():
            return calls.named_intrinsic(body, op)
        case llvm.InlineAsm():
            return calls.inline_assembly(body, op)
        case llvm.Br() | llvm.CondBr() | llvm.Switch() | llvm.IndirectBr():
            return _branch(body, op)
        case llvm.Landingpad():
            return _landing_pad(body, op)
        case llvm.Return():
            return "ret void" if op.arg is None else f"ret {body.typed(op.arg)}"
    if op.name.startswith(calls.INTRINSIC_PREFIX):
        return calls.intrinsic(body, op)
    operands = listed(*map(body.typed, op.operands))
    if isinstance(op, llvm.Resume | llvm.Unreachable):
        return words(_opcode(op), operands)
    text = _computation(body, op, operands) or _memory(body, op, operands)
    if text is None:
        raise ValueError("it cannot be in a function")
    return text
