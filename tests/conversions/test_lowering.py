"""Lowering to the llvm dialect: what we lower must compute what mlir-opt's own lowering does."""

import itertools
import re
import subprocess
from pathlib import Path
from typing import ClassVar

import programs
import pytest
from conftest import upstream_tool

import refold as ir
from refold.conversions import to_llvm
from refold.dialects import arith

OURS = "lower-affine,convert-scf-to-cf,convert-to-llvm"
ONE_BY_ONE = (
    "expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-vector-to-llvm,convert-math-to-llvm,"
    "finalize-memref-to-llvm,convert-func-to-llvm,convert-index-to-llvm,convert-arith-to-llvm,convert-cf-to-llvm,"
    "convert-ub-to-llvm,reconcile-unrealized-casts"
)
UPSTREAM = (
    "--memref-expand --lower-vector-mask --convert-vector-to-scf --expand-realloc --expand-strided-metadata "
    "--lower-affine --convert-math-to-funcs --convert-scf-to-cf --arith-expand --convert-vector-to-llvm "
    "--convert-math-to-llvm --convert-math-to-libm --convert-vector-to-llvm --convert-to-llvm "
    "--reconcile-unrealized-casts"
)

words = str.split


@pytest.fixture
def run(upstream):
    """What `@main` of a lowered module prints, without addresses."""

    def printed(text, result="void"):
        folder = Path(upstream_tool("mlir-runner")).resolve().parents[1] / "lib"
        libraries = [next(folder.glob(f"libmlir_{name}.so*"), None) for name in ("c_runner_utils", "runner_utils")]
        if None in libraries:
            pytest.skip("needs MLIR's runner libraries")
        flags = [f"-entry-point-result={result}", *(f"-shared-libs={library}" for library in libraries)]
        return re.sub(r"0x\w+", "", upstream("mlir-runner", text, *flags)).replace("-nan", "nan").splitlines()

    return printed


@pytest.fixture
def agree(run, upstream):
    def check(text, pipeline=OURS):
        expected = run(upstream("mlir-opt", text, *UPSTREAM.split()))
        assert expected
        assert run(ir.opt(text, pipeline)) == expected

    return check


@pytest.mark.parametrize("pipeline", [OURS, ONE_BY_ONE], ids=["together", "one by one"])
@pytest.mark.parametrize("name", ["control", "memrefs"])
def test_programs(agree, name, pipeline):
    agree((Path(__file__).parents[1] / "lowering" / f"{name}.mlir").read_text(), pipeline)


def test_generated_program(run, execute):
    text = programs.module(7, 4, 30)
    assert run(ir.opt(text, OURS), "i64") == [str(execute(text))]


def calls(cases):
    """A program that prints the results of each `(body, types, result types, rows of arguments)`.

    The arguments come through a call, so that nothing is folded. The body defines `%r`, and reads `%a`, `%b` and `%c`.
    """
    functions, main = [], []
    for number, (body, types, results, rows) in enumerate(cases):
        parameters = ", ".join(f"%{name}: {type_}" for name, type_ in zip("abc", types, strict=False))
        prints = "".join(f"vector.print %r#{n} : {type_}\n" for n, type_ in enumerate(results))
        functions.append(f"func.func @f{number}({parameters}) {{\n{body}\n{prints}return\n}}")
        title = body.splitlines()[-1].replace('"', "")
        main.append(f'vector.print str "{title}\\n"')
        for row in rows:
            names = [f"%v{len(main)}_{n}" for n in range(len(types))]
            main += [f"{name} = arith.constant {x} : {t}" for name, x, t in zip(names, row, types, strict=True)]
            main.append(f"call @f{number}({', '.join(names)}) : ({', '.join(types)}) -> ()")
    return "\n".join([*functions, "func.func @main() {", *main, "return", "}"])


