"""``index``: read a corpus once, into a directory that every command takes as its input."""

from dataclasses import dataclass
from pathlib import Path

from sensedrift.corpus.files import PathLike
from sensedrift.indexing.corpus import Inputs, open_index
from sensedrift.indexing.directory import update_directory
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.runtime.progress import show_progress
from sensedrift.runtime.workers import open_workers
from sensedrift.settings import Settings
from sensedrift.usages.documents import read_documents


@dataclass(frozen=True)
class IndexSummary:
    """The size of an index. It is path-like, and resolves to ``directory``."""

    directory: Path
    lang: str
    file_count: int
    document_count: int
    word_count: int
    dropped: DropCounter

    def __fspath__(self) -> str:
        return str(self.directory)


def index(
    *inputs: Inputs,
    out: PathLike,
    lang: str | None = None,
    force_lang: bool = False,
    text_column: str | None = None,
    date_column: str | None = None,
    group_column: str | None = None,
    encoding: str | None = None,
    lemmatiser: PathLike | None = None,
    cluster: str | None = None,
    progress: bool = True,
) -> IndexSummary:
    """Index ``inputs`` into the directory ``out``, or add them to the index that it has.

    Args:
        inputs: Files, directories, lists of texts or data frames, as for ``compare``. Only files
            that are new or changed are read, and a build that was killed resumes.
        out: A new or empty directory, or an index.
        lang, force_lang, text_column, date_column, group_column, encoding, lemmatiser, cluster,
        progress: As in ``compare``.

    Returns:
        A summary of the whole index, with ``directory``, ``lang``, ``file_count``,
        ``document_count``, ``word_count`` and ``dropped``. It is accepted as an input.

    Example:
        corpus = sensedrift.index("speeches/", out="speeches.index")
        sensedrift.inspect(corpus, words="plane", split=1900).counts
    """
    settings, directory = Settings.from_arguments(locals()), Path(out).expanduser()
    with show_progress(progress), open_workers(settings.cluster) as workers:
        update_directory(directory, inputs, settings, workers)
        corpus_index = open_index([directory], Settings(), workers)
    documents = read_documents(corpus_index)[1]
    return IndexSummary(
        directory,
        corpus_index.settings.lang,
        len(corpus_index.sources),
        documents.n_unique(["source", "name"]),
        int(documents["word_count"].sum()),
        corpus_index.collect_dropped(),
    )
