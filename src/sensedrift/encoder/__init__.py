"""Encode usages and glosses as vectors. Only this package imports ONNX Runtime or torch."""
