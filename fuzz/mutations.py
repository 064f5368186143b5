"""Changes that keep a module's syntax, so that they reach verifiers, folds and passes."""

import random
import re
from collections.abc import Callable, Sequence

import seeds

import refold as ir
from refold.ir.definitions.definition import find_definition, unregistered_definition
from refold.text.io import print_pieces
from refold.text.write.options import PrintOptions

NUMBERS = [0, 0, 1, 1, 2, 3, 4, 7, 64, -1, -1, -2, 2**31 - 1, 2**31, 2**32, 2**40, 2**63 - 1, -(2**63), 2**64]
_LONG_NUMBER = "7" * 5000  # more digits than Python converts
SIZES = ["0x", "1x", "1x", "2x", "3x", "?x", "?x", "[1]x", "[4]x", "", "", "1x1x", "2x2x", "*x", "4000000000x"]
SCALARS = """i0 i1 i1 i7 i8 i32 i64 i128 i20000 si32 ui8 index index f16 bf16 f32 f64 f80 f128 f8E4M3FN
    f4E2M1FN complex<f32> vector<2xi32> vector<f32> vector<[2]xf32> vector<2x2xindex> tensor<?xf32> tensor<2xi1>
    tensor<*xi32> tensor<0xi32> memref<f32> none tuple<> !llvm.ptr !llvm.struct<()> !llvm.array<0xi8>
    !shape.size !other.type"""
_TOKEN_KINDS = [
    (r"(?<![\w%^#.])-?\d+(?![\w.])", [*map(str, NUMBERS), _LONG_NUMBER]),
    (r"(?<=[<x])(?:\d+|\?|\[\d+\])x", SIZES),
    (r"(?<![a-wyz_%.@])(?:[su]?i\d+|b?f\d+|index)\b", SCALARS.split()),
    (r"\b[ds]\d\b", ["d0", "d1", "s0", "0", "-1", "(d0 mod 0)", "(d0 floordiv s0)", "(d0 * 9223372036854775807)"]),
]


def generic_text(module: ir.Operation) -> str:
    return "".join(print_pieces(module, PrintOptions(generic=True)))


