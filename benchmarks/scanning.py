"""Time and memory of building the index, and of queries on it.

--baseline names the src directory of another release, which then runs the first table's commands
too. The large corpus is so many --copies of the UN debates, of six million words each.
"""

import os
import tempfile
import time
from pathlib import Path

import pandas as pd

import sensedrift
from common import arguments, table
from timed import measure_command

WORDS = "bank,energy,interest,market,power"
QUERIED_WORDS = ("economy", "peace")
ONE_CORE = {"LOKY_MAX_CPU_COUNT": "1", "POLARS_MAX_THREADS": "1", "OMP_NUM_THREADS": "1"}
options = arguments(__doc__, baseline="", copies=17, parts="small,large")
debates = options.data / "corpora/un_debates.csv"


def run_command(*command_arguments, cache=None, **variables):
    cache = cache or Path(os.environ["SENSEDRIFT_CACHE"])
    return measure_command(*command_arguments, "--quiet", cache=cache, **variables)


def measure_small(scratch):
    commands = {
        "First inspect, every word": ("--split", 1990),
        "Then five words, another split": ("--split", 1975, "--words", WORDS),
    }
    releases = {"": {}} | (
        {", baseline": {"PYTHONPATH": options.baseline}} if options.baseline else {}
    )
    for number, (suffix, environment) in enumerate(releases.items()):
        environment = environment | ONE_CORE | {"cache": scratch / str(number)}
        for name, flags in commands.items():
            yield name + suffix, *run_command("inspect", debates, *flags, **environment)


def write_copies(directory, numbers, share=1.0):
    directory.mkdir(exist_ok=True)
    rows = pd.read_csv(debates).sample(frac=share, random_state=0).sort_index()
    for number in numbers:
        rows.assign(id=rows["id"] + f"-{number}").to_csv(
            directory / f"part-{number}.csv", index=False
        )


def time_call(function, *call_arguments):
    start, cpu_start = time.perf_counter(), time.process_time()
    row_count = len(function(*call_arguments, split=1990, progress=False))
    return row_count, time.perf_counter() - start, time.process_time() - cpu_start


def measure_large(scratch):
    corpus, index, copies = scratch / "corpus", scratch / "index", options.copies
    for count, output_directory in (max(copies // 4, 1), scratch / "quarter"), (copies, index):
        write_copies(corpus, range(count))
        yield f"index, {count} copies", *run_command("index", corpus, "--out", output_directory)
    write_copies(corpus, [copies], copies / 100)
    yield "index, 1% more documents", *run_command("index", corpus, "--out", index)
    yield "inspect, five words", *run_command("inspect", index, "--split", 1975, "--words", WORDS)
    sensedrift.concordance(index, "zeppelin", progress=False)
    for word in QUERIED_WORDS:
        for function in sensedrift.concordance, sensedrift.collocations:
            row_count, *seconds = time_call(function, index, word)
            yield f"{function.__name__} of {word} in Python, {row_count:,} rows", *seconds, ""
    size = sum(path.stat().st_size for path in index.rglob("*.pq"))
    yield f"The index takes {size / 1e6:,.0f} MB", "", "", ""


if __name__ == "__main__":
    header = ["Run", "Seconds", "CPU seconds", "Peak GB"]
    with tempfile.TemporaryDirectory() as directory:
        os.environ["SENSEDRIFT_CACHE"] = str(Path(directory, "cache"))
        if "small" in options.parts:
            table("The UN debates, on one core", header, measure_small(Path(directory)))
        if "large" in options.parts:
            table(
                f"Copies of them, on {os.cpu_count()} cores", header, measure_large(Path(directory))
            )
