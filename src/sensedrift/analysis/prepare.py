"""Build a study and its words from the sampled usages."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sensedrift.analysis.controls import choose_controls
from sensedrift.analysis.drift import Drift
from sensedrift.analysis.load_corpus import LoadedCorpus
from sensedrift.analysis.reader import UsageReader, WordReader, create_words
from sensedrift.analysis.search.candidates import SCREENING_WINDOW, is_worth_screening
from sensedrift.analysis.search.rounds import Rounds
from sensedrift.analysis.search.screening import create_screening_reader
from sensedrift.analysis.study import Study, compute_required_p_value
from sensedrift.corpus.files import PathLike
from sensedrift.corpus.targets import split_pos
from sensedrift.encoder import shipped
from sensedrift.encoder.models import PrecomputedVectors
from sensedrift.encoder.opening import open_model
from sensedrift.encoder.protocol import Encoder, normalize_rows
from sensedrift.errors import InputError
from sensedrift.languages.language import Language, language
from sensedrift.lexicon.dictionary import Dictionary, Sense
from sensedrift.lexicon.fetching import fetch_dictionary
from sensedrift.lexicon.open_wordnet import load_open_wordnet
from sensedrift.lexicon.readers import FileDictionary
from sensedrift.lexicon.wordnet import load_wordnet
from sensedrift.methods.protocol import Method, Resources
from sensedrift.methods.word import Word
from sensedrift.runtime.progress import get_listener
from sensedrift.runtime.workers import Workers
from sensedrift.senses.source import SenseSource
from sensedrift.senses.space import create_sense_space, estimate_scale
from sensedrift.usages.sampling import require_periods

MIN_USES = 5


class PreparedStudy(NamedTuple):
    study: Study
    words: Iterator[Word]
    drift: Drift | None
    source: SenseSource
    control_words: Sequence[str] = ()


def prepare_study(
    corpus: LoadedCorpus,
    requested_model: PathLike | Encoder | None,
    method: Method,
    workers: Workers,
    corrected: Collection[str] = (),
) -> PreparedStudy:
    """Give every word its vectors and senses. A search never drops the ``corrected`` words."""
    sample, lang, settings = corpus.sample, language(corpus.lang), method.settings
    require_periods(sample)
    if not sample.words:
        raise InputError(
            f"No content word occurs {corpus.search.min_uses} times in two "
            "periods. Name the words with --words, or lower --min-uses."
            if corpus.search
            else f"No usable usages. Dropped: {'; '.join(sample.account.dropped.format_lines())}."
        )
    given_vectors = requested_model if isinstance(requested_model, PrecomputedVectors) else None
    needs_controls = corpus.running_text and not corpus.search and not given_vectors
    controls = (
        choose_controls(sample.selection, lang, settings.seed, workers) if needs_controls else None
    )
    dictionary_words = list(dict.fromkeys(sample.usages["word"]))
    if controls and method.picks_listed_senses:
        dictionary_words += controls.sample.words
    dictionary, model = (
        None if given_vectors else _open_dictionary(corpus, method, dictionary_words),
        None,
    )
    if method.needs_encoder:
        name = (
            os.fspath(requested_model)
            if isinstance(requested_model, os.PathLike)
            else requested_model or shipped.NAME
        )
        model = open_model(name, settings.window, settings.device, settings.precision, workers)
    space = create_sense_space(model, lang) if model else None
    if space and given_vectors:
        by_word = sample.usages.groupby("word")["id"]
        space.scale = estimate_scale(
            normalize_rows(given_vectors.get_vectors(ids.tolist())) for _, ids in by_word
        )
    min_uses = settings.min_uses or MIN_USES
    study = Study(
        periods=sample.periods,
        ordered=sample.ordered,
        origins=corpus.layout.origins,
        language=lang,
        seed=settings.seed,
        # In a search, --min-uses selects the words; periods with fewer usages are still scored.
        min_uses=min(min_uses, MIN_USES) if corpus.search else min_uses,
        needed=compute_required_p_value(settings, len(sample.words)),
        by=sample.selection.query.by,
        scale=space.scale if space and len(sample.usages) else None,
    )
    source = SenseSource(
        model.describe() if model else None, dictionary.name if dictionary else None
    )
    usage_reader = UsageReader.from_method(space, method, corpus.running_text) if space else None

    def create_reader(names: Iterable[str]) -> WordReader:
        entries = (
            {name: _look_up_senses(name, dictionary, lang) for name in names}
            if dictionary
            else None
        )
        resources = Resources(entries, space, sample.account.dropped, dictionary)
        return WordReader(usage_reader, method.create_assigner(resources), study)

    unencoded = create_words(sample, with_grouped=bool(usage_reader))
    if corpus.search:
        rounds = Rounds(unencoded, study, settings, workers, {*corpus.search.also, *corrected})
        if (
            usage_reader
            and requested_model in (None, shipped.NAME)
            and is_worth_screening(unencoded)
        ):
            fast_model = open_model(
                shipped.FAST, SCREENING_WINDOW, settings.device, settings.precision, workers
            )
            rounds.screen_vocabulary(
                replace(usage_reader, space=create_sense_space(fast_model, lang))
            )
            source = replace(source, screening=fast_model.describe())
        rounds.run_interim_analyses(
            create_screening_reader(usage_reader, study)
            if usage_reader
            else create_reader(dictionary_words)
        )
        return PreparedStudy(study, rounds.read_final_samples(create_reader), rounds.drift, source)
    reader = create_reader(dictionary_words)
    # With a progress listener, encode word by word, so that each is reported when it is ready.
    words = (
        (next(reader.read_words([word])) for word in unencoded)
        if get_listener()
        else reader.read_words(unencoded)
    )
    if not controls:
        return PreparedStudy(study, words, None, source)
    controls.sample.usages = corpus.layout.add_unit_columns(controls.sample.usages)
    drift = Drift(study)
    for word in reader.read_words(create_words(controls.sample), "Control words"):
        drift.add(word, controls.weight)
    return PreparedStudy(study, words, drift, source, controls.sample.words)


def _open_dictionary(corpus: LoadedCorpus, method: Method, words: list[str]) -> Dictionary | None:
    settings = method.settings
    if settings.fetch_dictionary:
        name, path = fetch_dictionary(settings.fetch_dictionary, corpus.lang)
    elif settings.dictionary:
        path = Path(settings.dictionary)
        name = path.name
    elif corpus.lang == "en":
        return load_wordnet() if method.picks_listed_senses else load_open_wordnet()
    else:
        return None
    lemmas = [split_pos(word)[0] for word in [*corpus.sample.words, *words]]
    return FileDictionary(name, path, lemmas, language(corpus.lang), corpus.sample.account.dropped)


def _look_up_senses(word: str, dictionary: Dictionary, lang: Language) -> list[Sense]:
    """Return the senses of ``word`` or its lemma: ``civil rights`` is listed as ``civil right``."""
    typed, pos = split_pos(word)
    *before, last = typed.replace("_", " ").split() or [typed]
    lemma = " ".join([*before, lang.find_lemmas(last)[0]])
    return dictionary.get_senses(typed, pos) or dictionary.get_senses(lemma, pos)