def integer_cases():
    pairs = [(7, 2), (-7, 2), (6, 3), (0, 5), (-128, 7)]
    signed = [*pairs, (7, -2), (-7, -2), (-128, -128), (127, -128)]
    for name in words("addi subi muli divsi divui remsi remui ceildivsi ceildivui floordivsi andi ori xori"):
        yield f"%r = arith.{name} %a, %b : i8", ["i8"] * 2, ["i8"], signed
    for name in words("maxsi maxui minsi minui shli shrsi shrui"):
        yield f"%r = arith.{name} %a, %b : i8", ["i8"] * 2, ["i8"], pairs
    for name in words("add sub mul divs divu rems remu ceildivs ceildivu floordivs and or xor maxs maxu mins minu"):
        yield f"%r = index.{name} %a, %b", ["index"] * 2, ["index"], signed[:7]
    for name in words("shl shrs shru"):
        yield f"%r = index.{name} %a, %b", ["index"] * 2, ["index"], pairs[:2]
    for predicate in words("eq slt uge"):
        yield f"%r = arith.cmpi {predicate}, %a, %b : i8", ["i8"] * 2, ["i1"], signed
    yield "%r:2 = arith.addui_extended %a, %b : i8, i1", ["i8"] * 2, ["i8", "i1"], signed
    for name in "mulsi_extended", "mului_extended":
        yield f"%r:2 = arith.{name} %a, %b : i8", ["i8"] * 2, ["i8"] * 2, signed
    yield "%r = math.ipowi %a, %b : i8", ["i8"] * 2, ["i8"], [*signed, (-1, -3), (1, -4), (3, 0)]
    values = [(0,), (12,), (-128,)]
    for name in words("absi ctlz cttz ctpop"):
        yield f"%r = math.{name} %a : i8", ["i8"], ["i8"], values
    casts = {"extsi": "i32", "extui": "i32", "trunci": "i3", "sitofp": "f32", "uitofp": "f64"}
    for name, type_ in (casts | {"index_cast": "index", "index_castui": "index"}).items():
        yield f"%r = arith.{name} %a : i8 to {type_}", ["i8"], [type_], values


def float_cases():
    values = [(x,) for x in ("0.5", "-2.5", "1.0e-40", "0x7F800000", "0x7FC00000")]
    pairs = [("5.5", "2.0"), ("-1.5", "3.0"), ("0x7FC00000", "1.0")]
    unary = (
        "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 floor log log10 log2 round "
        "roundeven rsqrt sin sinh sqrt tan tanh trunc"
    )
    for name in unary.split():
        yield f"%r = math.{name} %a : f32", ["f32"], ["f32"], values[:2]
    for name in "isnan", "isfinite":
        yield f"%r = math.{name} %a : f32", ["f32"], ["i1"], values
    for name in words("addf subf mulf divf remf maximumf minimumf maxnumf minnumf"):
        yield f"%r = arith.{name} %a, %b : f32", ["f32"] * 2, ["f32"], pairs
    for name in "atan2", "copysign", "powf":
        yield f"%r = math.{name} %a, %b : f32", ["f32"] * 2, ["f32"], pairs
    for predicate in words("oeq ult ord"):
        yield f"%r = arith.cmpf {predicate}, %a, %b : f32", ["f32"] * 2, ["i1"], pairs
    yield "%r:2 = math.sincos %a : f32", ["f32"], ["f32"] * 2, values[:2]
    yield "%r = math.fma %a, %b, %c : f32", ["f32"] * 3, ["f32"], [("2.0", "3.0", "0.5")]
    yield "%r = math.fpowi %a, %b : f32, i32", ["f32", "i32"], ["f32"], [("-2.0", 3), ("2.0", -2)]
    for name, type_ in {"extf": "f64", "fptosi": "i32", "bitcast": "i32"}.items():
        yield f"%r = arith.{name} %a : f32 to {type_}", ["f32"], [type_], values[:2]


def test_scalar_ops(agree):
    agree(calls([*integer_cases(), *float_cases()]))


def counting(type_, start=1):
    """A constant for a vector type whose elements all differ, or for a scalar type."""
    *shape, element = type_.removeprefix("vector<").removesuffix(">").replace("index", "i64").split("x")
    numbers = itertools.count(start)

    def nested(dims):
        if dims:
            return f"[{', '.join(nested(dims[1:]) for _ in range(int(dims[0])))}]"
        number = next(numbers)
        return str(number % 3 != 0).lower() if element == "i1" else str(float(number) if "f" in element else number)

    return f"dense<{nested(shape)}>" if type_.startswith("vector") else nested([])


