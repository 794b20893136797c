"""Count every lemma and collocate in each period, and choose the lemmas worth scoring."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial

import polars as pl

from sensedrift.corpus.document import UNTAGGED
from sensedrift.languages.grammar import is_function_word
from sensedrift.languages.language import Language
from sensedrift.runtime.cache import Cache, compute_digest
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.runtime.workers import Workers
from sensedrift.usages.selection import Selection, ShardView, sum_counts

NAME_SHARE = 0.8
"""A lemma capitalised this often within sentences, in every period, is a name."""
_SHORT_ACRONYM = r"^\p{Uppercase}{2,3}s?$"
"""Its capitals are no evidence of a name: ``AI``, ``TVs``, ``DNA``."""
MIN_CLOSED_COUNT = 3
"""Occurrences without a hyphen with which a hyphenated compound is a word of the vocabulary."""


@dataclass
class Vocabulary:
    """For each period, each lemma's occurrences, and how many of them look like a name or not."""

    counts: dict[str, Counter[str]]
    capitals: dict[str, Counter[str]]
    lowercase: dict[str, Counter[str]]
    documents: dict[str, Counter[str]]
    """How many documents have each lemma."""

    @classmethod
    def create_empty(cls, periods: Iterable[str]) -> Vocabulary:
        return cls(*({period: Counter[str]() for period in periods} for _ in fields(cls)))

    def count_periods(self, lemma: str, min_count: int) -> int:
        """Return how many periods have ``lemma`` at least ``min_count`` times."""
        return sum(counts[lemma] >= min_count for counts in self.counts.values())

    def merge_periods(self, groups: Mapping[str, Sequence[str]]) -> Vocabulary:
        """Return a vocabulary with a period for each of the ``groups`` of these periods."""
        merged = self.create_empty(groups)
        for source, target in zip(vars(self).values(), vars(merged).values(), strict=True):
            for name, periods in groups.items():
                for period in periods:
                    target[name].update(source[period])
        return merged

    def select_content_lemmas(
        self, lang: Language, min_count: int, skipped: DropCounter
    ) -> list[str]:
        """Return the content words that some period has ``min_count`` times."""
        self._join_spellings(lang)
        frequent = {
            w for counts in self.counts.values() for w, n in counts.items() if n >= min_count
        }
        kept = []
        for lemma in sorted(frequent):
            if reason := self._find_skip_reason(lemma, lang):
                skipped.add(reason, lemma)
            else:
                kept.append(lemma)
        return kept

    def _join_spellings(self, lang: Language) -> None:
        """Count all spellings of a lemma under the commonest. A noun's capital keeps it apart."""
        total, usual = sum(self.counts.values(), Counter()), dict[tuple[str, bool], str]()
        for lemma in sorted(total, key=lambda lemma: (-total[lemma], lemma)):
            key = lang.fold(lemma), lang.capitalises_nouns and lemma[:1].isupper()
            if usual.setdefault(key, lemma) != lemma:
                for table in vars(self).values():
                    for counts in table.values():
                        counts[usual[key]] += counts.pop(lemma, 0)

    def _find_skip_reason(self, lemma: str, lang: Language) -> str | None:
        if is_function_word(lemma, lang):
            return "a function word"
        if any(map(str.isdigit, lemma)) or (len(lemma) < 2 and not lang.segmented):
            return "a number or a single letter"
        cased = [(self.capitals[p][lemma], self.lowercase[p][lemma]) for p in self.counts]
        if any(upper for upper, _ in cased) and all(
            upper >= NAME_SHARE * (upper + lower) for upper, lower in cased
        ):
            return "a name"
        return None


def count_lemmas(selection: Selection, lang: Language, workers: Workers) -> Vocabulary:
    # Rows with one name are one document. One in several shards is counted after they are merged.
    document = pl.col("row").min().over("name", "period")
    selection = selection.with_documents(document=document).with_documents(
        shared_document=pl.when(pl.col("shard").n_unique().over("document") > 1).then("document")
    )
    function = partial(_count_lemmas_in_shard, lang.capitalises_nouns)
    tables = selection.map_shards(
        function, workers, "Counting words", ["document", "shared_document"]
    )
    vocabulary = Vocabulary.create_empty(selection.periods)
    keys = ["period", "lemma", "shared_document", "is_compound"]
    if (totals := sum_counts(tables, keys)) is not None:
        totals = _filter_compounds(totals, lang)
        documents = pl.when(pl.col("shared_document").is_null()).then("documents").otherwise(1)
        totals = totals.with_columns(documents=documents).group_by("period", "lemma").sum()
        for (number,), rows in totals.group_by("period"):
            lemmas = rows["lemma"].to_list()
            for name, counters in vars(vocabulary).items():
                counters[selection.periods[number]].update(
                    dict(zip(lemmas, rows[name].to_list(), strict=True))
                )
    return vocabulary


