"""Export a trained model as a weights file, and restore the usage memory from such a file."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

from definitions import encode_definitions
from model import Model
from objective import Inventory, compute_offset_norm
from recipes import BASE
from sensedrift.encoder.weights import FORMAT, Weights, hash_text, pack_vectors
from sensedrift.lexicon.open_wordnet import load_open_wordnet
from sensedrift.lexicon.wordnet import format_definition, load_wordnet


def _get_wordnet_rows(inventory: Inventory) -> tuple[Tensor, Tensor]:
    """The inventory's rows that are WordNet's senses, and their synsets."""
    pairs = [(row, s.synset) for s, row in inventory.row.items() if s.synset is not None]
    return torch.tensor(pairs).unbind(1)


@torch.no_grad()
def save_weights(
    model: Model, inventory: Inventory, rounds: list[dict[str, Any]], device: str, output_path: Path
) -> None:
    """A synset's vector is its definition's, pulled towards its words' usages in training."""
    synsets = load_wordnet().synsets.select(["words", "gloss"]).to_pylist()
    table = model.cpu().project_glosses(encode_definitions(map(format_definition, synsets), device))
    rows, synset_rows = _get_wordnet_rows(inventory)
    counts = inventory.seen[rows]
    seen = torch.zeros(len(table)).index_add_(0, synset_rows, counts)
    shares = (
        counts.sqrt()
        / torch.zeros(len(table)).index_add_(0, synset_rows, counts.sqrt())[synset_rows]
    )
    table.index_add_(0, synset_rows, inventory.compute_offsets(rows) * shares.nan_to_num()[:, None])
    newer = sorted({sense.definition for sense in load_open_wordnet().get_added_senses()})
    tensors = {
        "head.synsets": torch.tensor(pack_vectors(functional.normalize(table).numpy())),
        "head.seen": seen.clamp_max(255).to(torch.uint8),
        "definitions.keys": torch.tensor(list(map(hash_text, newer))),
        "definitions.vectors": torch.tensor(
            pack_vectors(model.project_glosses(encode_definitions(newer, device)).numpy())
        ),
    }
    metadata = {"format": str(FORMAT), "base": json.dumps(BASE), "rounds": json.dumps(rounds)}
    save_file(model.export_tensors() | tensors, output_path, metadata)


@torch.no_grad()
def restore_memory(start: Weights, model: Model, inventory: Inventory) -> None:
    """Fill the memory with the offsets of an earlier round's vectors from their definitions."""
    rows, synset_rows = _get_wordnet_rows(inventory)
    seen = torch.tensor(start.synset_counts).float()[synset_rows]
    stored, gloss_vectors = (
        torch.tensor(start.get_synset_vectors(synset_rows.tolist())),
        model.project_glosses(inventory.definitions[rows]),
    )
    # The stored vector is a multiple of gloss_vectors + offset, and the offset's norm is known.
    cosines, length = (stored * gloss_vectors).sum(1), compute_offset_norm(seen)
    multiple = cosines + (cosines**2 - 1 + length**2).clamp_min(0).sqrt()
    offset = multiple[:, None] * stored - gloss_vectors
    inventory.memory[rows] = functional.normalize(offset) * (seen > 0)[:, None]
    inventory.seen[rows] = seen
