"""The functions that LLVM's machine code calls for f16 and bf16, which only recent versions of libgcc have."""

from collections.abc import Iterator

# By the letters that stand for them in the names of helpers.
_NARROW = {"hf": "half", "bf": "bfloat"}
_WIDE = {"df": "double", "tf": "fp128", "xf": "x86_fp80"}

# Each takes its result from integers, or LLVM would compile it to a call of itself.
_OF_SINGLES = {
    "__truncsfbf2": """bfloat @__truncsfbf2(float %x) noinline {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %bias = add i32 %odd, 32767
  %sum = add i32 %bits, %bias
  %rounded = lshr i32 %sum, 16
  %quiet = or i32 %high, 64
  %is_nan = fcmp uno float %x, %x
  %chosen = select i1 %is_nan, i32 %quiet, i32 %rounded
  %half = trunc i32 %chosen to i16
  %result = bitcast i16 %half to bfloat
  ret bfloat %result
}""",
    "__extendbfsf2": """float @__extendbfsf2(bfloat %x) noinline {
  %half = bitcast bfloat %x to i16
  %low = zext i16 %half to i32
  %bits = shl i32 %low, 16
  %result = bitcast i32 %bits to float
  ret float %result
}""",
    # Adding 0.5 rounds a small number to a multiple of the least subnormal.
    "__truncsfhf2": """half @__truncsfhf2(float %x) noinline {
  %bits = bitcast float %x to i32
  %size = and i32 %bits, u0x7FFFFFFF
  %high = lshr i32 %size, 13
  %odd = and i32 %high, 1
  %rebiased = sub i32 %size, u0x37FFF001
  %sum = add i32 %rebiased, %odd
  %normal = lshr i32 %sum, 13
  %magnitude = bitcast i32 %size to float
  %aligned = fadd float %magnitude, 0.5
  %aligned_bits = bitcast float %aligned to i32
  %subnormal = sub i32 %aligned_bits, u0x3F000000
  %is_small = icmp ult i32 %size, u0x38800000
  %finite = select i1 %is_small, i32 %subnormal, i32 %normal
  %number = call i32 @llvm.umin(i32 %finite, i32 u0x7C00)
  %payload = and i32 %high, u0x3FF
  %nan = or i32 %payload, u0x7E00
  %is_nan = icmp ugt i32 %size, u0x7F800000
  %chosen = select i1 %is_nan, i32 %nan, i32 %number
  %top = lshr i32 %bits, 16
  %sign = and i32 %top, u0x8000
  %signed = or i32 %chosen, %sign
  %half = trunc i32 %signed to i16
  %result = bitcast i16 %half to half
  ret half %result
}""",
    "__extendhfsf2": """float @__extendhfsf2(half %x) noinline {
  %half = bitcast half %x to i16
  %bits = sext i16 %half to i32
  %size = and i32 %bits, u0x7FFF
  %moved = shl i32 %size, 13
  %tiny = bitcast i32 %moved to float
  %scaled = fmul float %tiny, 0x46F0000000000000
  %finite = bitcast float %scaled to i32
  %special = or i32 %moved, u0x7F800000
  %is_finite = icmp ult i32 %size, u0x7C00
  %chosen = select i1 %is_finite, i32 %finite, i32 %special
  %sign = and i32 %bits, u0x80000000
  %signed = or i32 %chosen, %sign
  %result = bitcast i32 %signed to float
  ret float %result
}""",
}

# It first rounds to odd, so that rounding twice is exact.
_NARROWING = """{narrow} @{name}({wide} %x) {{
  %near = fptrunc {wide} %x to float
  %back = fpext float %near to {wide}
  %size = call {wide} @llvm.fabs({wide} %x)
  %near_size = call {wide} @llvm.fabs({wide} %back)
  %grew = fcmp ogt {wide} %near_size, %size
  %step = zext i1 %grew to i32
  %bits = bitcast float %near to i32
  %cut = sub i32 %bits, %step
  %is_inexact = fcmp one {wide} %back, %x
  %sticky = zext i1 %is_inexact to i32
  %odd = or i32 %cut, %sticky
  %single = bitcast i32 %odd to float
  %result = call {narrow} @__truncsf{letters}2(float %single)
  ret {narrow} %result
}}"""
_WIDENING = """{wide} @{name}({narrow} %x) {{
  %single = call float @__extend{letters}sf2({narrow} %x)
  %result = {convert} float %single to {wide}
  ret {wide} %result
}}"""
# Single precision holds each integer that f16 does not take to infinity.
_FROM_INTEGER = """half @{name}(i128 %x) {{
  %single = {convert} i128 %x to float
  %result = call half @__truncsfhf2(float %single)
  ret half %result
}}"""


def _derived() -> Iterator[tuple[str, str]]:
    for letters, narrow in _NARROW.items():
        widenings = {f"__extend{letters}{suffix}2": ("fpext", wide) for suffix, wide in _WIDE.items()}
        widenings |= {f"__fix{letters}ti": ("fptosi", "i128"), f"__fixuns{letters}ti": ("fptoui", "i128")}
        for name, (convert, wide) in widenings.items():
            yield name, _WIDENING.format(name=name, narrow=narrow, wide=wide, letters=letters, convert=convert)
        for suffix, wide in _WIDE.items():
            name = f"__trunc{suffix}{letters}2"
            yield name, _NARROWING.format(name=name, narrow=narrow, wide=wide, letters=letters)
    for name, convert in ("__floattihf", "sitofp"), ("__floatuntihf", "uitofp"):
        yield name, _FROM_INTEGER.format(name=name, convert=convert)


def helpers_for(code: bytes) -> str:
    """LLVM IR that defines those helpers which an object file names. The file's own definitions prevail."""
    derived = [text for name, text in _derived() if name.encode() in code]
    if not derived and not any(name.encode() in code for name in _OF_SINGLES):
        return ""
    return "".join(f"define weak {text}\n" for text in (*_OF_SINGLES.values(), *derived))
