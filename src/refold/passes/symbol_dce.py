"""Removing symbols that nothing can reach."""

from refold.analysis.call_graph import internal_symbols, referenced_symbols, require_symbol_table
from refold.ir.core.operation import Operation
from refold.ir.editing.rewriter import Rewriter
from refold.ir.queries.symbols import SymbolTables
from refold.passes.base import Pass
from refold.passes.steps import PassStep


class SymbolDCE(Pass, name="symbol-dce"):
    """Erase the symbols that are neither visible from outside nor referred to by what is kept."""

    _keeps_validity = True

    def run(self, op: Operation) -> None:
        require_symbol_table(op, self.pass_name)
        tables, dead = SymbolTables(), internal_symbols(op)
        pending = [op]
        while pending:
            user = pending.pop()
            for symbol in referenced_symbols(user, tables):
                if symbol in dead:
                    dead.remove(symbol)
                    pending.append(symbol)
            pending.extend(inner for region in user.regions for inner in region.ops if inner not in dead)
        rewriter = Rewriter()
        if dead and rewriter.begin(_ERASING, op):  # all in one step, as they may refer to one another
            _erase_symbols([symbol for symbol in op.walk() if symbol in dead], rewriter)
            rewriter.end()


def _erase_symbols(symbols: list[Operation], rewriter: Rewriter) -> None:
    for symbol in symbols:
        if not symbol.is_erased:
            rewriter.erase(symbol)


_ERASING = PassStep(_erase_symbols)
