"""Any other architecture, through the transformers library."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch
import transformers
from torch import Tensor

from sensedrift.encoder.batch import Batch
from sensedrift.encoder.checkpoint import Checkpoint
from sensedrift.encoder.protocol import Vectors
from sensedrift.encoder.runtime import Runtime
from sensedrift.encoder.torch_network import TorchBackend
from sensedrift.errors import InputError


class _EarlyExitError(Exception):
    """Ends a forward pass once the last layer needed has run."""


class TransformersNetwork(TorchBackend):
    """Sums the outputs of ``layers`` (counted from 1) for chosen tokens."""

    def __init__(self, checkpoint: Checkpoint, layers: Sequence[int], runtime: Runtime) -> None:
        super().__init__(runtime)
        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            model = transformers.AutoModel.from_pretrained(
                checkpoint.folder,
                dtype=self.dtype,
                use_safetensors=True,
                trust_remote_code=False,
            )
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"Can't load the model {checkpoint.name}: {cause}") from error
        model = model.get_encoder() if model.config.is_encoder_decoder else model
        self.model, self.layers = model.eval().to(self.device), layers
        self.padding_id = checkpoint.config.get("pad_token_id") or 0
        self.states: list[Tensor] = []
        stacks = [
            module
            for module in model.modules()
            if isinstance(module, torch.nn.ModuleList) and len(module) == checkpoint.depth
        ]
        # The top layer's output may be normalised outside its block, and some models share
        # one block among layers. Those ask for all hidden states instead.
        self.uses_hooks = bool(stacks) and max(layers) < checkpoint.depth
        for layer in layers if self.uses_hooks else ():
            stacks[0][layer - 1].register_forward_hook(self._record_output)

    def _record_output(self, _module: Any, _inputs: Any, output: Any) -> None:
        self.states.append(output[0] if isinstance(output, tuple | list) else output)
        if len(self.states) == len(self.layers):
            raise _EarlyExitError

    @torch.inference_mode()
    def compute_states(self, batch: Batch) -> Vectors:
        mask = torch.tensor(batch.token_mask, device=self.device)
        ids = torch.tensor(batch.token_ids, device=self.device).where(mask, self.padding_id)
        self.states = []
        with suppress(_EarlyExitError):
            output = self.model(
                input_ids=ids, attention_mask=mask.long(), output_hidden_states=not self.uses_hooks
            )
            self.states = [output.hidden_states[layer] for layer in self.layers]
        total = torch.stack([states[:, : ids.shape[1]].float() for states in self.states]).sum(0)
        return self.select_targets(total, batch)
