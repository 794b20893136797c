"""Evaluate on held-out data: SemCor documents, words, and AM2iCo pairs."""

import random
from collections import defaultdict
from itertools import combinations

import numpy as np
import torch
from scipy.stats import mannwhitneyu
from torch import Tensor
from torch.nn import functional

from batches import Batch, build_entries, collect_senses, crop_span, filter_tags, make_gloss_example
from model import Model
from objective import LOGIT_SCALE, Inventory
from sensedrift.encoder.protocol import PARTS_OF_SPEECH
from sources import Pair, Sense, Sources, TaggedText, is_held_out

WORDS_PER_SOURCE = 25
"""The number of held-out words that are sampled from each source."""
PAIRS_PER_LANGUAGE = 15
"""The number of AM2iCo pairs that are sampled for each language."""


def _compute_auc(scores: list[tuple[bool, float]]) -> float:
    same, different = ([value for is_same, value in scores if is_same == s] for s in (True, False))
    return float(mannwhitneyu(same, different).statistic / len(same) / len(different))


class DevelopmentSet:
    def __init__(
        self, sources: Sources, texts: dict[str, list[TaggedText]], pairs: list[Pair]
    ) -> None:
        rng = random.Random(0)
        documents = [TaggedText(text, (tag,)) for text, tag in sources.read_semcor(held_out=True)]
        self.documents = Batch(
            [sentence for sentence in documents if len(sentence.tags[0].sense.rivals) > 1]
        )
        self.words = Batch()
        for sentences in texts.values():
            held_out = build_entries(
                filter_tags(sentences, lambda tag: is_held_out(tag.sense.lemma))
            )
            held_out = [entry for entry in held_out if len(entry) > 1]
            for entry in rng.sample(held_out, min(len(held_out), WORDS_PER_SOURCE)):
                for sense in list(entry)[:4]:
                    self.words.sentences += entry[sense][:2] + [make_gloss_example(sense)] * bool(
                        sense.gloss
                    )
        by_language = defaultdict(list)
        for language, first, second, same in pairs:
            by_language[language].append(Pair(language, crop_span(first), crop_span(second), same))
        self.across = Batch(
            [],
            [
                p
                for language_pairs in by_language.values()
                for p in rng.sample(language_pairs, PAIRS_PER_LANGUAGE)
            ],
        )

    @property
    def senses(self) -> list[Sense]:
        return collect_senses(self.documents.tags + self.words.tags)

    @torch.no_grad()
    def compute_scores(self, model: Model, inventory: Inventory) -> dict[str, float]:
        model.eval()
        documents, words, cross_lingual = (
            [part.cpu() for part in model.apply_heads(model.compute_states(batch.spans))]
            for batch in (self.documents, self.words, self.across)
        )
        gloss_vectors = model.project_glosses(
            inventory.definitions.to(model.boundaries.device)
        ).cpu()
        model.train()
        cosines = (cross_lingual[0][0::2] * cross_lingual[0][1::2]).sum(1).tolist()
        return {
            **self._score_documents(*documents, gloss_vectors, inventory),
            **self._score_words(words[0], gloss_vectors, inventory),
            "AM2iCo, AUC": _compute_auc(
                list(zip([p.same for p in self.across.pairs], cosines, strict=True))
            ),
        }

    def _score_documents(
        self, usages: Tensor, pos_logits: Tensor, gloss_vectors: Tensor, inventory: Inventory
    ) -> dict[str, float]:
        tags = self.documents.tags
        rows, padding = inventory.get_candidate_rows(tags)
        table = functional.normalize(gloss_vectors + inventory.compute_offsets())
        logits = (
            LOGIT_SCALE * (table[rows] @ usages[..., None])[..., 0] + 0.5 * inventory.priors[rows]
        )
        predicted_pos = [PARTS_OF_SPEECH[best] for best in pos_logits.argmax(1)]
        return {
            "SemCor, sense": (logits.masked_fill(padding, -1e4).argmax(1) == 0)
            .double()
            .mean()
            .item(),
            "SemCor, part of speech": float(
                np.mean([t.pos == n for t, n in zip(tags, predicted_pos, strict=True)])
            ),
        }

    def _score_words(
        self, vectors: Tensor, gloss_vectors: Tensor, inventory: Inventory
    ) -> dict[str, float]:
        usages, glosses = defaultdict(list), defaultdict(dict)
        for sentence, vector in zip(self.words.sentences, vectors, strict=True):
            sense = sentence.tags[0].sense
            if sentence.explains:
                glosses[id(sense.rivals)][sense] = gloss_vectors[inventory.row[sense]], vector
            else:
                usages[id(sense.rivals)].append((sense, vector))
        pairs = [
            (first is second, float(a @ b))
            for word_items in usages.values()
            for (first, a), (second, b) in combinations(word_items, 2)
        ]

        def compute_gloss_accuracy(share: float) -> float:
            is_correct = []
            for word, word_items in glosses.items():
                table = functional.normalize(
                    torch.stack([a.lerp(b, share) for a, b in word_items.values()])
                )
                glossed = [(sense, vector) for sense, vector in usages[word] if sense in word_items]
                is_correct += [
                    list(word_items)[(table @ v).argmax()] is sense for sense, v in glossed
                ]
            return float(np.mean(is_correct))

        return {
            "new words, AUC of pairs": _compute_auc(pairs),
            "new words, gloss by the sentence encoder": compute_gloss_accuracy(0),
            "new words, gloss by both": compute_gloss_accuracy(0.5),
            "new words, gloss by the sense encoder": compute_gloss_accuracy(1),
        }
