"""Writing the function of a kernel: integers, loops and accesses."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce

import refold.extend as ir
from refold.dialects import arith, llvm, scf, vector
from refold.targets.schedule.sizes import Linear, Size, terms_of

Int = int | ir.Value
Values = Sequence[ir.Value]


def stored_type(element: ir.Type) -> ir.Type:
    return {ir.i1: ir.i8, ir.index: ir.i64}.get(element, element)


def byte_size(element: ir.Type) -> int:
    return ir.bit_width(stored_type(element)) // 8


def lanes_of(value: ir.Value) -> int | None:
    return value.type.shape[0] if isinstance(value.type, ir.VectorType) else None


def widened(element: ir.Type, lanes: int | None) -> ir.Type:
    return element if lanes is None else ir.VectorType((lanes,), element)


class Code:
    """Builds one function. Its table has 8 bytes for each operand, and before its start the address of each result.

    After the table a kernel takes two numbers, and does one of so many equal parts of its work.
    """

    def __init__(self, name: str, location: ir.Location, inputs: Sequence[ir.Type] = (ir.i64, ir.i64)) -> None:
        type_ = llvm.FunctionType(llvm.void, (llvm.ptr, *inputs))
        self.function = llvm.Func(name, type_, no_inline=True, linkage=llvm.Linkage.internal).at(location)
        self.functions = [self.function]
        """With its helpers."""
        self.builder = ir.Builder(location=location)
        self.table, *self.arguments = self.builder.create_block(self.function.body, type_.inputs).arguments
        self.builder.position_before(self.builder.insert(llvm.Return()))
        self._entry = ir.Builder(location=location)
        self._entry.position_before(self.builder.insert(llvm.Constant.of(0, ir.i64)))
        self._integers: dict[int, ir.Value] = {}
        self._operands: dict[int, ir.Value] = {}

    def __call__(self, op: ir.ValueLike) -> ir.Value:
        return self.builder.value(op)

    def create(self, name: str, operands: Values, types: Sequence[ir.Type], **fields: object) -> ir.Operation:
        definition = ir.find_definition(name)
        assert definition is not None
        op = definition.create(operands, types, [], [], self.builder.location)
        for field, value in fields.items():
            setattr(op, field, value)
        return self.builder.insert(op)

    def helper(self, inputs: Sequence[ir.Type]) -> "Code":
        """A function of its own, which has all the registers to itself."""
        code = Code(f"{self.function.sym_name}.{len(self.functions)}", self.builder.location, inputs)
        self.functions.append(code.function)
        return code

    def call(self, name: str, table: ir.Value, arguments: Sequence[Int]) -> None:
        self.builder.insert(llvm.Call(name, [table, *map(self.integer, arguments)]))

    def operand(self, number: int, type_: ir.Type = llvm.ptr) -> ir.Value:
        if number not in self._operands:
            self._operands[number] = self._entry.value(llvm.Load(llvm.GEP.of(self.table, ir.i64, [number]), type_))
        return self._operands[number]

    def result(self, number: int) -> ir.Value:
        return self.operand(-1 - number)

    def scratch(self, element: ir.Type, count: int) -> ir.Value:
        return self._entry.value(llvm.Alloca(self.integer(count), element, alignment=64))

    # Integers

    def integer(self, number: Int) -> ir.Value:
        if not isinstance(number, int):
            return number
        if number not in self._integers:
            self._integers[number] = self._entry.value(llvm.Constant.of(number, ir.i64))
        return self._integers[number]

    def add(self, a: Int, b: Int) -> Int:
        if isinstance(a, int) and isinstance(b, int):
            return a + b
        return b if a == 0 else a if b == 0 else self(llvm.Add(self.integer(a), self.integer(b)))

    def subtract(self, a: Int, b: Int) -> Int:
        return self.add(a, self.multiply(b, -1))

    def multiply(self, a: Int, b: Int) -> Int:
        if isinstance(a, int) and isinstance(b, int):
            return a * b
        if a == 0 or b == 0:
            return 0
        return b if a == 1 else a if b == 1 else self(llvm.Mul(self.integer(a), self.integer(b)))

    def divide(self, a: Int, b: Int) -> Int:
        if isinstance(a, int) and isinstance(b, int):
            return a // b
        return a if b == 1 else self(llvm.UDiv(self.integer(a), self.integer(b)))

    def divide_up(self, a: Int, b: int) -> Int:
        return self.divide(self.add(a, b - 1), b)

    def least(self, a: Int, b: Int) -> Int:
        if isinstance(a, int) and isinstance(b, int):
            return min(a, b)
        return self(arith.MinSI(self.integer(a), self.integer(b)))

    def greatest(self, a: Int, b: Int) -> Int:
        if isinstance(a, int) and isinstance(b, int):
            return max(a, b)
        return self(arith.MaxSI(self.integer(a), self.integer(b)))

    def opaque(self, number: Int) -> ir.Value:
        """The same number, which LLVM cannot take apart."""
        return self.create(
            "llvm.inline_asm", [self.integer(number)], [ir.i64], asm_string="", constraints="=r,0"
        ).results[0]

    def is_below(self, a: Int, b: Int) -> ir.Value:
        """Whether `a` is from 0 up to `b`."""
        return self(arith.CmpI(arith.CmpIPredicate.ult, self.integer(a), self.integer(b)))

    def product(self, factors: Sequence[Int]) -> Int:
        one: Int = 1
        return reduce(self.multiply, factors, one)

    def size(self, size: Size) -> Int:
        terms = [self.product([n, *(self.operand(f, ir.i64) for f in factors)]) for factors, n in terms_of(size)]
        return reduce(self.add, terms)

    def position(self, at: Linear, indices: Mapping[int, Int]) -> Int:
        """The loops that have no index count as 0."""
        terms = [self.multiply(index, self.size(at.strides[loop])) for loop, index in indices.items()]
        return reduce(self.add, terms, self.size(at.offset))

    def split(self, number: Int, sizes: Sequence[Int]) -> list[Int]:
        """The indices of the point with this number, in loops of these sizes."""
        indices: list[Int] = []
        for size in sizes[:0:-1]:
            rest = self.divide(number, size)
            indices.append(0 if size == 1 else self.subtract(number, self.multiply(rest, size)))
            number = rest
        return [number, *indices[::-1]][: len(sizes)]

    # Loops

    @contextmanager
    def loop(self, start: Int, end: Int, step: Int = 1) -> Iterator[Int]:
        if isinstance(start, int) and isinstance(end, int) and isinstance(step, int) and 0 < end - start <= step:
            yield start
            return
        loop = self.builder.insert(scf.For.build(self.integer(start), self.integer(end), self.integer(step)))
        with self.builder.keep_position():
            self.builder.position_at_start(loop.body)
            yield loop.induction_variable

    @contextmanager
    def tasks(self, sizes: Sequence[Int]) -> Iterator[list[Int]]:
        """A loop over this part's share of the points of independent loops."""
        total, (part, parts) = self.product(sizes), self.arguments
        start, end = (self.divide(self.multiply(total, self.add(part, n)), parts) for n in (0, 1))
        with self.loop(start, end) as task:
            yield self.split(task, sizes)

    def fold(
        self, loops: Sequence[tuple[Int, int]], initial: Values, body: Callable[[list[Int], Values], Values]
    ) -> Values:
        """Nested loops, each with its end and step, that carry values through `body(indices, values)`."""
        if not loops:
            return body([], initial)
        loop = self.builder.insert(
            scf.For.build(self.integer(0), self.integer(loops[0][0]), self.integer(loops[0][1]), initial)
        )
        index, *carried = loop.body.arguments
        with self.builder.keep_position():
            self.builder.position_at_end(loop.body)
            self.builder.insert(scf.Yield(self.fold(loops[1:], carried, lambda at, values: body([index, *at], values))))
        return loop.results

    def choose(self, condition: ir.Value, then: Callable[[], Values], otherwise: Callable[[], Values]) -> Values:
        """Only the chosen side runs."""
        sides = [ir.Block(), ir.Block()]
        for block, side in zip(sides, (then, otherwise), strict=True):
            with self.builder.keep_position():
                self.builder.position_at_end(block)
                types = self.builder.insert(scf.Yield(side())).operand_types
        return self.builder.insert(scf.If(condition, types, *map(ir.Region, sides))).results

    # Vectors and memory

    def spread(self, value: ir.Value, lanes: int | None) -> ir.Value:
        return (
            value
            if lanes_of(value) == lanes
            else self(vector.Broadcast(value, ir.VectorType((lanes or 1,), value.type)))
        )

    def constant(self, number: float, element: ir.Type, lanes: int | None) -> ir.Value:
        return self.spread(self(arith.Constant.of(number, element)), lanes)

    def lane_numbers(self, lanes: int, element: ir.Type = ir.i64) -> ir.Value:
        return self(arith.Constant(ir.DenseElementsAttr.from_bits(ir.VectorType((lanes,), element), [*range(lanes)])))

    def ramp(self, start: Int, stride: Int, lanes: int) -> ir.Value:
        first, step = (self.spread(self.integer(number), lanes) for number in (start, stride))
        return self(llvm.Add(first, llvm.Mul(self.lane_numbers(lanes), step)))

    def first_lanes(self, count: Int, lanes: int) -> ir.Value:
        """A mask, for a count from 0 to `lanes`."""
        limit = self.spread(self(llvm.Trunc(self.integer(count), ir.i32)), lanes)
        return self(arith.CmpI(arith.CmpIPredicate.slt, self.lane_numbers(lanes, ir.i32), limit))

    def address(self, base: ir.Value, element: ir.Type, distance: Int) -> ir.Value:
        """A vector of distances gives a vector of addresses."""
        if distance == 0:
            return base
        index = self.integer(distance)
        return self(
            llvm.GEP(
                base,
                [index],
                (llvm.DYNAMIC_INDEX,),
                stored_type(element),
                widened(llvm.ptr, lanes_of(index) or lanes_of(base)),
            )
        )

    def from_stored(self, value: ir.Value, element: ir.Type) -> ir.Value:
        cast = arith.TruncI if element is ir.i1 else arith.IndexCast
        return value if stored_type(element) is element else self(cast(value, widened(element, lanes_of(value))))

    def to_stored(self, value: ir.Value) -> ir.Value:
        element = ir.element_type(value.type)
        cast, stored = arith.ExtUI if element is ir.i1 else arith.IndexCast, stored_type(element)
        return value if stored is element else self(cast(value, widened(stored, lanes_of(value))))

    def load(self, address: ir.Value, element: ir.Type, lanes: int | None, mask: ir.Value | None = None) -> ir.Value:
        """The lanes that are off are 0."""
        stored, alignment = stored_type(element), byte_size(element)
        if mask is None and not lanes_of(address):
            return self.from_stored(self(llvm.Load(address, widened(stored, lanes), alignment=alignment)), element)
        name = "llvm.intr.masked.gather" if lanes_of(address) else "llvm.intr.masked.load"
        operands = [address, mask or self.constant(1, ir.i1, lanes), self.constant(0, stored, lanes)]
        return self.from_stored(
            self.create(name, operands, [operands[-1].type], alignment=alignment).results[0], element
        )

    def store(self, value: ir.Value, address: ir.Value, mask: ir.Value | None = None) -> None:
        stored, alignment = self.to_stored(value), byte_size(ir.element_type(value.type))
        if mask is None and not lanes_of(address):
            self.builder.insert(llvm.Store(stored, address, alignment=alignment))
        else:
            name = "llvm.intr.masked.scatter" if lanes_of(address) else "llvm.intr.masked.store"
            self.create(
                name, [stored, address, mask or self.constant(1, ir.i1, lanes_of(value))], [], alignment=alignment
            )

    def load_first(self, address: ir.Value, element: ir.Type, count: Int, picks: Sequence[int]) -> ir.Value:
        """A vector of the elements with these numbers. Only the first `count` are read; the others are anything.

        A known number takes two loads that overlap, as LLVM miscompiles some loads whose masks are constant.
        """
        if not isinstance(count, int):
            size = 1 << picks[-1].bit_length()
            whole = self.load(address, element, size, self.first_lanes(self.opaque(count), size))
            return self(vector.Shuffle(whole, whole, tuple(picks)))
        size = 1 << count.bit_length() - 1
        ends = [self.load(self.address(address, element, start), element, size) for start in (0, count - size)]
        places = [pick if pick < size else min(pick, count - 1) + 2 * size - count for pick in picks]
        return self(vector.Shuffle(ends[0], ends[1], tuple(places)))

    def store_first(self, value: ir.Value, address: ir.Value, count: Int) -> None:
        """A known number of lanes takes two stores that overlap, as some processors take long over a mask."""
        if not isinstance(count, int):
            self.store(value, address, self.first_lanes(self.opaque(count), lanes_of(value) or 1))
            return
        size = 1 << count.bit_length() - 1
        for start in sorted({0, count - size}):
            piece = self(vector.Shuffle(value, value, tuple(range(start, start + size))))
            self.store(piece, self.address(address, ir.element_type(value.type), start))

    def prefetch(self, address: ir.Value) -> None:
        """Into the second-level cache. The address need not be valid."""
        self.create("llvm.intr.prefetch", [address], [], rw=0, hint=2, cache=1)
