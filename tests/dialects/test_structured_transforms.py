"""Each structured transformation keeps the values of seeded random programs, or refuses and changes nothing."""

import random
from collections import Counter

import numpy as np
import pytest

import refold as ir
from refold.dialects import linalg, scf
from refold.dialects.linalg import transforms
from refold.dialects.vector.transforms.hoisting import hoist_transfers
from refold.extend import Tiling


def type_of(shape, dynamic=False, kind="tensor", element="i64"):
    return f"{kind}<{''.join('?x' if dynamic else f'{size}x' for size in shape)}{element}>"


def random_generic(rng, kind="tensor"):
    """A function with one generic op on an optional producer, and the shapes of its arguments."""
    sizes = [rng.randint(1, 5) for _ in range(rng.randint(1, 3))]
    loops, dynamic = range(len(sizes)), rng.random() < 0.4
    kept = rng.sample(loops, rng.randint(0, len(sizes)))
    a, b = rng.choice(loops), rng.choice(loops)
    second = rng.choice(
        [
            [(f"d{n}", sizes[n]) for n in rng.sample(loops, rng.randint(0, len(sizes)))],
            [(f"d{n}", sizes[n]) for n in rng.sample(loops, len(sizes))],
            [(f"d{a} * 2 + d{b} + 1", 2 * sizes[a] + sizes[b])],
            [rng.choice([(f"d{a} mod 3", 3), (f"{sizes[a] - 1} - d{a}", sizes[a]), (f"d{a} floordiv 2", 3)])],
        ]
    )
    layouts = [[(f"d{n}", sizes[n]) for n in order] for order in (rng.sample(loops, len(sizes)), kept)]
    layouts.insert(1, second)
    dims = ", ".join(f"d{n}" for n in loops)
    maps = ", ".join(f"affine_map<({dims}) -> ({', '.join(expr for expr, _ in layout)})>" for layout in layouts)
    shapes = [[size for _, size in layout] for layout in layouts]
    x, y, out = (type_of(shape, dynamic, kind) for shape in shapes)
    kinds = ", ".join('"parallel"' if n in kept else '"reduction"' for n in loops)
    term = rng.choice(["muli %p, %q", "addi %p, %q", "divsi %p, %q", "muli %p, %i", "subi %i, %q"])
    update = rng.choice(["addi %old, %t", "addi %t, %old", "maxsi %old, %t", "minsi %p, %old", "subi %t, %old"])
    on_tensors = kind == "tensor"
    producers = f"""%x = linalg.add ins(%a, %a : {x}, {x}) outs(%a : {x}) -> {x}
      %z = linalg.mul ins(%c, %c : {out}, {out}) outs(%c : {out}) -> {out}"""
    first, last = ("%x", "%z") if on_tensors else ("%a", "%c")
    text = f"""func.func @main(%a: {x}, %b: {y}, %c: {out}) -> {out} {{
      {producers if on_tensors else ""}
      {"%r = " * on_tensors}linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
          ins({first}, %b : {x}, {y}) outs({last} : {out}) {{
      ^bb0(%p: i64, %q: i64, %old: i64):
        %at = linalg.index {a} : index
        %i = arith.index_cast %at : index to i64
        %t = arith.{term} : i64
        %new = arith.{update} : i64
        linalg.yield %new : i64
      }} {f"-> {out}" * on_tensors}
      return {"%r" if on_tensors else "%c"} : {out}
    }}"""
    return text, shapes, sizes


def last(module, kind):
    return [op for op in module.walk() if isinstance(op, kind)][-1]


def keeps_values(text, shapes, transform, dtype=np.int64):
    """False if the transformation refuses."""
    numbers = np.random.default_rng(len(text))
    arguments = [(numbers.integers(1, 9, shape) * numbers.choice([-1, 1], shape)).astype(dtype) for shape in shapes]
    module = ir.parse(text)
    expected = ir.interpret(module, "main", *(np.array(argument) for argument in arguments))
    try:
        transform(module, ir.Rewriter())
        is_applied = True
    except ir.DiagnosticError as error:
        assert "cannot" in str(error)
        is_applied = False
    ir.verify(module)
    actual = ir.interpret(module, "main", *(np.array(argument) for argument in arguments))
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-9, err_msg=f"{text}\n{module}")
    return is_applied


