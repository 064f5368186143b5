"""The page of docs/reference with the signature and the docstring of each public name, read from the source."""

import ast
import copy
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

import refold
from refold import extend

SOURCE = Path(__file__).parent.parent / "src"
OTHER_MODULES = ("refold.conversions.to_llvm",)


@cache
def definitions(module: str) -> dict[str, tuple[ast.stmt, str]]:
    """Each name that a module defines or imports, with its statement and its docstring."""
    path = SOURCE.joinpath(*module.split("."))
    tree = ast.parse((path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text())
    return dict(members([inner for node in tree.body for inner in (node.body if isinstance(node, ast.If) else [node])]))


def members(body: list[ast.stmt]) -> Iterator[tuple[str, tuple[ast.stmt, str]]]:
    for node, following in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, (node, ast.get_docstring(node) or "")
        elif isinstance(node, ast.ImportFrom):
            yield from ((alias.name, (node, "")) for alias in node.names)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            text = getattr(following.value, "value", "") if isinstance(following, ast.Expr) else ""
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            yield ast.unparse(target), (node, text if isinstance(text, str) else "")


def find(module: str, name: str) -> tuple[ast.stmt, str]:
    node, text = definitions(module)[name]
    return find(node.module or "", name) if isinstance(node, ast.ImportFrom) else (node, text)


def heading(node: ast.stmt) -> str:
    if isinstance(node, ast.ClassDef):
        bases = ", ".join(name for name in map(ast.unparse, node.bases) if not name.startswith("_"))
        return f"class {node.name}({bases})" if bases else f"class {node.name}"
    if isinstance(node, ast.FunctionDef):
        decorators = {ast.unparse(decorator) for decorator in node.decorator_list}
        notes = "".join(f"@{name} " for name in sorted(decorators & {"property", "classmethod", "abstractmethod"}))
        bare = copy.copy(node)
        bare.decorator_list, bare.body = [], [ast.Pass()]
        return notes + ast.unparse(bare).removeprefix("def ").removesuffix(":\n    pass")
    text = ast.unparse(node)
    return text if len(text) <= 100 else text.partition(" = ")[0]


def entry(name: str, node: ast.stmt, text: str) -> list[str]:
    if not text:
        raise ValueError(f"the public name {name} has no docstring")
    lines = [f"### {name}", "", f"`{heading(node)}`", "", text, ""]
    inner = dict(members(node.body)) if isinstance(node, ast.ClassDef) else {}
    shown = [member for key, member in inner.items() if not key.startswith("_") or key in ("__init__", "__getitem__")]
    return (
        lines
        + [f"- `{heading(member)}` {' '.join(says.split())}".rstrip() for member, says in shown]
        + [""] * bool(shown)
    )


def page(notice: str) -> str:
    sections = {"refold": [(name, "refold") for name in refold.__all__]}
    sections["refold.extend"] = [(name, extend._MODULES[name]) for name in extend.__all__ if name not in refold.__all__]
    sections |= {module: [(name, module) for name in import_module(module).__all__] for module in OTHER_MODULES}
    lines = [
        "# Python API",
        "",
        f"{notice} `refold.extend` also has the names of `refold` that a dialect may need.",
        "",
    ]
    for title, names in sections.items():
        lines += [f"## {title}", ""]
        for name, module in sorted(names, key=lambda named: (named[0].lower(), named[0])):
            lines += entry(name, *find(module, name))
    return "\n".join(lines)
