"""Functions, globals, and the module around them."""

from collections.abc import Iterator

import refold.extend as ir
from refold.dialects import builtin, llvm
from refold.dialects.llvm.attributes import ModuleFlagAttr
from refold.dialects.llvm.symbols import GlobalValue
from refold.ir.queries.dominance import reverse_post_order
from refold.ir.support.stack import on_deep_stack
from refold.targets.llvm_ir.attributes import function_attributes, parameter
from refold.targets.llvm_ir.blocks import BlockWriter
from refold.targets.llvm_ir.body import Body
from refold.targets.llvm_ir.constants import Constants
from refold.targets.llvm_ir.metadata import LineTable, Metadata
from refold.targets.llvm_ir.spelling import (
    Types,
    address_space,
    aligned,
    blaming,
    keyword,
    listed,
    named,
    quoted,
    words,
)

_TARGET = {"llvm.data_layout": "target datalayout", "llvm.target_triple": "target triple"}
_DEBUG_VERSION = "Debug Info Version"
_UNTYPED_ALIASEES = (llvm.GEP, llvm.Bitcast, llvm.AddrSpaceCast, llvm.IntToPtr)
_DECLARED = (llvm.Linkage.external, llvm.Linkage.extern_weak)


def _linkage(op: GlobalValue, *, is_explicit: bool = False) -> str:
    """With the other keywords that say who sees the symbol."""
    is_local = op.linkage in (llvm.Linkage.private, llvm.Linkage.internal)
    return words(
        keyword(op.linkage) if is_explicit or op.linkage is not llvm.Linkage.external else None,
        "dso_local" * op.dso_local,
        None if is_local else keyword(op.visibility),
        "thread_local" * getattr(op, "thread_local", False),
    )


def _placement(op: llvm.Func | llvm.Global) -> list[str]:
    return [
        f"section {quoted(op.section)}" if op.section else "",
        f"comdat({named('$', (op.comdat.root, *op.comdat.nested)[-1])})" if op.comdat else "",
        aligned(op.alignment),
    ]


