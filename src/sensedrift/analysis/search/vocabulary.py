"""Choose the words of a search, and find those that appeared or vanished."""

from dataclasses import dataclass, replace
from itertools import pairwise

import pandas as pd
from scipy.special import bdtr

from sensedrift.errors import InputError
from sensedrift.languages.forms import find_lemma
from sensedrift.languages.language import language
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.runtime.workers import Workers
from sensedrift.settings import Settings
from sensedrift.usages.account import Account
from sensedrift.usages.mirrored_forms import find_mirrored_forms
from sensedrift.usages.query import WordQuery
from sensedrift.usages.selection import Selection
from sensedrift.usages.vocabulary import Vocabulary, count_lemmas

DEFAULT_MIN_USES = 30
"""The default of ``--min-uses``: a word is searched if two periods have it this often."""
MIN_TURNOVER_DOCUMENTS = 3
"""A word in fewer documents of a period is a topic of theirs, and doesn't count as turnover."""


@dataclass(frozen=True)
class Search:
    min_uses: int
    """The number of hits that a word needed in two periods."""
    turnover: pd.DataFrame
    unsearched: DropCounter
    also: list[str]
    """The lemmas of the words in ``--also``."""


def choose_words(
    selection: Selection, query: WordQuery, settings: Settings, workers: Workers
) -> tuple[WordQuery, Search]:
    """Return the query for every content word that is frequent in two periods."""
    min_count, unsearched, lang = (
        settings.min_uses or DEFAULT_MIN_USES,
        DropCounter(),
        language(query.lang),
    )
    vocabulary = count_lemmas(selection, lang, workers)
    lemmas = vocabulary.select_content_lemmas(lang, min_count, unsearched)
    also, words = [_resolve_lemma(word, vocabulary, query.lang) for word in settings.also], []
    for lemma in dict.fromkeys([*lemmas, *also]):
        if lemma in also or vocabulary.count_periods(lemma, min_count) >= 2:
            words.append(lemma)
        else:
            unsearched.add("a word that is frequent in one period only", lemma)
    turnover = _find_turnover(vocabulary, lemmas, selection.account, min_count)
    moved = turnover["word"].unique().tolist()
    moved_query = replace(query, words=tuple(moved), lemmas_only=True)
    mirrored = find_mirrored_forms(moved, selection, moved_query, workers)
    for lemma, form in mirrored.items():
        reason = "a word that came or went as a similar form did the reverse"
        unsearched.add(reason, f"{lemma} ({form})")
    turnover = turnover[~turnover["word"].isin(mirrored)].reset_index(drop=True)
    query = replace(query, words=tuple(words), lemmas_only=True)
    return query, Search(min_count, turnover, unsearched, also)


def _resolve_lemma(typed: str, vocabulary: Vocabulary, lang: str) -> str:
    """Return the lemma under which a search counts the word ``typed``."""
    if len(tokens := language(lang).tokenize(typed)) != 1 or tokens[0][:2] != (0, len(typed)):
        raise InputError(f"A search has only single words. Compare '{typed}' with --words.")
    forms = typed, find_lemma(typed, language(lang))
    return next(
        (f for f in forms if any(counts[f] for counts in vocabulary.counts.values())), typed
    )


def _find_turnover(
    vocabulary: Vocabulary, lemmas: list[str], account: Account, min_count: int
) -> pd.DataFrame:
    """Return the words that are frequent in one period and nearly absent from an adjacent one."""
    rows = []
    for pair in pairwise(account.periods):
        word_counts = [account.periods[period].words for period in pair]
        for lemma in lemmas:
            uses = [vocabulary.counts[period][lemma] for period in pair]
            rare = int(uses[1] < uses[0])
            share = word_counts[rare] / max(sum(word_counts), 1)
            if max(uses) < min_count or min(uses) > 0.05 * share * sum(uses):
                continue
            documents = vocabulary.documents[pair[1 - rare]][lemma]
            min_documents = min(MIN_TURNOVER_DOCUMENTS, account.periods[pair[1 - rare]].documents)
            if documents >= min_documents and bdtr(min(uses), sum(uses), share) < 1e-4:
                rows.append((lemma, *pair, *uses, ("appeared", "vanished")[rare], documents))
    columns = ["word", "from", "to", "uses_from", "uses_to", "kind", "documents"]
    rows.sort(key=lambda row: max(row[3:5]), reverse=True)
    return pd.DataFrame(rows, columns=columns)
