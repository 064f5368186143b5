"""What kernels run on: threads that outlive a call, a clock for each launch, and memory that is kept between calls."""

import ctypes
import os
import threading
import time
import weakref
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import refold.extend as ir
from refold.dialects import llvm
from refold.targets import runtime
from refold.targets.machine import Host

ALIGNMENT = 64

_PARTS_PER_THREAD = 4  # so that a thread that is held up does not hold up the rest
_STATE = "refold.state"

# A module's state has two words for each launch (calls, nanoseconds) and each arena (its address, unless it is in
# use), after two that start with the address of its pool. A worker takes parts only while the pool is open, and the
# caller takes them too, so it never waits for a thread that is asleep, or is gone after a fork.
_SOURCE = """
%pool = type {{ i64, i64, i64, i64, i64, i64, i64, i64, i64, ptr, ptr }}
declare i32 @clock_gettime(i32, ptr)
declare i32 @sched_yield()
declare i64 @read(i32, ptr, i64)
declare i64 @write(i32, ptr, i64)
declare ptr @aligned_alloc(i64, i64)
declare void @free(ptr)

define internal i64 @now() {{
  %time = alloca [2 x i64]
  call i32 @clock_gettime(i32 {clock}, ptr %time)
  %fraction = getelementptr i64, ptr %time, i64 1
  %seconds = load i64, ptr %time
  %nanoseconds = load i64, ptr %fraction
  %whole = mul i64 %seconds, 1000000000
  %now = add i64 %whole, %nanoseconds
  ret i64 %now
}}

define internal void @take_parts(ptr %pool) {{
{fields}
  %function = load ptr, ptr %kernel
  %operands = load ptr, ptr %table
  %count = load i64, ptr %parts
  br label %take
take:
  %part = atomicrmw add ptr %next, i64 1 seq_cst
  %is_left = icmp ult i64 %part, %count
  br i1 %is_left, label %run, label %done
run:
  call void %function(ptr %operands, i64 %part, i64 %count)
  br label %take
done:
  ret void
}}

define void @work(ptr %pool) {{
{fields}
  %byte = alloca i8
  %pipe = load i32, ptr %wake_from
  br label %idle
idle:
  %seen = load atomic i64, ptr %jobs seq_cst, align 8
  atomicrmw add ptr %inside, i64 1 seq_cst
  %is_open = load atomic i64, ptr %open seq_cst, align 8
  %may_join = icmp ne i64 %is_open, 0
  br i1 %may_join, label %join, label %leave
join:
  call void @take_parts(ptr %pool)
  br label %leave
leave:
  atomicrmw sub ptr %inside, i64 1 seq_cst
  %since = call i64 @now()
  br label %watch
watch:
  %latest = load atomic i64, ptr %jobs seq_cst, align 8
  %is_new = icmp ne i64 %latest, %seen
  br i1 %is_new, label %idle, label %wait
wait:
  %time = call i64 @now()
  %waited = sub i64 %time, %since
  %is_tired = icmp ugt i64 %waited, {patience}
  br i1 %is_tired, label %sleep, label %watch
sleep:
  atomicrmw add ptr %sleepers, i64 1 seq_cst
  call i64 @read(i32 %pipe, ptr %byte, i64 1)
  br label %idle
}}

define internal i1 @share(ptr %pool, ptr %function, ptr %operands) {{
{fields}
  %byte = alloca i8
  store i8 0, ptr %byte
  %was_busy = atomicrmw xchg ptr %busy, i64 1 seq_cst
  %is_free = icmp eq i64 %was_busy, 0
  br i1 %is_free, label %start, label %refuse
refuse:
  ret i1 false
start:
  store ptr %function, ptr %kernel
  store ptr %operands, ptr %table
  store atomic i64 0, ptr %next seq_cst, align 8
  store atomic i64 1, ptr %open seq_cst, align 8
  atomicrmw add ptr %jobs, i64 1 seq_cst
  %asleep = atomicrmw xchg ptr %sleepers, i64 0 seq_cst
  %pipe = load i32, ptr %wake_to
  br label %count
count:
  %woken = phi i64 [0, %start], [%more, %wake]
  %is_done = icmp eq i64 %woken, %asleep
  br i1 %is_done, label %help, label %wake
wake:
  call i64 @write(i32 %pipe, ptr %byte, i64 1)
  %more = add i64 %woken, 1
  br label %count
help:
  call void @take_parts(ptr %pool)
  store atomic i64 0, ptr %open seq_cst, align 8
  br label %drain
drain:
  %working = load atomic i64, ptr %inside seq_cst, align 8
  %is_empty = icmp eq i64 %working, 0
  br i1 %is_empty, label %done, label %yield
yield:
  call i32 @sched_yield()
  br label %drain
done:
  store atomic i64 0, ptr %busy seq_cst, align 8
  ret i1 true
}}

define void @refold.launch(ptr %state, ptr %counts, ptr %kernel, ptr %table, i64 %is_parallel) {{
  %start = call i64 @now()
  %pool = load ptr, ptr %state
  %has_pool = icmp ne ptr %pool, null
  %is_wanted = icmp ne i64 %is_parallel, 0
  %may_share = and i1 %has_pool, %is_wanted
  br i1 %may_share, label %share, label %alone
share:
  %is_shared = call i1 @share(ptr %pool, ptr %kernel, ptr %table)
  br i1 %is_shared, label %done, label %alone
alone:
  call void %kernel(ptr %table, i64 0, i64 1)
  br label %done
done:
  %end = call i64 @now()
  %taken = sub i64 %end, %start
  %total = getelementptr i64, ptr %counts, i64 1
  atomicrmw add ptr %counts, i64 1 monotonic
  atomicrmw add ptr %total, i64 %taken monotonic
  ret void
}}

define ptr @refold.borrow(ptr %place, i64 %size) {{
  %kept = atomicrmw xchg ptr %place, ptr null seq_cst
  %is_missing = icmp eq ptr %kept, null
  br i1 %is_missing, label %allocate, label %reuse
allocate:
  %new = call ptr @aligned_alloc(i64 {alignment}, i64 %size)
  ret ptr %new
reuse:
  ret ptr %kept
}}

define void @refold.give_back(ptr %place, ptr %memory) {{
  %other = atomicrmw xchg ptr %place, ptr %memory seq_cst
  call void @free(ptr %other)
  ret void
}}
"""
_FIELDS = "parts", "wake_from", "wake_to", "busy", "open", "jobs", "next", "inside", "sleepers", "kernel", "table"
_FUNCTIONS = {
    "refold.launch": llvm.FunctionType(llvm.void, (llvm.ptr, llvm.ptr, llvm.ptr, llvm.ptr, ir.i64)),
    "refold.borrow": llvm.FunctionType(llvm.ptr, (llvm.ptr, ir.i64)),
    "refold.give_back": llvm.FunctionType(llvm.void, (llvm.ptr, llvm.ptr)),
}