def some_sizes(rng, count):
    return [rng.choice([0, 1, 2, 3, 4]) for _ in range(count)]


def tile(op, rng, rw):
    count = len(Tiling.model_of(op).parallel_loops())
    return transforms.tile(op, some_sizes(rng, count), rw, rng.sample(range(count), count))


def tile_in_parallel(op, rng, rw):
    sizes = [rng.choice([0, 1, 2, 3]) * parallel for parallel in Tiling.model_of(op).parallel_loops()]
    return transforms.tile_in_parallel(op, sizes, rw, unit_steps=rng.random() < 0.5)


def fuse_into(op, rng, rw):
    producers = [value.defining_op for value in op.operands if value.defining_op]
    tiled = tile_in_parallel(op, rng, rw)
    for loop in tiled.loops:
        for producer in producers:
            loop = transforms.fuse_into(producer, loop, rw, tiled.writes_once and rng.random() < 0.5).container


def tile_and_pad(op, rng, rw):
    tiled = transforms.tile(op, [rng.randint(1, 3) for _ in range(op.loop_count)], rw).op
    transforms.pad(tiled, {loop: rng.randint(1, 3) for loop in range(tiled.loop_count) if rng.random() < 0.7}, rw)


def tile_and_vectorize(op, rng, rw):
    sizes = [rng.randint(1, 3) for _ in range(op.loop_count)]
    transforms.vectorize(transforms.tile(op, sizes, rw).op, rw, [size + rng.randint(0, 1) for size in sizes])


def pack_and_lower(op, rng, rw):
    packed = transforms.pack(op, some_sizes(rng, op.loop_count), rw)
    if packed.packs and rng.random() < 0.5:
        chosen = rng.choice(packed.packs)
        outer, inner = (rng.sample(range(n), n) for n in (chosen.plain_type.rank, len(chosen.inner_dims_pos)))
        packed = transforms.permute_packed(chosen, packed.op, rw, outer, inner)
    for each in packed.packs:
        rng.choice([transforms.lower_pack, lambda op, rw: tile(op, rng, rw)])(each, rw)
    for each in packed.unpacks:
        rng.choice([transforms.lower_unpack, lambda op, rw: tile(op, rng, rw)])(each, rw)


def tile_and_promote(op, rng, rw):
    tiled = transforms.tile(op, [rng.randint(1, 3) for _ in range(op.loop_count)], rw).op
    transforms.promote(tiled, rw, full_tiles=rng.choice([(), (0,), (0, 1, 2)]), exact_sizes=rng.random() < 0.3)


ON_TENSORS = {
    "tile": tile,
    "tile_in_parallel": tile_in_parallel,
    "threads": lambda op, rng, rw: transforms.tile_among_threads(op, some_sizes(rng, op.loop_count), rw),
    "fuse": lambda op, rng, rw: transforms.fuse_producers(rng.choice([tile, tile_in_parallel])(op, rng, rw), rw),
    "fuse_into": fuse_into,
    "reduction": lambda op, rng, rw: transforms.tile_reduction(op, some_sizes(rng, op.loop_count), rw),
    "interchange": lambda op, rng, rw: transforms.interchange(op, rng.sample(range(op.loop_count), op.loop_count), rw),
    "pad": tile_and_pad,
    "vectorize": tile_and_vectorize,
    "vectorize_all": lambda op, rng, rw: transforms.vectorize_all(op.parent_op),
    "pack": pack_and_lower,
}
ON_BUFFERS = {"tile": tile, "vectorize": tile_and_vectorize, "promote": tile_and_promote}
SEEDS = range(40)


