"""The attributes of functions, calls and their parameters."""

import re
from collections.abc import Callable, Iterator, Sequence

import refold.extend as ir
from refold.dialects import llvm
from refold.dialects.llvm.attributes import ConstantRangeAttr, MemoryEffectsAttr
from refold.dialects.llvm.enums import ModRef
from refold.ir.definitions.enums import enum_syntax
from refold.targets.llvm_ir.spelling import Types, aligned, quoted, words

_FLAGS = {
    "convergent": "convergent",
    "no_inline": "noinline",
    "always_inline": "alwaysinline",
    "inline_hint": "inlinehint",
    "no_unwind": "nounwind",
    "will_return": "willreturn",
    "optimize_none": "optnone",
    "arm_streaming": '"aarch64_pstate_sm_enabled"',
    "arm_locally_streaming": '"aarch64_pstate_sm_body"',
    "arm_streaming_compatible": '"aarch64_pstate_sm_compatible"',
    **{f"arm_{use}_za": f'"aarch64_{use}_za"' for use in ("new", "in", "out", "inout", "preserves")},
}
_SETTINGS = (
    *("target_cpu", "tune_cpu", "prefer_vector_width", "reciprocal_estimates", "fp_contract"),
    *("no_infs_fp_math", "no_nans_fp_math", "no_signed_zeros_fp_math", "denormal_fp_math", "denormal_fp_math_f32"),
    *("instrument_function_entry", "instrument_function_exit"),
)
# LLVM's keywords. Any other entry of `passthrough` is a string.
_KEYWORDS = (
    "alwaysinline builtin cold convergent disable_sanitizer_instrumentation fn_ret_thunk_extern hot inlinehint "
    "jumptable minsize mustprogress naked nobuiltin nocallback nocf_check noduplicate nofree noimplicitfloat noinline "
    "nomerge nonlazybind noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync nounwind "
    "null_pointer_is_valid optdebug optforfuzzing optnone optsize presplitcoroutine returns_twice safestack "
    "sanitize_address sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_thread shadowcallstack skipprofile "
    "coro_elide_safe coro_only_destroy_when_complete hybrid_patchable nocreateundeforpoison nodivergencesource "
    "sanitize_alloc_token sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_type "
    "speculatable speculative_load_hardening ssp sspreq sspstrong strictfp uwtable willreturn "
)
_PARAMETER = re.compile(
    r"llvm\.(no(alias|capture|free|nnull|undef)|read(only|none)|writeonly|nest|(sign|zero)ext|inreg|returned|sret"
    r"|by(val|ref)|elementtype|inalloca|preallocated|align(stack)?|dereferenceable(_or_null)?|range|alloc(align|ptr))"
)


def parameter(types: Types, dictionaries: Sequence[ir.DictionaryAttr] | None, index: int) -> str:
    """The attributes of one argument or result. Those that are not LLVM's are left out."""
    entries = dictionaries[index].entries if dictionaries and index < len(dictionaries) else ()
    return words(*(_parameter(types, name, value) for name, value in entries if _PARAMETER.fullmatch(name)))


def _parameter(types: Types, name: str, value: ir.Attribute) -> str:
    name = name.removeprefix("llvm.")
    match value:
        case ir.TypeAttr():
            return f"{name}({types(value.value)})"
        case ir.IntegerAttr():
            return aligned(value.value) if name == "align" else f"{name}({value.value})"
        case ConstantRangeAttr():
            return f"range({types(value.lower.type)} {value.lower.signed}, {value.upper.signed})"
    return "captures(none)" if name == "nocapture" else name


def _memory(effects: MemoryEffectsAttr) -> str:
    kinds = {
        "argmem": effects.arg_mem,
        "inaccessiblemem": effects.inaccessible_mem,
        "errnomem": effects.errno_mem,
        "target_mem0": effects.target_mem0,
        "target_mem1": effects.target_mem1,
    }
    exceptions = "".join(f", {kind}: {access.name}" for kind, access in kinds.items() if access is not effects.other)
    return f"memory({effects.other.name}{exceptions})"


def _allocation_size(packed: int) -> str:
    size, count = divmod(packed, 1 << 32)
    return f"allocsize({size})" if count == (1 << 32) - 1 else f"allocsize({size}, {count})"


def _allocation_kind(bits: int) -> str:
    kinds = ("alloc", "realloc", "free", "uninitialized", "zeroed", "aligned")
    return f'allockind("{",".join(kind for place, kind in enumerate(kinds) if bits >> place & 1)}")'


def _packed_memory(bits: int) -> str:
    arg, inaccessible, errno, other, first, second = (ModRef(bits >> 2 * place & 3) for place in range(6))
    return _memory(MemoryEffectsAttr(other, arg, inaccessible, errno, first, second))


# The keywords that take a value, which `passthrough` has as the number that LLVM stores.
_NUMBERED: dict[str, Callable[[int], str]] = {
    "alignstack": "alignstack({})".format,
    "allockind": _allocation_kind,
    "allocsize": _allocation_size,
    "memory": _packed_memory,
    "uwtable": lambda kind: {0: "", 1: "uwtable(sync)"}.get(kind, "uwtable"),
    "vscale_range": lambda packed: "vscale_range({}, {})".format(*divmod(packed, 1 << 32)),
}


def _passed_through(entry: ir.Attribute) -> str:
    match entry:
        case ir.StringAttr(value=name):
            return name if name in _KEYWORDS.split() else quoted(name)
        case ir.ArrayAttr(elements=(ir.StringAttr(value=key), ir.StringAttr(value=value))):
            if key in _NUMBERED and value.isascii() and value.isdecimal():
                return _NUMBERED[key](int(value))
            return f"{quoted(key)}={quoted(value)}"
    raise ValueError(f"the passthrough entry {entry} is neither a string nor a pair of strings")


def _of_function(op: llvm.Func) -> Iterator[str]:
    for name in _SETTINGS:
        if (value := getattr(op, name)) is not None:
            yield f'"{name.replace("_", "-")}"={quoted(value if isinstance(value, str) else str(value).lower())}'
    if op.target_features is not None:
        yield f'"target-features"={quoted(",".join(op.target_features.features))}'
    if op.frame_pointer is not None:
        yield f'"frame-pointer"="{enum_syntax(type(op.frame_pointer)).spellings[op.frame_pointer]}"'
    if op.uwtable_kind is not None and op.uwtable_kind.value:
        yield f"uwtable({op.uwtable_kind.name.removesuffix('_')})"
    if op.vscale_range is not None:
        yield f"vscale_range({op.vscale_range.min_range.value}, {op.vscale_range.max_range.value})"
    yield from map(_passed_through, op.passthrough.elements if op.passthrough else ())


def function_attributes(op: llvm.Func | llvm.Call) -> str:
    flags = [spelling for name, spelling in _FLAGS.items() if getattr(op, name, False)]
    memory = None if op.memory_effects is None else _memory(op.memory_effects)
    return words(*flags, memory, *(_of_function(op) if isinstance(op, llvm.Func) else ()))
