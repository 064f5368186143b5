"""Running a tool as a whole process, and measuring it."""

import shlex
import subprocess
import tempfile
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: str, timeout: float = 600) -> Cost:
    """GNU time reports CPU time and peak memory, so that this script's own are left out."""
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["/usr/bin/time", "-f", "%U %S %M", "-o", report.name, "timeout", str(timeout), *shlex.split(command)]
        start = time.perf_counter()
        subprocess.run(timed, check=True)
        user, system, kilobytes = map(float, report.read().split())
        return Cost(time.perf_counter() - start, user + system, kilobytes / 1024)
