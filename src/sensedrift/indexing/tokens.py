"""Tokenize the sentences of a shard, running the tokenizer once for each distinct chunk.

A chunk is the text between two spaces. A sentence whose tokens can depend on more than that, or
whose source gives them, is a single chunk.
"""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

import numpy as np
import polars as pl
import pyarrow as pa

from sensedrift.corpus.document import Token
from sensedrift.languages.compounds import HYPHENS, analyze_compound
from sensedrift.languages.forms import Form, FormKey, analyze_form, list_form_keys
from sensedrift.languages.language import Language

_CROSSES_SPACES = r"<|[-‐¬⸗\u00ad][ \t]*\n|# "
"""Markup, hyphenation at a line break, and names such as ``C#``."""
_FORM_TYPES = {bool: pa.bool_(), tuple[str, ...]: pa.list_(pa.string())}
_FORM_SCHEMA = pa.schema(
    (name, _FORM_TYPES.get(annotation, pa.string()))
    for name, annotation in Form.__annotations__.items()
)


class _ChunkTokens:
    """The tokens of consecutive chunks, as flat arrays."""

    def __init__(self) -> None:
        self.form_numbers: dict[FormKey, int] = {}
        self.counts, self.values = array("I"), array("I")

    def add_chunks(self, chunks: Iterable[tuple[str, Sequence[Token]]]) -> None:
        numbers, extend = self.form_numbers, self.values.extend
        for text, tokens in chunks:
            self.counts.append(len(tokens))
            for token, key in zip(tokens, list_form_keys(text, tokens), strict=True):
                number = numbers.setdefault(key, len(numbers))
                extend((number, token.start, token.end, text.startswith(HYPHENS, token.end)))


def tokenize_sentences(
    texts: pl.Series, given_tokens: Mapping[int, Sequence[Token]], language: Language
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Return the table of forms, the tokens in text order, and the hyphenated compounds.

    ``given_tokens`` has the tokens of annotated sentences, by their index in ``texts``.
    """
    text, sentence = pl.col("text"), pl.col("sentence")
    is_given = sentence.is_in(list(given_tokens))
    is_single_chunk = is_given | text.str.contains(_CROSSES_SPACES) | language.segmented
    sentences = texts.to_frame("text").with_row_index("sentence")
    unsplit = sentences.filter(is_single_chunk)
    split = (
        sentences.filter(~is_single_chunk)
        .with_columns(text.str.replace_all("\n", " ", literal=True).str.split(" "))
        .explode("text")
    )
    encoded = split["text"].rechunk().to_arrow().dictionary_encode()
    distinct_chunks = encoded.dictionary.to_pylist()
    chunk_tokens = _ChunkTokens()
    chunk_tokens.add_chunks(
        chain(
            ((chunk, language.tokenize(chunk)) for chunk in distinct_chunks),
            (
                (chunk, given_tokens[row] if row in given_tokens else language.tokenize(chunk))
                for row, chunk in unsplit.iter_rows()
            ),
        )
    )
    chunk_numbers = np.concatenate(
        [encoded.indices.to_numpy(), len(distinct_chunks) + np.arange(len(unsplit), dtype=np.int32)]
    )
    chunk_sentences = pl.concat([split["sentence"], unsplit["sentence"]]).to_numpy()
    chunk_lengths = np.array(
        [len(chunk) + 1 for chunk in distinct_chunks] + [0] * len(unsplit), int
    )
    chunk_offsets = _sum_preceding(chunk_lengths[chunk_numbers], chunk_sentences)

    counts = np.asarray(chunk_tokens.counts, np.int32)
    repeats = counts[chunk_numbers]
    chunk_rows = np.repeat(np.arange(len(repeats), dtype=np.int32), repeats)
    first_values = (counts.cumsum() - counts)[chunk_numbers] - (repeats.cumsum() - repeats)
    value_rows = first_values[chunk_rows] + np.arange(len(chunk_rows))
    values = np.asarray(chunk_tokens.values, np.uint32).reshape(-1, 4)
    form_numbers, starts, ends, precedes_hyphen = values.T
    token_sentences = chunk_sentences[chunk_rows]

    forms = _tabulate_forms([analyze_form(key, language) for key in chunk_tokens.form_numbers])
    # The forms of one lemma are adjacent, so a query for it reads few row groups.
    forms = forms.with_row_index("number").sort("lemma", "number")
    columns = {
        "form": forms["number"].arg_sort().to_numpy()[form_numbers][value_rows],
        "sentence": token_sentences,
        "position": _sum_preceding(np.ones(len(chunk_rows), np.int32), token_sentences),
        "start": starts[value_rows] + chunk_offsets[chunk_rows],
        "length": (ends - starts)[value_rows],
    }
    tokens = pl.DataFrame({name: column.astype(np.uint32) for name, column in columns.items()})
    first_rows = np.flatnonzero(precedes_hyphen.astype(bool)[value_rows][:-1])
    compounds = _tabulate_compounds(tokens[first_rows], tokens[first_rows + 1], forms, language)
    return forms.drop("number").with_row_index("form"), tokens, compounds


def _tabulate_compounds(
    first: pl.DataFrame, second: pl.DataFrame, forms: pl.DataFrame, language: Language
) -> pl.DataFrame:
    """``first`` has the tokens that precede a hyphen, and ``second`` their successors."""
    is_adjacent = second["start"] == first["start"] + first["length"] + 1
    pairs = first.select(
        "sentence",
        "start",
        end=second["start"] + second["length"],
        first=forms["surface"].gather(first["form"]),
        second=forms["surface"].gather(second["form"]),
    ).filter(is_adjacent & (first["sentence"] == second["sentence"]))
    distinct = pairs.select("first", "second").unique()
    analyses = [analyze_compound(*parts, language) for parts in distinct.iter_rows()]
    distinct = distinct.with_columns(
        lemma=pl.Series([each.lemma for each in analyses], dtype=pl.String),
        keys=pl.Series(pa.array([each.keys for each in analyses], pa.list_(pa.string()))),
    )
    return pairs.join(distinct, ["first", "second"], maintain_order="left")


def _sum_preceding(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the exclusive cumulative sum of ``values`` within each run of equal ``groups``."""
    totals = values.cumsum() - values
    is_first = np.ones(len(groups), bool)
    is_first[1:] = groups[1:] != groups[:-1]
    return np.asarray(totals - np.maximum.accumulate(totals * is_first))


def _tabulate_forms(forms: Sequence[Form]) -> pl.DataFrame:
    columns = list(zip(*forms, strict=True)) or [()] * len(Form._fields)
    return pl.DataFrame(pa.table(list(map(list, columns)), schema=_FORM_SCHEMA))
