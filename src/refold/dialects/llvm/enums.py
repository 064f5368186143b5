"""The enumerations of LLVM's ops and attributes."""

import enum

import refold.extend as ir
from refold.dialects.llvm.base import dialect


@ir.enumeration(dialect / "linkage")
class Linkage(enum.Enum):
    external = 0
    available_externally = 1
    linkonce = 2
    linkonce_odr = 3
    weak = 4
    weak_odr = 5
    appending = 6
    internal = 7
    private = 8
    extern_weak = 9
    common = 10


CConv = enum.Enum(
    "CConv",
    "ccc fastcc coldcc cc_10 cc_11 anyregcc preserve_mostcc preserve_allcc swiftcc cxx_fast_tlscc tailcc "
    "cfguard_checkcc swifttailcc x86_stdcallcc x86_fastcallcc arm_apcscc arm_aapcscc arm_aapcs_vfpcc msp430_intrcc "
    "x86_thiscallcc ptx_kernelcc ptx_devicecc spir_funccc spir_kernelcc intel_ocl_bicc x86_64_sysvcc win64cc "
    "x86_vectorcallcc hhvmcc hhvm_ccc x86_intrcc avr_intrcc avr_builtincc amdgpu_vscc amdgpu_gscc amdgpu_cscc "
    "amdgpu_kernelcc x86_regcallcc amdgpu_hscc msp430_builtincc amdgpu_lscc amdgpu_escc aarch64_vectorcallcc "
    "aarch64_sve_vectorcallcc wasm_emscripten_invokecc amdgpu_gfxcc m68k_intrcc",
)
ir.enumeration(dialect / "cconv")(CConv)


@ir.enumeration(dialect / "tailcallkind")
class TailCallKind(enum.Enum):
    none = 0
    tail = 1
    musttail = 2
    notail = 3


@ir.enumeration(spellings={"default": ""})
class Visibility(enum.Enum):
    default = 0
    hidden = 1
    protected = 2


@ir.enumeration(spellings={"none": ""})
class UnnamedAddr(enum.Enum):
    none = 0
    local_unnamed_addr = 1
    unnamed_addr = 2


class ComdatKind(enum.Enum):
    any = 0
    exactmatch = 1
    largest = 2
    nodeduplicate = 3
    samesize = 4


@ir.enumeration(
    dialect / "framePointerKind", spellings={"non_leaf": "non-leaf", "non_leaf_no_reserve": "non-leaf-no-reserve"}
)
class FramePointerKind(enum.Enum):
    none = 0
    non_leaf = 1
    all = 2
    reserved = 3
    non_leaf_no_reserve = 4


@ir.enumeration(dialect / "uwtableKind")
class UWTableKind(enum.Enum):
    none = 0
    sync = 1
    async_ = 2


@ir.enumeration(dialect / "fastmath")
class FastMath(enum.Flag):
    none = 0
    nnan = 1
    ninf = 2
    nsz = 4
    arcp = 8
    contract = 16
    afn = 32
    reassoc = 64
    fast = 127


@ir.enumeration(storage=ir.i32)
class Overflow(enum.Flag):
    none = 0
    nsw = 1
    nuw = 2


@ir.enumeration(storage=ir.i32, separator="|")
class GEPFlags(enum.Flag):
    none = 0
    inbounds_flag = 1
    nusw = 2
    nuw = 4
    inbounds = 3


class ICmpPredicate(enum.Enum):
    eq = 0
    ne = 1
    slt = 2
    sle = 3
    sgt = 4
    sge = 5
    ult = 6
    ule = 7
    ugt = 8
    uge = 9


@ir.enumeration(spellings={"false": "_false", "true": "_true"})
class FCmpPredicate(enum.Enum):
    false = 0
    oeq = 1
    ogt = 2
    oge = 3
    olt = 4
    ole = 5
    one = 6
    ord = 7
    ueq = 8
    ugt = 9
    uge = 10
    ult = 11
    ule = 12
    une = 13
    uno = 14
    true = 15


class Ordering(enum.Enum):
    not_atomic = 0
    unordered = 1
    monotonic = 2
    acquire = 4
    release = 5
    acq_rel = 6
    seq_cst = 7


@ir.enumeration(spellings={"and_": "_and", "or_": "_or", "xor": "_xor"})
class AtomicBinOp(enum.Enum):
    xchg = 0
    add = 1
    sub = 2
    and_ = 3
    nand = 4
    or_ = 5
    xor = 6
    max = 7
    min = 8
    umax = 9
    umin = 10
    fadd = 11
    fsub = 12
    fmax = 13
    fmin = 14
    uinc_wrap = 15
    udec_wrap = 16
    usub_cond = 17
    usub_sat = 18
    fmaximum = 19
    fminimum = 20


class AsmDialect(enum.Enum):
    att = 0
    intel = 1


class RoundingMode(enum.Enum):
    towardzero = 0
    tonearest = 1
    upward = 2
    downward = 3
    tonearestaway = 4
    dynamic = 7


class FPExceptionBehavior(enum.Enum):
    ignore = 0
    maytrap = 1
    strict = 2


ModRef = enum.Enum("ModRef", "none read write readwrite", start=0)
ModuleFlagBehavior = enum.Enum("ModuleFlagBehavior", "error warning require override append append_unique max min")
ProfileFormat = enum.Enum("ProfileFormat", "SampleProfile InstrProf CSInstrProf", start=0)
