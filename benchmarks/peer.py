"""Time langchange's BERT on spans from standard input, in an empty folder. speed.py runs it."""

import json
import sys
import time

from languagechange.models.representation.contextualized import BERT
from languagechange.usages import TargetUsage

usages = [TargetUsage(text, [start, end]) for text, start, end in json.load(sys.stdin)]
model = BERT(sys.argv[1], device="cpu")
model.cache_mgr.cache_dir = "."
model.encode(usages[:1])  # Its first call is slower.
began = time.perf_counter()
model.encode(usages[1:])
print(len(usages[1:]) / (time.perf_counter() - began))
