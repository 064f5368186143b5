"""A language for blending images, from its ops to machine code. docs/tutorial.md goes through it."""

import ast
from collections.abc import Mapping

import numpy as np

import refold as ir
from refold import Bits, Operand, Result, Value, inferred, lit, rewrite
from refold.dialects import arith, func, memref, scf
from refold.targets.jit import CompiledFunction, jit

pixel = ir.Dialect("pixel")


class Invert(ir.Expr, name=pixel / "invert", traits=[ir.Pure, ir.SameType], syntax="$arg attr-dict `:` type($out)"):
    arg: Operand[ir.IntegerType]
    out: Result[ir.IntegerType] = inferred()

    def semantics(self, arg: Bits) -> Bits:
        return arg.ones() - arg


class Blend(ir.Expr, traits=[ir.Pure, ir.SameType, ir.Commutative], syntax="$lhs `,` $rhs attr-dict `:` type($out)"):
    lhs: Operand[ir.IntegerType]
    rhs: Operand[ir.IntegerType]
    out: Result[ir.IntegerType] = inferred()


class Add(Blend, name=pixel / "add"):
    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        return (lhs + rhs).ult(lhs).select(lhs.ones(), lhs + rhs)


class Mix(Blend, name=pixel / "mix"):
    def semantics(self, lhs: Bits, rhs: Bits) -> Bits:
        wide = lhs.width + 1
        return (lhs.zext(wide) + rhs.zext(wide)).lshr(1).trunc(lhs.width)


@ir.canonical_rule
def simplify(x: Value) -> list[ir.Rewrite]:
    return [
        rewrite(Invert(Invert(x)), to=x),
        rewrite(Mix(x, x), to=x),
        rewrite(Add(x, lit(0)), to=x),
        rewrite(Add(x, Invert(x)), to=lit(-1)),
    ]


@ir.rule
def invert_once(x: Value, y: Value) -> ir.Rewrite:
    return rewrite(Mix(Invert(x), Invert(y)), to=Invert(Mix(x, y)))


@ir.rule
def lower(x: Value, y: Value) -> list[ir.Rewrite]:
    return [
        rewrite(Invert(x), to=arith.XOrI(x, lit(-1))),
        rewrite(Add(x, y), to=arith.AddI(x, arith.MinUI(y, arith.XOrI(x, lit(-1))))),
        rewrite(Mix(x, y), to=arith.AddI(arith.AndI(x, y), arith.ShRUI(arith.XOrI(x, y), lit(1)))),
    ]


to_arith = ir.Conversion("convert-pixel-to-arith", illegal=[pixel], legal=[arith.dialect])
to_arith.include(lower)


@pixel.materializer
def constant(value: ir.Attribute, type_: ir.Type) -> ir.Operation | None:
    return arith.Constant(value) if isinstance(value, ir.IntegerAttr) else None


def expression(b: ir.Builder, node: ast.expr, names: Mapping[str, Value]) -> Value:
    place = ir.FileLineColLoc("formula", node.lineno, node.col_offset + 1)
    op: ir.Operation
    match node:
        case ast.Name(name) if name in names:
            return names[name]
        case ast.Constant(int(level)) if 0 <= level <= 255:
            op = arith.Constant.of(level, ir.i8)
        case ast.UnaryOp(ast.Invert(), arg):
            op = Invert(expression(b, arg, names))
        case ast.BinOp(lhs, ast.Add(), rhs):
            op = Add(expression(b, lhs, names), expression(b, rhs, names))
        case ast.Call(ast.Name("mix"), [lhs, rhs], []):
            op = Mix(expression(b, lhs, names), expression(b, rhs, names))
        case _:
            raise ir.DiagnosticError(place, f"'{ast.unparse(node)}' is not a pixel")
    return b.value(op.at(place))


def build(formula: str) -> ir.Module:
    module = ir.Module()
    b = ir.Builder(module)
    image = ir.MemRefType((ir.DYNAMIC, ir.DYNAMIC), ir.i8)
    with func.define(b, "blend", [image] * 3) as (top, bottom, out):
        height, width = (b.value(memref.Dim(out, arith.Constant.of(axis))) for axis in (0, 1))
        with scf.loop(b, 0, height) as row, scf.loop(b, 0, width) as column:
            at = [row.index, column.index]
            names = {"top": b.value(memref.Load(top, at)), "bottom": b.value(memref.Load(bottom, at))}
            b.insert(memref.Store(expression(b, ast.parse(formula, mode="eval").body, names), out, at))
        b.insert(func.Return([]))
    return module


def compile_formula(formula: str) -> CompiledFunction:
    module = build(formula)
    ir.Pipeline("cse", "canonicalize", to_arith).run(module)
    return jit(module).blend


if __name__ == "__main__":
    ir.prove(simplify, lower, types=[ir.i8])
    blend = compile_formula("mix(~~top, bottom + 0) + mix(20, 60)")
    top = np.array([[0, 100], [200, 255]], np.uint8)
    out = np.empty_like(top)
    blend(top, np.full_like(top, 250), out)
    print(out)
