"""Merge the rounds' updates into the released sense encoder, and refit its output layers.

    python training/blend.py DATA EXAMPLES ROUND.safetensors ... --out FILE

Fine-tuning on dictionary senses loses some of the base model's accuracy on other texts. Averaging
the rounds, and scaling the update down in the lower layers, recovers much of it. The sense vectors
stay those of the last round, so its students remain compatible.
"""

import argparse
import json
import random
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor

import objective
from backbone import choose_training_runtime
from batches import Batch, collect_senses, generate_batches, read_all_sources
from development import DevelopmentSet
from model import Model
from objective import Inventory
from package import restore_memory
from recipes import BlendRecipe, Recipe
from sensedrift.encoder.opening import open_model
from sensedrift.encoder.protocol import Span
from sensedrift.encoder.weights import FORMAT, Weights, read_weights
from sources import Sources, read_am2ico, read_benchmark_words

OUTPUT_PARAMETER_PREFIXES = ("head.", "pos.", "none.", "boundaries")


def blend_updates(rounds: list[Weights], recipe: BlendRecipe) -> dict[str, Tensor]:
    """Return the best approximation of the scaled mean update at the rounds' rank."""
    updates = {}
    for name in (
        name.removesuffix(".up") for name in rounds[0].layer_tensors if name.endswith(".up")
    ):
        ups, downs = (
            [torch.tensor(weights.layer_tensors[f"{name}.{part}"]).float() for weights in rounds]
            for part in ("up", "down")
        )
        strength = recipe.lower if int(name.split(".")[0]) < recipe.first_upper else recipe.upper
        (left, a), (right, b) = (
            torch.linalg.qr(m) for m in (torch.hstack(ups), torch.cat(downs).T)
        )
        u, values, v = torch.linalg.svd(a @ b.T * strength / len(rounds))
        rank = len(downs[0])
        updates[f"{name}.up"] = left @ u[:, :rank] * values[:rank].sqrt()
        updates[f"{name}.down"] = values[:rank, None].sqrt() * v[:rank] @ right.T
    return {name: update.half().contiguous() for name, update in updates.items()}


class FrozenBackboneModel(Model):
    """Only the output layers are trained, so every state is computed once and cached."""

    def load_backbone(self, weights: Path) -> None:
        self.encoder = open_model(str(weights)).network

    def compute_states(self, spans: list[Span]) -> Tensor:
        return torch.tensor(self.encoder.encode(spans)).float()


def fit_output_layers(
    model: FrozenBackboneModel, steps: list[Batch], inventory: Inventory, recipe: BlendRecipe
) -> None:
    states = model.compute_states([span for batch in steps for span in batch.spans])
    examples = list(zip(steps, states.split([len(batch.spans) for batch in steps]), strict=True))
    trainable = [
        value
        for name, value in model.named_parameters()
        if name.startswith(OUTPUT_PARAMETER_PREFIXES)
    ]
    optimiser, rng = torch.optim.Adam(trainable), random.Random(recipe.seed)
    order = [
        example for _ in range(recipe.passes) for example in rng.sample(examples, len(examples))
    ]
    for step, (batch, batch_states) in enumerate(order):
        optimiser.param_groups[0]["lr"] = recipe.rate * min(step / 30, 1 - step / len(order))
        model.zero_grad()
        sum(
            objective.compute_losses(
                model, batch, *model.apply_heads(batch_states), inventory
            ).values()
        ).backward()
        optimiser.step()
    model.norm.running_mean, model.norm.running_var = states.mean(0), states.var(0)


def main(recipe: BlendRecipe, options: argparse.Namespace) -> None:
    rounds = list(map(read_weights, options.rounds))
    last = rounds[-1]
    tensors = {name: torch.tensor(value) for name, value in last.tensors.items()}
    tensors |= blend_updates(rounds, recipe)
    metadata = {"format": str(FORMAT), "base": json.dumps(last.base)}
    save_file(tensors, options.out, metadata | {"rounds": json.dumps(last.rounds)})

    excluded, batch_recipe = (
        read_benchmark_words(options.data),
        Recipe(recipe.tokens, seed=recipe.seed),
    )
    sources = Sources(options.examples, excluded)
    texts = read_all_sources(sources)
    steps = list(
        generate_batches(
            batch_recipe, texts, read_am2ico(options.data / "am2ico", "train", excluded)
        )
    )
    development = DevelopmentSet(sources, texts, read_am2ico(options.data / "am2ico", "dev", set()))
    senses = collect_senses(tag for batch in steps for tag in batch.tags) + development.senses
    inventory = Inventory(senses, batch_recipe.dimensions, "cpu")
    model = FrozenBackboneModel(batch_recipe, inventory.definitions, choose_training_runtime("cpu"))
    model.load_tensors(tensors)
    model.load_backbone(options.out)
    restore_memory(last, model, inventory)
    fit_output_layers(model, steps, inventory, recipe)

    scores = development.compute_scores(model, inventory)
    print(json.dumps(scores, indent=2), flush=True)
    history = [*last.rounds, asdict(recipe) | {"layers": last.layers, "scores": scores}]
    save_file(
        tensors | model.export_tensors(), options.out, metadata | {"rounds": json.dumps(history)}
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("examples", type=Path)
    parser.add_argument("rounds", type=Path, nargs="+", help="each round's weights, in order")
    parser.add_argument("--out", type=Path, required=True, help="a .safetensors file")
    parser.add_argument("--rate", type=float, default=BlendRecipe.rate)
    arguments = parser.parse_args()
    main(BlendRecipe(rate=arguments.rate), arguments)
