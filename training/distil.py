"""Distil the accurate encoder into students, on a CPU or with CUDA. The same command resumes.

    python training/distil.py DATA --work DIRECTORY --students NAME ... [--tokens N]

The teacher reads each batch once for all the students, which ``recipes.py`` names. Each is
written to ``DIRECTORY/NAME.safetensors``; run ``calibrate.py`` on it.
"""

import argparse
import json
import math
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from scipy.stats import spearmanr
from torch import Tensor

from recipes import STUDENTS
from sensedrift.encoder import shipped
from sensedrift.encoder.checkpoint import find_checkpoint
from sensedrift.encoder.weights import FORMAT, Weights, hash_tensors, read_weights
from student import Student, Teacher
from token_batches import CONTENT_WEIGHT, BatchSampler, TokenBatch

WARMUP_STEPS, DECAY_SHARE = 40, 0.75
CHECKPOINT_INTERVAL_SECONDS = 90
WITHIN_WORD_WEIGHT = 2.0
"""The weight of errors in how one word's usages differ, beside errors in the vectors."""


def compute_loss(vectors: Tensor, expected: Tensor, batch: TokenBatch) -> Tensor:
    errors, weights, (first, second) = vectors - expected, batch.word_weights, batch.find_pairs()
    pair_weights = weights[first] ** 2 / (weights[first] ** 2).sum()
    differences = (errors[first] - errors[second]).square().sum(1) / 2
    cosines = torch.stack([(v[first] * v[second]).sum(1) for v in (vectors, expected)])
    cosines = cosines - cosines @ pair_weights[:, None]
    correlation = cosines.prod(0) @ pair_weights / (cosines**2 @ pair_weights).prod().sqrt()
    vector_loss = errors.square().sum(1) @ weights / weights.sum()
    return vector_loss + WITHIN_WORD_WEIGHT * differences @ pair_weights + (1 - correlation) / 2


@torch.no_grad()
@torch.compiler.set_stance("force_eager")
def measure_agreement(student: Student, teacher: Teacher, batches: list[TokenBatch]) -> dict:
    """The mean cosine to the teacher, and Spearman's ρ on the cosines of one word's usages."""
    pair_cosines, cosines = [], []
    for batch in batches:
        both, (first, second) = (student(batch), teacher(batch)), batch.find_pairs()
        is_content = batch.word_weights >= CONTENT_WEIGHT
        found = torch.stack([(vectors[first] * vectors[second]).sum(1) for vectors in both])
        pair_cosines.append(found[:, is_content[first]].cpu())
        cosines.append((both[0] * both[1]).sum(1)[is_content])
    rho = spearmanr(*torch.hstack(pair_cosines).numpy()).statistic
    return {"rho": round(float(rho), 4), "cosine": round(torch.cat(cosines).mean().item(), 4)}


def build_optimizers(student: Student) -> list[torch.optim.Optimizer]:
    """Muon multiplies in bf16, which most CPUs emulate far too slowly."""
    rate, parameters = student.recipe.learning_rate, [*student.stack.layers.parameters()]
    matrices = [parameter for parameter in parameters if parameter.ndim == 2]
    others = [parameter for parameter in parameters if parameter.ndim == 1]
    return [
        torch.optim.Muon(matrices, rate, weight_decay=0.01, adjust_lr_fn="match_rms_adamw")
        if student.centre.is_cuda
        else torch.optim.AdamW(matrices, rate, weight_decay=0.01, fused=True),
        torch.optim.AdamW(
            [*others, *student.output.parameters()], rate, weight_decay=0, fused=True
        ),
    ]


def load_corpus(data_directory: Path, path: Path, teacher: Weights) -> dict[str, np.ndarray]:
    if not path.exists():
        from distillation_text import build_corpus

        corpus = build_corpus(data_directory, find_checkpoint(*teacher.base).load_tokenizer())
        np.savez(partial_path := path.with_suffix(".partial.npz"), **corpus)
        partial_path.replace(path)
    return dict(np.load(path))


def save_student(student: Student, teacher: Teacher, sample: TokenBatch, record: dict, path: Path):
    record = asdict(student.recipe) | record | {"layers": len(student.stack.layers)}
    metadata = {
        "format": str(FORMAT),
        "base": json.dumps(student.recipe.base),
        "rounds": json.dumps([record]),
        "teacher": hash_tensors(teacher.weights.shared_tensors),
    }
    tensors = student.export_layers(sample) | student.export_outputs(teacher, sample)
    save_file(tensors, path, metadata)