class _Writer:
    def __init__(self, line_tables: bool) -> None:
        self.line_tables = line_tables
        self.types = Types()
        self.constants = Constants(self.types)
        self.metadata = Metadata()
        self.blocks = BlockWriter()
        self.comdats: list[str] = []
        self.variables: list[str] = []
        self.functions: list[str] = []
        self.structors: dict[str, list[str]] = {}
        self.flag_keys: set[str] = set()

    def add(self, op: ir.Operation) -> None:
        match op:
            case llvm.Func():
                self.functions.append("\n".join(self._function(op)))
            case llvm.Global():
                self.variables.append(self._global(op))
            case llvm.Alias():
                aliasee = self.constants.of_initializer(op.initializer)
                source = op.initial_value and op.initial_value.defining_op
                if op.initial_value and isinstance(source, _UNTYPED_ALIASEES):
                    aliasee = aliasee.removeprefix(f"{self.types(op.initial_value.type)} ")
                self._indirect(op, f"alias {self.types(op.alias_type)}, {aliasee}")
            case llvm.IFunc():
                resolver = f"{self.types(op.resolver_type)} {named('@', op.resolver)}"
                self._indirect(op, f"ifunc {self.types(op.i_func_type)}, {resolver}")
            case llvm.Comdat():
                selectors = [each for each in op.body.ops if isinstance(each, llvm.ComdatSelector)]
                self.comdats += [f"{named('$', each.sym_name)} = comdat {each.comdat.name}" for each in selectors]
            case llvm.GlobalCtors() | llvm.GlobalDtors():
                entries = self.structors.setdefault(op.name.replace("mlir.", ""), [])
                for priority, function, data in zip(op.priorities, op.functions, op.data, strict=True):
                    pointer = self.constants.typed(self.constants.of_attribute(data, llvm.ptr), llvm.ptr)
                    entries.append(f"{{ i32, ptr, ptr }} {{ i32 {priority}, ptr {named('@', function)}, {pointer} }}")
            case llvm.LinkerOptions():
                options = self.metadata.tuple_of(*("!" + quoted(option) for option in op.options))
                self.metadata.append("llvm.linker.options", options)
            case llvm.ModuleFlags():
                for flag in op.flags:
                    self._flag(flag)
            case builtin.Module():
                raise ValueError("LLVM's modules do not nest")
            case _ if op.definition.dialect is llvm.dialect:
                raise ValueError("it must be in a function")
            case _:
                raise ValueError("it is not in the llvm dialect; lower it first")

    def _indirect(self, op: GlobalValue, definition: str) -> None:
        self.variables.append(words(named("@", op.sym_name), "=", _linkage(op), keyword(op.unnamed_addr), definition))

    def _flag(self, flag: ModuleFlagAttr) -> None:
        if isinstance(flag.value, ir.StringAttr):
            self._add_flag(flag.behavior.value, flag.key, "!" + quoted(flag.value.value))
        elif isinstance(flag.value, ir.IntegerAttr):
            self._add_flag(flag.behavior.value, flag.key, f"i32 {flag.value.signed}")

    def _add_flag(self, behavior: int, key: str, value: str) -> None:
        self.flag_keys.add(key)
        self.metadata.append("llvm.module.flags", self.metadata.tuple_of(f"i32 {behavior}", "!" + quoted(key), value))

    def _global(self, op: llvm.Global) -> str:
        is_declaration = False
        if op.value is not None:
            contents = self.constants.typed(self.constants.of_attribute(op.value, op.global_type), op.global_type)
        elif not op.initializer.is_empty:
            contents = self.constants.of_initializer(op.initializer)
        else:
            is_declaration = op.linkage in _DECLARED
            filler = "zeroinitializer" if op.linkage is llvm.Linkage.common else "undef"
            contents = words(self.types(op.global_type), None if is_declaration else filler)
        definition = words(
            f"{named('@', op.sym_name)} =",
            _linkage(op, is_explicit=is_declaration),
            keyword(op.unnamed_addr),
            address_space(op.addr_space),
            "externally_initialized" * op.externally_initialized,
            "constant" if op.constant else "global",
            contents,
        )
        return listed(definition, *_placement(op))

    def _function(self, op: llvm.Func) -> Iterator[str]:
        body, signature, is_defined = Body(self.constants, self.metadata), op.function_type, not op.body.is_empty
        lines = LineTable(self.metadata, op, op.sym_name) if self.line_tables and is_defined else None
        parameters = [
            words(
                self.types(type_),
                parameter(self.types, op.arg_attrs, index),
                body.bare(op.body.arguments[index]) if is_defined else None,
            )
            for index, type_ in enumerate(signature.inputs)
        ]
        yield words(
            "define" if is_defined else "declare",
            _linkage(op),
            keyword(op.cconv),
            parameter(self.types, op.res_attrs, 0),
            self.types(signature.result),
            f"{named('@', op.sym_name)}({listed(*parameters, '...' * signature.is_variadic)})",
            keyword(op.unnamed_addr),
            function_attributes(op),
            *_placement(op),
            op.garbage_collector and f"gc {quoted(op.garbage_collector)}",
            op.personality and f"personality ptr {named('@', op.personality)}",
            f"!dbg {lines.scope}" if lines else None,
            "{" * is_defined,
        )
        if is_defined:
            yield from self._blocks(op.body, body, lines)
            yield "}"

    def _blocks(self, region: ir.Region, body: Body, lines: LineTable | None) -> Iterator[str]:
        reached = set(reverse_post_order(region))
        code = {block: self.blocks.lines(block, body, lines) for block in region.blocks if block in reached}
        for block in region.blocks:
            yield f"{self.constants.label(block)[1:]}:"
            if block not in reached:  # it stays, as its address may be taken
                yield "  unreachable"
                continue
            for argument in () if block.is_entry else block.arguments:
                yield f"  {body.bare(argument)} = phi {self.types(argument.type)} {listed(*body.incoming[argument])}"
            yield from code[block]
        for label, target in body.detours:
            yield f"{label[1:]}:\n  br label {target}"

    def text(self, module: ir.Operation) -> str:
        header = []
        for name, directive in _TARGET.items():
            if isinstance(value := module.attribute(name), ir.StringAttr):
                header.append(f"{directive} = {quoted(value.value)}")
        if isinstance(assembly := module.attribute("llvm.module_asm"), ir.ArrayAttr):
            header += [f"module asm {quoted(e.value)}" for e in assembly.elements if isinstance(e, ir.StringAttr)]
        for name, entries in self.structors.items():
            array = f"[{len(entries)} x {{ i32, ptr, ptr }}] [{listed(*entries)}]"
            self.variables.append(f"@{name} = appending global {array}")
        if "llvm.dbg.cu" in self.metadata.lists and _DEBUG_VERSION not in self.flag_keys:
            self._add_flag(2, _DEBUG_VERSION, "i32 3")
        structs = [f"{name} = type {body}" for name, body in self.types.definitions.items()]
        groups = ["\n".join(lines) for lines in (header, structs, self.comdats, self.variables)]
        return "\n".join(f"{part}\n" for part in (*groups, *self.functions, "\n".join(self.metadata.lines())) if part)


def to_llvm_ir(module: ir.Operation, *, line_tables: bool = True) -> str:
    """The text of LLVM IR for a valid module of the llvm dialect. Raises `DiagnosticError` at what has none."""

    def work() -> str:
        if not isinstance(module, builtin.Module):
            raise module.error("is not a module")
        writer = _Writer(line_tables)
        for op in module.regions[0].ops:
            with blaming(op):
                writer.add(op)
        return writer.text(module)

    return on_deep_stack(work)
