"""Sample batches of packed token windows for distillation, entirely on the training device."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

ROW_LENGTH, WINDOW = 128, 64
DRAWS_PER_ROW = 12
BOS_ID, EOS_ID = 0, 2
LANGUAGE_WEIGHTS = {"en": 0.8, "de": 2.5, "sv": 1.5}
"""Sampling rates relative to a language's share of the text."""
FREQUENT_WORD_COUNT = 3000
"""A word with more occurrences in the corpus is weighted down by the square root of the ratio."""
CONTENT_WEIGHT = 0.5
"""The least weight of a word that is swapped, or counted in the agreement."""
SWAP_RATE = 0.08
HASH_BUCKETS = 1 << 24


class TokenBatch(NamedTuple):
    token_ids: Tensor
    positions: Tensor
    mask: Tensor
    """True between the tokens of one window: [row, 1, query, key]."""
    word_indices: Tensor
    """For each token, the index of its word, or ``len(word_weights)`` if it is in none."""
    word_types: Tensor
    """A hash that occurrences of one word form share."""
    word_weights: Tensor
    word_texts: Tensor

    def pool_words(self, states: Tensor) -> Tensor:
        """The mean state of each word's tokens."""
        sizes = self.word_indices.bincount(minlength=len(self.word_weights) + 1)
        sums = states.new_zeros(len(sizes), states.shape[-1])
        return sums.index_add(0, self.word_indices, states.flatten(0, 1))[:-1] / sizes[:-1, None]

    def find_pairs(self) -> tuple[Tensor, Tensor]:
        """Occurrences of one word in different texts. Each is in at most two pairs."""
        order = self.word_types.argsort(stable=True)
        first, second = order[:-1], order[1:]
        is_pair = (self.word_types[first] == self.word_types[second]) & (
            self.word_texts[first] != self.word_texts[second]
        )
        return first[is_pair], second[is_pair]


class BatchSampler:
    """A batch depends on its seed alone, so a resumed run continues the same sequence."""

    def __init__(self, corpus: Mapping[str, np.ndarray], device: str) -> None:
        names, language_indices = np.unique(corpus["languages"], return_inverse=True)
        rates = np.array([LANGUAGE_WEIGHTS.get(name, 1.0) for name in names])[language_indices]
        # Users' sentences are longer than most dictionary examples, and long texts get cropped.
        rates *= np.sqrt(corpus["lengths"])
        self.cumulative_rates = {
            is_held_out: torch.tensor(rates * (corpus["is_held_out"] == is_held_out))
            .cumsum(0)
            .to(device)
            for is_held_out in (False, True)
        }
        self.device, self.languages = device, torch.tensor(language_indices, device=device)
        self.token_ids, self.lengths, self.is_alphabetic, self.starts_word = (
            torch.tensor(corpus[name], device=device)
            for name in ("token_ids", "lengths", "is_alphabetic", "starts_word")
        )
        self.offsets = self.lengths.cumsum(0) - self.lengths
        generator = torch.Generator().manual_seed(0)
        hashes = torch.randint(HASH_BUCKETS, self.starts_word.shape, generator=generator)
        self.token_hashes = hashes.to(device)
        self.word_counts = sum(
            self.find_words(chunk)[2].bincount(minlength=HASH_BUCKETS)
            for chunk in self.token_ids.split(1 << 23)
        )

    def find_words(self, token_ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each token's word index, and each word's first token index and hash."""
        is_alphabetic = self.is_alphabetic[token_ids]
        is_first = is_alphabetic & (self.starts_word[token_ids] | ~is_alphabetic.roll(1))
        is_first[0] = is_alphabetic[0]
        first_tokens = is_first.nonzero()[:, 0]
        word_indices = torch.where(is_alphabetic, is_first.cumsum(0) - 1, len(first_tokens))
        hashes = first_tokens.new_zeros(len(first_tokens) + 1)
        hashes.index_add_(0, word_indices, self.token_hashes[token_ids])
        return word_indices, first_tokens, hashes[:-1] % HASH_BUCKETS

    def sample_batch(self, seed: int, token_count: int, is_held_out: bool = False) -> TokenBatch:
        generator, row_count = (
            torch.Generator(self.device).manual_seed(seed),
            token_count // ROW_LENGTH,
        )

        def draw_uniform(*shape: int) -> Tensor:
            return torch.rand(shape, generator=generator, device=self.device, dtype=torch.float64)

        cumulative = self.cumulative_rates[is_held_out]
        texts = torch.searchsorted(
            cumulative, draw_uniform(row_count, DRAWS_PER_ROW) * cumulative[-1]
        )
        # Windows fill a row in order, each with two special tokens. The last one is cut to fit.
        ends = (self.lengths[texts].clamp_max(WINDOW) + 2).cumsum(1).clamp_max(ROW_LENGTH)
        sizes = ends.diff(dim=1, prepend=ends.new_zeros(row_count, 1))
        slack = self.lengths[texts] - (sizes - 2).clamp_min(1)
        crop_starts = self.offsets[texts] + (draw_uniform(*texts.shape) * (slack + 1)).long()
        columns = torch.arange(ROW_LENGTH, device=self.device).repeat(row_count, 1)
        windows = torch.searchsorted(ends, columns, right=True)
        draws = windows.clamp_max(DRAWS_PER_ROW - 1)
        positions = columns - (ends - sizes).gather(1, draws)
        sources = (crop_starts.gather(1, draws) + positions - 1).clamp(0, len(self.token_ids) - 1)
        token_ids = self.token_ids[sources].long()
        token_ids[positions >= sizes.gather(1, draws) - 1] = EOS_ID
        token_ids[positions == 0] = BOS_ID

        flat_ids = token_ids.view(-1)
        word_indices, first_tokens, word_types = self.find_words(flat_ids)
        word_texts = texts.gather(1, draws).view(-1)[first_tokens]
        weights = (FREQUENT_WORD_COUNT / self.word_counts[word_types]).sqrt().clamp_max(1)
        if not is_held_out:
            # A word in another word's context stands for a sense that no training text has.
            is_single_token = word_indices.bincount()[: len(weights)] == 1
            is_swapped = (draw_uniform(len(weights)) < SWAP_RATE) & (weights >= CONTENT_WEIGHT)
            swapped = (is_swapped & is_single_token).nonzero()[:, 0]
            swapped = swapped[
                (self.languages[word_texts[swapped]] + draw_uniform(len(swapped))).argsort()
            ]
            flat_ids[first_tokens[swapped]] = flat_ids[first_tokens[swapped.roll(1)]]
            word_types[swapped] = word_types[swapped.roll(1)]
        mask = (windows[:, :, None] == windows[:, None, :])[:, None]
        return TokenBatch(token_ids, positions, mask, word_indices, word_types, weights, word_texts)