def vector_case(body, types, *results):
    """`<` stands for `vector<`, where it follows a space."""
    body, types, *results = (re.sub(r"(^|[ (])<(?=\d|[if]\d)", r"\1vector<", text) for text in (body, types, *results))
    operands = types.split()
    return body, operands, results, [[counting(type_, 1 + 10 * n) for n, type_ in enumerate(operands)]]


PRODUCT = (
    "{indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, j)>,"
    " affine_map<(i, j, k) -> (j, i)>],"
    ' iterator_types = ["parallel", "parallel", "reduction"]}'
)
VECTOR_CASES = [
    ("%r = arith.muli %a, %b : <2x2x3xi32>", "<2x2x3xi32> <2x2x3xi32>", "<2x2x3xi32>"),
    ("%r = arith.select %a, %b, %c : <2x3xi1>, <2x3xf32>", "<2x3xi1> <2x3xf32> <2x3xf32>", "<2x3xf32>"),
    ("%r = arith.index_cast %a : <2x3xi8> to <2x3xindex>", "<2x3xi8>", "<2x3xindex>"),
    ("%r = math.erf %a : <2x2xf64>", "<2x2xf64>", "<2x2xf64>"),
    ("%r = vector.fma %a, %b, %c : <2x3xf32>", "<2x3xf32> <2x3xf32> <2x3xf32>", "<2x3xf32>"),
    ("%r = vector.broadcast %a : f32 to <2x3xf32>", "f32", "<2x3xf32>"),
    ("%r = vector.broadcast %a : <f32> to <3xf32>", "<f32>", "<3xf32>"),
    ("%r = vector.broadcast %a : <3x1xi32> to <2x3x2xi32>", "<3x1xi32>", "<2x3x2xi32>"),
    ("%r = vector.broadcast %a : <1x2xi32> to <3x2xi32>", "<1x2xi32>", "<3x2xi32>"),
    ("%r = vector.extract %b[1, %a] : i32 from <2x3xi32>", "index <2x3xi32>", "i32"),
    ("%r = vector.extract %a[1] : <2x3xi32> from <2x2x3xi32>", "<2x2x3xi32>", "<2x3xi32>"),
    ("%r = vector.extract %a[] : i32 from <i32>", "<i32>", "i32"),
    ("%r = vector.insert %c, %b[1, %a] : i32 into <2x3xi32>", "index <2x3xi32> i32", "<2x3xi32>"),
    ("%r = vector.insert %b, %a[1] : <3xi32> into <2x3xi32>", "<2x3xi32> <3xi32>", "<2x3xi32>"),
    ("%r = vector.from_elements %a, %b, %b, %a : <2x2xf32>", "f32 f32", "<2x2xf32>"),
    ("%r:3 = vector.to_elements %a : <3xi8>", "<3xi8>", "i8", "i8", "i8"),
    ("%r = vector.shuffle %a, %b [4, 0, 2] : <3xi32>, <3xi32>", "<3xi32> <3xi32>", "<3xi32>"),
    ("%r = vector.shuffle %a, %b [4, 0, 2] : <2xi32>, <3xi32>", "<2xi32> <3xi32>", "<3xi32>"),
    ("%r = vector.shuffle %a, %b [2, 0] : <2x2xi32>, <1x2xi32>", "<2x2xi32> <1x2xi32>", "<2x2xi32>"),
    ("%r = vector.shuffle %a, %b [1, 0] : <i32>, <i32>", "<i32> <i32>", "<2xi32>"),
    ("%r = vector.shape_cast %a : <3x2xi32> to <2x3xi32>", "<3x2xi32>", "<2x3xi32>"),
    ("%r = vector.shape_cast %a : <4x2xi32> to <2x2x2xi32>", "<4x2xi32>", "<2x2x2xi32>"),
    ("%r = vector.transpose %a, [1, 2, 0] : <3x2x4xi32> to <2x4x3xi32>", "<3x2x4xi32>", "<2x4x3xi32>"),
    (
        "%r = vector.extract_strided_slice %a {offsets = [1, 2], sizes = [2, 2], strides = [1, 1]}"
        " : <3x4xi32> to <2x2xi32>",
        "<3x4xi32>",
        "<2x2xi32>",
    ),
    (
        "%r = vector.insert_strided_slice %a, %b {offsets = [1, 1], strides = [1]} : <2xi32> into <3x4xi32>",
        "<2xi32> <3x4xi32>",
        "<3x4xi32>",
    ),
    ("%r = vector.interleave %a, %b : <2x3xi32> -> <2x6xi32>", "<2x3xi32> <2x3xi32>", "<2x6xi32>"),
    ("%r:2 = vector.deinterleave %a : <6xi32> -> <3xi32>", "<6xi32>", "<3xi32>", "<3xi32>"),
    ("%r = vector.bitcast %a : <2x4xi8> to <2x2xi16>", "<2x4xi8>", "<2x2xi16>"),
    ("%r = vector.step : <3xindex>", "", "<3xindex>"),
    ("%r = vector.create_mask %a, %a : <2x3xi1>", "index", "<2x3xi1>"),
    ("%r = vector.constant_mask [2, 1] : <3x2xi1>", "", "<3x2xi1>"),
    ("%r = vector.outerproduct %a, %b, %c : <2xf32>, <3xf32>", "<2xf32> <3xf32> <2x3xf32>", "<2x3xf32>"),
    ("%r = vector.outerproduct %a, %b : <2xi32>, i32", "<2xi32> i32", "<2xi32>"),
    (
        f"%r = vector.contract {PRODUCT} %a, %b, %c : <4x2xf32>, <4x3xf32> into <3x2xf32>",
        "<4x2xf32> <4x3xf32> <3x2xf32>",
        "<3x2xf32>",
    ),
    *(
        case
        for element, kinds in (
            ("i8", "add mul and or xor minsi minui maxsi maxui"),
            ("f32", "add mul minnumf maxnumf minimumf maximumf"),
        )
        for kind in kinds.split()
        for reduction in [f"vector.reduction <{kind}>, %a{{}} : <6x{element}> into {element}"]
        for case in (
            (f"%r = {reduction.format(', %b')}", f"<6x{element}> {element}", element),
            (
                f"%r = vector.mask %b {{ {reduction.format('')} }} : <6xi1> -> {element}",
                f"<6x{element}> <6xi1>",
                element,
            ),
        )
    ),
]