@pytest.mark.parametrize(("kind", "name"), [*(("tensor", n) for n in ON_TENSORS), *(("memref", n) for n in ON_BUFFERS)])
def test_generic_ops_keep_their_values(kind, name):
    transform, outcomes = (ON_TENSORS if kind == "tensor" else ON_BUFFERS)[name], Counter()
    for rng in map(random.Random, SEEDS):
        text, shapes, _ = random_generic(rng, kind)
        outcomes[keeps_values(text, shapes, lambda m, rw, rng=rng: transform(last(m, linalg.Generic), rng, rw))] += 1
    assert outcomes[True] >= len(SEEDS) // 6


def single_op(op, *shapes, element="f64"):
    """A function that returns `op`, in which {0}, {1} and so on stand for the types of %0, %1 and so on."""
    types = [type_of(shape, element=element) for shape in shapes]
    arguments = ", ".join(f"%{number}: {type_}" for number, type_ in enumerate(types))
    body = f"%zero = arith.constant 0.5 : f64\n%r = {op.format(*types)}\nreturn %r : {types[-1]}"
    return f"func.func @main({arguments}) -> {types[-1]} {{\n{body}\n}}", shapes


_INTO = " ins(%0 : {0}) outs(%1 : {1}) -> {1}"
_PADDING = "tensor.pad %0 low[3, 0] high[2, 4] {{ ^bb0(%i: index, %j: index): tensor.yield %zero : f64 }} : {0} to {1}"
OTHER_OPS = [
    single_op("linalg.softmax dimension(1)" + _INTO, (5, 3), (5, 3)),
    single_op(_PADDING, (2, 3), (7, 7)),
    single_op("linalg.winograd_filter_transform fmr(F_2_3)" + _INTO, (3, 3, 3, 2), (4, 4, 2, 3)),
    single_op("linalg.winograd_input_transform fmr(F_2_3)" + _INTO, (1, 8, 6, 2), (4, 4, 3, 2, 1, 2)),
    single_op("linalg.winograd_output_transform fmr(F_2_3)" + _INTO, (4, 4, 3, 2, 1, 2), (1, 6, 4, 2)),
]


@pytest.mark.parametrize(("text", "shapes"), OTHER_OPS, ids=["softmax", "pad", "filter", "input", "output"])
def test_other_ops_keep_their_values_in_tiles(text, shapes):
    def transform(module, rw, rng):
        op = last(module, ir.Operation).previous
        model = Tiling.model_of(op)
        count = len(model.parallel_loops())
        assert transforms.tile(op, [0 if model.obstacle([n]) else rng.randint(1, 3) for n in range(count)], rw).loops

    for rng in map(random.Random, range(3)):
        assert keeps_values(text, shapes, lambda m, rw, rng=rng: transform(m, rw, rng), np.float64)


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("conv_2d_nhwc_hwcf", [(2, 7, 6, 2), (2, 3, 2, 3), (2, 3, 2, 3)]),
        ("conv_2d_nhwc_fhwc", [(1, 7, 6, 2), (3, 2, 3, 2), (1, 3, 2, 3)]),
        ("conv_2d_nchw_fchw", [(2, 2, 7, 6), (3, 2, 2, 3), (2, 3, 3, 2)]),
        ("conv_2d_ngchw_gfchw", [(1, 2, 2, 7, 6), (2, 3, 2, 2, 3), (1, 2, 3, 3, 2)]),
        ("depthwise_conv_2d_nhwc_hwc", [(1, 7, 6, 2), (2, 3, 2), (1, 3, 2, 2)]),
    ],
)
def test_convolutions_keep_their_values_as_tiled_products(name, shapes):
    steps = "{{strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<[1, 2]> : tensor<2xi64>}}"
    text, _ = single_op(f"linalg.{name} {steps} ins(%0, %1 : {{0}}, {{1}}) outs(%2 : {{2}}) -> {{2}}", *shapes)

    def transform(module, rw):
        product = transforms.img2col(last(module, linalg.Windowed), rw).product
        assert transforms.fuse_producers(transforms.tile(product, [2] * product.loop_count, rw), rw)

    assert keeps_values(text, shapes, transform, np.float64)
    assert keeps_values(text, shapes, vectorize_last, np.float64)


