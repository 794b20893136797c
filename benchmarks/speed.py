"""Usages a second on DWUG EN, against the usual loop. Run nothing else beside it."""

import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

import sensedrift
from common import BERT, arguments, processor, table
from sensedrift.encoder.cached import load_transformer
from sensedrift.encoder.checkpoint import find_checkpoint
from sensedrift.encoder.opening import open_model
from sensedrift.methods.word import get_normalized_spans
from timed import timed

options = arguments(
    __doc__, usual_model=BERT, usual=320, tuned=1600, langchange_python="", cold_uses=100
)
wug = options.data / "dwug_en"
everything = get_normalized_spans(sensedrift.inspect(wug, progress=False).usages)
spans = random.Random(0).sample(everything, max(options.usual, options.tuned))


def usual_loop():
    """fp32, batches of 32 in input order, padded to the longest, no gradients."""
    folder = find_checkpoint(options.usual_model).folder
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    began = time.perf_counter()
    for first in range(0, options.usual, 32):
        texts = [span.text for span in spans[first : first + 32]]
        with torch.no_grad():
            batch = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
            model(**batch, output_hidden_states=True)
    return options.usual / (time.perf_counter() - began)


def tuned(name):
    network = load_transformer(open_model(name).network.setup)
    began = time.perf_counter()
    network.encode(spans[: options.tuned])
    return options.tuned / (time.perf_counter() - began)


def whole_runs():
    """Seconds for the command with an empty cache, and again with another measure."""
    with tempfile.TemporaryDirectory() as folder:
        command = "compare", wug, "--method", "sscs", "--model", BERT, "--out", f"{folder}/run"
        seconds = [
            timed(*command, "--max-uses", options.cold_uses, "--measure", m, cache=Path(folder))[0]
            for m in ("js", "kl")
        ]
        return len(sensedrift.load(f"{folder}/run").usages), *seconds


def langchange():
    """Its own BERT class as it ships, in its own environment, with a cache that starts empty."""
    with tempfile.TemporaryDirectory() as folder:
        command = [options.langchange_python, Path(__file__).with_name("peer.py").resolve(), BERT]
        done = subprocess.run(
            command,
            input=json.dumps(spans[:33]),
            text=True,
            capture_output=True,
            cwd=folder,
            check=True,
        )
    return float(done.stdout.split()[-1])


rates = {"The usual loop": usual_loop()}
if options.usual_model == BERT:
    rates["Tuned, bert-base-uncased"] = tuned(BERT)
else:
    rates["Tuned, the sense encoder"] = tuned("sensedrift")
    rates["Tuned, the fast encoder"] = tuned("fast")
if options.langchange_python:
    rates["langchange"] = langchange()
if options.cold_uses:
    usages, cold, again = whole_runs()
    rates["The whole cold command, bert-base-uncased"] = usages / cold
table(
    processor(),
    ["Path", "Usages a second", "Over the usual loop"],
    (
        [name, f"{rate:.1f}", f"{rate / rates['The usual loop']:.2f}×"]
        for name, rate in rates.items()
    ),
)
if options.cold_uses:
    header = ["Usages", "Cold, seconds", "Rerun with another measure", "Share"]
    table("The whole command", header, [[usages, round(cold), round(again), f"{again / cold:.1%}"]])
