"""``inspect``: read and sample the inputs as ``compare`` does, without a model."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from sensedrift.analysis.load_corpus import load_corpus
from sensedrift.api.example_sentences import ExampleSentence, select_example_sentences
from sensedrift.corpus.files import PathLike
from sensedrift.results.metadata import with_metadata
from sensedrift.results.record import TextsRecord
from sensedrift.runtime.progress import show_progress
from sensedrift.runtime.workers import open_workers
from sensedrift.settings import Columns, Settings, Split, Where
from sensedrift.usages.inputs import Inputs, Words
from sensedrift.usages.sampling import Sample


@dataclass(frozen=True)
class Inspection:
    texts: TextsRecord
    """The language, the periods, and what was dropped or repaired."""
    counts: pd.DataFrame
    """Occurrences of each word (rows) in each period (columns)."""
    usages: pd.DataFrame
    """The sample that would be scored."""
    forms: pd.DataFrame
    """Like ``counts``, with a row for each form that a named word matched, most frequent first."""
    sentences: pd.DataFrame
    """A few sentences as they were read: ``period``, ``document``, ``date`` and ``text``."""

    @property
    def record(self) -> dict[str, Any]:
        """``texts`` in the format of ``run.json``."""
        return self.texts.to_json()


def inspect(
    *inputs: Inputs,
    words: Words = None,
    targets: PathLike | None = None,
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
    exact: bool = False,
    match_case: bool = False,
    exclude: Columns = None,
    max_uses: int | None = Settings.max_uses,
    min_uses: int | None = None,
    seed: int = Settings.seed,
    cluster: str | None = None,
    progress: bool = True,
) -> Inspection:
    """Read and sample the inputs as ``compare`` does, without loading a model.

    Args:
        inputs: Files, directories, indexes, lists of texts or data frames, as for ``compare``.
        words, targets, lang, force_lang, split, every, groups, text_column, date_column,
        group_column, encoding, lemmatiser, unit, control_for, where, metadata, exact, match_case,
        exclude, max_uses, min_uses, seed, cluster, progress: As in ``compare``.

    Returns:
        An object with four data frames: ``counts`` (words by periods), ``forms`` (the matched
        forms by periods), ``usages`` (the sample) and ``sentences`` (a few as they were read,
        with their dates). Its ``record`` has the language, the periods and what was dropped.

    Example:
        inspection = sensedrift.inspect("speeches.csv", words="plane", split=1900)
        print(inspection.counts, inspection.sentences)
    """
    settings = Settings.from_arguments(locals())
    with show_progress(progress), open_workers(settings.cluster) as workers:
        intake = load_corpus(inputs, words, targets, settings, workers)
    sample = intake.sample
    counts = [[sample.counts.get((word, p), 0) for p in sample.periods] for word in sample.words]
    table = pd.DataFrame(counts, sample.words, sample.periods, dtype=int)
    usages = with_metadata(sample.usages.drop(columns="draw"))
    periods = {label: [number] for number, label in enumerate(sample.selection.periods)}
    examples = select_example_sentences(sample.selection, periods)
    sentences = pd.DataFrame(examples, columns=ExampleSentence._fields)
    return Inspection(
        TextsRecord.from_intake(intake), table, usages, _tabulate_forms(sample), sentences
    )


def _tabulate_forms(sample: Sample) -> pd.DataFrame:
    rows = [
        (word, " ".join(form.split()), period, count)
        for (word, form, period), count in sample.forms.items()
    ]
    table = pd.DataFrame(rows, columns=["word", "form", "period", "count"])
    counts = table.pivot_table("count", ["word", "form"], "period", "sum", fill_value=0)
    counts = counts.reindex(columns=sample.periods, fill_value=0).rename_axis(columns=None)
    return counts.iloc[(-counts.sum(axis=1)).argsort(kind="stable")].astype(int)
