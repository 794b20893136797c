"""Each shipped encoder's speed on DWUG EN, and its int8 states against fp32. Run it alone.

--baseline-python names the interpreter of an environment with another release, whose default and
fast encoders are timed too.
"""

import json
import random
import subprocess
import sys

import numpy as np

import sensedrift
from common import arguments, processor, table
from sensedrift.encoder import shipped
from sensedrift.encoder.cached import load_transformer
from sensedrift.encoder.opening import open_model
from sensedrift.encoder.protocol import normalize_rows
from sensedrift.methods.word import get_normalized_spans

TIME_ENCODER = """
import json, sys, time
from sensedrift import Span
from sensedrift.encoder import cached
from sensedrift.encoder.opening import open_model
spans = [Span(*span) for span in json.load(sys.stdin)]
times = [time.perf_counter()]
load = getattr(cached, "load_transformer", None) or cached.load  # The name in older releases.
transformer = load(open_model(sys.argv[1]).network.setup)
times.append(time.perf_counter())
transformer.encode(spans)
print(json.dumps([len(spans) / (time.perf_counter() - times[1]), times[1] - times[0]]))
"""
options = arguments(__doc__, usages=600, compared=60, baseline_python="")
usages = sensedrift.inspect(options.data / "dwug_en", progress=False).usages
spans = random.Random(0).sample(get_normalized_spans(usages), options.usages)


def time_encoder(python, name):
    """Usages a second, and the seconds to load it."""
    command = [python, "-c", TIME_ENCODER, name]
    return json.loads(subprocess.check_output(command, input=json.dumps(spans), text=True))


def compare_precisions(name):
    """The mean cosine, after subtracting the mean state, which all usages share."""
    exact, int8 = (
        load_transformer(open_model(name, device="cpu", precision=precision).network.setup).encode(
            spans[: options.compared]
        )
        for precision in ("fp32", "int8")
    )
    centre = exact.mean(0)
    return f"{np.mean((normalize_rows(int8 - centre) * normalize_rows(exact - centre)).sum(1)):.4f}"


def generate_rows():
    for name in (shipped.NAME, shipped.FAST):
        cosine = compare_precisions(name)  # It also builds the graph, which is then cached.
        yield name, *time_encoder(sys.executable, name), cosine
    for name in (shipped.NAME, shipped.FAST) if options.baseline_python else ():
        yield f"{name}, baseline", *time_encoder(options.baseline_python, name), ""


table(processor(), ["Encoder", "Usages a second", "Seconds to load", "Cosine"], generate_rows())
