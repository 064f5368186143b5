"""Calling a function with the values of another signature, from which its own was lowered."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import prod

from refold.checking.runs.accesses import Accesses
from refold.dialects import llvm
from refold.dialects.llvm.interpretation.address_space import AddressSpace
from refold.execution.faults import UnsupportedError
from refold.execution.interpreter import Interpreter
from refold.execution.memory import HEAP, Buffer, MemRef
from refold.execution.runtime_values import POISON, Array, RuntimeValue, positions
from refold.interfaces.symbols import Function
from refold.ir.builtin.shaped import (
    DYNAMIC,
    BaseMemRefType,
    MemRefType,
    ShapedType,
    VectorType,
    compatible_shapes,
    element_type,
)
from refold.ir.builtin.types import ComplexType, FunctionType, i64, index
from refold.ir.core.base import Type
from refold.semantics.meaning import bit_width
from refold.semantics.operators import signed


def is_alike(old: Type, new: Type) -> bool:
    """Whether a value of the one serves as a value of the other."""
    if isinstance(old, ShapedType) and isinstance(new, ShapedType):
        return type(old) is type(new) and compatible_shapes(old, new) and is_alike(old.element_type, new.element_type)
    if isinstance(old, ComplexType) and isinstance(new, llvm.StructType):
        return tuple(new.fields) == (old.element_type,) * 2
    return old is new or (
        old is element_type(old) and new is element_type(new) and 0 < bit_width(old) == bit_width(new)
    )


def _is_array(type_: Type) -> bool:
    return isinstance(type_, ShapedType) and not isinstance(type_, VectorType) and type_.has_rank


def _is_buffer_for(old: Type, new: Type) -> bool:
    return _is_array(old) and isinstance(new, MemRefType) and is_alike(MemRefType(old.shape, element_type(old)), new)  # type: ignore[attr-defined]


def _descriptor_fields(type_: Type) -> list[Type]:
    return [llvm.ptr, llvm.ptr, *[i64] * (1 + 2 * getattr(type_, "rank", 0))]


def _is_descriptor_for(old: Type, new: Type) -> bool:
    fields = getattr(new, "fields", ())
    return _is_array(old) and len(fields) in (3, 5) and list(fields[:3]) == _descriptor_fields(old)[:3]


class Convention:
    """Tensors may have become memrefs, results memrefs to fill, and memrefs descriptors. If not, ValueError."""

    def __init__(self, signature: FunctionType, function: Function) -> None:
        self.signature, self.function = signature, function
        taken, given = list(function.signature.inputs), list(function.signature.results)
        self._parameters: list[Type | None] = []  # None for a descriptor
        for type_ in signature.inputs:
            fields = _descriptor_fields(type_)
            is_whole = bool(taken) and (is_alike(type_, taken[0]) or _is_buffer_for(type_, taken[0]))
            if not is_whole and not (_is_array(type_) and taken[: len(fields)] == fields):
                raise ValueError(f"no argument stands for '{type_}'")
            self._parameters.append(taken[0] if is_whole else None)
            del taken[: 1 if is_whole else len(fields)]
        self.takes_descriptors = None in self._parameters
        self._is_packed = len(given) == 1 and len(signature.results) > 1 and isinstance(given[0], llvm.StructType)
        self._results = list(getattr(given[0], "fields", ())) if self._is_packed else given
        self._outputs = [type_ for type_ in taken if isinstance(type_, MemRefType) and type_.has_static_shape]
        self._is_output = [bool(taken) and _is_array(type_) for type_ in signature.results]
        returned, outputs = iter(self._results), iter(self._outputs)
        for type_, is_output in zip(signature.results, self._is_output, strict=True):
            new = next(outputs if is_output else returned, None)
            if new is None or not (
                is_alike(type_, new) or _is_buffer_for(type_, new) or _is_descriptor_for(type_, new)
            ):
                raise ValueError(f"no result stands for '{type_}'")
        if len(self._outputs) < len(taken) or next(returned, None) or next(outputs, None):
            raise ValueError("it has more arguments or results")

    def call(self, interpreter: Interpreter, arguments: Sequence[RuntimeValue]) -> list[RuntimeValue]:
        """Memrefs among the arguments hold what the function left in them. Those among the results become arrays."""
        memory = _ByteMemory(self.function, interpreter)
        passed: list[RuntimeValue] = []
        for value, type_, parameter in zip(arguments, self.signature.inputs, self._parameters, strict=True):
            if parameter is None:
                passed += memory.descriptor(value, type_)
            else:
                needs_buffer = isinstance(parameter, BaseMemRefType) and isinstance(value, Array)
                passed.append(MemRef.holding(parameter, value) if needs_buffer else value)  # type: ignore[arg-type]
        outputs = [MemRef.allocate(type_, type_.shape) for type_ in self._outputs]
        returned = interpreter.call(self.function, passed + outputs)
        memory.copy_back()
        if self._is_packed:
            returned = [POISON] * len(self._results) if returned[0] is POISON else list(returned[0].members)
        results: Iterator[tuple[RuntimeValue, Type]] = zip(returned, self._results, strict=True)
        filled: Iterator[tuple[RuntimeValue, Type]] = zip(outputs, self._outputs, strict=True)
        pairs = [next(filled if is_output else results) for is_output in self._is_output]
        return [
            memory.described(value, old) if _is_descriptor_for(old, new) else value
            for old, (value, new) in zip(self.signature.results, pairs, strict=True)
        ]


class _ByteMemory:
    """Buffers of elements, as lowered code has them."""

    def __init__(self, function: Function, interpreter: Interpreter) -> None:
        self.space = partial(AddressSpace.of, function, interpreter)
        self._placed: dict[Buffer, tuple[int, Type]] = {}
        self._written_back: list[Buffer] = []

    def descriptor(self, value: Array | MemRef, type_: Type) -> list[int]:
        space, element = self.space(), _lowered(element_type(type_))
        view = value if isinstance(value, MemRef) else MemRef(Buffer(value.elements), value.shape)
        if view.buffer not in self._placed:
            start, _, bytes_ = space.allocate(len(view.buffer.cells) * space.size(element), HEAP)
            self._placed[view.buffer] = start, element
            self._written_back += [view.buffer] * isinstance(value, MemRef)
            for number, cell in enumerate(view.buffer.cells):
                space.store(start + number * space.size(element), element, cell)
            if isinstance(bytes_.watcher, Accesses) and isinstance(value, MemRef):
                bytes_.watcher.give([MemRef(bytes_, [len(bytes_.cells)])])
        start = self._placed[view.buffer][0]
        layout = type_.strides_and_offset() if isinstance(type_, MemRefType) else None
        offset = view.offset if layout is None or layout[1] == DYNAMIC else layout[1]  # lowered code knows a static one
        aligned = start + (view.offset - offset) * space.size(element)
        return [start, aligned, *(number % (1 << 64) for number in (offset, *view.shape, *view.strides))]

    def copy_back(self) -> None:
        for buffer in self._written_back:
            space, (start, element) = self.space(), self._placed[buffer]
            allocation = space.containing(start)
            buffer.is_live = allocation is not None and allocation.buffer.is_live
            places = range(len(buffer.cells) if buffer.is_live else 0)
            buffer.cells = [space.load(start + number * space.size(element), element) for number in places]

    def described(self, descriptor: RuntimeValue, type_: Type) -> RuntimeValue:
        if descriptor is POISON:
            return POISON
        space, element = self.space(), _lowered(element_type(type_))
        _, start, offset, *lists = descriptor.members
        sizes, strides = [[signed(n, 64) for n in part.members] for part in lists] or ((), ())
        space.interpreter.spend(prod(sizes))
        for buffer in self._written_back:
            address, held = self._placed[buffer]
            if held is element and address <= start < address + len(buffer.cells) * space.size(element):
                return MemRef(buffer, sizes, strides, signed(offset, 64) + (start - address) // space.size(element))
        places = [signed(offset, 64) + sum(map(int.__mul__, indices, strides)) for indices in positions(sizes)]
        return Array(sizes, [space.load(start + place * space.size(element), element) for place in places])


def _lowered(element: Type) -> Type:
    if isinstance(element, ShapedType) and element.rank != 1:
        raise UnsupportedError(f"a descriptor of elements of type '{element}'")
    if isinstance(element, ComplexType):
        return llvm.StructType((element.element_type,) * 2)
    return i64 if element is index else element
