"""An array language: Python functions over matrices of any shape, compiled for the shapes of each call.

Run it as `python examples/arrays.py`. It needs NumPy and llvmlite.
"""

import ast
from collections.abc import Sequence
from typing import Any

import numpy as np

import refold.extend as ir
from refold import jit
from refold.dialects import arith, builtin, func, linalg, tensor

arrays = ir.Dialect("arrays")
ANY_SHAPE = ir.UnrankedTensorType(ir.f64)


def matrix(*shape: int) -> ir.RankedTensorType:
    return ir.RankedTensorType(shape, ir.f64)


class Unary(ir.Expr, ir.InfersShapes, traits=[ir.Pure], syntax="$x attr-dict `:` type($x) `->` type($result)"):
    x: ir.Operand[ir.TensorType]
    result: ir.Result[ir.TensorType]


class Cast(Unary, name=arrays / "cast"):
    def infer_shapes(self) -> Sequence[ir.Type]:
        return [self.x.type]

    def fold(self) -> ir.Folded:
        return self.x if self.x.type is self.type else None


class Transpose(Unary, name=arrays / "transpose"):
    def infer_shapes(self) -> Sequence[ir.Type]:
        return [matrix(*self.x.type.shape[::-1])]


class Binary(ir.Expr, ir.InfersShapes, name=arrays / "binary", traits=[ir.Pure]):
    operator: str
    x: ir.Operand[ir.TensorType]
    y: ir.Operand[ir.TensorType]
    result: ir.Result[ir.TensorType]

    def infer_shapes(self) -> Sequence[ir.Type]:
        x, y = self.x.type.shape, self.y.type.shape
        if x[1] != y[0] if self.operator == "@" else x != y:
            raise ValueError(f"cannot compute {x} {self.operator} {y}")
        return [matrix(x[0], y[1])]


class Call(ir.Expr, ir.CastingCall, name=arrays / "call"):
    """Its arguments may have shapes, while those of the callee have none."""

    callee: ir.FlatSymbolRef
    arguments: ir.Operands[ir.TensorType]
    result: ir.Result[ir.TensorType]

    @property
    def call_target(self) -> ir.SymbolRefAttr:
        return ir.SymbolRefAttr(self.callee)

    @property
    def call_arguments(self) -> Sequence[ir.Value]:
        return self.arguments

    def cast(self, value: ir.Value, target: ir.Type) -> ir.Operation:
        return Cast(value, target)


OPERATORS: dict[type[ast.operator], str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.MatMult: "@"}


def translate(definition: ast.stmt, types: Sequence[ir.Type] | None) -> func.Func:
    """The function that is called from outside has `types`; the others are private, and take any shape."""

    def place(node: ast.expr | ast.stmt) -> ir.Location:
        return ir.FileLineColLoc("<arrays>", node.lineno, node.col_offset + 1)

    def value(node: ast.expr) -> ir.Value:
        op: ir.Operation
        match node:
            case ast.Name(name) if name in names:
                return names[name]
            case ast.Attribute(x, "T"):
                op = Transpose(value(x), ANY_SHAPE)
            case ast.BinOp(x, operator, y) if type(operator) in OPERATORS:
                op = Binary(OPERATORS[type(operator)], value(x), value(y), ANY_SHAPE)
            case ast.Call(ast.Name(name), arguments, []):
                op = Call(name, [value(argument) for argument in arguments], ANY_SHAPE)
            case _:
                raise ir.DiagnosticError(place(node), f"cannot compile {ast.unparse(node)}")
        return builder.insert(op.at(place(node))).results[0]

    if not isinstance(definition, ast.FunctionDef):
        raise ir.DiagnosticError(place(definition), "expected a function")
    parameters = [parameter.arg for parameter in definition.args.args]
    inputs = tuple(types or [ANY_SHAPE] * len(parameters))
    function = func.Func(definition.name, ir.FunctionType(inputs, (ANY_SHAPE,))).at(place(definition))
    function.sym_visibility = None if types else "private"
    builder = ir.Builder()
    names: dict[str, ir.Value] = dict(
        zip(parameters, builder.create_block(function.body, inputs).arguments, strict=True)
    )
    for statement in definition.body:
        match statement:
            case ast.Assign([ast.Name(name)], assigned):
                names[name] = value(assigned)
            case ast.Return(ast.expr() as returned):
                builder.insert(func.Return([builder.insert(Cast(value(returned), ANY_SHAPE))]))
            case _:
                raise ir.DiagnosticError(place(statement), "expected an assignment or a return")
    return function


to_linalg = ir.Conversion("convert-arrays-to-linalg", illegal=[arrays])


@to_linalg.pattern
def lower_transpose(op: Transpose, rw: ir.Rewriter) -> None:
    rw.replace(op, linalg.Transpose.build(op.x, tensor.Empty([], op.type), (1, 0)))


@to_linalg.pattern
def lower_binary(op: Binary, rw: ir.Rewriter) -> None:
    output = rw.value(tensor.Empty([], op.type))
    if op.operator == "@":
        zeros = rw.insert(linalg.Fill.build([arith.Constant(ir.FloatAttr.of(0.0))], [output])).results[0]
        rw.replace(op, linalg.NAMED_OPS["matmul"].build([op.x, op.y], [zeros]))
    else:
        scalar = {"+": arith.AddF, "-": arith.SubF, "*": arith.MulF}[op.operator]

        def body(_: ir.Builder, x: ir.Value, y: ir.Value, old: ir.Value) -> ir.Expr:
            return scalar(x, y)

        rw.replace(op, linalg.Generic.build([op.x, op.y], [output], body))


def run(source: str, entry: str, *arguments: Any) -> Any:
    """Compile the functions of `source` for the shapes of these matrices, and call `entry`."""
    module = builtin.Module()
    types = [matrix(*argument.shape) for argument in arguments]
    for definition in ast.parse(source).body:
        ir.Builder(module.body.entry).insert(
            translate(definition, types if getattr(definition, "name", "") == entry else None)
        )
    passes = "inline{remarks=true},infer-shapes,canonicalize,cse,convert-arrays-to-linalg"
    return getattr(jit(module, pipeline=passes), entry)(*arguments)


PROGRAM = """
def gram(a):
    return a.T @ a

def main(a, b):
    small = gram(a)
    return small * small - b @ gram(b) @ b.T
"""

if __name__ == "__main__":
    print(run(PROGRAM, "main", np.arange(6.0).reshape(3, 2), np.ones((2, 5))))
