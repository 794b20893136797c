"""BERT and RoBERTa models on torch: on a GPU, or in half precision."""

import torch
from torch import Tensor

from sensedrift.encoder.batch import Batch
from sensedrift.encoder.parameters import BertParameters
from sensedrift.encoder.protocol import Vectors
from sensedrift.encoder.runtime import Runtime, check_device
from sensedrift.encoder.torch_layers import BertStack

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}


class TorchBackend:
    """What the networks on torch have in common."""

    thread_count = 1

    def __init__(self, runtime: Runtime) -> None:
        check_device(runtime.device)  # On a cluster, another worker chose it.
        self.device, self.dtype = torch.device(runtime.device), DTYPES[runtime.precision]
        self.batch_tokens = 768 if runtime.device == "cpu" else 8192

    def select_targets(self, states: Tensor, batch: Batch) -> Vectors:
        return states[torch.tensor(batch.target_mask, device=self.device)].float().cpu().numpy()


class TorchNetwork(TorchBackend):
    def __init__(self, parameters: BertParameters, runtime: Runtime) -> None:
        super().__init__(runtime)
        self.parameters, self.stack = parameters, BertStack(parameters, self.dtype).to(self.device)

    def run_stack(self, batch: Batch) -> Tensor:
        embeddings = torch.tensor(self.parameters.embed_tokens(batch.token_ids), device=self.device)
        mask = torch.tensor(batch.token_mask, device=self.device)[:, None, None]
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            states: Tensor = self.stack(embeddings, mask)
        return states

    @torch.inference_mode()
    def compute_states(self, batch: Batch) -> Vectors:
        return self.select_targets(self.run_stack(batch), batch)
