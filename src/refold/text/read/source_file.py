"""Reading a whole file: aliases, operations and the trailing resources."""

from __future__ import annotations

from refold.ir.builtin.attributes import LocationAttr
from refold.ir.builtin.dense import Resource
from refold.ir.core.locations import FileLineColLoc
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.definitions.definition import find_definition
from refold.text.read.alias_limits import AliasLimits
from refold.text.read.builtin_attributes import parse_parenthesized_location
from refold.text.read.lexer import BANG_NAME, END, HASH_NAME, STRING, old_spellings
from refold.text.read.parser import Parser


def parse_file(p: Parser, implicit_module: bool = True) -> Operation:
    """The file's one module, or else a new one around its ops. Without `implicit_module`, its one op."""
    block, limits = Block(), AliasLimits()
    while p.kind != END:
        if p.kind == HASH_NAME or p.kind == BANG_NAME:
            _alias(p, limits)
        elif p.accept("{-#"):
            _metadata(p)
        else:
            p.operation(block)
    p.finish()
    module = find_definition("builtin.module")
    assert module is not None
    only = block.first if block.first is block.last else None
    if only is not None and (only.definition is module or not implicit_module):
        only.detach()
        return only
    if not implicit_module:
        raise p.error(f"source must contain a single top-level operation, found: {len(block.ops)}", 0)
    return module.create(regions=[Region(block)], location=FileLineColLoc(p.file, 0, 0))


def _alias(p: Parser, limits: AliasLimits) -> None:
    name, noun = p.token, "type" if p.kind == BANG_NAME else "attribute"
    if name in p.type_aliases or name in p.attribute_aliases or name in p.location_aliases:
        raise p.error(f"redefinition of {noun} alias id '{name[1:]}'")
    if "." in name:
        raise p.error(f"{noun} names with a '.' are reserved for dialect-defined names")
    start = p.start
    p.advance()
    p.expect("=")
    if noun == "type":
        if p.at("type"):
            old_spellings().skip_type_keyword(p)
        p.type_aliases[name] = p.type()
    elif p.accept("loc"):
        p.location_aliases[name] = parse_parenthesized_location(p)
    elif isinstance(attribute := p.attribute(), LocationAttr):
        p.location_aliases[name] = attribute.location
    else:
        p.attribute_aliases[name] = attribute
    if fault := limits.fault(p.type_aliases.get(name) or p.location_aliases.get(name) or p.attribute_aliases[name]):
        raise p.error(fault, start)


def _key(p: Parser) -> str:
    key = p.keyword_or_string()
    p.expect(":")
    return key


def _metadata(p: Parser) -> None:
    if not p.at("#-}"):
        p.separated(lambda: _section(p))
    p.expect("#-}")


def _section(p: Parser) -> None:
    start, section = p.start, _key(p)
    if section not in ("dialect_resources", "external_resources"):
        raise p.error(f"unknown key '{section}' in file metadata dictionary", start)
    p.delimited("{", lambda: _group(p, section))


def _group(p: Parser, section: str) -> None:
    start, owner = p.start, _key(p)
    if section == "external_resources":
        p.external_resources.setdefault(owner, {}).update(p.delimited("{", lambda: (_key(p), _external_value(p))))
    elif owner == "builtin":
        p.delimited("{", lambda: _blob(p))
    else:
        raise p.error(f"dialect '{owner}' has no resources", start)


def _external_value(p: Parser) -> str | bool:
    if p.at("true") or p.at("false"):
        return p.advance() == "true"
    return p.string()


def _blob(p: Parser) -> None:
    name, start = _key(p), p.start
    try:
        data = bytes.fromhex(p.advance()[3:-1]) if p.kind == STRING and p.token.startswith('"0x') else b""
    except ValueError:
        data = b""
    alignment = int.from_bytes(data[:4], "little")
    if len(data) < 4 or alignment & (alignment - 1):
        message = f"expected hex string blob for key '{name}' to encode a power-of-2 alignment in its first 4 bytes"
        raise p.error(message, start)
    resource = p.resources.setdefault(name, Resource(name))
    resource.data, resource.alignment = data[4:], alignment
