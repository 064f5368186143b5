"""Measuring a tool as a whole process, and drawing the ratios."""

import shlex
import subprocess
import tempfile
import time
from html import escape
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: str, timeout: float = 600, quiet: bool = False) -> Cost:
    """GNU time reports CPU time and peak memory, so that this script's own are left out."""
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["/usr/bin/time", "-f", "%U %S %M", "-o", report.name, "timeout", str(timeout), *shlex.split(command)]
        start = time.perf_counter()
        subprocess.run(timed, check=True, stderr=subprocess.DEVNULL if quiet else None)
        user, system, kilobytes = map(float, report.read().split())
        return Cost(time.perf_counter() - start, user + system, kilobytes / 1024)


def chart(ratios: dict[str, float], rival: str) -> str:
    """Bars of refold's time over its rival's, as SVG."""
    scale, height = 400 / max(2, *ratios.values()), 28 * len(ratios) + 40
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="560" height="{height}" font-family="sans-serif">']
    parts.append(f'<rect width="560" height="{height}" fill="white"/>')
    for row, (name, ratio) in enumerate(ratios.items()):
        y = 30 + 28 * row
        parts.append(f'<text x="80" y="{y + 15}" text-anchor="end">{escape(name)}</text>')
        parts.append(f'<rect x="90" y="{y}" width="{ratio * scale:.0f}" height="20" fill="#4c78a8"/>')
        parts.append(f'<text x="{96 + max(ratio, 1) * scale:.0f}" y="{y + 15}">{ratio:.2f}</text>')
    parts.append(f'<path d="M{90 + scale:.0f} 24V{height - 8}" stroke="black" stroke-dasharray="4"/>')
    parts.append(f'<text x="{90 + scale:.0f}" y="18" text-anchor="middle">the time of {rival}</text></svg>\n')
    return "\n".join(parts)