def _filter_compounds(totals: pl.DataFrame, lang: Language) -> pl.DataFrame:
    """Keep a hyphenated compound only if the corpus also spells it as one word."""
    lemmas = totals["lemma"].unique()
    keys = pl.col("lemma").replace(lemmas, pl.Series(map(lang.fold, lemmas), dtype=pl.String))
    closed_count = pl.col("counts").filter(~pl.col("is_compound")).sum().over("key")
    is_kept = ~pl.col("is_compound") | (closed_count >= MIN_CLOSED_COUNT)
    return totals.with_columns(key=keys).filter(is_kept).drop("key", "is_compound")


def _count_compounds(
    view: ShardView, sentences: pl.DataFrame, capitalises_nouns: bool
) -> pl.DataFrame:
    compounds = view.read_compounds().filter(pl.col("lemma") != "")
    compounds = compounds.hstack(sentences[compounds["sentence"]]).filter("is_unmarked")
    is_evidence = (pl.col("start") > 0) & (not capitalises_nouns)
    is_name = pl.col("first").str.contains(r"^\p{Uppercase}")
    return compounds.group_by("period", "lemma", "shared_document").agg(
        counts=pl.len(),
        capitals=(is_evidence & is_name).sum(),
        lowercase=(is_evidence & ~is_name).sum(),
        documents=pl.col("document").n_unique(),
    )


def _count_lemmas_in_shard(capitalises_nouns: bool, view: ShardView) -> pl.DataFrame:
    pos = pl.col("pos").fill_null(UNTAGGED)
    forms = view.shard.read_table("forms", ["lemma", "pos", "surface"]).select(
        "lemma",
        lemma_number=pl.col("lemma").rle_id(),
        is_counted=pos != "x",
        is_tagged=pos != UNTAGGED,
        is_acronym=pl.col("surface").str.contains(_SHORT_ACRONYM),
        is_name=pl.when(pos != UNTAGGED)
        .then(pos == "name")
        .otherwise(pl.col("surface").str.contains(r"^\p{Uppercase}")),
    )
    documents = view.documents.select("row", "document", "shared_document")
    sentences = view.sentences.join(documents, "row", "left", maintain_order="left").select(
        "period", "document", "shared_document", is_unmarked=pl.col("marked_word").is_null()
    )
    tokens = view.read_tokens(None, "position")
    tokens = tokens.hstack(forms.drop("lemma")[tokens["form"]]).hstack(
        sentences[tokens["sentence"]]
    )
    is_case_informative = (pl.col("position") > 0) & ~pl.col("is_acronym") & (not capitalises_nouns)
    is_evidence = pl.col("is_tagged") | is_case_informative
    counts = (
        tokens.lazy()
        .filter("is_counted", "is_unmarked")
        .group_by("lemma_number", "document")
        .agg(
            pl.col("period", "shared_document").first(),
            counts=pl.len(),
            capitals=(is_evidence & pl.col("is_name")).sum(),
            lowercase=(is_evidence & ~pl.col("is_name")).sum(),
        )
        .group_by("period", "lemma_number", "shared_document")
        .agg(pl.col("counts", "capitals", "lowercase").sum(), documents=pl.len())
        .collect()
    )
    lemmas = forms["lemma"].unique(maintain_order=True)
    counts = counts.with_columns(lemma=lemmas.gather(counts["lemma_number"]), is_compound=False)
    compounds = _count_compounds(view, sentences, capitalises_nouns).with_columns(is_compound=True)
    return pl.concat([counts.select(compounds.columns), compounds])


def count_collocates(selection: Selection) -> dict[str, Counter[str]]:
    """Return how often each content word occurs in each period. It reads all tokens, once."""

    def count() -> dict[str, dict[str, int]]:
        tables = selection.map_shards(_count_collocates_in_shard, Workers(), "Counting words")
        totals = sum_counts(tables, ["period", "collocate"])
        return {
            selection.periods[number]: dict(rows.select("collocate", "len").iter_rows())
            for (number,), rows in (() if totals is None else totals.group_by("period"))
        }

    counts = Cache("scans").get_or_compute(
        compute_digest("collocates", selection.compute_hash()), count
    )
    return {period: Counter(counts.get(period)) for period in selection.periods}


def _count_collocates_in_shard(view: ShardView) -> pl.DataFrame:
    collocates = view.shard.read_table("forms", ["collocate"]).to_series()
    tokens = view.read_tokens()
    tokens = tokens.select("form", period=view.sentences["period"].gather(tokens["sentence"]))
    counts = tokens.group_by("form", "period").len()
    counts = counts.select("period", "len", collocate=collocates.gather(counts["form"]))
    return counts.filter(pl.col("collocate") != "").group_by("period", "collocate").sum()
