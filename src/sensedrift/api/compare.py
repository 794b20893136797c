"""``compare``: the whole pipeline, from texts to a result."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sensedrift.analysis.basis import Basis
from sensedrift.analysis.frequencies import build_frequency_rows
from sensedrift.analysis.load_corpus import LoadedCorpus, load_corpus
from sensedrift.analysis.prepare import prepare_study
from sensedrift.analysis.rows import FrequencyRow, to_frame
from sensedrift.analysis.scoring import score_words
from sensedrift.analysis.tables import add_verdicts
from sensedrift.api.result import Result
from sensedrift.corpus.files import PathLike
from sensedrift.encoder.models import PrecomputedVectors
from sensedrift.encoder.protocol import Encoder
from sensedrift.errors import InputError
from sensedrift.indexing.directory import save_snapshot
from sensedrift.methods.registry import create_method
from sensedrift.results.corrections import Corrections
from sensedrift.results.data import RuntimeState
from sensedrift.results.metadata import with_metadata
from sensedrift.results.record import Given, InputFile, RunRecord, TextsRecord, hash_input_files
from sensedrift.results.run_directory import check_writable, read_record
from sensedrift.runtime.progress import show_progress
from sensedrift.runtime.workers import open_workers
from sensedrift.settings import Columns, Settings, Split, Where
from sensedrift.usages.inputs import Inputs, Words


def compare(
    *inputs: Inputs,
    words: Words = None,
    targets: PathLike | None = None,
    model: PathLike | Encoder | None = None,
    vectors: ArrayLike | Mapping[str, ArrayLike] | None = None,
    corrections: PathLike | Corrections | None = None,
    out: PathLike | None = None,
    lang: str | None = None,
    force_lang: bool = False,
    split: Split = None,
    every: int | None = None,
    groups: bool = False,
    text_column: str | None = None,
    date_column: str | None = None,
    group_column: str | None = None,
    encoding: str | None = None,
    lemmatiser: PathLike | None = None,
    unit: str | None = None,
    control_for: Columns = None,
    where: Where = None,
    metadata: PathLike | None = None,
    by: str | None = None,
    exact: bool = False,
    match_case: bool = False,
    exclude: Columns = None,
    also: Columns = None,
    method: str = Settings.method,
    dictionary: PathLike | None = None,
    fetch_dictionary: str | None = None,
    sense_vectors: PathLike | None = None,
    measure: str = Settings.measure,
    top_k: int = Settings.top_k,
    max_uses: int | None = Settings.max_uses,
    min_uses: int | None = None,
    threshold: float | None = None,
    significance: float = Settings.significance,
    alpha: float = Settings.alpha,
    prior: float = Settings.prior,
    blocks: int = Settings.blocks,
    seed: int = Settings.seed,
    window: int = Settings.window,
    device: str = Settings.device,
    precision: str = Settings.precision,
    cluster: str | None = None,
    progress: bool = True,
) -> Result:
    """Find which words changed meaning between the periods of ``inputs``.

    Args:
        inputs: Files, directories, indexes, lists of texts or data frames, or a dict of them by
            period name. Several inputs are a period each; a single one has its own dates or
            groups. See docs/inputs.md.
        words: The target words: a list, a comma-separated string, a data frame or a file.
            Without ``words`` or ``targets``, the whole vocabulary is searched.
        targets: A file with one target word per line.
        model: ``"accurate"`` (the default) or ``"fast"``; a Hugging Face encoder with safetensors
            weights, by name or directory; a sense encoder's .safetensors file; or any object
            with ``encode(spans)``.
        vectors: Precomputed vectors, instead of a model: an array with a row for each of
            ``inspect(...).usages`` under the same options, or a dict by usage ``id``.
        corrections: A run directory whose corrections are applied. The default is ``out``.
        out: A directory to save the run to.
        lang: The language code, such as ``"en"``. It is detected by default.
        force_lang: Keep ``lang`` even if another language is detected.
        split: Years or dates at which a new period begins.
        every: The length of a period in years.
        groups: Treat the inputs as unordered groups, and compare every pair.
        text_column: A table's column of texts. It is inferred by default.
        date_column: A table's column of dates. It is inferred by default.
        group_column: A table's column of groups to compare, such as genres.
        encoding: The text encoding of the files. It is detected by default.
        lemmatiser: A spaCy pipeline that finds lemmas in context. See docs/languages.md.
        unit: The column of authors or speakers, whose texts are resampled together, or
            ``"none"``. It is inferred by default. See docs/verdicts.md.
        control_for: Columns within whose values the periods are compared, or ``"none"``. The
            default is a column of genres, if there is one.
        where: Conditions that select a subcorpus: ``"country=USA,FRA"``, a list of such
            strings, or ``{"country": ["USA", "FRA"]}``.
        metadata: A table file that adds columns to the documents.
        by: A column whose groups are each sampled and followed over time.
        exact: Count only the forms as typed, without inflections or spelling variants.
        match_case: Count only forms with the capitalisation as typed.
        exclude: Phrases in which a target doesn't count.
        also: In a search, words to analyse in full whatever their screening score.
        method: ``senses``, ``sscs``, ``polya``, ``apd`` or ``prt``. See docs/methods.md.
        dictionary: A WN-LMF file, a wiktextract file, or a table of words and glosses. The
            default for English is WordNet.
        fetch_dictionary: Download a dictionary for the language: ``wiktionary`` or ``wordnet``.
        sense_vectors: For ``sscs``: an LMMS or ARES file, or ``"lesk"`` for the baseline.
        measure: For ``sscs``: ``js``, ``kl``, ``bray-curtis``, ``canberra``, ``chebyshev``,
            ``cosine`` or ``euclidean``.
        top_k: For ``sscs``: the number of senses that share a usage's weight.
        max_uses: The number of usages sampled per word and period. 0 or None takes all.
        min_uses: The minimum number of usages of a word in a period. The default is 5, or 30 in
            a search.
        threshold: The minimum score of a change, instead of the default rule.
        significance: The false discovery rate. 1 disables the test.
        alpha: The Dirichlet concentration of the Pólya test.
        prior: The Pólya test's prior probability of a change.
        blocks: For the Pólya test: 3 counts each rating once; 4 uses a symmetric matrix.
        seed: The seed of the sample and the tests.
        window: The number of context tokens that the encoder reads.
        device: ``auto``, ``cpu``, ``cuda`` or ``mps``.
        precision: ``auto``, ``int8``, ``bf16``, ``fp16`` or ``fp32``.
        cluster: A Dask scheduler's address, or ``"slurm:N"`` for N jobs. See docs/scaling.md.
        progress: Show progress bars.

    Returns:
        A ``Result`` with the scores, verdicts, senses and usages.

    Example:
        result = sensedrift.compare("old.txt", "new.txt", words=["plane", "record"])
        result.changes[["word", "score", "changed"]]
    """
    settings = Settings.from_arguments(locals())
    scoring_method = create_method(settings)
    corrected_words = set[str]()
    if out is not None:
        check_writable(Path(out))
        corrected_words = set(Corrections.read(Path(out)).summarize_words())
    if vectors is not None and model is not None:
        raise InputError("Give a model or vectors, not both.")
    if isinstance(corrections, str | os.PathLike):
        read_record(Path(corrections))
        corrections = Corrections.read(Path(corrections))
    if corrections is not None:
        corrected_words |= corrections.summarize_words().keys()
    with show_progress(progress), open_workers(settings.cluster) as workers:
        intake = load_corpus(inputs, words, targets, settings, workers)
        model = model if vectors is None else _wrap_given_vectors(vectors, intake)
        prepared = prepare_study(intake, model, scoring_method, workers, corrected_words)
        study, basis, word_names = (
            prepared.study,
            Basis.from_study(prepared.study),
            intake.sample.words,
        )
        tables = score_words(
            prepared.words, len(word_names), study, scoring_method, prepared.drift, basis, workers
        )
        corpus_frequencies = build_frequency_rows(
            word_names, intake.sample.selection, intake.query, study, workers
        )
        rows = list(corpus_frequencies if intake.running_text else map(FrequencyRow, word_names))
    if prepared.drift:
        basis.store_drift(prepared.drift)
    tables["findings"] = tables["findings"].merge(to_frame(FrequencyRow, rows), on="word")
    if intake.search:
        tables["turnover"] = intake.search.turnover
    tables = add_verdicts(tables, scoring_method, study.periods, study.ordered)
    for name in {"usages", "set_apart"} & tables.keys():
        tables[name] = with_metadata(tables[name])
    sources = [InputFile(s.record.name, s.record.sha256) for s in intake.index.sources]
    record = RunRecord(
        command="compare",
        settings=settings,
        inputs=[*sources, *hash_input_files(settings)],
        texts=TextsRecord.from_intake(intake),
        resampled=study.origins.units,
        source=prepared.source,
        control_words=list(prepared.control_words),
        given=Given.from_intake(intake, model, settings, save_snapshot(intake.index)),
        grouped_by=study.by,
    )
    custom_model = None if isinstance(model, str | os.PathLike) else model
    in_memory_inputs = {
        name: value for name, value in intake.index.given.items() if value is not None
    }
    result = Result(
        record.to_json(), tables, basis, live=RuntimeState(in_memory_inputs, custom_model)
    )
    if corrections is not None:
        result = result.with_corrections(corrections)
    if out is not None:
        result = result.save(out)
    return result


def _wrap_given_vectors(
    vectors: ArrayLike | Mapping[str, ArrayLike], intake: LoadedCorpus
) -> PrecomputedVectors:
    if isinstance(vectors, Mapping):
        return PrecomputedVectors(vectors)
    ids, rows = intake.sample.usages["id"].tolist(), np.asarray(vectors)
    if rows.ndim != 2 or len(rows) != len(ids):
        raise InputError(
            f"vectors needs a row for each of the {len(ids):,} usages that inspect lists with the "
            f"same options, and has the shape {rows.shape}."
        )
    return PrecomputedVectors(dict(zip(ids, rows, strict=True)))