def test_vector_ops(agree):
    agree(calls(vector_case(*case) for case in VECTOR_CASES))


def memory_case(body, types, result):
    """`%m` is a 3 by 5 memref of counting numbers, which `%r` shows if the body does not define it."""
    fill = "".join(
        f"%row{n} = arith.constant {counting('vector<5xi32>', 100 + 5 * n)} : vector<5xi32>\n"
        f"vector.store %row{n}, %m[%{n}, %0] : memref<3x5xi32>, vector<5xi32>\n"
        for n in range(3)
    )
    start = "".join(f"%{n} = arith.constant {n} : index\n" for n in range(4))
    start += f"%pad = arith.constant -1 : i32\n%m = memref.alloca() : memref<3x5xi32>\n{fill}"
    end = "" if "%r" in body else "\n%r = vector.transfer_read %m[%0, %0], %pad : M, <3x5xi32>"
    return vector_case(re.sub(r"\bM\b", "memref<3x5xi32>", start + body + end), types, result or "<3x5xi32>")


TRANSPOSED, DOWN = (f"{{permutation_map = affine_map<(i, j) -> ({results})>}}" for results in ("j, i", "i"))
REPEATED = "{permutation_map = affine_map<(i, j) -> (0, j)>, in_bounds = [true, false]}"
OFFSETS = "%i = arith.constant dense<[4, 0, 1, 3]> : <4xi32>\n"
MEMORY_CASES = [
    ("%r = vector.load %m[%1, %1] : M, <3xi32>", "", "<3xi32>"),
    ("%r = vector.maskedload %m[%1, %1], %a, %b : M, <4xi1>, <4xi32> into <4xi32>", "<4xi1> <4xi32>", "<4xi32>"),
    ("%r = vector.expandload %m[%1, %1], %a, %b : M, <4xi1>, <4xi32> into <4xi32>", "<4xi1> <4xi32>", "<4xi32>"),
    ("vector.maskedstore %m[%1, %1], %a, %b : M, <4xi1>, <4xi32>", "<4xi1> <4xi32>", None),
    ("vector.compressstore %m[%1, %1], %a, %b : M, <4xi1>, <4xi32>", "<4xi1> <4xi32>", None),
    (
        OFFSETS + "%r = vector.gather %m[%1, %0][%i], %a, %b : M, <4xi32>, <4xi1>, <4xi32> into <4xi32>",
        "<4xi1> <4xi32>",
        "<4xi32>",
    ),
    (OFFSETS + "vector.scatter %m[%1, %0][%i], %a, %b : M, <4xi32>, <4xi1>, <4xi32>", "<4xi1> <4xi32>", None),
    ("%r = vector.transfer_read %m[%1, %3], %pad : M, <i32>", "", "<i32>"),
    ("%r = vector.transfer_read %m[%1, %3], %pad : M, <4xi32>", "", "<4xi32>"),
    ("%r = vector.transfer_read %m[%1, %2], %pad, %a : M, <3x4xi32>", "<3x4xi1>", "<3x4xi32>"),
    (f"%r = vector.transfer_read %m[%1, %3], %pad {DOWN} : M, <4xi32>", "", "<4xi32>"),
    (f"%r = vector.transfer_read %m[%1, %2], %pad, %a {TRANSPOSED} : M, <4x2xi32>", "<2x4xi1>", "<4x2xi32>"),
    (f"%r = vector.transfer_read %m[%1, %2], %pad, %a {REPEATED} : M, <2x4xi32>", "<4xi1>", "<2x4xi32>"),
    (
        "%r = vector.mask %a { vector.transfer_read %m[%1, %1], %pad : M, <4xi32> } : <4xi1> -> <4xi32>",
        "<4xi1>",
        "<4xi32>",
    ),
    ("vector.transfer_write %a, %m[%2, %2] : <2x4xi32>, M", "<2x4xi32>", None),
    (f"vector.transfer_write %a, %m[%1, %2], %b {TRANSPOSED} : <4x2xi32>, M", "<4x2xi32> <2x4xi1>", None),
]


