"""Choose the backend, the device and the precision."""

import sys
import warnings
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from sensedrift.errors import InputError
from sensedrift.runtime.extras import require_extra

_LINUX_GPU_DEVICES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg", "/dev/nvmap")
"""The device files of NVIDIA's and AMD's drivers, of WSL's, and of a Jetson's."""


@dataclass(frozen=True)
class Runtime:
    backend: Literal["onnx", "torch", "transformers"]
    device: str
    precision: str


def may_have_gpu() -> bool:
    """Check for a GPU driver without importing torch, which takes seconds."""
    has_driver = sys.platform != "linux" or any(Path(p).exists() for p in _LINUX_GPU_DEVICES)
    return has_driver and find_spec("torch") is not None


def is_device_usable(device: str) -> bool:
    """Run a matmul on ``device``: torch also reports GPUs for which it has no kernels."""
    import torch

    is_listed = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if not is_listed.get(device.partition(":")[0]):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(2, 2, device=device)
            return bool((ones @ ones).sum() == 8)
    except (RuntimeError, AssertionError):
        return False


def check_device(device: str) -> None:
    if device != "cpu":
        require_extra("torch", "torch", f"--device {device}")
        if not is_device_usable(device):
            raise InputError(
                f"PyTorch finds no device '{device}' that it can use. Give --device cpu."
            )


def choose_runtime(device: str = "auto", precision: str = "auto", is_bert: bool = True) -> Runtime:
    """Resolve ``auto``. ONNX Runtime takes BERT and RoBERTa models on the CPU; torch the rest."""
    if device != "auto":
        check_device(device)
    elif precision != "int8" and may_have_gpu():
        device = next(filter(is_device_usable, ("cuda", "mps")), "cpu")
    else:
        device = "cpu"
    if device == "cpu" and is_bert and precision in ("auto", "int8", "fp32"):
        return Runtime("onnx", device, "int8" if precision == "auto" else precision)
    if precision == "int8":
        raise InputError("int8 needs a BERT or RoBERTa model on the CPU. Leave --precision out.")
    if not is_bert:
        for module in ("transformers", "torch"):
            require_extra(module, "models", "A model other than BERT or RoBERTa")
    require_extra("torch", "torch", f"--precision {precision}")
    if precision == "auto":
        precision = choose_torch_precision(device)
    return Runtime("torch" if is_bert else "transformers", device, precision)


def choose_torch_precision(device: str) -> str:
    import torch

    if device.startswith("cuda"):
        return "bf16" if torch.cuda.get_device_capability(device) >= (8, 0) else "fp16"
    if device == "mps":
        return "fp16"
    return "bf16" if torch.cpu._is_avx512_bf16_supported() else "fp32"
