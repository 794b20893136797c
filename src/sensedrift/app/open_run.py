"""A run that is open in the app. Corrections are saved at once, and other files are debounced."""

import logging
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from sensedrift.api.result import Result
from sensedrift.app.errors import StaleError
from sensedrift.app.history import describe_last_correction, get_last_correction
from sensedrift.app.judging import AnnotationSession
from sensedrift.app.lines import WordLines
from sensedrift.corpus.judgment_store import JUDGMENTS_DIRECTORY
from sensedrift.encoder.protocol import Span
from sensedrift.errors import InputError, SensedriftError
from sensedrift.languages.language import language
from sensedrift.report.evidence import Evidence
from sensedrift.results import corrections
from sensedrift.results.corrections import Correction
from sensedrift.results.run_directory import (
    RECORD_FILE,
    REPORT_FILE,
    lock_corrections,
    replace_report,
)
from sensedrift.runtime.cache import Cache, compute_digest
from sensedrift.senses.steps import collect_usage_ids
from sensedrift.usages.neighbours import collocate

DEBOUNCE_SECONDS = 2
"""The tables and the report are written after this long without a change."""
USAGES_PER_DEBOUNCE_SECOND = 10_000
"""A large run waits longer, because a correction can't be saved while its tables are written."""
RETRY_SECONDS = 10
MAX_CACHED_WORDS = 4
_VECTOR_CACHE = "vectors"
"""Which words are tagged is recorded beside their vectors, so that both are deleted together."""
_TAGGED_KEY_FIELDS = ("sensedrift", "inputs", "settings", "model")

logger = logging.getLogger(__name__)


class UndoneCorrection(NamedTuple):
    correction: Correction
    passages: Mapping[str, Span]
    description: str
    version: str
    """The word's version after the undo. A redo is possible only at this version."""


