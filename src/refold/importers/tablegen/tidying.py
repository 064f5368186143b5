"""Making a translated condition read as a person would write it."""

import ast
import textwrap
from functools import lru_cache

_OPPOSITES: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.Eq: ast.NotEq, ast.Is: ast.IsNot, ast.In: ast.NotIn}
_OPPOSITES |= {opposite: operator for operator, opposite in _OPPOSITES.items()}
_WIDTH = 88


def _calls(node: ast.expr, name: str) -> list[ast.expr]:
    """The arguments, if the node calls that function."""
    return node.args if isinstance(node, ast.Call) and ast.unparse(node.func) == name else []


class _Tidier(ast.NodeTransformer):
    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        match node:
            case ast.UnaryOp(ast.Not(), ast.Compare(left, [operator], right)) if type(operator) in _OPPOSITES:
                return ast.Compare(left, [_OPPOSITES[type(operator)]()], right)
            case ast.UnaryOp(ast.Not(), ast.UnaryOp(ast.Not(), inner)):
                return inner
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        kept: dict[str, ast.expr] = {}
        for value in node.values:
            is_nested = isinstance(value, ast.BoolOp) and type(value.op) is type(node.op)
            for part in value.values if is_nested and isinstance(value, ast.BoolOp) else [value]:
                test = _calls(part, "isinstance") if isinstance(node.op, ast.Or) else []
                earlier = kept.setdefault(f"class of {ast.unparse(test[0])}" if test else ast.unparse(part), part)
                if test and earlier is not part:
                    merged = _calls(earlier, "isinstance")
                    merged[1] = ast.BinOp(merged[1], ast.BitOr(), test[1])
        node.values = list(kept.values())
        return node if len(kept) > 1 else node.values[0]

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        match _calls(node, "map"):
            case [ast.Lambda(parameters, body), items]:
                return ast.GeneratorExp(body, [ast.comprehension(ast.Name(parameters.args[0].arg), items, [], 0)])
        return node


def _lines(node: ast.expr, is_inner: bool, width: int) -> str:
    text = ast.unparse(node)
    if not isinstance(node, ast.BoolOp):
        return (
            text.replace("all((", "all(", 1)[:-1]
            if any(isinstance(a, ast.GeneratorExp) for a in _calls(node, "all"))
            else text
        )
    parts = [_lines(value, True, width - 4) for value in node.values]
    word = "and" if isinstance(node.op, ast.And) else "or"
    if len(text) <= width:
        return f"({f' {word} '.join(parts)})" if is_inner else f" {word} ".join(parts)
    body = textwrap.indent(f"\n{word} ".join(parts), "    ")
    return f"(\n{body}\n)"


@lru_cache(256)  # many ops share a constraint
def tidied(expression: str) -> str:
    """The same expression, simplified, and on several lines if it is long."""
    return _lines(_Tidier().visit(ast.parse(expression, mode="eval").body), False, _WIDTH)
