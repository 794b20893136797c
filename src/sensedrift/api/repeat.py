"""``repeat``: rerun a comparison from its record."""

from dataclasses import asdict
from pathlib import Path

from sensedrift.api.compare import compare
from sensedrift.api.result import Result, Run
from sensedrift.api.run_inputs import locate_inputs, locate_path, open_run_index
from sensedrift.api.texts import resolve_model
from sensedrift.corpus.files import PathLike
from sensedrift.encoder.protocol import Encoder
from sensedrift.errors import InputError
from sensedrift.results.corrections import Corrections
from sensedrift.results.data import RunData, RuntimeState
from sensedrift.results.run_directory import RECORD_FILE, read_record
from sensedrift.settings import Split
from sensedrift.usages.inputs import Inputs, Words, parse_requested_words


def repeat(
    run: Run,
    *,
    out: PathLike | None = None,
    add: Words = None,
    max_uses: int | None = None,
    split: Split = None,
    every: int | None = None,
    by: str | None = None,
    model: PathLike | Encoder | None = None,
    progress: bool = True,
) -> Result:
    """Rerun a comparison with its settings and corrections. Cached vectors are reused.

    Args:
        run: A result, a run directory, or only its ``run.json``.
        out: A directory to save the new run to. It may be the run's own.
        add: Further target words.
        max_uses, split, every, by: As in ``compare``. They replace the run's settings.
        model: The run's encoder if it was a custom object, or another one to use instead.
        progress: Show progress bars.

    Returns:
        A new ``Result``, whose ``notes`` name the input files that have changed.

    Example:
        sensedrift.repeat("run", max_uses=300, out="run")
    """
    previous = run if isinstance(run, Result) else _load_record_only(Path(run))
    record = previous.record
    if record.command != "compare":
        raise InputError("This run is of people's judgments. Run sensedrift judgments again.")
    inputs, settings = _find_inputs(previous), asdict(record.settings)
    assert record.given
    settings |= {name: locate_path(path, previous) for name, path in record.given.files.items()}
    if split or every:
        settings |= {"split": split, "every": every, "group_column": None}
    settings |= {k: v for k, v in {"max_uses": max_uses, "by": by}.items() if v is not None}
    words = record.given.words
    if added := parse_requested_words(add, None, record.settings):
        if record.texts.searched_vocabulary:
            settings["also"] = [*settings["also"], *added]
        elif words is None:
            raise InputError("This run took all the words that it found, so none can be added.")
        else:
            words = [*words, *added]
    # In place, saving adopts the directory's corrections, including those made during the run.
    in_place = out and not isinstance(run, Result) and Path(out).resolve() == Path(run).resolve()
    result = compare(
        inputs,
        words=words,
        model=resolve_model(previous, model) if record.method.needs_encoder else None,
        corrections=None if in_place else previous.corrections,
        out=out,
        progress=progress,
        **settings,
    )
    hashes = {source.sha256 for source in result.record.inputs}
    result.notes = [
        f"{source.name} isn't as it was." for source in record.inputs if source.sha256 not in hashes
    ]
    return result


def _find_inputs(run: RunData) -> Inputs:
    """Return the inputs as they are now or, if one is gone, as they were indexed."""
    try:
        return locate_inputs(run)
    except InputError:
        if manifest := open_run_index(run):
            return manifest
        raise


def _load_record_only(path: Path) -> RunData:
    directory = path.parent if path.is_file() else path
    record = read_record(directory, path.name if path.is_file() else RECORD_FILE)
    return RunData(
        record, {}, corrections=Corrections.read(directory), live=RuntimeState(folder=directory)
    )
