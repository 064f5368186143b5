"""What the instructions of one function share: the names of values, and the edges between blocks."""

from collections import Counter

import refold.extend as ir
from refold.dialects import llvm
from refold.targets.llvm_ir.constants import LITERALS, Constants
from refold.targets.llvm_ir.metadata import Metadata


class Body:
    def __init__(self, constants: Constants, metadata: Metadata) -> None:
        self.constants = constants
        self.metadata = metadata
        self.types = constants.types
        self.incoming: dict[ir.Value, list[str]] = {}
        """For each block argument, the entries of its phi."""
        self.detours: list[tuple[str, str]] = []
        """The labels of blocks that only tell parallel edges apart, and where they go."""
        self.spellings: dict[ir.Value, str] = {}
        self._count = 0

    def fresh(self, prefix: str) -> str:
        self._count += 1
        return f"%{prefix}{self._count}"

    def bare(self, value: ir.Value) -> str:
        spelling = self.spellings.get(value)
        if spelling is None:
            source = value.defining_op
            spelling = self.constants.literal(source) if isinstance(source, LITERALS) else self.fresh("v")
            self.spellings[value] = spelling
        return spelling

    def typed(self, value: ir.Value | int) -> str:
        """A plain integer is an `i32`."""
        return f"i32 {value}" if isinstance(value, int) else f"{self.types(value.type)} {self.bare(value)}"

    def edges(self, op: ir.Branch) -> list[str]:
        """Record what `op` passes on, and give the operand for each successor."""
        assert op.parent is not None
        labels: list[str] = []
        counts: Counter[ir.Block] | None = None
        for index, successor in enumerate(op.successors):
            target = self.constants.label(successor)
            if not successor.arguments:
                labels.append(f"label {target}")
                continue
            source, counts = self.constants.label(op.parent), counts or Counter(op.successors)
            if counts[successor] > 1:  # a phi has one value for each predecessor
                if isinstance(op, llvm.IndirectBr | llvm.Invoke):
                    raise ValueError("it names a block with arguments twice")
                source = self.fresh("edge")
                self.detours.append((source, target))
                target = source
            for argument, value in zip(successor.arguments, op.successor_operands(index), strict=True):
                self.incoming.setdefault(argument, []).append(f"[ {self.bare(value)}, {source} ]")
            labels.append(f"label {target}")
        return labels
