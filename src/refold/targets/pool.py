"""What kernels run on: threads that outlive a call, a clock for each launch, and memory that is kept between calls."""

import ctypes
import mmap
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
from refold.targets.machine import LINE, Host

ALIGNMENT = 64

_HUGE_PAGE = 2 << 20
_PARTS_PER_THREAD = 8  # so that a thread that is held up does not hold up the rest
_LINE_WORDS = LINE // 8
_COUNTERS = 3 * _LINE_WORDS  # where a pool has, for each thread, how many of its parts have been taken
_STATE = "refold.state"

# A module's state has two words for each launch (calls, nanoseconds) and each arena (its address, unless it is in
# use), after two that start with the address of its pool. A worker takes parts only while the pool is open, and the
# caller takes them too, so it never waits for a thread that is asleep, or is gone after a fork. Each thread
# has a run of parts, so that it finds in its cache what it wrote last, and then helps with the others'. A large arena
# asks for huge pages. Results do not: in a virtual machine, a new huge page can cost twice what its small ones do.
_SOURCE = """
%pool = type {{ i64, i64, i64, i64, i64, i64, i64, i64, ptr, ptr }}
declare i32 @clock_gettime(i32, ptr)
declare i32 @sched_yield()
declare i64 @read(i32, ptr, i64)
declare i64 @write(i32, ptr, i64)
declare ptr @aligned_alloc(i64, i64)
declare i32 @madvise(ptr, i64, i32)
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

define internal ptr @counter(ptr %pool, i64 %thread) {{
  %counter = getelementptr [{line} x i64], ptr %pool, i64 %thread, i64 {counters}
  ret ptr %counter
}}

define internal void @take_parts(ptr %pool, i64 %me) {{
{fields}
  %function = load ptr, ptr %kernel
  %operands = load ptr, ptr %table
  %count = load i64, ptr %threads
  %parts = mul i64 %count, {share}
  br label %visit
visit:
  %visited = phi i64 [0, %0], [%more, %move]
  %turn = add i64 %me, %visited
  %owner = urem i64 %turn, %count
  %next = call ptr @counter(ptr %pool, i64 %owner)
  %first = mul i64 %owner, {share}
  br label %take
take:
  %number = atomicrmw add ptr %next, i64 1 seq_cst
  %is_left = icmp ult i64 %number, {share}
  br i1 %is_left, label %run, label %move
run:
  %part = add i64 %first, %number
  call void %function(ptr %operands, i64 %part, i64 %parts)
  br label %take
move:
  %more = add i64 %visited, 1
  %is_over = icmp eq i64 %more, %count
  br i1 %is_over, label %done, label %visit
done:
  ret void
}}

define void @work(ptr %pool, i64 %me) {{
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
  call void @take_parts(ptr %pool, i64 %me)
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
  %total = load i64, ptr %threads
  br label %reset
reset:
  %thread = phi i64 [0, %start], [%following, %reset]
  %next = call ptr @counter(ptr %pool, i64 %thread)
  store atomic i64 0, ptr %next monotonic, align 8
  %following = add i64 %thread, 1
  %is_last = icmp eq i64 %following, %total
  br i1 %is_last, label %announce, label %reset
announce:
  store atomic i64 1, ptr %open seq_cst, align 8
  atomicrmw add ptr %jobs, i64 1 seq_cst
  %asleep = atomicrmw xchg ptr %sleepers, i64 0 seq_cst
  %pipe = load i32, ptr %wake_to
  br label %count
count:
  %woken = phi i64 [0, %announce], [%more, %wake]
  %is_done = icmp eq i64 %woken, %asleep
  br i1 %is_done, label %help, label %wake
wake:
  call i64 @write(i32 %pipe, ptr %byte, i64 1)
  %more = add i64 %woken, 1
  br label %count
help:
  call void @take_parts(ptr %pool, i64 0)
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

define internal ptr @aligned(i64 %size) {{
  %is_large = icmp sge i64 %size, {large}
  br i1 %is_large, label %large, label %small
small:
  %memory = call ptr @aligned_alloc(i64 {alignment}, i64 %size)
  ret ptr %memory
large:
  %slack = sub i64 {huge_page}, 1
  %over = add i64 %size, %slack
  %whole = and i64 %over, -{huge_page}
  %pages = call ptr @aligned_alloc(i64 {huge_page}, i64 %whole)
  call i32 @madvise(ptr %pages, i64 %whole, i32 {advice})
  ret ptr %pages
}}

define ptr @refold.borrow(ptr %place, i64 %size) {{
  %kept = atomicrmw xchg ptr %place, ptr null seq_cst
  %is_missing = icmp eq ptr %kept, null
  br i1 %is_missing, label %allocate, label %reuse
allocate:
  %new = call ptr @aligned(i64 %size)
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
_FIELDS = "threads", "wake_from", "wake_to", "busy", "open", "jobs", "inside", "sleepers", "kernel", "table"
_FUNCTIONS = {
    "refold.launch": llvm.FunctionType(llvm.void, (llvm.ptr, llvm.ptr, llvm.ptr, llvm.ptr, ir.i64)),
    "refold.borrow": llvm.FunctionType(llvm.ptr, (llvm.ptr, ir.i64)),
    "refold.give_back": llvm.FunctionType(llvm.void, (llvm.ptr, llvm.ptr)),
}


@cache
def _library() -> Any:
    fields = "\n".join(f"  %{name} = getelementptr %pool, ptr %pool, i32 0, i32 {n}" for n, name in enumerate(_FIELDS))
    text = _SOURCE.format(
        fields=fields,
        clock=time.CLOCK_MONOTONIC,
        patience=500_000,
        share=_PARTS_PER_THREAD,
        line=_LINE_WORDS,
        counters=_COUNTERS,
        alignment=ALIGNMENT,
        large=_HUGE_PAGE // 2,
        huge_page=_HUGE_PAGE,
        advice=getattr(mmap, "MADV_HUGEPAGE", mmap.MADV_NORMAL),
    )
    return Host(0).load(text, {}, ["work", *_FUNCTIONS])


@cache
def _pool(threads: int) -> NDArray[np.int64]:
    """All modules with this many threads share it. While one call has it, another runs on its own thread."""
    pool = np.zeros(_COUNTERS + threads * _LINE_WORDS, np.int64)
    pool[:3] = threads, *os.pipe()
    work = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)(_library()["work"])

    def run(number: int, _: object) -> None:
        """It holds on to the library, as it runs until the process ends."""
        work(pool.ctypes.data, number)

    for number in range(1, threads):
        threading.Thread(target=run, args=[number, _library()], name="refold", daemon=True).start()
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
