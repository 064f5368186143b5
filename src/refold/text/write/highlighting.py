"""MLIR as highlighted HTML."""

from pygments import highlight, token
from pygments.formatters import HtmlFormatter
from pygments.lexer import RegexLexer


class MLIRLexer(RegexLexer):  # type: ignore[misc]
    name = "MLIR"
    tokens = {
        "root": [
            (r"//.*", token.Comment),
            (r'"(\\.|[^"\\])*"', token.String),
            (r"%[\w$.#-]+", token.Name.Variable),
            (r"[@^#][\w$.-]*", token.Name.Label),
            (r"![\w$.]+|\b([su]?i\d+|b?f\d+\w*|index|tensor|memref|vector|complex|tuple)\b(?!\.)", token.Keyword.Type),
            (r"\w+\.[A-Za-z_][\w.]*|\b(module|return|call)\b", token.Keyword),
            (r"-?\d[\d.]*(e[+-]?\d+)?", token.Number),
            (r"[A-Za-z_]\w*|\s+|.", token.Text),
        ]
    }


def to_html(text: str) -> str:
    return str(highlight(text, MLIRLexer(), HtmlFormatter(noclasses=True, nobackground=True)))
