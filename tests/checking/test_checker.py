"""--check-rewrites blames each planted fault on its rule, and passes what is right."""

import io
import re
from pathlib import Path

import pytest
from conftest import refold_opt

import refold as ir
from refold.checking.monitor.checker import RewriteChecker

PLUGIN = Path(__file__).parents[1] / "plugins" / "planted_faults.py"
ir.load_plugin(str(PLUGIN))
clamped = ir.load_plugin(str(PLUGIN.with_name("clamped.py")))


def function(body, arguments="%x: i8, %y: i8", result="i8"):
    return f"func.func @f({arguments}) -> {result} {{\n{body}\nreturn %r : {result}\n}}"


def with_constant(op, value, type_="i8"):
    return function(f"%c = arith.constant {value} : {type_}\n%r = {op} : {type_}", f"%x: {type_}", type_)


def check(text, pipeline):
    module, checker = ir.parse(text, "in.mlir", allow_unregistered=True), RewriteChecker(io.StringIO())
    ir.Pipeline(pipeline).run(module, instruments=[checker])
    return checker.counts


def cited(definition, name=None):
    """How the checker names what starts with `definition` in the plugin."""
    source = PLUGIN.read_text()
    line = source.count("\n", 0, re.search(rf"(@.*\n)?(def )?{definition}", source).start()) + 1
    return f"{name or definition} ({PLUGIN}:{line})"


CHOICE = function("%r = scf.if %b -> i8 { scf.yield %x : i8 } else { scf.yield %y : i8 }", "%b: i1, %x: i8, %y: i8")
STORE = function("memref.store %x, %m[] : memref<i8>\n%r = memref.load %m[] : memref<i8>", "%x: i8, %m: memref<i8>")
LOOP = function(
    """%zero = arith.constant 0 : i8
    %one = arith.constant 1 : i8
    %four = arith.constant 4 : i8
    %r = scf.for %i = %zero to %four step %one iter_args(%a = %x) -> i8 : i8 {
      %next = arith.subi %a, %y : i8
      %rest = arith.remsi %next, %four : i8
      scf.yield %rest : i8
    }"""
)
MEANING = "changes the meaning: "

