"""Canonicalization keeps every element of random vector programs, as an evaluator written here finds them."""

import random
from itertools import product
from math import prod

import pytest

import refold as ir
from refold.dialects import arith, func, vector

TENSOR = ir.RankedTensorType((4, 4), ir.i32)


def places(shape):
    return list(product(*map(range, shape)))


def shape_of(value):
    return getattr(value.type, "shape", ())


def vector_type(shape):
    return ir.VectorType(tuple(shape), ir.i32)


class Program:
    """Builds a function of random ops. Each method that starts with `make` gives an op that uses `value`, or None."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.block = ir.Block()
        self.builder = ir.Builder(self.block)
        self.values = []
        makers = [getattr(self, name) for name in dir(self) if name.startswith("make_")]
        value = self.some([self.random.randint(1, 4) for _ in range(self.random.randint(1, 3))])
        for _ in range(self.random.randint(2, 7)):
            op = self.random.choice(makers)(value)
            if op is not None and prod(shape_of(op.results[0])) <= 96:
                value = self.builder.insert(op).results[0]
                self.values.append(value)
        self.result = value

    def text(self):
        self.builder.insert(func.Return([self.result]))
        signature = ir.FunctionType(self.block.argument_types, (self.result.type,))
        return ir.to_text(func.Func("f", signature, ir.Region(self.block)))

    def some(self, shape):
        """An earlier value, an argument, a constant, a splat or a list of scalars."""
        type_ = vector_type(shape) if shape else ir.i32
        earlier = [value for value in self.values if value.type is type_]
        kind = self.random.randrange(10)
        if earlier and kind < 6:
            return self.random.choice(earlier)
        if kind == 6:
            bits = self.random.choice([[7], range(prod(shape))])
            op = arith.Constant(ir.DenseElementsAttr.from_bits(type_, bits) if shape else ir.IntegerAttr(9, type_))
        elif kind == 7 and shape:
            op = vector.Broadcast(self.some(()), type_)
        elif kind == 8 and shape and prod(shape) <= 8:
            op = vector.FromElements([self.some(()) for _ in places(shape)], type_)
        else:
            op = self.block.add_argument(type_)
        self.values.append(self.builder.value(op))
        return self.values[-1]

    def position(self, shape):
        return [self.random.randrange(size) for size in shape[: self.random.randint(1, len(shape))]]

    def make_extract(self, value):
        return vector.Extract.of(value, self.position(shape_of(value))) if shape_of(value) else None

    def make_insert(self, value):
        if not (shape := shape_of(value)):
            return None
        position = self.position(shape)
        return vector.Insert.of(self.some(shape[len(position) :]), value, position)

    def make_insert_into_other(self, value):
        leading = [self.random.randint(1, 2) for _ in range(self.random.randint(1, 2))]
        return vector.Insert.of(
            value, self.some([*leading, *shape_of(value)]), list(map(self.random.randrange, leading))
        )

    def make_broadcast(self, value):
        leading = [self.random.randint(1, 3) for _ in range(self.random.randint(not shape_of(value), 2))]
        stretched = [self.random.randint(1, 3) if size == 1 else size for size in shape_of(value)]
        return vector.Broadcast(value, vector_type(leading + stretched))

    def make_transpose(self, value):
        rank = len(shape_of(value))
        return vector.Transpose.of(value, self.random.sample(range(rank), rank)) if rank else None

    def make_shape_cast(self, value):
        shape, left = [], prod(shape_of(value))
        for _ in range(self.random.randint(0, 3)):
            shape.append(self.random.choice([size for size in range(1, left + 1) if left % size == 0]))
            left //= shape[-1]
        return vector.ShapeCast(value, vector_type([*shape, left])) if shape_of(value) else None

    def make_shuffle(self, value):
        if not (shape := shape_of(value)):
            return None
        mask = tuple(self.random.randrange(2 * shape[0]) for _ in range(self.random.randint(1, 4)))
        return vector.Shuffle(value, self.some(shape), mask)

    def window(self, shape):
        sizes = [self.random.choice([1, size, self.random.randint(1, size)]) for size in shape]
        return [self.random.randint(0, whole - size) for whole, size in zip(shape, sizes, strict=True)], sizes

    def make_extract_slice(self, value):
        shape = shape_of(value)
        return vector.ExtractStridedSlice.of(value, *self.window(shape[: len(self.position(shape))])) if shape else None

    def make_insert_slice(self, value):
        if not (shape := shape_of(value)):
            return None
        offsets, sizes = self.window(shape)
        part = sizes[self.random.choice([0, self.random.randrange(len(shape))]) :]
        return vector.InsertStridedSlice(self.some(part), value, tuple(offsets), (1,) * len(part))

    def make_rebuilt(self, value):
        if not (shape := shape_of(value)) or prod(shape) > 12:
            return None
        if self.random.randrange(2):
            return vector.FromElements(self.builder.insert(vector.ToElements(value)).results, value.type)
        start = tuple(self.position(shape)[:-1])
        scalars = [vector.Extract.of(value, start + place) for place in places(shape[len(start) :])]
        return vector.FromElements(scalars, vector_type([len(scalars)]))

    def transfer_place(self, shape):
        indices = [arith.Constant.of(self.random.choice([0, 0, 1, 2])) for _ in range(2)]
        return indices, ir.AffineMap.projection(2, self.random.sample(range(2), len(shape)))

    def make_through_tensor(self, value):
        if len(shape := shape_of(value)) not in (1, 2):
            return None
        tensor = self.block.add_argument(TENSOR)
        for stored in (value, *(self.some(shape) for _ in range(self.random.randint(0, 2)))):
            write = vector.TransferWrite.of(stored, tensor, *self.transfer_place(shape))
            tensor = self.builder.insert(write).result
        indices, permutation = self.transfer_place(shape)
        read_type = vector_type(self.random.sample(shape, len(shape)))
        return vector.TransferRead.of(tensor, indices, self.some(()), read_type, permutation)


def address(op, known, lane):
    place = [known[index][()] for index in op.indices]
    for dim, index in zip(op.permutation_map.dim_positions, lane, strict=True):
        place[dim] += index
    return tuple(place)


def shifted(place, offsets):
    return tuple(index + offset for index, offset in zip(place, [*offsets, *[0] * len(place)], strict=False))


def evaluate_op(op, known):
    """The elements of the first result, by their places."""
    lanes = places(shape_of(op.results[0]))
    first, second, *_ = [*(known[value] for value in op.operands), None, None]
    match op:
        case arith.Constant(value=value):
            return dict(zip(lanes, value.integers() if lanes != [()] else [value.value], strict=True))
        case vector.Extract():
            return {lane: first[op.static_position + lane] for lane in lanes}
        case vector.Insert():
            return second | {op.static_position + lane: element for lane, element in first.items()}
        case vector.Broadcast():
            shape = shape_of(op.source)
            return {lane: first[tuple(map(int.__mod__, lane[len(lane) - len(shape) :], shape))] for lane in lanes}
        case vector.Transpose():
            return {tuple(lane[dim] for dim in op.permutation): element for lane, element in first.items()}
        case vector.ShapeCast():
            return dict(zip(lanes, [first[lane] for lane in sorted(first)], strict=True))
        case vector.Shuffle():
            picks = [divmod(index, op.v1.type.shape[0]) for index in op.mask]
            return {(row, *rest): (first, second)[picks[row][0]][picks[row][1], *rest] for row, *rest in lanes}
        case vector.Interleave():
            return {(lane,): (first, second)[lane % 2][lane // 2,] for (lane,) in lanes}
        case vector.ExtractStridedSlice():
            return {lane: first[shifted(lane, op.offsets)] for lane in lanes}
        case vector.InsertStridedSlice():
            padding = (0,) * (len(op.offsets) - len(op.strides))
            return second | {shifted(padding + lane, op.offsets): element for lane, element in first.items()}
        case vector.FromElements():
            return {lane: known[element][()] for lane, element in zip(lanes, op.elements, strict=True)}
        case vector.TransferRead():
            return {lane: first.get(address(op, known, lane), known[op.padding][()]) for lane in lanes}
        case vector.TransferWrite():
            written = {address(op, known, lane): element for lane, element in first.items()}
            return {place: written.get(place, element) for place, element in second.items()}
    raise AssertionError(f"cannot evaluate {op.name}")


def evaluate(text):
    """Each element of an argument is a name of its own, so that equal results are equal for all inputs."""
    block = ir.parse(text).regions[0].ops[0].body.entry
    known = {value: {lane: (value.index, lane) for lane in places(shape_of(value))} for value in block.arguments}
    for op in block.ops[:-1]:
        if isinstance(op, vector.ToElements):
            known |= {
                value: {(): item} for value, (_, item) in zip(op.results, sorted(known[op.source].items()), strict=True)
            }
        else:
            known[op.results[0]] = evaluate_op(op, known)
    return known[block.terminator.operand(0)]


@pytest.mark.parametrize("first_seed", range(0, 300, 100))
def test_canonicalization_keeps_every_element(first_seed):
    changed = 0
    for seed in range(first_seed, first_seed + 100):
        text = Program(seed).text()
        simplified = ir.opt(text, "canonicalize")
        assert evaluate(simplified) == evaluate(text), text
        changed += simplified.count("vector.") < text.count("vector.")
    assert changed > 50
