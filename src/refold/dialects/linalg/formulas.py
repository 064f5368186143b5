"""Index expressions such as `C[m, n] += A[m, k] * B[k, n]`, from which a named op's maps and body follow.

- `X[...]` has the rank of the output, and a name without indices is a scalar. Inputs come in alphabetical order.
- The loops are the output's indices and then the others as they first appear, unless `m n k:` lists them in front.
- `+=`, `max=`, `min=`, `umax=` and `umin=` combine into the output, and first convert each input to its type.
- `over K[h, w]` names an input that only gives the sizes of loops.
- `i32(x)` and `f64(x)` convert, and `cast(x)` converts to the output's type. A loop's name stands for its index.
"""

import ast
import re
from collections.abc import Sequence
from functools import cache, lru_cache

import refold.extend as ir
from refold.dialects import arith
from refold.dialects.linalg.scalars import apply, convert
from refold.dialects.linalg.structured import Index

_FORMULA = r"(?:(.*): )?(\w\[.*?\]) (\S*)= (.*?)(?: over (.*))?"
_COMBINERS = {"+": "add", "max": "max_signed", "min": "min_signed", "umax": "max_unsigned", "umin": "min_unsigned"}
_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}
_TYPES = {"i32": ir.i32, "f64": ir.f64}


class Formula:
    """A parsed index expression. `subscripts` has, for each operand and dimension, the loops that are added there."""

    def __init__(self, text: str) -> None:
        parts = re.fullmatch(_FORMULA, text)
        if parts is None:
            raise ValueError(f"not an index expression: {text}")
        order, output, combiner, value, window = parts.groups("")
        self.combiner = _COMBINERS[combiner] if combiner else None
        self.value = ast.parse(value, mode="eval").body
        self.is_elementwise = output.endswith("[...]")

        arrays = {
            name: [index.split(" + ") for index in indices.split(", ") if index not in ("", "...")]
            for name, indices in re.findall(r"(\w+)\[(.*?)\]", f"{output} {value} {window}")
        }
        seen = dict.fromkeys(loop for indices in arrays.values() for index in indices for loop in index)
        self.loops = order.split() or list(seen)
        scalars = set(re.findall(r"\b[a-z]\w*\b(?!\()", value)) - set(self.loops)
        self.inputs = sorted((arrays.keys() | scalars) - {output[0]})
        self.subscripts = [
            [[self.loops.index(loop) for loop in index] for index in arrays.get(name, [])]
            for name in [*self.inputs, output[0]]
        ]

    def build(self, builder: ir.Builder, elements: Sequence[ir.Value], is_unsigned: bool) -> ir.Value:
        """The output's new element. Raises ValueError if the elements' types do not allow it."""
        *inputs, old = elements
        is_unsigned = is_unsigned or (self.combiner or "").endswith("_unsigned")

        def value_of(node: ast.expr) -> ir.Value:
            match node:
                case ast.Name(id=name) | ast.Subscript(value=ast.Name(id=name)) if name in self.inputs:
                    element = inputs[self.inputs.index(name)]
                    return convert(builder, element, old.type, is_unsigned) if self.combiner else element
                case ast.Name(id=loop):
                    return builder.value(Index(self.loops.index(loop)))
                case ast.Constant(value=int() | float() as number):
                    return builder.value(arith.Constant.of(number, ir.i64 if isinstance(number, int) else ir.f64))
                case ast.BinOp():
                    return apply(builder, _OPERATORS[type(node.op)], value_of(node.left), value_of(node.right))
                case ast.Call(func=ast.Name(id=name), args=[argument]) if name == "cast" or name in _TYPES:
                    return convert(builder, value_of(argument), _TYPES.get(name, old.type), is_unsigned)
                case ast.Call(func=ast.Name(id=name), args=arguments):
                    return apply(builder, name, *map(value_of, arguments))
            raise ValueError(f"not part of an index expression: {ast.unparse(node)}")

        new = value_of(self.value)
        return apply(builder, self.combiner, old, new) if self.combiner else new


parsed = cache(Formula)


@lru_cache(maxsize=512)
def maps_of(text: str, strides: tuple[int, ...] = (), dilations: tuple[int, ...] = ()) -> tuple[ir.AffineMap, ...]:
    """The indexing maps. The n-th sum `a + b` among an operand's indices is `a * strides[n] + b * dilations[n]`."""
    formula = parsed(text)
    loops = ir.affine_dims(len(formula.loops))
    maps = []
    for indices in formula.subscripts:
        steps = zip(strides, dilations, strict=True)
        results: list[ir.AffineExpr] = []
        for first, *others in indices:
            stride, dilation = next(steps, (1, 1)) if others else (1, 1)
            results.append(sum((loops[other] * dilation for other in others), start=loops[first] * stride))
        maps.append(ir.AffineMap(len(loops), 0, tuple(results)).simplified())
    return tuple(maps)