PATTERNS = {
    "subtract_either_way": (function("%s = arith.addi %x, %y : i8\n%r = arith.subi %x, %s : i8"), MEANING),
    "halve_by_shifting": (with_constant("arith.divsi %x, %c", 2), MEANING + "%arg0=-"),
    "successor_is_greater": (
        function(
            "%c = arith.constant 1 : i8\n%s = arith.addi %x, %c : i8\n%r = arith.cmpi sgt, %s, %x : i8", "%x: i8", "i1"
        ),
        MEANING + "%arg0=127 gives 0 before and 1 after",
    ),
    "wrong_for_one_value": (
        function(
            """%c = arith.constant 3 : i32
            %d = arith.constant 77 : i32
            %p = arith.muli %x, %c : i32
            %r = arith.cmpi eq, %p, %d : i32""",
            "%x: i32",
            "i1",
        ),
        MEANING + f"%arg0={77 * pow(3, -1, 2**32) % 2**32 - 2**32 * (77 * pow(3, -1, 2**32) % 2**32 >> 31)} gives 1",
    ),
    "add_float_zero": (with_constant("arith.addf %x, %c", 0.0, "f32"), MEANING + "%arg0=-0.0"),
    "select_to_and": (
        function("%c = arith.constant false\n%r = arith.select %x, %y, %c : i1", "%x: i1, %y: i1", "i1"),
        MEANING + "%arg0=0, %arg1=poison gives 0 before and poison after",
    ),
    "extend_with_zeros": (function("%r = arith.extsi %x : i8 to i32", result="i32"), MEANING + "%arg0=-"),
    "remainder_by_mask": (LOOP, MEANING + "@f(%arg0="),
    "keep_no_wrap": (
        function(
            """%c = arith.constant 100 : i8
            %s = arith.addi %x, %c overflow<nsw> : i8
            %r = arith.addi %s, %c overflow<nsw> : i8"""
        ),
        "before and poison after",
    ),
    "zero_without_nsz": (with_constant("arith.mulf %x, %c fastmath<nnan>", 0.0, "f32"), "gives -0.0"),
    "claim_exact": (function("%r = arith.divui %x, %y : i8"), "before and poison after"),
    "swap_branch_operands": (
        function(
            "cf.cond_br %b, ^a(%x : i8), ^a(%y : i8)\n^a(%r: i8):",
            "%b: i1, %x: i8, %y: i8",
        ),
        MEANING + "@f(%arg0=",
    ),
    "if_to_swapped_select": (CHOICE, MEANING + "@f(%arg0="),
    "drop_store": (
        function("memref.store %r, %m[] : memref<i8>", "%r: i8, %m: memref<i8>"),
        "before, and leaves %arg1 as [",
    ),
    "load_before_store": (STORE, "before, and returns"),
    "drop_call": (
        "func.func private @log(i8)\n" + function("call @log(%r) : (i8) -> ()", "%r: i8"),
        "calls @log with",
    ),
    "drop_assertion": (
        function('cf.assert %r, "no"', "%r: i1", "i1"),
        "@f(%arg0=0) aborts before, and returns 0 after",
    ),
    "hoist_division": (
        function(
            """%zero = arith.constant 0 : i8
            %b = arith.cmpi ne, %y, %zero : i8
            %r = scf.if %b -> i8 {
              %q = arith.divui %x, %y : i8
              scf.yield %q : i8
            } else { scf.yield %zero : i8 }"""
        ),
        "%arg1=0) returns 0 before, and has undefined behaviour in 'arith.divui'",
    ),
    "skip_first_iteration": (LOOP, MEANING + "@f(%arg0="),
    "use_before_definition": (
        function("%s = arith.addi %x, %y : i8\n%r = arith.muli %s, %y : i8"),
        "makes the IR invalid: operand #0 does not dominate this use",
    ),
    "return_narrower": (function("%r = arith.extui %x : i8 to i32", result="i32"), "makes the IR invalid"),
    "swap_in_secret": (function("%r = arith.addi %x, %y : i8"), "changes 'arith.addi' behind the rewriter's back"),
    "replace_in_secret": (function("%r = arith.maxui %x, %y : i8"), "changes 'func.return' behind the rewriter's back"),
}


def failure(text, pipeline):
    with pytest.raises(ir.DiagnosticError) as raised:
        check(text, pipeline)
    return raised.value.diagnostics[0]


@pytest.mark.parametrize("name", PATTERNS)
def test_a_wrong_pattern_is_blamed(name):
    text, words = PATTERNS[name]
    error = failure(text, f"apply-fault{{names={name}}}")
    assert error.message.startswith(cited(name))
    assert words in error.message
    assert [note.message.split(":")[0] for note in error.notes[:3]] == ["it is defined here", "before", "after"]


@pytest.mark.parametrize("name", PATTERNS)
@pytest.mark.parametrize("pipeline", ["canonicalize", "convert-scf-to-cf,cse,sccp,canonicalize"])
def test_the_same_programs_pass_with_the_built_in_rules(name, pipeline):
    assert not check(PATTERNS[name][0], pipeline)["unchecked"]


CLAMP = function("%a = arith.constant -1 : i8\n%b = arith.constant 5 : i8\n%r = planted.clamp %a, %b : i8")


@pytest.mark.parametrize("pipeline", ["canonicalize", "constant-fold"])
@pytest.mark.parametrize(
    ("text", "start"),
    [
        (with_constant("planted.average %x, %c", 0), "the fold of planted.average"),
        (with_constant("planted.monus %c, %x", 9), "the traits of planted.monus"),
        (CLAMP, "the fold of planted.clamp"),
    ],
)
def test_a_wrong_fold_is_blamed(text, start, pipeline):
    assert re.match(rf"{start} \({re.escape(str(PLUGIN))}:\d+\) changes the meaning", failure(text, pipeline).message)