@pytest.mark.parametrize("pipeline", [OURS, f"convert-vector-to-scf,{OURS}"], ids=["directly", "by way of scf"])
def test_vector_memory(agree, pipeline):
    agree(calls(memory_case(*case) for case in MEMORY_CASES), pipeline)


def test_ops_that_mlir_opt_lowers_badly_or_not_at_all(run):
    scan = "{inclusive = false, reduction_dim = 1}"
    cases = [
        ("%r = math.log1p %a : f64", ["f64"], ["f64"], [["1.0e-20"]]),
        ("%r = math.expm1 %a : f32", ["f32"], ["f32"], [["1.0e-20"]]),
        ("%r = math.isinf %a : f32", ["f32"], ["i1"], [["0xFF800000"], ["0x7FC00000"]]),
        ("%r = math.isnormal %a : f32", ["f32"], ["i1"], [["-1.0"], ["1.0e-40"]]),
        ("%r = math.clampf %a to [%b, %c] : f32", ["f32"] * 3, ["f32"], [["5.0", "1.0", "2.0"], ["0.0", "1.0", "2.0"]]),
        ("%r = math.fpowi %a, %b : f32, i64", ["f32", "i64"], ["f32"], [["-1.0", 2**40 + 1], ["-2.0", 2]]),
        vector_case("%r = vector.extract %b[%a, 2] : i32 from <2x3xi32>", "index <2x3xi32>", "i32"),
        vector_case("%r = vector.insert %c, %b[%a, 0] : i32 into <2x2xi32>", "index <2x2xi32> i32", "<2x2xi32>"),
        vector_case(
            "%r = vector.multi_reduction <add>, %a, %b [0] : <2x3xi32> to <3xi32>", "<2x3xi32> <3xi32>", "<3xi32>"
        ),
        vector_case(
            f"%r:2 = vector.scan <add>, %a, %b {scan} : <2x3xi32>, <2xi32>", "<2x3xi32> <2xi32>", "<2x3xi32>", "<2xi32>"
        ),
        memory_case("%r = vector.load %m[%1, %1] : M, <2x2xi32>", "", "<2x2xi32>"),
    ]
    assert [line for line in run(ir.opt(calls(cases), OURS)) if not line.startswith("%")] == [
        *words("1e-20 1e-20 1 0 1 0 2 1 -1 4 16"),
        "( ( 11, 12 ), ( 21, 14 ) )",
        "( 16, 19, 22 )",
        "( ( 11, 12, 14 ), ( 12, 16, 21 ) )",
        "( 14, 21 )",
        "( ( 106, 107 ), ( 111, 112 ) )",
    ]


