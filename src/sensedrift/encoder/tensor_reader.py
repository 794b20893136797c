"""Read a checkpoint's tensors as fp32 arrays."""

import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  Registers bfloat16 with NumPy, for checkpoints saved in it.
import numpy as np
from safetensors import safe_open

from sensedrift.encoder.protocol import Vectors
from sensedrift.errors import InputError

_mapping_lock = threading.Lock()


def open_safetensors(path: Path) -> Any:
    """With pread, since each memory map of the file counts in full against ``ulimit -v``."""
    return safe_open(path, "np", backend="pread")


class TensorReader:
    """Tensors by their names in ``BertModel``, whatever task prefix the files give them."""

    def __init__(self, model_name: str, paths: Iterable[Path]) -> None:
        self.model_name = model_name
        self._locations: dict[str, tuple[Path, str]] = {}
        for path in paths:
            for key in open_safetensors(path).keys():  # noqa: SIM118
                name = key.removeprefix("bert.").removeprefix("roberta.")
                name = name.replace(".gamma", ".weight").replace(".beta", ".bias")
                self._locations[name] = path, key

    def read(self, name: str) -> Vectors:
        path, key = self._locate_tensor(name)
        return np.asarray(open_safetensors(path).get_tensor(key), np.float32)

    def read_rows(self, name: str, indices: Sequence[int]) -> Vectors:
        """pread would load the whole matrix, so this maps the file: one map at a time.

        Closing the map also releases its pages, so resident memory doesn't grow during a run.
        """
        path, key = self._locate_tensor(name)
        with _mapping_lock, safe_open(path, "np") as file:
            matrix = file.get_slice(key)
            rows = [matrix[index : index + 1] for index in indices]
            del matrix
        return np.concatenate(rows).astype(np.float32, copy=False)

    def _locate_tensor(self, name: str) -> tuple[Path, str]:
        if name not in self._locations:
            raise InputError(f"The model {self.model_name} lacks the weights {name}.")
        return self._locations[name]