class Mutator:
    """Draws types, attributes and op names from the modules that it is given."""

    def __init__(self, texts: Sequence[str]) -> None:
        modules = {text: seeds.parsed(text) for text in texts}
        self.valid_texts = [text for text, module in modules.items() if module is not None]
        ops = [op for module in modules.values() if module is not None for op in module.walk()]
        self.types = list(dict.fromkeys(type_ for op in ops for type_ in op.result_types))
        self.definitions = list(dict.fromkeys(op.definition for op in ops))
        self.attributes: dict[str, list[ir.Attribute]] = {}
        for name, value in dict.fromkeys(entry for op in ops for entry in op.all_attributes().items()):
            self.attributes.setdefault(name, []).append(value)
        self.rng = random.Random(0)
        self.data = b""

    def mutate(self, rng: random.Random) -> None:
        """Make a few changes to the text in `data`. Only the last of them may leave it invalid."""
        self.rng = rng
        text = self.data.decode("utf-8", "surrogateescape")
        for _ in range(rng.choice([1, 1, 2, 3, 6])):
            module = seeds.parsed(text)
            if module is None:
                break
            if rng.random() < 0.15:
                text = self._with_repeated_line(text)
            elif rng.random() < 0.4:
                text = self._with_other_token(text if rng.random() < 0.7 else generic_text(module))
            elif ops := module.walk()[1:]:
                rng.choice(self._changes())(rng.choice([op for op in ops if not op.definition.is_constant] or ops))
                text = generic_text(module)
            self.data = text.encode("utf-8", "surrogateescape")

    def _with_repeated_line(self, text: str) -> str:
        """A copy of a line, a little further on, with a new result and perhaps other operands or another token."""
        lines, names = text.split("\n"), re.findall(r"%[\w#]+", text)
        number = self.rng.randrange(len(lines))
        head, equals, rest = (
            lines[number].partition(" = ") if re.match(r" *%", lines[number]) else ("", "", lines[number])
        )
        rest = re.sub(r"%[\w#]+", lambda name: self.rng.choice([name[0], name[0], self.rng.choice(names)]), rest)
        copy = re.sub(r"%(\w)", rf"%copy{len(lines)}_\1", head) + equals + rest
        lines.insert(
            number + self.rng.choice([1, 1, 2, 5]), self.rng.choice([copy, copy, self._with_other_token(copy)])
        )
        return "\n".join(lines)

    def _with_other_token(self, text: str) -> str:
        """Changing all equal tokens at once tends to keep the types consistent."""
        pattern, choices = self.rng.choice(_TOKEN_KINDS if "affine_" in text else _TOKEN_KINDS[:-1])
        matches = list(re.finditer(pattern, text))
        if not matches:
            return text
        chosen, new = self.rng.choice(matches), self.rng.choice(choices)
        if self.rng.random() < 0.35:
            return text[: chosen.start()] + new + text[chosen.end() :]
        return re.sub(pattern, lambda match: new if match[0] == chosen[0] else match[0], text)

    def _changes(self) -> list[Callable[[ir.Operation], None]]:
        keep_validity = [self._constant_operands, self._constant_operands, self._other_operand, self._other_attribute]
        others = [self._operand_count, self._result_count, self._other_regions, self._other_kind, self._other_place]
        return [*keep_validity, *keep_validity, *others, self._other_type, self._other_type, self._unreachable_cycle]

    def _values_near(self, op: ir.Operation) -> list[ir.Value]:
        outer = op.parent_op or op
        regions = [*outer.regions, *([outer.parent_region] if outer.parent_region else [])]
        blocks = [block for region in regions for block in region.blocks]
        results = [result for block in blocks for other in block.ops for result in other.results]
        return [*results, *(argument for block in blocks for argument in block.arguments)]

    def _constant(self, type_: ir.Type) -> ir.Operation:
        number = _LONG_NUMBER if "i20000" in str(type_) else str(self.rng.choice(NUMBERS))
        literal = f"{number}.0" if isinstance(ir.element_type(type_), ir.FloatType) else number
        try:
            value = ir.parse_attribute(f"dense<{literal}> : {type_}" if "<" in str(type_) else f"{literal} : {type_}")
        except ir.DiagnosticError:
            value = None
        is_poison = value is None or self.rng.random() < 0.15
        definition = find_definition("ub.poison" if is_poison else "arith.constant")
        assert definition is not None
        return definition.create(result_types=[type_]).set_attributes({} if is_poison else {"value": value})

    def _constant_operands(self, op: ir.Operation) -> None:
        assert op.parent is not None
        for use in op.uses:
            if self.rng.random() < 0.6:
                constant = self._constant(use.value.type)
                op.parent.insert(constant, op)
                use.set(constant.results[0])

    def _other_operand(self, op: ir.Operation) -> None:
        if op.uses:
            use, values = self.rng.choice(op.uses), self._values_near(op)
            alike = [value for value in values if value.type is use.value.type or self.rng.random() < 0.1]
            use.set(self.rng.choice(alike or [use.value]))

    def _resized(self, items: list[ir.Value], more: Sequence[ir.Value]) -> list[ir.Value]:
        position = self.rng.randint(0, len(items))
        added = [self.rng.choice(more)] if more and self.rng.random() < 0.5 else []
        return items[:position] + added + items[position + (not added) :]

    def _operand_count(self, op: ir.Operation) -> None:
        before = len(op.uses)
        op.set_operands(self._resized(op.operands, self._values_near(op)))
        segments = op.attribute("operandSegmentSizes")
        if segments is not None and (sizes := [int(size) for size in re.findall(r" (\d+)", str(segments))]):
            sizes[self.rng.randrange(len(sizes))] += len(op.uses) - before
            op.set_attribute("operandSegmentSizes", ir.parse_attribute(f"array<i32: {str(sizes)[1:-1]}>"))

    def _result_count(self, op: ir.Operation) -> None:
        if op.results and not op.results[-1].has_uses() and self.rng.random() < 0.7:
            op.results = op.results[:-1]
        else:
            op.results = (*op.results, ir.Value(self.rng.choice(self.types), op, len(op.results)))

    def _other_type(self, op: ir.Operation) -> None:
        values = [*op.operands, *op.results, *(argument for region in op.regions for argument in region.arguments)]
        if values:
            old, is_everywhere = self.rng.choice(values), self.rng.random() < 0.5
            new = self.rng.choice([self.rng.choice(self.types), self.rng.choice(values).type])
            for value in [value for value in values if value.type is old.type] if is_everywhere else [old]:
                value.type = new
        outer = op.parent_op
        if isinstance(outer, ir.Function) and isinstance(outer.signature, ir.FunctionType):
            signature = outer.signature.replace(inputs=outer.regions[0].entry.argument_types)
            outer.set_attribute("function_type", ir.TypeAttr(signature))

    def _other_attribute(self, op: ir.Operation) -> None:
        if names := [*op.definition.property_indices, *op.attributes]:
            name = self.rng.choice(names)
            anything = self.rng.choice(list(self.attributes.values()))
            pool = self.attributes.get(name, anything) if self.rng.random() < 0.75 else anything
            op.set_attribute(name, self.rng.choice(pool) if self.rng.random() < 0.85 else None)

    def _other_regions(self, op: ir.Operation) -> None:
        op = op if op.regions else op.parent_op or op
        region, choice = self.rng.choice(op.regions), self.rng.randrange(6)
        if choice == 0 or region.is_empty:
            region.append(ir.Block())
        elif choice == 1:
            region.take_blocks()
        elif choice == 2:
            op.set_regions(self.rng.choice([op.regions[::-1], op.regions[1:], [*op.regions, ir.Region()]]))
        elif choice == 3:
            self.rng.choice(region.blocks).add_argument(self.rng.choice(self.types))
        elif choice == 4:
            region.entry.erase_arguments([value.index for value in region.arguments if not value.has_uses()][:1])
        elif region.entry.last is not None:
            last = region.entry.last
            region.entry.append(self.rng.choice(self.definitions).create(last.operands))
            last.detach()

    def _other_kind(self, op: ir.Operation) -> None:
        assert op.parent is not None
        kinds = [kind for kind in self.definitions if kind.prefix == op.definition.prefix] or self.definitions
        regions = [region.take_blocks() for region in op.regions]
        new = self.rng.choice(kinds).create(op.operands, op.result_types, regions, op.successors)
        op.parent.insert(new.set_attributes(op.all_attributes()), op)
        for old, result in zip(op.results, new.results, strict=True):
            for use in old.uses:
                use.set(result)
        op.detach()

    def _other_place(self, op: ir.Operation) -> None:
        outer = op.parent_op or op
        other = self.rng.choice((outer.parent_op or outer).walk()[1:])
        if op.successors and op.parent_region is not None:
            op.set_successors([self.rng.choice(op.parent_region.blocks) for _ in op.successors])
        elif other.parent is not None and not op.contains(other):
            other.parent.insert(op, other)

    def _unreachable_cycle(self, op: ir.Operation) -> None:
        """Where dominance is not checked, an op may use its own result."""
        region = op.parent_region
        assert region is not None
        for use in op.uses:
            later = [value for value in self._values_near(op) if value.type is use.value.type and value.defining_op]
            if later and self.rng.random() < 0.6:
                use.set(self.rng.choice([value for value in later if value.defining_op is op] + later[:3]))
        entry = ir.Block(region.entry.argument_types)
        entry.append(unregistered_definition("other.stop").create())
        for old, new in zip(region.arguments, entry.arguments, strict=True):
            for use in old.uses:
                use.set(new)
        region.insert(entry, region.entry)
