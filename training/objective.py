"""The losses: usages against definitions, against the usage memory and against each other."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from batches import Batch, list_candidates
from definitions import encode_definitions
from model import Model
from sensedrift.encoder.protocol import PARTS_OF_SPEECH
from sources import Sense, Tag

LOGIT_SCALE = 12.0
PAIR_LOGIT_SCALE = 8.0
FREQUENT_SENSE_COUNT = 4
"""A sense with a higher count is weighted by the square root of this over its count."""
EXAMPLE_WEIGHT = 2.0
"""The weight of a dictionary example, which costs a whole sentence, relative to a corpus tag."""
_MASKED_LOGIT = -1e4


def compute_offset_norm(usage_counts: Tensor) -> Tensor:
    return 2 * usage_counts / (usage_counts + 3)


class Inventory:
    """The senses of a round, each with its definition vector and a running mean of its usages."""

    def __init__(self, senses: Iterable[Sense], dimensions: int, device: str) -> None:
        self.row = {sense: row for row, sense in enumerate(dict.fromkeys(senses))}
        self.definitions = encode_definitions((sense.definition for sense in self.row), device)
        self.defined = torch.tensor([bool(sense.definition) for sense in self.row])
        self.priors = torch.tensor([sense.count + 1.0 for sense in self.row]).log()
        self.memory = torch.zeros(len(self.row), dimensions)
        self.seen = torch.zeros(len(self.row))

    def get_candidate_rows(self, tags: list[Tag]) -> tuple[Tensor, Tensor]:
        """Return each tag's candidate rows, the correct one first, and the padding mask."""
        rows = [torch.tensor([self.row[sense] for sense in list_candidates(tag)]) for tag in tags]
        padded = pad_sequence(rows, True, -1)
        return padded.clamp_min(0), padded < 0

    def compute_offsets(self, rows: Tensor | list[int] | slice = slice(None)) -> Tensor:
        """Return each definition's offset towards its usages. The norm grows with their count."""
        return compute_offset_norm(self.seen[rows])[:, None] * functional.normalize(
            self.memory[rows]
        )

    def update_memory(self, tags: list[Tag], usages: Tensor, min_rate: float) -> None:
        """Update the running means. A new usage has a weight of at least ``min_rate``."""
        rows, inverse = torch.tensor([self.row[tag.sense] for tag in tags]).unique(False, True)
        counts = inverse.bincount().float()
        means = (
            torch.zeros(len(rows), usages.shape[1]).index_add_(0, inverse, usages) / counts[:, None]
        )
        self.seen[rows] += counts
        share = (counts / self.seen[rows]).clamp_min(min_rate)
        self.memory[rows] = self.memory[rows].lerp(means, share[:, None])


def compute_losses(
    model: Model, batch: Batch, usages: Tensor, pos_logits: Tensor, inventory: Inventory
) -> dict[str, Tensor]:
    """Return the weighted loss terms. ``usages`` is in the order of ``batch.spans``."""
    tags, device = batch.tags, usages.device
    tagged, paired = usages[: len(tags)], usages[len(tags) :]
    is_gloss = usages.new_tensor([s.explains for s in batch.sentences for _ in s.tags]).bool()
    is_only_tag = usages.new_tensor(
        [len(s.tags) == 1 for s in batch.sentences for _ in s.tags]
    ).bool()
    rows, padding = inventory.get_candidate_rows(tags)
    distinct, inverse = rows.unique(return_inverse=True)
    priors, defined, seen, memory, definitions, padding, inverse = (
        tensor.to(device)
        for tensor in (
            inventory.priors[rows], inventory.defined[rows], inventory.seen[rows] > 0,
            inventory.memory[distinct], inventory.definitions[distinct], padding, inverse,
        )
    )  # fmt: skip
    weights = (FREQUENT_SENSE_COUNT / priors[:, 0].exp()).clamp_max(1).sqrt()
    weights = weights * torch.where(is_only_tag & ~is_gloss, EXAMPLE_WEIGHT, 1.0)

    def weighted_mean(values: Tensor, mask: Tensor) -> Tensor:
        return (weights * values)[mask].sum() / weights.sum()

    def compute_sense_loss(logits: Tensor) -> Tensor:
        # The weights leave half of the log frequency for the model to learn; giving it that
        # half for free keeps a word's commonest sense from pulling all its usages together.
        return -(logits + 0.5 * priors).log_softmax(1)[:, 0]

    all_cosines = tagged @ model.project_glosses(definitions).T
    cosines = all_cosines.gather(1, inverse)
    logits = (LOGIT_SCALE * cosines).masked_fill(padding | ~defined, _MASKED_LOGIT)
    in_batch_loss = functional.cross_entropy(
        LOGIT_SCALE * all_cosines, inverse[:, 0], reduction="none"
    )
    memory_logits = (tagged @ functional.normalize(memory).T).gather(1, inverse)
    memory_logits = (LOGIT_SCALE * memory_logits).masked_fill(padding | ~seen, _MASKED_LOGIT)
    # "None of these" should lose if the correct sense is a candidate, and win if it is masked.
    none_logits = LOGIT_SCALE * model.none(tagged)[:, 0]
    present_loss = functional.softplus(none_logits - logits.logsumexp(1))
    hidden_loss = functional.softplus(
        functional.pad(logits, (0, 1), value=_MASKED_LOGIT)[:, 1:].logsumexp(1) - none_logits
    )
    pos_labels = torch.tensor([PARTS_OF_SPEECH.index(t.pos) if t.pos else -100 for t in tags])
    has_gloss = defined[:, 0]
    return {
        "gloss": weighted_mean(
            compute_sense_loss(logits) + 0.2 * in_batch_loss + 0.5 * (1 - cosines[:, 0]), has_gloss
        ),
        "memory": 0.4 * weighted_mean(compute_sense_loss(memory_logits), seen[:, 0] & ~is_gloss),
        "none": 0.4 * weighted_mean(present_loss + hidden_loss, has_gloss & ~is_gloss),
        "conversion": 1.5
        * _compute_conversion_loss(model, tags, tagged, weights, inventory)
        / weights.sum(),
        "pos": 0.1 * functional.cross_entropy(pos_logits[: len(tags)], pos_labels.to(device)),
        **_compute_pair_losses(model, tags, tagged, is_gloss, is_only_tag),
        "across": 0.1
        * _compute_cross_lingual_loss(model, paired, [pair.same for pair in batch.pairs]),
    }


