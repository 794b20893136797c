"""The only module that imports ONNX Runtime, so that its telemetry is off in every process."""

import os
from pathlib import Path
from typing import Any

# ONNX Runtime reads this while it loads. disable_telemetry_events() alone comes too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()  # For a program that has loaded it already.


def create_session(model: Path | bytes) -> Any:
    """A session without a thread pool: callers run whole batches in parallel instead.

    Threads that share one matrix product wait for each other by spinning, which wastes CPU time
    whenever another job takes a core.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # Each batch has another shape.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
