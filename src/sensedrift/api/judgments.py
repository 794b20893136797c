"""``judgments``: compute a result from human judgments."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from sensedrift.analysis.judging.migration import migrate_store
from sensedrift.analysis.load_judgments import load_stores, load_wug
from sensedrift.analysis.scoring import score_words
from sensedrift.analysis.tables import add_verdicts
from sensedrift.api.result import Result
from sensedrift.corpus.files import PathLike
from sensedrift.corpus.judgment_store import find_word_stores
from sensedrift.errors import InputError
from sensedrift.methods.registry import create_method
from sensedrift.results.record import InputFile, PeriodRecord, RunRecord, TextsRecord
from sensedrift.results.run_directory import check_writable
from sensedrift.runtime.progress import show_progress
from sensedrift.settings import Settings, Split


def judgments(
    wug: PathLike,
    *,
    out: PathLike | None = None,
    alpha: float = Settings.alpha,
    prior: float = Settings.prior,
    blocks: int = Settings.blocks,
    split: Split = None,
    every: int | None = None,
    groups: bool = False,
    lang: str | None = None,
    encoding: str | None = None,
    min_uses: int | None = None,
    threshold: float | None = None,
    significance: float = Settings.significance,
    seed: int = Settings.seed,
    progress: bool = True,
) -> Result:
    """Run the Pólya test on the DURel judgments of a WUG data set.

    Judgments from the judging page get the verdicts that the page gave them.

    Args:
        wug: The data set's directory or zip file.
        out: A directory to save the run to.
        alpha: The Dirichlet concentration of the Pólya test.
        prior: The prior probability of a change.
        blocks: 3 counts every judgment; 4 uses a symmetric matrix of each pair's median rating.
        split: Dates at which a new period begins, instead of the data set's groupings.
        every: The length of a period in years, instead of the data set's groupings.
        groups: Treat the groupings as unordered groups, not as periods.
        lang: The language code. It is detected by default.
        encoding: The text encoding of the files. It is detected by default.
        min_uses: The minimum number of usages of a word in a period. The default is 2.
        threshold: The minimum score of a change, instead of the default rule.
        significance: The false discovery rate.
        seed: The seed of the clustering and the tests.
        progress: Show progress bars.

    Returns:
        The result, with senses clustered from the judgments.

    Example:
        sensedrift.judgments("dwug_en").changes[["word", "log_bayes_factor", "changed"]]
    """
    settings = Settings.from_arguments(locals())
    stores = [*map(migrate_store, find_word_stores(Path(wug)))]
    method = create_method(replace(settings, method="senses" if stores else "polya"), "judgments")
    if stores and (settings.split or settings.every):
        raise InputError("Judgments from the page hold for the periods that they were made on.")
    if out is not None:
        check_writable(Path(out), "judgments")
    data = load_stores(stores, settings) if stores else load_wug(Path(wug), method)
    study, usages_by_period = data.study, dict(iter(data.usages.groupby("period")))
    with show_progress(progress):
        tables = score_words(data.words, len(data.words), study, method)
    tables = add_verdicts(tables, method, study.periods, study.ordered)
    tables["usages"] = tables["usages"].rename(columns={"speaker": "speaker_unit"})
    periods = [
        PeriodRecord(label, documents, words)
        for label in study.periods
        for documents, words in [
            data.sizes.get(label) or _count_documents_and_words(usages_by_period[label])
        ]
    ]
    texts = TextsRecord(study.language.code, periods, study.ordered, data.dropped, study.origins)
    record = RunRecord(
        command="judgments",
        settings=method.settings,
        inputs=[InputFile(str(file), file.get_sha256()) for file in data.files],
        texts=replace(texts, running_text=bool(data.sizes) or None),
        resampled=study.origins.units,
    )
    result = Result(record.to_json(), tables)
    if out is not None:
        result.save(out)
    return result


def _count_documents_and_words(usages: pd.DataFrame) -> list[int]:
    return [usages["document"].nunique(), sum(len(text.split()) for text in usages["text"])]
