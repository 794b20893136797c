"""Build a study and its words from a data set of human judgments."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import numpy as np
import pandas as pd

from sensedrift.analysis.judging.stores import build_usage_table, compute_progress, to_pairs
from sensedrift.analysis.origins import Origins, assign_blocks
from sensedrift.analysis.study import Study, compute_required_p_value
from sensedrift.corpus.files import File
from sensedrift.corpus.judgment_store import WordStore
from sensedrift.corpus.judgments import JudgedWord, read_judged_words
from sensedrift.corpus.periods import Calendar, make_named_period, sort_periods
from sensedrift.errors import InputError
from sensedrift.languages.detection import guess_language, parse_language_code
from sensedrift.languages.language import language
from sensedrift.methods.judgments import build_numbered_assignment
from sensedrift.methods.protocol import Assigner, Method, Resources
from sensedrift.methods.word import Word
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.settings import Settings
from sensedrift.stats.polya import RatedPairs

MIN_USES = 2
UNJUDGED_REASON = "a usage that nobody judged"


@dataclass
class JudgedData:
    study: Study
    words: list[Word]
    usages: pd.DataFrame
    """The usages of all words, judged or not."""
    files: list[File]
    dropped: DropCounter
    sizes: dict[str, list[int]] = field(default_factory=dict)
    """Each period's document and word counts in the run that the usages came from, if known."""


def load_wug(path: Path, method: Method) -> JudgedData:
    """Read a WUG data set, and assign senses to the usages of each word."""
    settings = method.settings
    calendar = Calendar.from_options(settings.split, settings.every)
    data_set = read_judged_words(path, calendar, settings.encoding)
    periods, is_chronological = sort_periods(
        sorted(data_set.periods, key=lambda period: period.label)
    )
    if len(periods) < 2:
        raise InputError(f"The usages have the groupings {periods}, and two are needed.")
    tables = [word.usages for word in data_set.words]
    study = _build_study(periods, is_chronological, tables, settings)
    assign = method.create_assigner(Resources(dropped=data_set.dropped))
    words = [_build_word(word, study, data_set.dropped, assign) for word in data_set.words]
    return JudgedData(study, words, pd.concat(tables), data_set.files, data_set.dropped)


def _build_study(
    periods: list[str], is_chronological: bool, tables: Sequence[pd.DataFrame], settings: Settings
) -> Study:
    sample = " ".join(text for usages in tables[:20] for text in usages["text"][:3])
    code = parse_language_code(settings.lang) if settings.lang else guess_language(sample)
    return Study(
        periods=periods,
        ordered=is_chronological and not settings.groups,
        origins=Origins(),
        language=language(code),
        seed=settings.seed,
        min_uses=settings.min_uses or MIN_USES,
        needed=compute_required_p_value(settings, len(tables)),
    )


def _count_by_period(usages: pd.DataFrame, study: Study) -> list[int]:
    return [int((usages["period"] == label).sum()) for label in study.periods]


def _build_word(source: JudgedWord, study: Study, dropped: DropCounter, assign: Assigner) -> Word:
    usages = source.usages.assign(unit="", speaker="", stratum="", copies=0)
    for _, period_usages in usages.groupby("period"):
        usages.loc[period_usages.index, "unit"] = assign_blocks(period_usages, None)
    pairs = RatedPairs(
        *(source.judgments[name].to_numpy() for name in ("first", "second", "rating"))
    )
    is_judged = np.isin(np.arange(len(usages)), [pairs.first, pairs.second])
    if not is_judged.all():
        dropped.add(UNJUDGED_REASON, source.word, count=int((~is_judged).sum()))
    word = Word(
        source.word,
        _count_by_period(usages, study),
        usages[is_judged],
        judged=pairs.select_usages(is_judged),
    )
    if is_judged.any():
        word.assignment = assign(word, study.create_rng(word.name, "senses"))
    else:
        word.note = "no pair of its usages was judged"
    return word


def load_stores(stores: Sequence[WordStore], settings: Settings) -> JudgedData:
    """Load the words that were judged on the page, each with its own two periods."""
    dropped = DropCounter()
    for store in stores:
        if not store.judgments:
            dropped.add("a word that nobody judged", store.word)
    if not (stores := [store for store in stores if store.judgments]):
        raise InputError("No pair has been judged yet.")
    tables = [build_usage_table(store) for store in stores]
    study = _build_study(*_order_periods(stores), tables, settings)
    words = [_build_stored_word(*item, study, dropped) for item in zip(stores, tables, strict=True)]
    paths = [store.folder / name for store in stores for name in ("uses.csv", "judgments.csv")]
    store_sizes = [store.sizes for store in stores]
    sizes = (
        {period: counts[1:] for item in store_sizes for period, counts in item.items()}
        if all(store_sizes)
        else {}
    )
    return JudgedData(
        study, words, pd.concat(tables), [File(p, p.name) for p in paths], dropped, sizes
    )


def _order_periods(stores: Sequence[WordStore]) -> tuple[list[str], bool]:
    """Return the periods in the order of their comparison, and whether it is chronological."""
    names = [name for store in stores for name in store.periods]
    periods, is_chronological = sort_periods(map(make_named_period, names))
    sorter = TopologicalSorter[str]()
    for store in stores:
        sorter.add(*reversed(store.periods))
    try:
        return (periods, True) if is_chronological else (list(sorter.static_order()), False)
    except CycleError:
        return periods, False


def _build_stored_word(
    store: WordStore, usages: pd.DataFrame, study: Study, dropped: DropCounter
) -> Word:
    state, decided = (
        compute_progress(store),
        [judgment for judgment in store.judgments if judgment.rating],
    )
    has_sense = state.senses >= 0
    if undecided_count := len(store.judgments) - len(decided):
        dropped.add("a judgment of 0, cannot decide", store.word, count=undecided_count)
    if not has_sense.all():
        dropped.add(UNJUDGED_REASON, store.word, count=int((~has_sense).sum()))
    first, second = map(study.periods.index, store.periods)
    word = Word(
        store.word, _count_by_period(usages, study), usages[has_sense], compared=(first, second)
    )
    word = replace(
        word, judged=to_pairs(store, decided).select_usages(has_sense), settlement=state.settlement
    )
    if sizes := store.sizes:
        word.counts = [sizes[period][0] if period in sizes else 0 for period in study.periods]
    if has_sense.any():
        word.assignment = build_numbered_assignment(store.word, state.senses[has_sense])
    return word
