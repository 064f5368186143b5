"""Taking a module with kernels through bufferization."""

from collections.abc import Iterator
from contextlib import contextmanager

import refold.extend as ir
from refold.dialects import func
from refold.targets import pool
from refold.targets.schedule.arena import plan_buffers
from refold.targets.schedule.launches import is_kernel, lower_runs


@contextmanager
def kernels_set_aside(module: ir.Operation) -> Iterator[None]:
    """The passes inside need not look at the kernels. Afterwards the launches, now on buffers, become calls."""
    kernels = [op for op in module.regions[0].ops if is_kernel(op)]
    for kernel in kernels:
        kernel.detach()
    yield
    calls = pool.Calls(module)
    for function in module.regions[0].ops if kernels else ():
        if isinstance(function, func.Func) and not function.is_declaration:
            plan_buffers(function, calls)
            lower_runs(function, calls)
    for kernel in kernels:
        module.regions[0].entry.append(kernel)
