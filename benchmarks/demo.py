"""Cold runs with the models downloaded: the demo, alone and on busy cores, and fifty named words.

--baseline-python names the interpreter of an environment with another release, to time beside it.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from common import FIFTY_WORDS, arguments, processor, table
from timed import measure_command

options = arguments(__doc__, baseline_python="", runs="demo,busy,fifty")
COMMANDS = {
    "demo": ["demo"],
    "busy": ["demo"],
    "fifty": [
        *("compare", options.data / "corpora/un_debates.csv", "--split", 1990),
        *("--words", FIFTY_WORDS, "--max-uses", 100),
    ],
}


@contextmanager
def occupy_cores(count):
    processes = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def measure_runs(name, python):
    """With an empty cache, and for the demo again with that cache."""
    with (
        tempfile.TemporaryDirectory() as directory,
        occupy_cores(os.process_cpu_count() if name == "busy" else 0),
    ):
        command = *COMMANDS[name], "--out", f"{directory}/run", "--quiet"
        return {
            label: measure_command(*command, cache=Path(directory), python=python)
            for label in ([name, "demo again"] if name == "demo" else [name])
        }


def generate_rows():
    for name in options.runs.split(","):
        has_baseline = options.baseline_python and name != "busy"
        baseline = measure_runs(name, options.baseline_python) if has_baseline else {}
        for label, result in measure_runs(name, sys.executable).items():
            other = baseline.get(label)
            yield (
                label,
                *result,
                *((other.seconds, other.seconds / result.seconds) if other else ()),
            )


header = ["Run", "Seconds", "CPU seconds", "Peak GB", "Baseline, seconds", "Times as fast"]
table(processor(), header, generate_rows())
