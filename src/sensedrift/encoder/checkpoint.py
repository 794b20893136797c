"""Locate a model's files, by its Hugging Face name or in a directory."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from tokenizers import Tokenizer

from sensedrift.encoder.tensor_reader import TensorReader, open_safetensors
from sensedrift.errors import InputError
from sensedrift.runtime.extras import require_extra

_FILE_PATTERNS = [
    "config.json",
    "model*.safetensors*",
    "*token*.json",
    "vocab.*",
    "merges.txt",
    "*.model",
]
_REQUIRED_FILES = "config.json", "tokenizer.json"
_PICKLE_PATTERN = "pytorch_model*.bin"


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    revision: str
    """The commit on the hub, or a digest of the files in a local directory."""

    @cached_property
    def config(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / "config.json").read_bytes()))
        except (OSError, ValueError) as error:
            raise InputError(f"The model {self.name} has no readable config.json.") from error

    @property
    def depth(self) -> int:
        for name in ("num_hidden_layers", "n_layers", "num_layers", "n_layer", "encoder_layers"):
            if name in self.config:
                return int(self.config[name])
        raise InputError(f"The model {self.name} doesn't say how many layers it has.")

    @property
    def width(self) -> int:
        for name in ("hidden_size", "dim", "d_model", "n_embd"):
            if name in self.config:
                return int(self.config[name])
        raise InputError(f"The model {self.name} doesn't say how large its vectors are.")

    @property
    def markers(self) -> tuple[str, str] | None:
        """``<t>`` and ``</t>``, if the model was trained with them around its targets."""
        files = [self.folder / name for name in ("added_tokens.json", "tokenizer.json")]
        for path in filter(Path.exists, files):
            with path.open("rb") as file:
                head = file.read(1 << 16).partition(b'"normalizer"')[0]
            if b'"<t>"' in head and b'"</t>"' in head:
                return "<t>", "</t>"
        return ("<t>", "</t>") if "xl-lexeme" in self.name.lower() else None

    def load_tokenizer(self) -> Tokenizer:
        tokenizer: Tokenizer
        if (self.folder / "tokenizer.json").exists():
            tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        else:
            require_extra("transformers", "models", f"The model {self.name}")
            from transformers import AutoTokenizer

            loaded = AutoTokenizer.from_pretrained(self.folder, trust_remote_code=False)
            if not hasattr(loaded, "backend_tokenizer"):
                raise InputError(f"The tokenizer of {self.name} can't locate its tokens in text.")
            tokenizer = loaded.backend_tokenizer
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer

    def open_tensors(self) -> TensorReader:
        return TensorReader(self.name, self.folder.glob("model*.safetensors"))


def find_checkpoint(name: str, revision: str | None = None) -> Checkpoint:
    """Locate ``name``, downloading it the first time. Pickled weights are never used."""
    directory = Path(name).expanduser()
    if directory.is_dir():
        revision = _hash_model_files(directory)
    else:
        directory = _download_snapshot(name, revision)
        revision = directory.name
    if not _has_weights(directory):
        if any(directory.glob(_PICKLE_PATTERN)) and not any(directory.glob("model*.safetensors")):
            raise _make_pickle_error(name)
        raise InputError(
            f"The model in {directory} has no whole model.safetensors. If it was copied or "
            "downloaded, that didn't finish: delete the folder and fetch it again."
        )
    return Checkpoint(name, directory, revision)


def _make_pickle_error(name: str) -> InputError:
    return InputError(
        f"The model {name} has no model.safetensors. Pickled weights can run code, so they "
        "aren't loaded: convert them with transformers' save_pretrained and name that folder."
    )


def _has_weights(directory: Path) -> bool:
    """Whether all weight files exist and none is truncated."""
    index = directory / "model.safetensors.index.json"
    try:
        parts = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ()
        for name in set(parts) or ["model.safetensors"]:
            open_safetensors(directory / name)
    except (OSError, ValueError, SafetensorError):
        return False
    return True


def _download_snapshot(name: str, revision: str | None) -> Path:
    """Reuse a complete local snapshot, so that runs are repeatable and work offline."""
    import huggingface_hub as hub
    from huggingface_hub import constants
    from huggingface_hub.errors import RemoteEntryNotFoundError

    repository = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    main_ref = repository / "refs/main"
    # A model that was fetched by its revision has no record of a main branch.
    commit = revision or (main_ref.read_text().strip() if main_ref.is_file() else "")
    snapshots = sorted(path for path in repository.glob("snapshots/*") if commit in ("", path.name))
    for directory in snapshots:
        if _has_weights(directory) and all((directory / f).exists() for f in _REQUIRED_FILES):
            return directory
    try:
        directory = Path(
            hub.snapshot_download(name, revision=revision, allow_patterns=_FILE_PATTERNS)
        )
        # Offline, snapshot_download returns a partial local snapshot without an error.
        if not any(directory.glob("model*.safetensors")):
            hub.hf_hub_download(name, "model.safetensors", revision=directory.name)
    except RemoteEntryNotFoundError as error:
        raise _make_pickle_error(name) from error
    except Exception as error:
        raise InputError(
            f"The download of the model {name} is unfinished ({type(error).__name__}). Check the "
            "connection and the disk's free space, and run the command again."
            if any(repository.glob("snapshots/*/*"))
            else f"Can't get the model {name}: it is no folder here, and Hugging Face didn't "
            f"supply it ({type(error).__name__}). Check the name and the connection."
        ) from error
    return directory


def _hash_model_files(directory: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted({path for pattern in _FILE_PATTERNS for path in directory.glob(pattern)}):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]
