"""Reading the names and syntax of 2020 and 2021. The parser turns here only when today's syntax has failed."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from refold.ir.attributes import ArrayAttr, IntegerAttr, StringAttr, SymbolRefAttr
from refold.ir.base import Attribute, Type
from refold.ir.core import Block, Operation
from refold.ir.definition import OpDefinition, find_definition
from refold.ir.dense import DenseArrayAttr, DenseElementsAttr
from refold.ir.diagnostics import DiagnosticError, emit
from refold.ir.fields import sizes_attribute
from refold.ir.interfaces import Function
from refold.ir.shaped import DYNAMIC, RankedTensorType, StridedLayoutAttr, TensorType, VectorType, element_type
from refold.ir.types import i64, index
from refold.ir.values import Value
from refold.text.attribute_parser import AttributeParser
from refold.text.parser import Parser

# The ops of the former standard dialect, by where they are now. `old=new` marks one whose name has changed too.
_STANDARD = {
    "arith": """addf addi and=andi bitcast ceildivi_signed=ceildivsi cmpf cmpi constant divf divi_signed=divsi
        divi_unsigned=divui divis=divsi diviu=divui floordivi_signed=floordivsi fpext=extf fptosi fptoui fptrunc=truncf
        index_cast maxf=maximumf maxsi maxui minf=minimumf minsi minui mulf muli negf or=ori remf remi_signed=remsi
        remi_unsigned=remui remis=remsi remiu=remui select sexti=extsi shift_left=shli shift_right_signed=shrsi
        shift_right_unsigned=shrui sitofp subf subi trunci uitofp xor=xori zexti=extui""",
    "cf": "assert br cond_br switch",
    "func": "call call_indirect func return",
    "math": """absf atan atan2 ceilf=ceil copysign cos exp exp2 expm1 floorf=floor fmaf=fma log log10 log1p log2 powf
        rsqrt sin sqrt tanh""",
    "memref": """alloc alloca assume_alignment atomic_rmw atomic_yield dealloc dim dma_start dma_wait
        generic_atomic_rmw get_global_memref=get_global global_memref=global load memref_cast=cast
        memref_reinterpret_cast=reinterpret_cast memref_reshape=reshape prefetch rank store subview transpose view""",
    "tensor": """dynamic_tensor_from_elements=generate extract_element=extract splat subtensor=extract_slice
        subtensor_insert=insert_slice tensor_cast=cast tensor_from_elements=from_elements yield""",
}
_RENAMED = {
    f"std.{entry.partition('=')[0]}": f"{dialect}.{entry.rpartition('=')[2]}"
    for dialect, entries in _STANDARD.items()
    for entry in entries.split()
} | {
    "arith.maxf": "arith.maximumf",
    "arith.minf": "arith.minimumf",
    "builtin.func": "func.func",
    "math.abs": "math.absf",
    "shape.join": "shape.meet",
    "std.module": "builtin.module",
    **{f"loop.{name}": f"scf.{name}" for name in ("for", "if", "parallel", "yield")},
}

# The shape ops that once had no list of types, by the type of their result then.
_UNTYPED = {
    "shape": "any broadcast concat const_shape from_extent_tensor from_extents meet shape_of",
    "size": "add get_extent mul num_elements rank",
    "witness": "cstr_broadcastable cstr_eq",
    "": "shape_eq size_to_index to_extent_tensor",
}
_SHAPE_RESULTS = {f"shape.{name}": result for result, names in _UNTYPED.items() for name in names.split()}

# What stood for `?` in the lists of views and slices.
_DYNAMIC_MARKERS = {"static_offsets": DYNAMIC, "static_sizes": -1, "static_strides": DYNAMIC}
_LONGEST_LIST = 1 << 16


def _warn(p: AttributeParser, position: int, old: str, new: str) -> None:
    if not p.scratch.get(__name__):
        p.scratch[__name__] = True
        emit("warning", p.location(position), f"{old} is an old spelling of {new}; later ones are not reported")


def _definition(name: str) -> OpDefinition:
    definition = find_definition(name)
    assert definition is not None, name
    return definition


def _todays_name(written: str) -> str | None:
    return _RENAMED.get(written if "." in written else f"std.{written}")


# Custom forms


def read_op(p: Parser, block: Block, written: str, start: int, failure: DiagnosticError) -> Operation:
    """The op whose name is `written` at `start`, in an old syntax. Raises `failure` if it has none."""
    name = _todays_name(written) or written
    # In a function these bare names are today's too, and the error is about today's syntax.
    is_current = find_definition(p.qualified(written)) is not None
    if name not in _SHAPE_RESULTS and (name == written or (is_current and written != "constant")):
        raise failure
    p.resume(start)
    location = p.location()
    if name == written:
        try:
            op = _untyped_shape_op(p, block, name)
        except DiagnosticError:
            raise failure from None
        _warn(p, start, f"'{name}' without all of its types", "that op")
    else:
        _warn(p, start, f"'{written}'", f"'{name}'")
        op = _READERS.get(name, _as_today)(p, block, name)
    return _modernized(op.at(location))


def _as_today(p: Parser, block: Block, name: str) -> Operation:
    return p.op_of(_definition(name))


def _constant(p: Parser, block: Block, name: str) -> Operation:
    start = p.start
    p.advance()
    p.attr_dict()
    is_function = p.at_symbol()
    p.resume(start)
    return p.op_of(_definition("func.constant" if is_function else name))


def _query(p: Parser, block: Block, name: str) -> Operation:
    """`rank` and `dim` took tensors too, and at first the dimension was a literal."""
    location = p.location()
    p.advance()
    source, operands = p.operand(), []
    if name == "memref.dim":
        p.expect(",")
        if p.at_operand():
            operands.append(p.resolve(p.operand(), index))
        else:
            number = _definition("arith.constant").create(result_types=[index], location=location)
            block.append(number.set_attributes({"value": IntegerAttr(p.int64(), index)}))
            operands.append(number.results[0])
    attributes = p.attr_dict()
    return _definition(name).create([p.resolve(source, p.colon_type()), *operands], [index]).set_attributes(attributes)


def _splat(p: Parser, block: Block, name: str) -> Operation:
    p.advance()
    source, attributes, type_ = p.operand(), p.attr_dict(), p.colon_type()
    return _definition(name).create([p.resolve(source, element_type(type_))], [type_]).set_attributes(attributes)


def _untyped_shape_op(p: Parser, block: Block, name: str) -> Operation:
    """The operands have the types that they were defined with. The text gives some types, or none."""
    p.advance()
    references = [p.operand()] if p.at_operand() else []
    attributes: dict[str, Attribute] = {}
    while p.accept(","):
        if name == "shape.meet" and p.accept("error"):
            p.expect("=")
            attributes["error"] = StringAttr(p.string())
        else:
            references.append(p.operand())
    attributes |= p.attr_dict()
    extents = p.delimited("[", p.int64) if name == "shape.const_shape" else None
    if extents is not None:
        attributes["shape"] = DenseElementsAttr.from_bits(RankedTensorType((len(extents),), index), extents)
    listed, results = p.types() if p.accept(":") else [], p.arrow_types()
    if name == "shape.to_extent_tensor" and not results:
        listed, results = [], listed
    operands: list[Value] = []
    for number, reference in enumerate(references):
        known = listed[number] if number < len(listed) else p.known_type(reference)
        operands.append(p.resolve(reference, known or _shape_type("shape")))
    definition = _definition(name)
    usual = _shape_type(_SHAPE_RESULTS[name]) if _SHAPE_RESULTS[name] else definition.result_fields[0].fixed_type
    if len(listed) > len(references) or (usual is None and not results):
        raise p.error("the types do not fit the op")
    return definition.create(operands, results or ([usual] if usual else [])).set_attributes(attributes)


def _shape_type(mnemonic: str) -> Type:
    dialect = _definition("shape.rank").dialect
    assert dialect is not None
    type_: Type = dialect.types[mnemonic]()
    return type_


_READERS: dict[str, Callable[[Parser, Block, str], Operation]] = {
    "arith.constant": _constant,
    "memref.dim": _query,
    "memref.rank": _query,
    "shape.meet": _untyped_shape_op,
    "tensor.splat": _splat,
}


# Generic forms


def is_old_generic(name: str) -> bool:
    """Other bare names in quotes are unregistered ops."""
    return name in _RENAMED or name in ("func", "module")


def upgrade_generic(p: Parser, op: Operation, start: int) -> Operation:
    """Today's op for one whose name `is_old_generic`, or a registered one that has `operand_segment_sizes`."""
    name = op.name if op.definition.is_registered else _todays_name(op.name)
    assert name is not None
    old, new = (op.name, name) if op.name != name else ("operand_segment_sizes", "operandSegmentSizes")
    _warn(p, start, f"'{old}'", f"'{new}'")
    attributes = op.all_attributes()
    if name == "func.func" and "type" in attributes:
        attributes["function_type"] = attributes.pop("type")
    if sizes := _integers(attributes.pop("operand_segment_sizes", None)):
        attributes["operandSegmentSizes"] = sizes_attribute(sizes)
    if name == "cf.switch" and sizes:
        starts = _integers(attributes.pop("case_operand_offsets", None)) or [0] * (len(op.successors) - 1)
        attributes["case_operand_segments"] = sizes_attribute([b - a for a, b in pairwise([*starts, sizes[-1]])])
    for key, dynamic in _DYNAMIC_MARKERS.items():
        if isinstance(attributes.get(key), ArrayAttr) and (numbers := _integers(attributes[key])) is not None:
            attributes[key] = DenseArrayAttr(i64, tuple(DYNAMIC if n == dynamic else n for n in numbers))
    return _modernized(_renamed(op, name, attributes))