def vectorize_last(module, rw, sizes=()):
    transforms.vectorize(last(module, ir.Operation).previous, rw, sizes)
    assert not any(op.name.startswith("linalg.") or op.name == "tensor.pad" for op in module.walk())


_TILES = "outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, 4] into %1 : {0} -> {1}"


@pytest.mark.parametrize(
    ("program", "sizes"),
    [
        (single_op(_PADDING, (2, 3), (7, 7)), ()),
        (single_op(_PADDING, (2, 3), (7, 7)), (8, 7)),
        (single_op("linalg.pack %0 padding_value(%zero : f64) " + _TILES, (7, 5), (3, 2, 2, 4)), ()),
        (single_op("linalg.unpack %0 " + _TILES, (3, 2, 2, 4), (7, 5)), ()),
    ],
    ids=["pad", "masked pad", "pack", "unpack"],
)
def test_pads_and_packs_keep_their_values_on_vectors(program, sizes):
    assert keeps_values(*program, lambda module, rw: vectorize_last(module, rw, sizes), np.float64)


def test_a_slice_is_fused_through_reshapes():
    text = """func.func @main(%a: tensor<1x24xi64>, %out: tensor<2x3x4xi64>) -> tensor<2x3x4xi64> {
      %s = linalg.mul ins(%a, %a : tensor<1x24xi64>, tensor<1x24xi64>) outs(%a : tensor<1x24xi64>) -> tensor<1x24xi64>
      %f = tensor.collapse_shape %s [[0, 1]] : tensor<1x24xi64> into tensor<24xi64>
      %e = tensor.expand_shape %f [[0, 1, 2]] output_shape [2, 3, 4] : tensor<24xi64> into tensor<2x3x4xi64>
      %r = linalg.copy ins(%e : tensor<2x3x4xi64>) outs(%out : tensor<2x3x4xi64>) -> tensor<2x3x4xi64>
      return %r : tensor<2x3x4xi64>
    }"""
    for sizes, count in ([1, 2], 1), ([1, 1, 3], 1), ([2, 2], 0):

        def transform(module, rw, sizes=sizes, count=count):
            tiled = transforms.tile(last(module, linalg.Copy), sizes, rw)
            assert len(transforms.fuse_producers(tiled, rw, through_views=True)) == count

        assert keeps_values(text, [(1, 24), (2, 3, 4)], transform)


@pytest.mark.parametrize(("other", "is_hoisted"), [(4, True), (1, False)])
def test_transfers_are_hoisted_past_disjoint_ones_only(other, is_hoisted):
    text = """func.func @main(%m: memref<8xi64>) -> memref<8xi64> {
      %c0, %c1, %c3, %at, %pad = CONSTANTS
      scf.for %i = %c0 to %c3 step %c1 {
        %v = vector.transfer_read %m[%c0], %pad {in_bounds = [true]} : memref<8xi64>, vector<2xi64>
        %w = arith.addi %v, %v : vector<2xi64>
        vector.transfer_write %w, %m[%c0] {in_bounds = [true]} : vector<2xi64>, memref<8xi64>
        vector.transfer_write %v, %m[%at] {in_bounds = [true]} : vector<2xi64>, memref<8xi64>
      }
      return %m : memref<8xi64>
    }"""
    constants = [
        f"%{name} = arith.constant {n} : index" for name, n in (("c0", 0), ("c1", 1), ("c3", 3), ("at", other))
    ]
    text = text.replace(
        "%c0, %c1, %c3, %at, %pad = CONSTANTS", "\n".join([*constants, "%pad = arith.constant 0 : i64"])
    )

    def transform(module, rw):
        hoist_transfers(module, rw)
        assert bool(last(module, scf.For).results) == is_hoisted

    assert keeps_values(text, [(8,)], transform)
