"""Run the command in a process of its own, for its time and its peak memory."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Measurement(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float


def measure_command(
    *arguments: object, cache: Path, python: str = sys.executable, **variables: str
) -> Measurement:
    """``python`` may be that of another environment, which has another release installed."""
    command = [python, "-m", "sensedrift", *map(str, arguments)]
    start_time = time.perf_counter()
    environment = os.environ | variables | {"SENSEDRIFT_CACHE": str(cache)}
    process = subprocess.Popen(command, env=environment, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Measurement(time.perf_counter() - start_time, cpu_seconds, peak_bytes / 1e9)


def timed(*arguments: object, cache: Path) -> tuple[float, float]:
    """Seconds and gigabytes."""
    measurement = measure_command(*arguments, cache=cache)
    return measurement.seconds, measurement.peak_gb
