"""Numbered metadata, and the line tables that are made of it."""

import refold.extend as ir
from refold.rewriting.fold.constant_pool import FUSION_TAG
from refold.targets.llvm_ir.spelling import quoted

_MAX_LINE, _MAX_COLUMN = (1 << 32) - 1, (1 << 16) - 1
_NOWHERE = ir.FileLineColLoc("<unknown>", 0, 0)


class Metadata:
    """Gives each node a number, the same for the same text."""

    def __init__(self) -> None:
        self.nodes: dict[str, str] = {}
        self.lists: dict[str, list[str]] = {}

    def __call__(self, text: str) -> str:
        return self.nodes.setdefault(text, f"!{len(self.nodes)}")

    def tuple_of(self, *items: str) -> str:
        return self(f"!{{{', '.join(items)}}}")

    def append(self, name: str, node: str) -> None:
        nodes = self.lists.setdefault(name, [])
        if node not in nodes:
            nodes.append(node)

    def lines(self) -> list[str]:
        lists = [f"!{name} = !{{{', '.join(nodes)}}}" for name, nodes in self.lists.items()]
        return lists + [f"{number} = {text}" for text, number in self.nodes.items()]


def position_of(location: ir.Location) -> ir.FileLineColLoc | None:
    """Where a debugger should stop.

    Inlined code counts as its call. A hoisted constant is nowhere: any of its lines would be a jump ahead and back.
    """
    if isinstance(location, ir.FileLineColLoc):
        return location
    pending, seen = [location], set[int]()
    while pending:
        location = pending.pop()
        if isinstance(location, ir.FileLineColLoc):
            return location
        if id(location) in seen or (isinstance(location, ir.FusedLoc) and location.metadata is FUSION_TAG):
            continue
        seen.add(id(location))
        pending += location.children() if isinstance(location, ir.CallSiteLoc) else reversed(location.children())
    return None


def _within(number: int, limit: int) -> int:
    return number if 0 <= number <= limit else 0


class LineTable:
    """The debug information of one function."""

    def __init__(self, metadata: Metadata, function: ir.Operation, name: str) -> None:
        self.metadata = metadata
        self._nodes: dict[int, str] = {}
        self._locations: list[ir.Location] = []
        self.start = position_of(function.location) or _NOWHERE
        file, line = self._file(self.start), _within(self.start.line, _MAX_LINE)
        if "llvm.dbg.cu" not in metadata.lists:
            unit = f'language: DW_LANG_C, file: {file}, producer: "refold", emissionKind: LineTablesOnly'
            metadata.append("llvm.dbg.cu", metadata(f"distinct !DICompileUnit({unit})"))
        signature = metadata(f"!DISubroutineType(types: {metadata.tuple_of()})")
        self.scope = metadata(
            f"distinct !DISubprogram(name: {quoted(name)}, scope: {file}, file: {file}, line: {line}, "
            f"type: {signature}, scopeLine: {line}, spFlags: DISPFlagDefinition, "
            f"unit: {metadata.lists['llvm.dbg.cu'][0]})"
        )

    def _file(self, position: ir.FileLineColLoc) -> str:
        return self.metadata(f'!DIFile(filename: {quoted(position.file)}, directory: "")')

    def node(self, location: ir.Location) -> str:
        """What has no line of its own gets the function's if it was hoisted, and otherwise line 0."""
        node = self._nodes.get(id(location))
        if node is None:
            node = self._nodes[id(location)] = self._new_node(location)
            self._locations.append(location)  # so that no other gets its `id`
        return node

    def _new_node(self, location: ir.Location) -> str:
        position, scope = position_of(location), self.scope
        if position is None:
            position = self.start if location.file_position() else _NOWHERE
        elif position.file != self.start.file:
            file = self._file(position)
            scope = self.metadata(f"!DILexicalBlockFile(scope: {scope}, file: {file}, discriminator: 0)")
        line, column = position.line, position.column
        if not (0 <= line <= _MAX_LINE and 0 <= column <= _MAX_COLUMN):
            line, column = _within(line, _MAX_LINE), _within(column, _MAX_COLUMN)
        return self.metadata(f"!DILocation(line: {line}, column: {column}, scope: {scope})")