class OpenRun:
    def __init__(self, directory: Path, judged_words: list[str] | None = None) -> None:
        self.directory, self.judged_words, self.lock = directory, judged_words, threading.RLock()
        self._write_lock, self._timer = threading.Lock(), threading.Timer(0, self.flush)
        self._annotation_lock = FileLock(
            directory / ".sensedrift-annotating", timeout=0, thread_local=False
        )
        self._is_dirty = self._is_writing_tables = False
        self._undone: dict[str, list[UndoneCorrection]] = {}
        self.write_error = ""
        """Why the tables or the report are out of date, until a retry succeeds."""
        self._load()
        if self._is_stale():
            self.schedule_write()

    def _load(self) -> None:
        self._file_stats = self._stat_files()
        self._set_result(Result.load(self.directory))
        self._are_tables_stale = bool(self._result.revised)
        self._lines: dict[str, WordLines] = {}
        self._session: AnnotationSession | None = None

    def _set_result(self, result: Result) -> None:
        self._result, self.evidence = result, Evidence(result, is_interactive=True)

    def _stat_files(self) -> list[object]:
        paths = (self.directory / name for name in (RECORD_FILE, corrections.FILE))
        return [path.exists() and (path.stat().st_mtime_ns, path.stat().st_ino) for path in paths]

    def _is_stale(self) -> bool:
        """Whether the tables or the report are out of date, as after the app was killed."""
        report = self.directory / REPORT_FILE
        judgment_mtimes = (
            path.stat().st_mtime_ns
            for path in self.directory.glob(f"{JUDGMENTS_DIRECTORY}/data/*/judgments.csv")
        )
        report_mtime = report.stat().st_mtime_ns if report.exists() else -1
        return self._are_tables_stale or max(judgment_mtimes, default=0) >= report_mtime

    @property
    def result(self) -> Result:
        """The run, reloaded if a command or a job has changed it on disk."""
        with self.lock:
            if not self._is_writing_tables and self._stat_files() != self._file_stats:
                self._load()
            return self._result

    def warm_up(self) -> None:
        """Preload the language data, so that the first correction is fast."""
        lang = language(self.result.record.texts.lang)
        for word in self.result.words[:1]:
            collocate(word, lang)

    def get_version(self, word: str) -> str:
        """Return a string that changes whenever the word's senses do."""
        result = self.result
        corrected = result.record.corrected.get(word)
        return (result.basis.words[word].fingerprint if result.basis else "") + (
            corrected.digest if corrected else ""
        )

    def is_tagged(self, word: str) -> bool:
        """Whether the vectors of all its hits are in the cache."""
        return bool(Cache(_VECTOR_CACHE).find_existing_keys([self._get_tagged_key(word)]))

    def mark_tagged(self, word: str) -> None:
        Cache(_VECTOR_CACHE).put({self._get_tagged_key(word): b""})

    def _get_tagged_key(self, word: str) -> bytes:
        return compute_digest(
            "tagged", word, [self.result.run.get(key) for key in _TAGGED_KEY_FIELDS]
        )

    def describe_history(self, word: str) -> dict[str, str]:
        """Return the word's version, and what an undo and a redo would do; "" if nothing."""
        with self.lock:
            undone = self._get_redoable(word)
            return {
                "version": self.get_version(word),
                "undo": describe_last_correction(self.result, word),
                "redo": undone.description if undone else "",
            }

    def _get_redoable(self, word: str) -> UndoneCorrection | None:
        stack = self._undone.get(word)
        return stack[-1] if stack and stack[-1].version == self.get_version(word) else None

    def undo(self, word: str, version: str) -> None:
        with lock_corrections(self.directory), self.lock:
            before = self.result
            self._apply(
                word,
                version,
                lambda result: result.with_corrections(result.corrections.without_last(word)),
            )
            entry = get_last_correction(before.corrections, word)
            assert entry
            referenced_ids = collect_usage_ids(entry.steps)
            passages = {
                k: span for k, span in before.corrections.passages.items() if k in referenced_ids
            }
            description = describe_last_correction(before, word)
            undone = UndoneCorrection(entry, passages, description, self.get_version(word))
            self._undone.setdefault(word, []).append(undone)

    def redo(self, word: str, version: str) -> None:
        def reapply(result: Result) -> Result:
            if not (undone := self._get_redoable(word)):
                raise InputError(f"There is no correction of '{word}' to redo.")
            return result.with_corrections(
                result.corrections.with_entry(undone.correction, undone.passages)
            )

        with lock_corrections(self.directory), self.lock:
            self._apply(word, version, reapply)
            self._undone[word].pop()

    def correct(self, word: str, version: str, change: Callable[[Result], Result]) -> None:
        self._apply(word, version, change)
        self._undone.pop(word, None)

    def _apply(self, word: str, version: str, change: Callable[[Result], Result]) -> None:
        with lock_corrections(self.directory), self.lock:
            if version != self.get_version(word):
                raise StaleError(
                    f"The senses of '{word}' were changed in another tab or by a command, so that "
                    "was not done. This page now shows them as they are."
                )
            result = change(self.result)
            result.write_corrections(self.directory)
            self._file_stats, self._are_tables_stale = self._stat_files(), True
            self._set_result(result)
        self.schedule_write()

    def get_lines(self, word: str) -> WordLines:
        with self.lock:
            result = self.result
            self._lines[word] = word_lines = self._lines.pop(word, None) or WordLines(word)
            if len(self._lines) > MAX_CACHED_WORDS:
                del self._lines[next(iter(self._lines))]
        return word_lines.update(result, self.get_version(word), self.is_tagged(word))

    def get_session(self) -> AnnotationSession:
        result = self.result
        try:
            if not self._annotation_lock.is_locked:
                self._annotation_lock.acquire()
        except Timeout as error:
            raise InputError(
                f"{self.directory} is being annotated already. Use that page."
            ) from error
        self._session = self._session or AnnotationSession(
            self.directory, result, self.judged_words
        )
        return self._session

    def schedule_write(self, delay_seconds: float = DEBOUNCE_SECONDS) -> None:
        with self.lock:
            delay_seconds += len(self._result.usages) // USAGES_PER_DEBOUNCE_SECOND
            self._timer.cancel()
            self._timer, self._is_dirty = threading.Timer(delay_seconds, self.flush), True
            self._timer.start()

    def flush(self) -> None:
        """Write the tables and the report. A failure is logged, shown in the page and retried."""
        with self._write_lock:
            try:
                self._write_files()
                self.write_error = ""
            except Exception as error:
                message = (
                    "Corrections and judgments are saved, but the run's tables or report are out "
                    f"of date. {error}"
                )
                if message != self.write_error:
                    logger.error(message, exc_info=not isinstance(error, SensedriftError | OSError))
                self.write_error = message
                self.schedule_write(RETRY_SECONDS)

    def _write_files(self) -> None:
        with lock_corrections(self.directory):
            with self.lock:
                self._is_dirty, result = False, self.result
                self._is_writing_tables = True
            # Without self.lock, so that words can be opened meanwhile.
            try:
                previous_report = result.read_reusable_report(self.directory)
                if self._are_tables_stale:
                    result.write(self.directory)
                    self._are_tables_stale, self._file_stats = False, self._stat_files()
            finally:
                self._is_writing_tables = False
        page = result.render_report(self.directory, previous_report)
        with self.lock:
            # After a newer change, a missing or older report marks the run as stale.
            if not self._is_dirty:
                replace_report(self.directory, result.run, page)

    def close(self) -> None:
        """Write pending changes. After a failure, they are written when the run is next opened."""
        with self._write_lock:
            self._timer.cancel()
            is_dirty = self._is_dirty
        if is_dirty:
            self.flush()
        self._timer.cancel()
        self._annotation_lock.release(force=True)
