"""Peak memory and CPU time of one word over many periods, with the results for comparison.

The texts are the State of the Union addresses, a period for each of the first ``--periods`` years.
Each year's text is cut into ``--documents`` documents.
Vectors are seeded noise, so that the figures are those of the statistics without an encoder.
"""

import resource
import time
import zlib

import numpy as np
import pandas as pd

import sensedrift
from common import arguments, table


class NoiseEncoder:
    """Gives each sentence one of four directions, plus noise."""

    def encode(self, spans):
        generators = (np.random.default_rng(zlib.crc32(span.text.encode())) for span in spans)
        return [np.eye(16)[rng.integers(4)] + rng.normal(0, 0.08, 16) for rng in generators]


options = arguments(__doc__, periods=200, documents=80, word="government", output_directory="")
metadata = pd.read_csv(options.data / "sotu/metadata.csv")
texts = metadata[metadata["year"].isin(sorted(set(metadata["year"]))[: options.periods])]
paths = (options.data / f"sotu/speeches/{name}.txt" for name in texts["fileid"])
texts = texts[["year"]].assign(text=[path.read_text("utf-8") for path in paths])
rows = [
    (year, " ".join(words))
    for year, speeches in texts.groupby("year")["text"]
    for words in np.array_split(" ".join(speeches).split(), options.documents)
]
result = sensedrift.compare(
    pd.DataFrame(rows, columns=["year", "text"]),
    words=[options.word],
    every=1,
    model=NoiseEncoder(),
    out=options.output_directory or None,
    progress=False,
)
# Linux reports ru_maxrss in KiB.
peak_gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
p_values = *result.series["p_value"], *result.findings.loc[0, ["contexts_p", "frequency_p"]]
table(
    f"'{options.word}' in {len(result.periods)} periods",
    ["Peak GB", "CPU seconds", "p of meaning", "p of contexts", "p of frequency"],
    [[peak_gigabytes, time.process_time(), *(f"{p_value:.6g}" for p_value in p_values)]],
)
