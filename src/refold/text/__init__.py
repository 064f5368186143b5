"""MLIR text: lexer, parser, assembly formats and printer."""

from importlib import import_module

from refold.ir.support import services
from refold.text import preload  # noqa: F401
from refold.text.formats.parameter_format import parse_parameters, print_parameters
from refold.text.io import describe, parse, parse_attribute, parse_type, to_text

services.to_text = describe
services.to_html = lambda op: import_module("refold.text.write.highlighting").to_html(describe(op))
services.parse_parameters = parse_parameters
services.print_parameters = print_parameters

__all__ = ["parse", "parse_attribute", "parse_type", "to_text"]