@pytest.mark.parametrize(
    ("text", "pipeline", "culprit"),
    [
        (function("%r = planted.average %x, %y : i8"), "lower-average", "overflowing_average"),
        (CHOICE, "lower-if", "always_then"),
    ],
)
def test_a_wrong_lowering_is_blamed(text, pipeline, culprit):
    assert failure(text, pipeline).message.startswith(f"{cited(culprit)} {MEANING}")


SUBTRACTION = '%d = "clamped.sub"(%x, %y) : (T, T) -> T'


@pytest.mark.parametrize(
    "body",
    [
        SUBTRACTION.replace("%d", "%r"),
        f"%r = scf.if %b -> T {{ {SUBTRACTION}\nscf.yield %d : T }} else {{ scf.yield %y : T }}",
    ],
)
def test_a_conversion_of_types_is_checked_though_the_ir_is_invalid_midway(body):
    text = function(body, "%b: i1, %x: T, %y: T", "T").replace("T", "!clamped.uint<8>")
    assert check(text, clamped.right)["proved"]
    assert re.match(r"sub \(.*clamped.py:\d+\) changes the meaning", failure(text, clamped.wrong).message)


def test_a_pass_without_a_driver_is_checked_as_a_whole():
    assert re.match(r"the pass forget-stores \(.*\) changes the meaning", failure(STORE, "forget-stores").message)


def test_the_wrong_rule_is_blamed_among_right_ones():
    text = function("%t = arith.addi %x, %x : i8\n%c = arith.constant 2 : i8\n%r = arith.divsi %t, %c : i8")
    counts = check(text, "apply-fault{names=sum_to_shift,halve_by_shifting}")
    assert counts == {"proved": 2}  # an even number is halved correctly
    error = failure(text.replace("constant 2", "constant 4"), "apply-fault{names=sum_to_shift,halve_by_shifting}")
    assert error.message.startswith(cited("halve_by_shifting"))


def test_the_error_shows_the_ops_before_and_after():
    error = failure(function("%r = arith.divui %x, %y : i8"), "apply-fault{names=claim_exact}")
    assert [note.message for note in error.notes[1:]] == [
        "before:\n  %0 = arith.divui %arg0, %arg1 : i8",
        "after:\n  %0 = arith.divui %arg0, %arg1 exact : i8",
    ]


def test_a_dropped_location_is_a_warning():
    warnings = []
    with ir.handle_diagnostics(warnings.append):
        assert check(function("%r = arith.subi %x, %y : i8"), "apply-fault{names=forget_location}") == {"proved": 1}
    assert [(warning.severity, warning.message) for warning in warnings] == [
        ("warning", f"{cited('forget_location')} drops a location: 'arith.addi' has none")
    ]


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        (with_constant("arith.addi %x, %c", 0), {"proved": 1}),
        (with_constant("arith.mulf %x, %c fastmath<nnan,nsz>", 0.0, "f32"), {"proved": 1}),
        (CHOICE, {"tested": 1}),
        (CHOICE.replace("%r =", '"other.loop"() ({}) : () -> ()\n%r ='), {"unchecked": 1}),
        (
            function(
                "%h = arith.truncf %x fastmath<contract> : f32 to f16\n"
                "%r = arith.extf %h fastmath<contract> : f16 to f32",
                "%x: f32",
                "f32",
            ),
            {"proved": 1},
        ),
    ],
)
def test_only_a_proof_counts_as_proved(text, counts):
    assert check(text, "canonicalize{max-num-rewrites=1 max-iterations=1}") == counts


def test_a_condition_may_be_replaced_where_it_is_known():
    body = """%b = arith.cmpi slt, %x, %y : i8
    %r = scf.if %b -> i8 {
      %e = arith.extui %b : i1 to i8
      "other.use"(%b) : (i1) -> ()
      scf.yield %e : i8
    } else { scf.yield %y : i8 }"""
    assert check(function(body), "canonicalize")["tested"]


