"""Runs functions on runtime values; `runtime_values` says what those are.

    interpreter = Interpreter(max_steps=10_000)
    results = interpreter.call(function_op, [5, POISON, Array([2], [1, 2]), MemRef.holding(type_, contents)])

A call raises one of the errors in `faults`, or returns a list. `refinement.refines(after, before, type_)` compares
two values, and `refinement.snapshot` copies a memref's contents. Blocks are prepared when they first run, so make a
new interpreter once the IR has changed; `reset` is enough between runs of the same IR.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Final, final

from mypy_extensions import mypyc_attr

from refold.execution.faults import ExecutionError, LimitReachedError, UndefinedBehaviorError, UnsupportedError
from refold.execution.handlers import find_library_function, handler_of
from refold.execution.lifting import run_on_arrays, run_on_scalars
from refold.execution.memory import Buffer, MemRef
from refold.execution.runtime_values import (
    POISON,
    Array,
    RuntimeValue,
    from_attribute,
    in_bulk,
    poison_of,
    static_shape,
)
from refold.interfaces.control_flow import Branch
from refold.interfaces.symbols import Call, Function
from refold.ir.builtin.attributes import SymbolRefAttr
from refold.ir.builtin.shaped import BaseMemRefType, ShapedType
from refold.ir.builtin.types import IndexType
from refold.ir.core.base import Type
from refold.ir.core.operation import Block, Operation, Region
from refold.ir.core.values import Value
from refold.ir.queries.constants import value_of_constant
from refold.ir.queries.symbols import SymbolTables, symbol_name
from refold.semantics.meaning import bit_width, program_of
from refold.semantics.operators import signed
from refold.semantics.program import Program

if TYPE_CHECKING:
    from refold.execution.bulk.values import Bulk

Fallback = Callable[[Operation, list[RuntimeValue]], Sequence[RuntimeValue] | None]

_ELEMENTS_PER_STEP: Final = 4

_SCALAR: Final = 0
_CONSTANT: Final = 1
_ELEMENTWISE: Final = 2
_HANDLED: Final = 3
_BRANCH: Final = 4
_EXIT: Final = 5


@final
class Step:
    """An op, with all that can be known of it before it runs."""

    def __init__(self, op: Operation) -> None:
        definition = op.definition
        self.op = op
        self.operands = op.operands
        self.results = list(op.results)
        self.kind = _HANDLED
        self.program: Program | None = None
        self.constant: RuntimeValue = None
        self.passed: list[list[Value]] = []
        handler = handler_of(op)
        self.handler: Callable[..., Any] = _unsupported if handler is None else handler
        if op.successors:
            if isinstance(op, Branch):
                self.kind = _BRANCH
                self.passed = [list(op.successor_operands(index)) for index in range(len(op.successors))]
            if self.kind != _BRANCH or handler is None:
                self.handler = _unknown_branch
        elif handler is not None:
            pass
        elif definition.is_constant:
            self.kind = _CONSTANT
        elif definition.is_terminator and definition.is_registered:
            self.kind = _EXIT
        elif isinstance(op, Call):
            self.handler = call_from
        elif definition.semantics_hook is not None:
            self._use_semantics()

    @property
    def leaves_block(self) -> bool:
        return self.kind >= _BRANCH

    def _use_semantics(self) -> None:
        kind = _SCALAR
        for value in self.operands + self.results:
            if isinstance(value.type, BaseMemRefType):
                return
            if isinstance(value.type, ShapedType):
                kind = _ELEMENTWISE
        self.program = program_of(self.op)
        if self.program is not None:
            self.kind = kind


def _unsupported(op: Operation, frame: Frame) -> list[RuntimeValue]:
    fallback = frame.interpreter.on_unsupported
    results = None if fallback is None else fallback(op, frame.all(op.operands))
    if results is None:
        raise UnsupportedError("the interpreter does not know what it does")
    return list(results)


def _unknown_branch(op: Operation, frame: Frame) -> int:
    raise UnsupportedError("the interpreter does not know where it goes")


def call_from(op: Any, frame: Frame) -> list[RuntimeValue]:
    """The handler of every `Call`."""
    target = op.call_target
    callee = frame.symbol(op, target) if isinstance(target, SymbolRefAttr) else frame.defined(target)
    return frame.interpreter.invoke(callee, frame.all(op.call_arguments), op)


@mypyc_attr(allow_interpreted_subclasses=True)
class Interpreter:
    """A step is one op; one that handles many elements counts for more.

    `on_unsupported(op, operands)` is asked for the results of an op whose meaning is not known, and
    `on_external_call(declaration, arguments)` for those of a function without a body. Either may return None to
    decline. After a run, `output` has the text that it printed, `globals` the value of each global op that it used, and
    `made_arbitrary_choice` says whether it picked one of several allowed values, as for a frozen poison.
    """

    def __init__(
        self,
        *,
        max_steps: int = 10_000_000,
        max_call_depth: int = 100,
        vscale: int = 1,
        on_unsupported: Fallback | None = None,
        on_external_call: Fallback | None = None,
    ) -> None:
        self.max_steps = max_steps
        self.max_call_depth = max_call_depth
        self.vscale = vscale
        self.lanes_per_step = _ELEMENTS_PER_STEP  # so that a run takes like many steps before and after a lowering
        self.on_unsupported = on_unsupported
        self.on_external_call = on_external_call
        self.symbols = SymbolTables()
        self.prepared: dict[Block, list[Step]] = {}
        self.prepared_alone: dict[Operation, Step] = {}
        self.steps = 0
        self.call_depth = 0
        self.output: list[str] = []
        self.write: Callable[[str], object] = self.output.append
        self.globals: dict[Operation, RuntimeValue] = {}
        self.state: dict[object, Any] = {}  # what dialects keep, under keys of their own
        self.made_arbitrary_choice = False

    def reset(self) -> None:
        """Forget all that earlier calls did."""
        self.output.clear()
        self.globals = {}
        self.state = {}
        self.made_arbitrary_choice = False

    def call(self, function: Operation, arguments: Sequence[RuntimeValue]) -> list[RuntimeValue]:
        """Run an op that has the body of a function. Each call may take `max_steps`."""
        self.steps = self.call_depth = 0
        try:
            return self.invoke(function, list(arguments), None)
        except RecursionError:
            error: ExecutionError = LimitReachedError("calls and regions are nested too deeply")
        except ExecutionError as raised:
            error = raised
        error.happened_at(function)
        raise error.with_traceback(None)

    def new_frame(self) -> Frame:
        return Frame(self)

    @final
    def steps_of(self, block: Block) -> list[Step]:
        steps = self.prepared.get(block)
        if steps is None:
            steps = self.prepared[block] = [Step(op) for op in block.ops]
        return steps

    def invoke(self, function: Operation, arguments: list[RuntimeValue], call: Operation | None) -> list[RuntimeValue]:
        """A call within a run."""
        if not function.regions or function.regions[0].is_empty:
            return self._call_external(function, arguments)
        if self.call_depth >= self.max_call_depth:
            raise LimitReachedError(f"more than {self.max_call_depth} nested calls")
        frame = self.new_frame()
        self.call_depth += 1
        try:
            results = frame.run(function.regions[0], arguments)
        except ExecutionError as error:
            if call is not None:
                error.left_through(call, symbol_name(function) or "")
            raise
        finally:
            self.call_depth -= 1
        frame.release_stack(0)
        _check_return(frame.terminator, function)
        return results

    def _call_external(self, function: Operation, arguments: list[RuntimeValue]) -> list[RuntimeValue]:
        results = None if self.on_external_call is None else self.on_external_call(function, arguments)
        if results is not None:
            return list(results)
        name = symbol_name(function) or ""
        stand_in = find_library_function(function, name) if isinstance(function, Function) else None
        if stand_in is None:
            raise UnsupportedError(f"@{name} has no body")
        return list(stand_in(function, self, arguments))

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self.max_steps:
            raise LimitReachedError(f"more than {self.max_steps} steps")

    def spend_on_elements(self, count: int) -> None:
        self.spend(count // _ELEMENTS_PER_STEP)

    def spend_on_lanes(self, count: int) -> None:
        """For elements that NumPy handles."""
        self.spend(1 + count // self.lanes_per_step)


@mypyc_attr(allow_interpreted_subclasses=True)
class Frame:
    """The values of one call, and its `stack`: the buffers that end with it."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.interpreter = interpreter
        self.values: dict[Value, RuntimeValue] = {}
        self.stack: list[Buffer] = []
        self.terminator: Operation | None = None  # the one that left the last region

    def __getitem__(self, value: Value) -> Any:
        return self.values[value]

    def all(self, values: Iterable[Value]) -> list[RuntimeValue]:
        return [self.values[value] for value in values]

    def defined(self, value: Value) -> Any:
        """For an operand that must not be poison."""
        found = self[value]
        if found is POISON:
            raise UndefinedBehaviorError(f"it depends on a poison value of type '{value.type}'")
        return found

    def integer(self, value: Value | int) -> int:
        """The signed value of an operand that must not be poison. A Python integer stands for itself."""
        if isinstance(value, int):
            return value
        bits: int = self.defined(value)
        return signed(bits, getattr(value.type, "width", IndexType.width))

    def integers(self, values: Iterable[Value | int]) -> list[int]:
        return [self.integer(value) for value in values]

    def array(self, value: Value) -> Array:
        found = self[value]
        if not isinstance(found, Array):
            raise UndefinedBehaviorError(f"it depends on the sizes of a poison value of type '{value.type}'")
        return found

    def bulk(self, value: Value) -> Bulk:
        """As a `Bulk`: the elements of a tensor or a vector, those that a memref has now, or a scalar."""
        type_ = value.type
        if not isinstance(type_, ShapedType):
            return in_bulk(self.values[value], type_)
        if not isinstance(type_, BaseMemRefType):
            return in_bulk(self.array(value), type_.element_type)
        contents = self.memref(value).contents()
        self.interpreter.spend_on_elements(len(contents.elements))
        return in_bulk(contents, type_.element_type)

    def memref(self, value: Value) -> MemRef:
        found: MemRef = self.defined(value)
        return found

    def shape(self, type_: ShapedType) -> tuple[int, ...]:
        """That of a vector, or of any other type whose sizes are static."""
        return static_shape(type_, self.interpreter.vscale)

    def symbol(self, user: Operation, reference: SymbolRefAttr | str) -> Any:
        found = self.interpreter.symbols.lookup(user, reference)
        if found is None:
            raise UnsupportedError(f"the symbol {reference} is not in reach")
        return found

    def release_stack(self, depth: int) -> None:
        while len(self.stack) > depth:
            self.stack.pop().release()

    def run(self, region: Region, arguments: Sequence[RuntimeValue] = ()) -> list[RuntimeValue]:
        """Run a region of this function, and give the operands of the terminator that leaves it."""
        interpreter, values = self.interpreter, self.values
        block: Block | None = region.entry
        while block is not None:
            steps = interpreter.steps_of(block)
            if len(arguments) != len(block.arguments):
                raise UndefinedBehaviorError(f"{len(arguments)} values are passed for {len(block.arguments)}")
            for index, argument in enumerate(block.arguments):
                values[argument] = arguments[index]
            interpreter.spend(len(steps) or 1)
            block = None
            for step in steps:
                try:
                    kind, program = step.kind, step.program
                    if kind == _SCALAR and program is not None:
                        results = run_on_scalars(program, [values[operand] for operand in step.operands])
                        for index, result in enumerate(step.results):
                            values[result] = results[index]
                    elif kind == _CONSTANT and step.constant is not None:
                        values[step.results[0]] = step.constant
                    elif kind == _EXIT:
                        self.terminator = step.op
                        return [values[operand] for operand in step.operands]
                    elif kind == _BRANCH:
                        taken: int = step.handler(step.op, self)
                        block, arguments = step.op.successors[taken], self.all(step.passed[taken])
                    else:
                        self.run_step(step)
                except KeyError as missing:
                    if not missing.args or not isinstance(missing.args[0], Value):
                        raise
                    unordered = UnsupportedError("an operand has not been computed")
                    unordered.happened_at(step.op)
                    raise unordered from None
                except ExecutionError as error:
                    error.happened_at(step.op)
                    raise
            if block is None and steps and not steps[-1].op.definition.is_registered:
                raise UnsupportedError(f"the interpreter does not know where '{steps[-1].op.name}' goes")
        return []

    def run_op(self, op: Operation) -> None:
        """Run one op that is no terminator, and keep its results."""
        step = self.interpreter.prepared_alone.get(op)
        if step is None:
            step = self.interpreter.prepared_alone[op] = Step(op)
        if step.constant is None:
            self.run_step(step)
        else:
            self.values[step.results[0]] = step.constant

    @final
    def run_step(self, step: Step) -> None:
        op = step.op
        if step.kind == _CONSTANT:
            step.constant = from_attribute(value_of_constant(op), step.results[0].type, self.interpreter.vscale)
            returned = step.constant
        elif step.program is not None:
            returned = run_on_arrays(op, step.program, self.all(step.operands))
        else:
            returned = step.handler(op, self)
        results = [] if returned is None else list(returned) if isinstance(returned, (list, tuple)) else [returned]
        if len(results) != len(step.results):
            raise op.error(f"is interpreted with {len(results)} results, but has {len(step.results)}")
        for index, result in enumerate(results):
            value = step.results[index]
            filled = poison_of(value.type, self.interpreter.vscale) if result is POISON else result
            if isinstance(filled, Array):
                if filled.bulk is None:
                    self.interpreter.spend_on_elements(len(filled.elements))
                else:
                    self.interpreter.spend_on_lanes(filled.bulk.size)
                _check_shape(filled, value)
            self.values[value] = filled


def _check_shape(array: Array, value: Value) -> None:
    """A tensor may not contradict its type, as after a wrong cast."""
    type_ = value.type
    if not isinstance(type_, ShapedType) or not type_.has_rank or array.shape == type_.shape:
        return
    if getattr(type_, "is_scalable", False):
        return
    if len(array.shape) != type_.rank or any(0 <= size != array.shape[dim] for dim, size in enumerate(type_.shape)):
        raise UndefinedBehaviorError(f"the sizes {list(array.shape)} do not fit the type '{type_}'")


def _check_return(terminator: Operation | None, function: Operation) -> None:
    """No verifier compares the signature with a terminator of another dialect, as a partial conversion leaves."""
    if terminator is None or terminator.definition.dialect is function.definition.dialect:
        return
    stated = function.signature.results if isinstance(function, Function) else terminator.operand_types
    if [_representation(type_) for type_ in terminator.operand_types] != [_representation(type_) for type_ in stated]:
        raise UnsupportedError(f"'{terminator.name}' returns other types than the function has")


def _representation(type_: Type) -> object:
    return type_ if isinstance(type_, ShapedType) or bit_width(type_) < 0 else bit_width(type_)