@cache
def _library() -> Any:
    fields = "\n".join(f"  %{name} = getelementptr %pool, ptr %pool, i32 0, i32 {n}" for n, name in enumerate(_FIELDS))
    text = _SOURCE.format(fields=fields, clock=time.CLOCK_MONOTONIC, patience=500_000, alignment=ALIGNMENT)
    return Host(0).load(text, {}, ["work", *_FUNCTIONS])


@cache
def _pool(threads: int) -> NDArray[np.int64]:
    """All modules with this many threads share it. While one call has it, another runs on its own thread."""
    pool = np.zeros(len(_FIELDS), np.int64)
    pool[:3] = threads * _PARTS_PER_THREAD, *os.pipe()
    work = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(_library()["work"])
    for _ in range(threads - 1):  # each holds on to what it uses, as it runs until the process ends
        threading.Thread(target=lambda _: work(pool.ctypes.data), args=[_library()], name="refold", daemon=True).start()
    return pool


class Calls:
    """Makes the calls by which a module uses the pool, and declares what they need."""

    def __init__(self, module: ir.Operation) -> None:
        self._module, self._words = module, 0

    def _new_words(self) -> llvm.GEP:
        if not self._words:
            builder = ir.Builder(self._module, self._module.location)
            builder.insert(llvm.Global(_STATE, llvm.ArrayType(0, ir.i64), linkage=llvm.Linkage.external))
            for name, type_ in _FUNCTIONS.items():
                builder.insert(llvm.Func(name, type_))
        self._words += 2
        return llvm.GEP.of(llvm.AddressOf(_STATE).res, ir.i64, [self._words])

    def launch(self, kernel: str, table: ir.Value, is_parallel: bool) -> llvm.Call:
        operands = [llvm.AddressOf(_STATE), self._new_words(), llvm.AddressOf(kernel)]
        return llvm.Call("refold.launch", [*operands, table, llvm.Constant.of(is_parallel, ir.i64)])

    def arena(self, size: int) -> tuple[llvm.Call, llvm.Call]:
        """The call that gives a block of memory, and the one that takes it back."""
        place = self._new_words()
        borrow = llvm.Call("refold.borrow", [place, llvm.Constant.of(size, ir.i64)], llvm.ptr)
        return borrow, llvm.Call("refold.give_back", [place, *borrow.results])


class KernelTime(NamedTuple):
    """The wall time of one kernel at one place in a module, over all calls so far."""

    kernel: str
    location: ir.Location
    calls: int
    seconds: float

    def __str__(self) -> str:
        return f"{self.seconds * 1e3:9.3f} ms {self.calls:6} x  {self.kernel:14} {self.location}"


def _word(address: ir.Value) -> int:
    assert isinstance(address.defining_op, llvm.GEP)
    return address.defining_op.raw_constant_indices[0]


def _free_each(state: NDArray[np.int64], words: list[int]) -> None:
    for word in words:
        runtime.process().free(int(state[word]))


class State:
    """What the `Calls` in a lowered module work on."""

    def __init__(self, module: ir.Operation, threads: int) -> None:
        calls = [op for op in module.walk() if isinstance(op, llvm.Call) and op.callee in _FUNCTIONS]
        self._launches = {
            _word(call.operand(1)): (str(getattr(call.operand(2).defining_op, "global_name", "")), call.location)
            for call in calls
            if call.callee == "refold.launch"
        }
        arenas = [_word(call.operand(0)) for call in calls if call.callee == "refold.borrow"]
        self._words = np.zeros(max([0, *self._launches, *arenas]) + 2, np.int64)
        self.addresses: dict[str, int] = {}
        """Of the symbols that `Calls` has declared."""
        if calls:
            self._words[0] = _pool(threads).ctypes.data if threads > 1 else 0
            self.addresses = {name: _library()[name] for name in _FUNCTIONS} | {_STATE: self._words.ctypes.data}
            weakref.finalize(self, _free_each, self._words, arenas).atexit = False

    def profile(self) -> list[KernelTime]:
        times = [
            KernelTime(name.split(".", 2)[-1], location, int(self._words[word]), int(self._words[word + 1]) / 1e9)
            for word, (name, location) in self._launches.items()
        ]
        return sorted(times, key=lambda each: -each.seconds)