def test_a_private_function_may_be_made_right_for_its_callers_alone():
    callee = function("%r = arith.addi %x, %x : i8", "%x: i8").replace("@f", "private @g")
    caller = function("%c = arith.constant 4 : i8\n%r = call @g(%c) : (i8) -> i8", "")
    assert check(f"{callee}\n{caller}", "sccp").total() == 4


def test_the_command_stops_with_status_1_and_sums_up():
    flags = f"--load-plugin={PLUGIN}", "--check-rewrites"
    status, out, errors = refold_opt(*flags, "--apply-fault=names=load_before_store", text=STORE)
    assert (status, out) == (1, "")
    assert f"error: {cited('load_before_store')} {MEANING}" in errors
    status, _, errors = refold_opt(*flags, "--canonicalize", text=with_constant("arith.addi %x, %c", 0))
    assert (status, errors) == (0, "rewrites: 1 proved, 0 tested, 0 unchecked\n")


DOUBLE = with_constant("arith.muli %x, %c", 2)


@pytest.mark.parametrize(
    ("text", "names", "start", "folds"),
    [
        (DOUBLE, ["double_to_sum", "sum_to_double"], "rewrites cycle", ""),
        (DOUBLE, ["double_to_sum", "sum_to_shift", "shift_to_double"], "rewrites cycle", ""),
        (function("%r = planted.spin %x, %y : i8"), [], "rewrites cycle", "the fold of planted.spin"),
        (function("%r = arith.subi %x, %y : i8"), ["pad_difference"], "rewrites keep growing the IR", ""),
    ],
)
def test_rewrites_that_never_end_are_named(text, names, start, folds):
    listed = f"names={','.join(names)} " * bool(names)
    with pytest.raises(ir.DiagnosticError) as raised:
        ir.opt(text, f"apply-fault{{{listed}max-iterations=-1}}")
    message = raised.value.diagnostics[0].message
    assert message.startswith(start)
    assert all(cited(name) in message for name in names)
    assert folds in message
    assert message.count(".py:") == len(names) + bool(folds)


def test_a_cycle_through_a_fold_is_found_under_the_checker():
    message = failure(DOUBLE, "apply-fault{names=constant_first}").message
    assert message.startswith("rewrites cycle")
    assert cited("constant_first") in message
    assert "the traits of arith.muli" in message


@pytest.mark.parametrize("pipeline", ["convert-to-llvm", "finalize-memref-to-llvm"])
def test_lowering_a_global_raises_no_alarm(pipeline):
    table = 'memref.global "private" @table : memref<2xi8> = dense<[1, 2]>\n'
    body = """%m = memref.get_global @table : memref<2xi8>
    %i = arith.constant 1 : index
    %r = memref.load %m[%i] : memref<2xi8>
    memref.store %x, %m[%i] : memref<2xi8>"""
    assert check((table + function(body)).replace("i8", "i32"), pipeline).total() > 3


def test_a_caller_is_not_run_as_it_was_with_a_callee_of_another_type():
    text = """func.func @twice(%t: tensor<2xi8>) -> tensor<2xi8> {
      %r = linalg.add ins(%t, %t : tensor<2xi8>, tensor<2xi8>) outs(%t : tensor<2xi8>) -> tensor<2xi8>
      return %r : tensor<2xi8> }
    func.func @main(%x: i8, %i: index) -> i8 {
      %t = tensor.from_elements %x, %x : tensor<2xi8>
      %r = call @twice(%t) : (tensor<2xi8>) -> tensor<2xi8>
      %e = tensor.extract %r[%i] : tensor<2xi8>
      return %e : i8 }"""
    module = ir.parse(text)
    ir.Pipeline("one-shot-bufferize{bufferize-function-boundaries}").run(
        module, instruments=[RewriteChecker(io.StringIO())]
    )
    assert ir.interpret(module, "main", 4, 1) == (8,)