def distil_students(options: argparse.Namespace) -> None:
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    options.work.mkdir(parents=True, exist_ok=True)
    weights = read_weights(options.teacher)
    sampler = BatchSampler(
        load_corpus(options.data, options.work / "corpus.npz", weights), options.device
    )
    teacher = Teacher(weights).to(options.device)
    sample = sampler.sample_batch(0, 4 * options.batch_tokens)
    held_out = [sampler.sample_batch(seed, 2 * options.batch_tokens, True) for seed in range(4)]
    students = {name: Student(STUDENTS[name], teacher, sample) for name in options.students}
    optimizers = {name: build_optimizers(student) for name, student in students.items()}
    stateful = [part for name in students for part in (students[name], *optimizers[name])]

    recipes = [asdict(STUDENTS[name]) for name in students]
    settings = json.dumps([options.tokens, options.seconds, options.batch_tokens, recipes])
    checkpoint_path, step, elapsed = options.work / f"{'+'.join(students)}.checkpoint", 0, 0.0
    if checkpoint_path.exists():
        checkpoint = torch.load(checkpoint_path, options.device, weights_only=True)
        if checkpoint["settings"] != settings:
            raise SystemExit(f"{checkpoint_path} has other settings. Delete it to start again.")
        for part, state in zip(stateful, checkpoint["states"], strict=True):
            part.load_state_dict(state)
        step, elapsed = checkpoint["step"], checkpoint["elapsed"]

    if options.compile:
        torch._dynamo.config.recompile_limit = 64
        for encoder in (teacher, *students.values()):
            for layer in encoder.stack.layers:
                layer.compile(dynamic=False)
    step_count, checkpoint_time = options.tokens // options.batch_tokens, time.monotonic()
    while (progress := max((step + 0.5) / step_count, elapsed / options.seconds)) < 1:
        step, start_time = step + 1, time.monotonic()
        batch = sampler.sample_batch(step, options.batch_tokens)
        expected = teacher(batch)
        factor = min(step / WARMUP_STEPS, 1, (1 - progress) / DECAY_SHARE)
        for name, student in students.items():
            compute_loss(student(batch), expected, batch).backward()
            torch.nn.utils.clip_grad_norm_(student.parameters(), 1.0)
            for optimizer in optimizers[name]:
                optimizer.param_groups[0]["lr"] = student.recipe.learning_rate * factor
                optimizer.step()
                optimizer.zero_grad()
        if time.monotonic() - checkpoint_time > CHECKPOINT_INTERVAL_SECONDS:
            states = [part.state_dict() for part in stateful]
            checkpoint = {"settings": settings, "step": step, "elapsed": elapsed, "states": states}
            torch.save(checkpoint, partial_path := checkpoint_path.with_suffix(".partial"))
            partial_path.replace(checkpoint_path)
            scores = {n: measure_agreement(s, teacher, held_out[:1]) for n, s in students.items()}
            print(f"step {step}, {elapsed:.0f} s", scores, flush=True)
            checkpoint_time = time.monotonic()
        elapsed += time.monotonic() - start_time

    schedule = {"tokens": step * options.batch_tokens, "batch_tokens": options.batch_tokens}
    for name, student in students.items():
        record = schedule | {"scores": measure_agreement(student, teacher, held_out)}
        print(name, record, f"{elapsed:.0f} s", flush=True)
        save_student(student, teacher, sample, record, options.work / f"{name}.safetensors")


def parse_options(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="has open_text, sense_examples and am2ico")
    parser.add_argument("--work", type=Path, required=True, help="for checkpoints and results")
    parser.add_argument("--students", nargs="+", choices=STUDENTS, required=True)
    parser.add_argument("--teacher", type=Path, default=shipped.FILES[shipped.ACCURATE])
    parser.add_argument("--tokens", type=int, default=300_000_000)
    parser.add_argument("--seconds", type=float, default=math.inf, help="ends the schedule sooner")
    parser.add_argument("--batch-tokens", type=int, default=32_768)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--compile", action="store_true", help="use torch.compile on each layer")
    return parser.parse_args(arguments)


if __name__ == "__main__":
    distil_students(parse_options())