def _integers(attribute: Attribute | None) -> list[int] | None:
    """A short list, in any of the ways that such were stored."""
    if isinstance(attribute, DenseElementsAttr) and attribute.type.element_count <= _LONGEST_LIST:
        items: Sequence[Attribute] = attribute.elements()
    elif isinstance(attribute, DenseArrayAttr):
        items = attribute.elements()
    elif isinstance(attribute, ArrayAttr):
        items = attribute.elements
    else:
        return None
    numbers = [item.value for item in items if isinstance(item, IntegerAttr)]
    return numbers if len(numbers) == len(items) else None


def _renamed(op: Operation, name: str, attributes: Mapping[str, Attribute]) -> Operation:
    regions = [region.take_blocks() for region in op.regions]
    renamed = _definition(name).create(op.operands, op.result_types, regions, op.successors, op.location)
    return renamed.set_attributes(attributes)


def _modernized(op: Operation) -> Operation:
    """Some ops have since been split by the kind of their operand, and declarations have become private."""
    source = op.operand_types[0] if op.uses else None
    if op.name in ("memref.dim", "memref.rank") and isinstance(source, TensorType):
        return _renamed(op, op.name.replace("memref", "tensor"), op.all_attributes())
    if op.name == "tensor.splat" and op.results and isinstance(op.results[0].type, VectorType):
        return _renamed(op, "vector.broadcast", op.all_attributes())
    if op.name == "arith.constant" and isinstance(op.attribute("value"), SymbolRefAttr):
        return _renamed(op, "func.constant", op.all_attributes())
    if isinstance(op, Function) and op.regions and op.is_declaration and op.attribute("sym_visibility") is None:
        op.set_attribute("sym_visibility", StringAttr("private"))
    return op


# Types


def read_strides(p: AttributeParser) -> StridedLayoutAttr:
    """`offset: 0, strides: [?, 1]` in a memref type."""

    def entry() -> int:
        return DYNAMIC if p.accept("?") else p.int64()

    _warn(p, p.start, "'offset: ..., strides: [...]'", "'strided<[...], offset: ...>'")
    p.expect("offset")
    p.expect(":")
    offset = entry()
    for token in (",", "strides", ":"):
        p.expect(token)
    return StridedLayoutAttr(tuple(p.delimited("[", entry)), offset)


def skip_type_keyword(p: AttributeParser) -> None:
    """`!name = type i32`."""
    _warn(p, p.start, "'= type'", "'='")
    p.advance()
