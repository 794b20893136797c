"""The trainable sense encoder: the output layers on top of its backbone."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from backbone import Backbone
from recipes import BASE, Recipe
from sensedrift.encoder.checkpoint import find_checkpoint
from sensedrift.encoder.protocol import PARTS_OF_SPEECH
from sensedrift.encoder.runtime import Runtime


class Model(Backbone):
    def __init__(self, recipe: Recipe, glosses: Tensor, runtime: Runtime) -> None:
        """``glosses`` are the sentence encoder's unit vectors, which initialize the gloss map."""
        checkpoint, adapted = find_checkpoint(*BASE), range(recipe.first_adapted, recipe.layers + 1)
        super().__init__(checkpoint, adapted, recipe.rank, runtime)
        width = checkpoint.width
        self.norm = nn.BatchNorm1d(width, affine=False, momentum=0.02)
        self.head = nn.Linear(width, recipe.dimensions)
        nn.init.normal_(self.head.weight, std=0.3 / width**0.5)
        self.pos = nn.Linear(width, len(PARTS_OF_SPEECH))
        self.none = nn.Linear(recipe.dimensions, 1)
        nn.init.zeros_(self.none.weight)
        nn.init.constant_(self.none.bias, 0.5)

        # The gloss map starts as the glosses' principal components, half whitened.
        variances, axes = torch.linalg.eigh(glosses.T.cov())
        gains = variances[-recipe.dimensions :] ** -0.25
        self.gloss = nn.Linear(glosses.shape[1], recipe.dimensions)
        self.gloss.weight.data = (axes[:, -recipe.dimensions :] * gains / gains.mean()).T.clone()
        self.gloss.bias.data = -self.gloss.weight.data @ glosses.mean(0)
        self.boundaries = nn.Parameter(torch.tensor([0.6, 0.6, 0.5]))

    def apply_heads(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Return each usage's meaning as a unit vector, and its part-of-speech logits."""
        standardized = self.norm(states)
        rescaled = functional.normalize(standardized) * standardized.shape[1] ** 0.5
        return functional.normalize(self.head(standardized)), self.pos(rescaled)

    def project_glosses(self, glosses: Tensor) -> Tensor:
        return functional.normalize(self.gloss(glosses), dim=-1)

    def export_tensors(self) -> dict[str, Tensor]:
        """Return the tensors of a weights file, with the standardization folded into the head."""
        centre, spread = self.norm.running_mean, (self.norm.running_var + self.norm.eps).sqrt()
        tensors = {name: value for name, value in self.named_parameters() if " " not in name}
        tensors["head.weight"] = self.head.weight / spread
        tensors["head.bias"] = self.head.bias - tensors["head.weight"] @ centre
        tensors |= {"head.centre": centre, "head.spread": spread} | self.export_updates()
        return {name: value.detach().cpu().contiguous() for name, value in tensors.items()}

    @torch.no_grad()
    def load_tensors(self, tensors: Mapping[str, Tensor]) -> None:
        """The inverse of ``export_tensors``."""
        for name, parameter in self.named_parameters():
            parameter.copy_(tensors[name.removeprefix("adapters.").replace(" ", ".")])
        self.norm.running_mean.copy_(tensors["head.centre"])
        self.norm.running_var.copy_(tensors["head.spread"] ** 2 - self.norm.eps)
        self.head.bias += self.head.weight @ self.norm.running_mean
        self.head.weight *= tensors["head.spread"].to(self.head.weight.device)
