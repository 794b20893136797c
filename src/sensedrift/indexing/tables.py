"""Build the five tables of a shard from a batch. docs/indexing.md lists their columns."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import polars as pl

from sensedrift.corpus.document import (
    AnnotatedText,
    MarkedUsage,
    ReadOptions,
    TaggedSentence,
    Token,
)
from sensedrift.indexing.batches import Batch, Fragment, get_text, hash_strings
from sensedrift.indexing.columns import tabulate_documents, to_string_column
from sensedrift.indexing.draws import LEAD_LENGTH, MAX_SENTENCE_LENGTH, STORED_SEED, compute_draws
from sensedrift.indexing.tokens import tokenize_sentences
from sensedrift.languages.language import Language, language
from sensedrift.languages.sentences import sentences as split_sentences
from sensedrift.languages.tagging import tag_sentences


@dataclass(frozen=True)
class IndexSettings:
    """The options that determine the content of shards."""

    lang: str
    reading: ReadOptions
    lemmatiser: str | None = None


def build_tables(batch: Batch, settings: IndexSettings) -> dict[str, pl.DataFrame]:
    texts: list[str] = []
    sentence_counts: list[int] = []
    given_tokens: dict[int, list[Token]] = {}
    marked: dict[int, MarkedUsage] = {}
    keys: list[int] = []
    for fragment in batch.fragments:
        first_row = len(texts)
        for sentence in _split_fragment(fragment, settings):
            if isinstance(sentence, MarkedUsage):
                marked[len(texts)] = sentence
            elif isinstance(sentence, TaggedSentence):
                given_tokens[len(texts)] = sentence.words
            texts.append(text := get_text(sentence))
            keys.append(hash_strings(fragment.id_prefix, "0", text))
        sentence_counts.append(len(texts) - first_row)

    text_column = to_string_column(texts)
    lang = language(settings.lang)
    forms, tokens, compounds = tokenize_sentences(text_column, given_tokens, lang)
    word_counts = np.bincount(tokens["sentence"].to_numpy(), minlength=len(texts))
    word_counts[list(marked)] = [len(usage.text.split()) for usage in marked.values()]
    fragment_rows = np.repeat(np.arange(len(sentence_counts), dtype=np.uint32), sentence_counts)
    is_shuffled = np.array([fragment.document.shuffled for fragment in batch.fragments], bool)
    length, word_count = pl.col("text").str.len_chars(), pl.col("word_count")
    first_lead = _find_preceding_sentence(batch, settings) if any(sentence_counts[:1]) else None
    sentences = (
        pl.DataFrame(
            {
                "fragment": fragment_rows,
                "text": text_column,
                "key": pl.Series(keys, dtype=pl.UInt64),
                "word_count": word_counts.astype(np.uint32),
                "is_shuffled": is_shuffled[fragment_rows],
            }
        )
        .with_row_index("sentence")
        .with_columns(
            first_lead=pl.when(pl.col("sentence") == 0).then(pl.lit(first_lead, pl.String))
        )
        .join(_tabulate_marked(marked), "sentence", "left", maintain_order="left")
        .with_columns(
            words_before=(word_count.cum_sum() - word_count).over("fragment"),
            is_long=length > MAX_SENTENCE_LENGTH,
            has_lead=(length < LEAD_LENGTH)
            & (~pl.col("fragment").is_first_distinct() | pl.col("first_lead").is_not_null())
            & ~pl.col("is_shuffled"),
        )
        .drop("sentence", "is_shuffled")
    )
    documents = tabulate_documents([fragment.document for fragment in batch.fragments])
    fragment_word_counts = np.bincount(fragment_rows, word_counts, len(documents))
    documents = documents.with_columns(
        source_key=to_string_column([fragment.source_key for fragment in batch.fragments]),
        id_prefix=to_string_column([fragment.id_prefix for fragment in batch.fragments]),
        is_continuation=pl.Series([f.is_continuation for f in batch.fragments], dtype=pl.Boolean),
        is_shuffled=pl.Series(is_shuffled),
        is_marked=pl.Series(np.isin(np.arange(len(documents)), fragment_rows[list(marked)])),
        word_count=pl.Series(fragment_word_counts.astype(np.int64)),
    )
    return {
        "documents": documents.with_row_index("fragment"),
        "sentences": sentences.with_columns(**compute_draws(sentences, STORED_SEED)),
        "forms": forms,
        "compounds": compounds,
        "tokens": tokens.sort("form", maintain_order=True),
    }


def _find_preceding_sentence(batch: Batch, settings: IndexSettings) -> str | None:
    """Return the sentence before the batch, if the batch starts within a document."""
    fragment = replace(batch.fragments[0], parts=batch.fragments[0].preceding)
    sentences = _split_fragment(fragment, replace(settings, lemmatiser=None))
    return next((get_text(sentence) for sentence in deque(sentences, 1)), None)


def _tabulate_marked(marked: dict[int, MarkedUsage]) -> pl.DataFrame:
    usages = marked.values()
    return pl.DataFrame(
        {
            "sentence": pl.Series(list(marked), dtype=pl.UInt32),
            "identifier": to_string_column([usage.identifier for usage in usages]),
            "marked_word": to_string_column([usage.word for usage in usages]),
            "marked_start": pl.Series([usage.start for usage in usages], dtype=pl.Int64),
            "marked_end": pl.Series([usage.end for usage in usages], dtype=pl.Int64),
        }
    )


def _split_fragment(
    fragment: Fragment, settings: IndexSettings
) -> Iterator[str | TaggedSentence | MarkedUsage]:
    lang = language(settings.lang)
    for is_text, parts in groupby(fragment.parts, lambda part: isinstance(part, str)):
        if is_text:
            texts = split_sentences(map(str, parts), lang.code, fragment.opening)
            yield from (
                tag_sentences(texts, settings.lemmatiser, lang) if settings.lemmatiser else texts
            )
            continue
        for part in parts:
            if isinstance(part, AnnotatedText):
                yield from _split_annotated(part, lang)
            else:
                yield part


def _split_annotated(annotated: AnnotatedText, lang: Language) -> Iterator[TaggedSentence]:
    """Yield sentences with the source's tokens, and the tokenizer's where it gives none."""
    starts, end = [token.start for token in annotated.words], 0
    for text in split_sentences([annotated.text], lang.code):
        start = annotated.text.index(text, end)
        end = start + len(text)
        given = [
            token._replace(start=token.start - start, end=min(token.end, end) - start)
            for token in annotated.words[bisect_left(starts, start) : bisect_left(starts, end)]
        ]
        covered = {offset for token in given for offset in range(token.start, token.end)}
        others = [token for token in lang.tokenize(text) if token.start not in covered]
        yield TaggedSentence(text, sorted([*given, *others], key=lambda token: token.start))
