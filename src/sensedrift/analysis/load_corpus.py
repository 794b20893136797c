"""Index the inputs and sample the usages: the steps that need no model."""

from collections.abc import Sequence
from dataclasses import dataclass

from sensedrift.analysis.origins import Layout
from sensedrift.analysis.search.vocabulary import Search, choose_words
from sensedrift.corpus.files import PathLike
from sensedrift.errors import InputError
from sensedrift.indexing.corpus import Index
from sensedrift.languages.detection import check_samples
from sensedrift.runtime.memory import raise_gc_threshold
from sensedrift.runtime.workers import Workers
from sensedrift.settings import Settings
from sensedrift.usages.documents import select_documents
from sensedrift.usages.inputs import Inputs, Words, open_inputs, parse_requested_words
from sensedrift.usages.query import WordQuery
from sensedrift.usages.sampling import Sample, sample_usages
from sensedrift.usages.selection import Selection
from sensedrift.usages.sentences import sample_texts

LANGUAGE_SAMPLE_SIZE = 50
"""The number of sentences per period whose language is checked."""


@dataclass
class LoadedCorpus:
    index: Index
    query: WordQuery
    sample: Sample
    layout: Layout
    running_text: bool
    """False for ready-made usages, whose counts don't reflect a word's frequency."""
    search: Search | None
    """Present if the words were chosen from the whole vocabulary."""

    @property
    def lang(self) -> str:
        return self.query.lang


@raise_gc_threshold()
def load_corpus(
    inputs: Sequence[Inputs],
    words: Words,
    targets: PathLike | None,
    settings: Settings,
    workers: Workers,
) -> LoadedCorpus:
    requested_words = parse_requested_words(words, targets, settings)
    index, document_query, query = open_inputs(inputs, requested_words, settings, workers)
    selection, search = select_documents(index, document_query), None
    if not settings.force_lang and not index.periods:
        _check_languages(selection, settings, workers)
    is_marked = bool(selection.documents["is_marked"].head(1).any())
    if not (query.words or is_marked):
        query, search = choose_words(selection, query, settings, workers)
    elif settings.also:
        raise InputError("--also goes with a search. Add its words to --words.")
    sample = sample_usages(selection, query, settings.max_uses, settings.seed, workers)
    is_shuffled = all(source.record.layout == "semeval" for source in index.sources)
    layout = Layout(sample.account, settings, not is_marked, is_shuffled)
    sample.usages, sample.grouped = (
        layout.add_unit_columns(sample.usages),
        layout.add_unit_columns(sample.grouped),
    )
    sample.ordered &= not settings.groups
    return LoadedCorpus(index, query, sample, layout, not is_marked, search)


def _check_languages(selection: Selection, settings: Settings, workers: Workers) -> None:
    """Raise InputError if a period's random sentences are not in the corpus's language."""
    texts = sample_texts(selection, LANGUAGE_SAMPLE_SIZE, settings.seed, workers)
    samples = {f"'{period}'": text for period, text in texts.items()}
    check_samples(samples, selection.index.settings.lang, bool(settings.lang))
