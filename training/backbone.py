"""A frozen network with low-rank updates, which is all of an encoder but the maps on top."""

import torch
from torch import Tensor, nn

from sensedrift.encoder.batch import Batch
from sensedrift.encoder.checkpoint import Checkpoint
from sensedrift.encoder.parameters import PROJECTIONS, BertParameters
from sensedrift.encoder.protocol import Span
from sensedrift.encoder.runtime import Runtime, choose_runtime, choose_torch_precision
from sensedrift.encoder.torch_network import TorchNetwork
from sensedrift.encoder.windows import Windower, split_batches

WINDOW = 64


def choose_training_runtime(device: str) -> Runtime:
    device = choose_runtime(device).device
    return Runtime("torch", device, choose_torch_precision(device))


class AdaptedLinear(nn.Module):
    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = (frozen,)  # In a tuple, so that it stays out of checkpoints.
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) / frozen.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.frozen[0](inputs) + inputs @ self.down.T @ self.up.T


class Backbone(nn.Module):
    def __init__(self, checkpoint: Checkpoint, adapted: range, rank: int, runtime: Runtime) -> None:
        """The network ends with the last of the ``adapted`` layers."""
        super().__init__()
        self.network = TorchNetwork(BertParameters(checkpoint, [adapted[-1]]), runtime)
        self.windower = Windower(checkpoint.load_tokenizer(), WINDOW)
        layers = self.network.stack.requires_grad_(False).layers
        self.adapters = nn.ModuleDict()
        for number in adapted:
            for role in PROJECTIONS:
                adapter = AdaptedLinear(layers[number - 1].get_submodule(role), rank)
                layers[number - 1].set_submodule(role, adapter)
                self.adapters[f"{number} {role}"] = adapter

    def compute_states(self, spans: list[Span]) -> Tensor:
        """Each span's mean state, before the head."""
        means = {}
        for windows in split_batches(self.windower(spans), self.network.batch_tokens // 3):
            batch = Batch.from_windows(windows)
            states = self.network.run_stack(batch)[torch.tensor(batch.target_mask)].float()
            parts = states[batch.span_rows].split(batch.span_sizes)
            means |= {i: part.mean(0) for i, part in zip(batch.span_indices, parts, strict=True)}
        return torch.stack([means[index] for index in range(len(spans))])

    def export_updates(self) -> dict[str, Tensor]:
        """The adapters, as a weights file has them."""
        return {name.replace(" ", "."): v.half() for name, v in self.adapters.state_dict().items()}
