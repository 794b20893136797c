"""How long it takes to correct, read and tag, through Python and through the command.

``--search`` is a run of the whole vocabulary: sensedrift compare DATA/sotu --split 1900
"""

import os
import shutil
import tempfile
import time
from pathlib import Path

import sensedrift
from common import arguments, processor, table
from sensedrift.encoder.opening import open_model
from sensedrift.methods.word import get_normalized_spans
from timed import timed

options = arguments(__doc__, search=Path("search"))
debates = options.data / "corpora/un_debates.csv"


def seconds(function, *arguments, **keywords):
    began = time.perf_counter()
    function(*arguments, **keywords)
    return time.perf_counter() - began


def correcting(folder, cache):
    run = sensedrift.load(shutil.copytree(options.search, folder / "search"))
    word, another, third = run.changed_words[:3]
    sensedrift.correct(run, word=another, finer=True)
    in_memory = seconds(sensedrift.correct, run, word=word, coarser=True)
    command = timed("correct", folder / "search", "--word", third, "--coarser", cache=cache)[0]
    yield f"A correction in a run of {len(run.words):,} words", in_memory, command


def reading(run, cache):
    result = sensedrift.load(run)
    for name in ("concordance", "collocations"):
        function = getattr(sensedrift, name)
        yield (
            f"The first {name}, with its scan",
            seconds(function, result, "island", progress=False),
            "",
        )
        for word in ("climate", "security"):
            hits = result.changes.query("word == @word")[["uses_from", "uses_to"]].to_numpy().sum()
            function(result, "tension", progress=False)
            own = seconds(function, result, word, progress=False)
            yield (
                f"Then {name} of {hits:,} hits",
                own,
                timed(name, run, word, "--quiet", cache=cache)[0],
            )


def tagging(run, folder):
    for word in ("tension", "security"):
        arguments = "tag", run, "--words", word, "--out", folder / "tagged.parquet", "--quiet"
        whole, memory = timed(*arguments, cache=folder / f"cold-{word}")
        hits = sensedrift.concordance(run, word, sort="corpus", progress=False)
        os.environ["SENSEDRIFT_CACHE"], before = (
            str(folder / "bare"),
            os.environ["SENSEDRIFT_CACHE"],
        )
        model = open_model()
        model.encode(get_normalized_spans(hits[:20]))
        alone = seconds(model.encode, get_normalized_spans(hits[20:]))
        os.environ["SENSEDRIFT_CACHE"] = before
        yield len(hits), len(hits) / whole, (len(hits) - 20) / alone, memory


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    os.environ["SENSEDRIFT_CACHE"] = str(cache := folder / "cache")
    words, run = "climate,security,tension", folder / "run"
    timed(
        "compare",
        debates,
        "--split",
        1990,
        "--words",
        words,
        "--max-uses",
        50,
        "--out",
        run,
        cache=cache,
    )
    table(
        processor(),
        ["Seconds", "Python", "Command"],
        [*correcting(folder, cache), *reading(run, cache)],
    )
    table("tag, cold", ["Hits", "A second", "The encoder alone", "Peak GB"], tagging(run, folder))