def _compute_pair_losses(
    model: Model, tags: list[Tag], usages: Tensor, is_gloss: Tensor, is_only_tag: Tensor
) -> dict[str, Tensor]:
    """Losses on every pair of texts of one word in the batch, with one threshold for all words."""
    word = torch.tensor([id((t.impostor or t.sense).rivals) for t in tags], device=usages.device)
    sense = torch.tensor([id(tag.sense) for tag in tags], device=usages.device)
    cosines, same = usages @ usages.T, sense[:, None] == sense
    same_word = (word[:, None] == word) & ~is_gloss[:, None]
    same_word.fill_diagonal_(False)
    # The commonest words of running text would otherwise supply most of the pairs.
    weights = (
        torch.where(is_only_tag, 1.0, 0.3)[:, None]
        / same_word.sum(1, keepdim=True).clamp_min(1).sqrt()
    )

    def compute_boundary_loss(pairs: Tensor, threshold: Tensor) -> Tensor:
        margins = PAIR_LOGIT_SCALE * (cosines - threshold)
        pair_losses = weights * functional.softplus(torch.where(same, -margins, margins))
        sides = [pairs & same, pairs & ~same]
        return sum(pair_losses[side].sum() / ((weights * side).sum() + 1) for side in sides) / 2

    glosses = same_word & is_gloss
    has_contrast = (glosses & same).any(1) & (glosses & ~same).any(1)
    logits = (LOGIT_SCALE * cosines).masked_fill(~glosses, _MASKED_LOGIT)[has_contrast]
    choice_losses = logits.logsumexp(1) - logits.masked_fill(
        ~same[has_contrast], _MASKED_LOGIT
    ).logsumexp(1)
    return {
        "pairs": 1.0 * compute_boundary_loss(same_word & ~is_gloss, model.boundaries[0]),
        "explained": 0.2 * compute_boundary_loss(glosses, model.boundaries[1])
        + 0.25 * choice_losses.sum() / (len(choice_losses) + 2),
    }


def _compute_conversion_loss(
    model: Model, tags: list[Tag], usages: Tensor, weights: Tensor, inventory: Inventory
) -> Tensor:
    """Pull a noun towards the verb with the same meaning, and vice versa: to cut, a cut."""
    links = [
        (index, inventory.row[other], 1 / len(tag.sense.conversions))
        for index, tag in enumerate(tags)
        for other in tag.sense.conversions
    ]
    if not links:
        return usages.new_zeros(())
    indices, rows, shares = map(list, zip(*links, strict=True))
    gloss_vectors = model.project_glosses(inventory.definitions[rows].to(usages.device))
    anchors = functional.normalize(
        gloss_vectors + inventory.compute_offsets(rows).to(usages.device)
    )
    distances = 1 - (usages[indices] * anchors).sum(1)
    return (weights[indices] * usages.new_tensor(shares) * distances).sum()


def _compute_cross_lingual_loss(model: Model, usages: Tensor, same: list[bool]) -> Tensor:
    logits = PAIR_LOGIT_SCALE * ((usages[0::2] * usages[1::2]).sum(1) - model.boundaries[2])
    labels = usages.new_tensor(same)
    return functional.binary_cross_entropy_with_logits(logits, labels, reduction="sum")
