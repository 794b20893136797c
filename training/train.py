"""Train the sense encoder for one round. After an interruption, the same command resumes.

    python training/train.py DATA EXAMPLES --work FOLDER --out FILE [--start WEIGHTS] [--seed N]

DATA is the benchmark directory, which contains ``am2ico``, and EXAMPLES has the tables of
sense-tagged examples. A round that starts from earlier weights needs a new seed.
"""

import argparse
import json
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import torch

import objective
from backbone import choose_training_runtime
from batches import Batch, collect_senses, generate_batches, read_all_sources
from development import DevelopmentSet
from model import Model
from objective import Inventory
from package import restore_memory, save_weights
from recipes import Recipe
from sensedrift.encoder.weights import read_weights
from sources import Sources, read_am2ico, read_benchmark_words

CHECKPOINT_INTERVAL_STEPS = 50
WARMUP_STEPS = 30


def compute_gradients(
    model: Model, batch: Batch, inventory: Inventory, memory_rate: float
) -> dict[str, float]:
    """Backpropagate the loss of ``batch``, update the usage memory and return the loss terms."""
    usages, pos_logits = model.apply_heads(model.compute_states(batch.spans))
    terms = objective.compute_losses(model, batch, usages, pos_logits, inventory)
    model.zero_grad()
    sum(terms.values()).backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    tags = [(tag, sentence.explains) for sentence in batch.sentences for tag in sentence.tags]
    usage_rows = [row for row, (tag, is_gloss) in enumerate(tags) if not (is_gloss or tag.impostor)]
    inventory.update_memory(
        [tags[row][0] for row in usage_rows], usages.detach().cpu()[usage_rows], memory_rate
    )
    return {name: value.item() for name, value in terms.items()}


def train_round(recipe: Recipe, options: argparse.Namespace) -> None:
    runtime, excluded = choose_training_runtime(options.device), read_benchmark_words(options.data)
    sources = Sources(options.examples, excluded)
    texts = read_all_sources(sources)
    steps = list(
        generate_batches(recipe, texts, read_am2ico(options.data / "am2ico", "train", excluded))
    )
    development = DevelopmentSet(sources, texts, read_am2ico(options.data / "am2ico", "dev", set()))
    senses = collect_senses(tag for batch in steps for tag in batch.tags)
    start = options.start and read_weights(options.start)
    if start:
        senses += [
            sense
            for sense in sources.senses.values()
            if sense.synset is not None and start.synset_counts[sense.synset]
        ]
    inventory = Inventory(senses + development.senses, recipe.dimensions, options.device)

    torch.manual_seed(recipe.seed)
    model = Model(recipe, inventory.definitions, runtime)
    if start:
        model.load_tensors({name: torch.tensor(value) for name, value in start.tensors.items()})
        restore_memory(start, model, inventory)
    model.to(runtime.device)
    optimiser, completed_steps = torch.optim.AdamW(model.parameters(), recipe.rate, fused=True), 0
    options.work.mkdir(parents=True, exist_ok=True)
    checkpoint_path = options.work / f"{options.out.stem}.checkpoint"
    if checkpoint_path.exists():
        state = torch.load(checkpoint_path, weights_only=True)
        if state["recipe"] != asdict(recipe):
            raise SystemExit(f"{checkpoint_path} is from other settings. Delete it to start again.")
        model.load_state_dict(state["model"])
        optimiser.load_state_dict(state["optimiser"])
        inventory.memory, inventory.seen, completed_steps = (
            state["memory"],
            state["seen"],
            state["step"],
        )

    step_count, start_time, loss_sums = len(steps), time.monotonic(), Counter[str]()
    for step, batch in enumerate(steps[completed_steps:], completed_steps + 1):
        ramp = min(step / WARMUP_STEPS, 1, (step_count + 1 - step) / (0.8 * step_count))
        optimiser.param_groups[0]["lr"] = recipe.rate * ramp
        loss_sums.update(compute_gradients(model, batch, inventory, memory_rate=0.05 + 0.3 * ramp))
        optimiser.step()
        if step % CHECKPOINT_INTERVAL_STEPS == 0 or step == step_count:
            state = {
                "recipe": asdict(recipe), "model": model.state_dict(), "step": step,
                "optimiser": optimiser.state_dict(),
                "memory": inventory.memory, "seen": inventory.seen,
            }  # fmt: skip
            torch.save(state, checkpoint_path.with_suffix(".part"))
            checkpoint_path.with_suffix(".part").replace(checkpoint_path)
            interval_steps = (step - 1) % CHECKPOINT_INTERVAL_STEPS + 1
            terms = " ".join(
                f"{name} {value / interval_steps:.3f}" for name, value in loss_sums.items()
            )
            print(
                f"{step}/{step_count} {terms} {(time.monotonic() - start_time) / 60:.1f} min",
                flush=True,
            )
            loss_sums.clear()

    scores = development.compute_scores(model, inventory)
    print(json.dumps(scores, indent=2), flush=True)
    rounds = [*(start.rounds if start else []), asdict(recipe) | {"scores": scores}]
    save_weights(model, inventory, rounds, options.device, options.out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("examples", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="a folder for checkpoints")
    parser.add_argument("--out", type=Path, required=True, help="a .safetensors file")
    parser.add_argument("--start", type=Path, help="the weights of the round before")
    parser.add_argument("--tokens", type=int, default=Recipe.tokens)
    parser.add_argument("--rate", type=float, default=Recipe.rate)
    parser.add_argument("--swaps", type=float, default=Recipe.swaps)
    parser.add_argument("--seed", type=int, default=Recipe.seed)
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    train_round(
        Recipe(
            tokens=arguments.tokens, rate=arguments.rate, swaps=arguments.swaps, seed=arguments.seed
        ),
        arguments,
    )
