"""Collect and tokenize the text that students are distilled on."""

import lzma
import random
import re
import unicodedata
from collections.abc import Iterator
from itertools import batched, chain
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from noise import add_character_noise
from sensedrift.encoder.glosses import make_gloss_span
from sensedrift.lexicon.wordnet import load_wordnet
from sources import read_am2ico

HELD_OUT_INTERVAL = 100
"""Every text with an index that is a multiple of this is held out, for the agreement."""
GLOSS_SHARE, MISREAD_SHARE, LOWERCASE_SHARE = 0.35, 0.08, 0.02
_UNSPACED = re.compile("CJK|HIRAGANA|KATAKANA|THAI")


def read_rows(path: Path) -> Iterator[list[str]]:
    with lzma.open(path, "rt", encoding="utf-8", newline="\n") as file:
        next(file)
        yield from (line[:-1].split("\t") for line in file)


def read_texts(data_directory: Path, rng: random.Random) -> Iterator[tuple[str, str]]:
    """(language, text), with "word: gloss" texts, which the encoder reads to name senses."""
    for path in sorted(data_directory.glob("open_text/*.tsv.xz")):
        yield from ((path.name.partition(".")[0], text) for _, text in read_rows(path))
    for path in sorted(data_directory.glob("sense_examples/*.tsv.xz")):
        seen_senses = set()
        for language, lemma, pos, sense_id, gloss, text, _, _ in read_rows(path):
            if text:
                yield language, text
            if gloss and sense_id not in seen_senses and rng.random() < GLOSS_SHARE:
                yield (
                    language,
                    make_gloss_span(lemma, gloss, (language, pos) == ("en", "VERB")).text,
                )
            seen_senses.add(sense_id)
    yield from (("en", text) for text in load_wordnet().semcor["text"].unique())
    for pair in read_am2ico(data_directory / "am2ico", "train", set()):
        yield pair.language, pair.first.text
        yield "en", pair.second.text


def classify_tokens(tokenizer: Tokenizer) -> dict[str, np.ndarray]:
    """For each token id, whether it is part of a word and whether it begins one."""
    pieces = [tokenizer.id_to_token(index) for index in range(tokenizer.get_vocab_size())]
    return {
        "is_alphabetic": np.array(
            [all(unicodedata.category(c)[0] in "LM" for c in p.lstrip("▁")) for p in pieces]
        ),
        "starts_word": np.array(
            [p[0] == "▁" or bool(_UNSPACED.match(unicodedata.name(p[0], ""))) for p in pieces]
        ),
    }


def build_corpus(data_directory: Path, tokenizer: Tokenizer) -> dict[str, np.ndarray]:
    """Distinct texts as token ids. Some training texts have a misread or lowercased copy too."""
    rng = random.Random(0)
    languages = {text: language for language, text in read_texts(data_directory, rng)}
    rows = []
    for index, (text, language) in enumerate(languages.items()):
        is_held_out = index % HELD_OUT_INTERVAL == 0
        rows.append((text, language, is_held_out))
        if not is_held_out and rng.random() < MISREAD_SHARE:
            rows.append((add_character_noise(text, rng), language, False))
        if not is_held_out and rng.random() < LOWERCASE_SHARE:
            rows.append((text.lower(), language, False))
    token_ids, lengths = [], []
    for chunk in batched(rows, 20_000):
        texts = [row[0] for row in chunk]
        ids = [e.ids for e in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
        token_ids.append(np.fromiter(chain.from_iterable(ids), np.int32))
        lengths += map(len, ids)
    return classify_tokens(tokenizer) | {
        "token_ids": np.concatenate(token_ids),
        "lengths": np.array(lengths, np.int32),
        "languages": np.array([row[1] for row in rows]),
        "is_held_out": np.array([row[2] for row in rows]),
    }