def test_negative_strides_and_allocated_layouts(run):
    text = """
        func.func @main() {
          %0 = arith.constant 0 : index
          %2 = arith.constant 2 : index
          %m = memref.alloc() : memref<3xindex, strided<[2], offset: 1>>
          affine.for %i = 0 to 3 { memref.store %i, %m[%i] : memref<3xindex, strided<[2], offset: 1>> }
          %back = memref.subview %m[2] [3] [-1]
            : memref<3xindex, strided<[2], offset: 1>> to memref<3xindex, strided<[-2], offset: 5>>
          %copy = memref.alloca() : memref<3xindex>
          memref.copy %back, %copy : memref<3xindex, strided<[-2], offset: 5>> to memref<3xindex>
          %all = vector.load %copy[%0] : memref<3xindex>, vector<3xindex>
          vector.print %all : vector<3xindex>
          %old = memref.load %back[%0] : memref<3xindex, strided<[-2], offset: 5>>
          vector.print %old : index
          %cell = memref.alloca() : memref<f32>
          %x = arith.constant 1.5 : f32
          memref.store %x, %cell[] : memref<f32>
          %before = memref.atomic_rmw mulf %x, %cell[] : (f32, memref<f32>) -> f32
          %after = memref.load %cell[] : memref<f32>
          vector.print %after : f32
          return
        }"""
    assert run(ir.opt(text, OURS)) == ["( 2, 1, 0 )", "2", "2.25"]


def test_failed_assertion_prints_and_aborts():
    text = 'func.func @main() {\n %no = arith.constant false\n cf.assert %no, "it broke"\n return\n}'
    command = ["stdbuf", "-oL", upstream_tool("mlir-runner"), "-entry-point-result=void"]
    done = subprocess.run(command, input=ir.opt(text, OURS), capture_output=True, text=True, timeout=120)
    assert (done.returncode != 0, done.stdout) == (True, "it broke\n")


def test_every_op_keeps_a_location():
    module = ir.parse((Path(__file__).parents[1] / "lowering" / "memrefs.mlir").read_text(), "memrefs.mlir")
    given = {op.location for op in module.walk()}
    ir.Pipeline(OURS).run(module)
    assert {op.location for op in module.walk()} <= given


tally = ir.Dialect("tally")


class Count(ir.Type, name=tally / "count"):
    """A number of things."""

    fits_memref: ClassVar[bool] = True


class Twice(ir.Expr, name=tally / "twice", traits=[ir.Pure, ir.SameType], syntax="$count attr-dict `:` type($count)"):
    """Twice as many."""

    count: ir.Operand[Count]
    result: ir.Result[Count] = ir.inferred()


def tally_to_llvm():
    conversion = ir.Conversion(full=True)

    @conversion.type
    def count(type_: Count) -> ir.Type:
        return ir.index

    @conversion.op
    def twice(op: Twice, new: ir.Converted) -> ir.Replacement:
        return arith.AddI(new[op.count], new[op.count])

    conversion.include(to_llvm.conversion)
    return conversion


def test_a_users_conversion_includes_ours():
    module = ir.parse("""
        func.func @f(%m: memref<!tally.count>, %n: !tally.count) -> !tally.count {
          %old = memref.load %m[] : memref<!tally.count>
          %new = tally.twice %old : !tally.count
          memref.store %new, %m[] : memref<!tally.count>
          cf.br ^end(%n : !tally.count)
        ^end(%r: !tally.count):
          return %r : !tally.count
        }""")
    tally_to_llvm().run(module)
    ir.verify(module)
    assert {op.name.split(".")[0] for op in module.walk()[1:]} == {"llvm"}
    assert "@f(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: i64, %arg3: i64) -> i64" in str(module)


def test_a_full_conversion_says_why_an_op_is_left():
    module = ir.parse("func.func private @f(tensor<2xf32>)")
    with pytest.raises(ir.DiagnosticError) as caught:
        tally_to_llvm().run(module)
    assert "'tensor<2xf32>' has no form in the llvm dialect" in str(caught.value)
