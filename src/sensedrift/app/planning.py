"""Preview the effect of the page's options, and convert them to a call of ``compare``."""

import re
import shlex
import shutil
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from sensedrift.api.demo import MAX_USES, WORDS
from sensedrift.api.preview import Preview
from sensedrift.app.errors import get_conversion_advice, reword_message
from sensedrift.app.outliers import find_outlier_years, name_sources
from sensedrift.app.study import Study
from sensedrift.corpus import demo, tables
from sensedrift.corpus.columns import ColumnSelector
from sensedrift.corpus.document import ReadOptions
from sensedrift.corpus.files import list_files
from sensedrift.corpus.loading import name_inputs
from sensedrift.corpus.ordering import order_names
from sensedrift.corpus.periods import MAX_IMPLICIT_PERIODS
from sensedrift.corpus.rows import NoHeaderError
from sensedrift.corpus.targets import clean_targets, split_words
from sensedrift.errors import InputError
from sensedrift.runtime.drop_counter import DropCounter
from sensedrift.settings import Settings

MAX_LISTED_FORMS, MAX_PREVIEWED_WORDS = 12, 200
_COLUMN_OPTIONS = ("text_column", "date_column", "group_column")
_PERIOD_OPTIONS = ("periods", "split", "every", "suggestion")
_FILE_OPTIONS = (*_COLUMN_OPTIONS, *_PERIOD_OPTIONS, "order", "encoding", "lang", "where", "by")
"""The options that apply only to the files that they were chosen for."""


@dataclass(frozen=True)
class Options:
    """The page's form fields, unparsed."""

    text_column: str = ""
    date_column: str = ""
    group_column: str = ""
    encoding: str = ""
    lang: str = ""
    where: str = ""
    periods: str = ""
    """``split``, ``every``, ``groups`` or ``files``. If empty, it is inferred from the texts."""
    split: str = ""
    every: str = ""
    words: str = ""
    search: bool = False
    exact: bool = False
    match_case: bool = False
    exclude: str = ""
    max_uses: str = str(Settings.max_uses)
    by: str = ""
    order: str = ""
    """With ``files`` as the periods: the uploads' names in the user's order, joined by ``/``."""
    files: str = ""
    """The names of the uploads that these options were last checked against, joined by ``/``."""
    suggestion: str = ""
    """``periods`` and ``split`` as the app suggested them, to tell them from the user's choice."""

    def __post_init__(self) -> None:
        if any(
            type(value) is not type(getattr(Options, name)) for name, value in vars(self).items()
        ):
            raise TypeError("an option of the wrong type")

    @property
    def has_suggested_periods(self) -> bool:
        return self.suggestion == self.periods + self.split and not self.order

    def reset(self, *names: str) -> Options:
        return replace(self, **{name: getattr(Options, name) for name in names})

    def get_reading_keywords(self, study: Study) -> dict[str, Any]:
        """Return the keywords that determine which documents are read."""
        is_grouped = self.periods == "groups" and self.group_column
        names = ("text_column", "encoding", "lang", "group_column" if is_grouped else "date_column")
        keywords = {name: getattr(self, name).strip() for name in names} | {
            "force_lang": bool(self.lang.strip()),
            "where": [part.strip() for part in self.where.split(";") if part.strip()],
            "metadata": next(map(str, study.list_uploads("table")), ""),
        }
        return {name: value for name, value in keywords.items() if value}

    def get_period_keywords(self) -> dict[str, Any]:
        if self.periods == "every":
            return {"every": _parse_integer(self.every, "The years in a period")}
        if self.periods == "split" and not self.split.strip(", "):
            raise InputError("Say where a new period begins: click a year, or type it.")
        return {"split": self.split} if self.periods == "split" else {}

    def get_target_keywords(self) -> dict[str, Any]:
        keywords: dict[str, Any] = {"by": self.by}
        if not self.search:
            if not self.words.strip(", \n"):
                raise InputError("Type a word or several, or search the whole vocabulary.")
            keywords["words"] = clean_targets(split_words(self.words))
            keywords |= {
                "exact": self.exact,
                "match_case": self.match_case,
                "exclude": self.exclude,
            }
        max_uses = _parse_integer(self.max_uses, "The usages a period")
        keywords = {name: value for name, value in keywords.items() if value}
        return keywords | ({} if max_uses == Settings.max_uses else {"max_uses": max_uses})

    def get_inputs(self, study: Study) -> list[str]:
        entries = study.list_uploads()
        if not entries:
            raise InputError("Drop in your texts first.")
        if self.periods != "files" and len(entries) > 1:
            return [str(study.texts)]
        indices = {name: index for index, name in enumerate(self.order.split("/"))}
        return [*map(str, sorted(entries, key=lambda path: indices.get(path.name, len(indices))))]

    def build_compare_arguments(self, study: Study) -> tuple[list[str], dict[str, Any]]:
        """Return the validated inputs and keywords for ``compare``."""
        keywords = (
            self.get_reading_keywords(study)
            | self.get_period_keywords()
            | self.get_target_keywords()
            | {"out": str(study.run)}
        )
        Settings.from_arguments(keywords)
        return self.get_inputs(study), keywords


def _parse_integer(text: str, field_label: str) -> int:
    if not text.strip().isdecimal() or len(text) > 9:
        raise InputError(f"{field_label} must be a whole number, not '{text}'.")
    return int(text)


def fill_with_demo(study: Study) -> None:
    study.texts.mkdir()
    for name, path in demo.INPUTS.items():
        shutil.copyfile(path, study.texts / f"{name}.jsonl.xz")
    options = Options(periods="split", split="1900", words=", ".join(WORDS), max_uses=str(MAX_USES))
    study.update_state(options=asdict(options))


def build_plan(study: Study, options: Options) -> dict[str, Any]:
    """Preview ``options`` up to the first error, which is keyed by the section that caused it."""
    sizes = study.get_file_sizes()
    response: dict[str, Any] = {
        "files": [_describe_upload(path, sizes) for path in study.list_uploads()],
        "table": [path.name for path in study.list_uploads("table")],
        "errors": {},
    }
    names = [path.name for path in study.list_uploads()]
    previous_names = set(filter(None, options.files.split("/")))
    has_lost_files = not previous_names <= set(names)
    if previous_names and previous_names.isdisjoint(names):
        options = options.reset(*_FILE_OPTIONS)
    elif previous_names != set(names) and options.has_suggested_periods:
        options = options.reset(*_PERIOD_OPTIONS)
    options, section = replace(options, files="/".join(names)), "reading"
    try:
        if names:
            if has_lost_files:
                options = _drop_missing_columns(study, options)
            response |= _preview_header(study, options)
            preview = _get_preview(study, options)
            if has_lost_files and not _has_two_periods(preview, options):
                options = options.reset(*_PERIOD_OPTIONS)
                preview = _get_preview(study, options)
            if not options.periods:
                options = _suggest_periods(options, preview, study)
                options = replace(options, suggestion=options.periods + options.split)
                preview = _get_preview(study, options)
            response |= _describe_reading(preview, study, options, response.get("date", ""))
            if has_lost_files and options.by not in [
                *response["columns"],
                *response.get("header", ()),
            ]:
                options = options.reset("by")
            section = "periods"
            response["same_names"] = _find_same_names(names) if options.periods == "files" else []
            response["order"] = (
                _describe_order(study, options) if options.periods == "files" else None
            )
            periods = _describe_periods(preview, options, response)
            section = "words"
            response |= _describe_words(preview, options, periods)
            response["code"] = generate_code(*options.build_compare_arguments(study))
    except InputError as error:
        response["errors"][section] = reword_message(str(error), study.directory)
    if "reading" in response["errors"] or response.get("accounts", {}).get("Dropped"):
        messages = str([response["errors"].get("reading"), response.get("accounts")])
        file_names = [
            path.name for path in sizes if "lang" not in response or path.name in messages
        ]
        response["advice"] = get_conversion_advice(file_names)
    is_untouched = options == Options(files=options.files)
    is_unusable = is_untouched and not response.keys() & {"lang", "header"}
    was_usable = study.read_state()["is_unusable"] is False
    study.update_state(options=asdict(options), is_unusable=is_unusable and not was_usable)
    return response | {"options": asdict(options)}


def select_restorable_options(study: Study, options: Options) -> dict[str, Any]:
    """Return the file-specific ``options`` if the study has the same files again."""
    if options.files != "/".join(path.name for path in study.list_uploads()):
        return {}
    return {name: getattr(options, name) for name in (*_FILE_OPTIONS, "files")}


def _drop_missing_columns(study: Study, options: Options) -> Options:
    header = _preview_header(study, options).get("header", {})
    missing = [name for name in _COLUMN_OPTIONS if getattr(options, name) not in header]
    return options.reset(*missing)


def _has_two_periods(preview: Preview, options: Options) -> bool:
    try:
        return len(preview.assign_periods(Settings(**options.get_period_keywords()))[0]) > 1
    except InputError:
        return False


def _describe_order(study: Study, options: Options) -> dict[str, Any]:
    """Return each period's upload, and whether the names leave the order to the user."""
    paths = name_inputs(options.get_inputs(study))
    return {
        "files": {period: Path(str(path)).name for period, path in paths.items()},
        "is_determined": order_names(list(paths)).is_determined,
    }


def _find_same_names(names: list[str]) -> list[list[str]]:
    """Group the names that differ only in case, extension or a suffix that marks a copy."""
    by_stem = defaultdict(list)
    for name in names:
        stem = re.sub(r"(\.[a-z][a-z\d]{1,5})+$", "", name.casefold())
        by_stem[re.sub(r"( ?\(\d+\)|( -)? copy( \d+)?)+$", "", stem)].append(name)
    return [group for group in by_stem.values() if len(group) > 1]


def reword_accounts(accounts: dict[str, list[str]], study_directory: Path) -> dict[str, list[str]]:
    return {
        title: [reword_message(line, study_directory) for line in lines]
        for title, lines in accounts.items()
    }


def _describe_upload(path: Path, sizes: dict[Path, int]) -> dict[str, Any]:
    file_sizes = (
        [size for file, size in sizes.items() if file.is_relative_to(path)]
        if path.is_dir()
        else [sizes[path]]
    )
    return {"name": path.name, "files": len(file_sizes), "bytes": sum(file_sizes)}


def _preview_header(study: Study, options: Options) -> dict[str, Any]:
    """Return the columns of the first table, and which ones are used as its text and date."""
    files = (file for file in list_files(study.texts) if file.suffix in tables.SUFFIXES)
    if not (file := next(files, None)):
        return {}
    columns = ColumnSelector(ReadOptions(options.text_column or None, options.date_column or None))
    for is_header in columns.has_text, lambda names: sum(map(bool, names)) > 1, any:
        try:
            row = next(
                tables.read_rows(file, is_header, DropCounter(), options.encoding or None), None
            )
        except NoHeaderError:
            continue
        except LookupError:
            break
        cells = {name: cell[:80] for name, cell in (row.cells if row else {}).items() if name}
        text = next((name for name in columns.texts if name in cells), "")
        return {
            "header": cells,
            "text": text,
            "date": next(iter(columns.find_date_columns(cells)), ""),
        }
    return {}


def _get_preview(study: Study, options: Options) -> Preview:
    key = options.get_inputs(study), options.get_reading_keywords(study)
    if not study.preview or study.preview[0] != key:
        study.preview, study.outlier_sources = (key, Preview(key[0], Settings(**key[1]))), None
    return study.preview[1]


def _suggest_periods(options: Options, preview: Preview, study: Study) -> Options:
    """Suggest groups if the texts have them, else two halves in time, else a period per file."""
    dated = sorted(
        (slot[:2], size) for slot, size in preview.sizes.items() if slot.year is not None
    )
    if 1 < len({slot.group for slot in preview.sizes} - {""}) <= MAX_IMPLICIT_PERIODS:
        return replace(options, periods="groups")
    if len(times := sorted({time for time, _ in dated})) > 1:
        total = sum(size for _, size in dated)
        year, month = min(
            times[1:],
            key=lambda t: abs(2 * sum(n for other_time, n in dated if other_time < t) - total),
        )
        is_within_one_year = year == times[0][0]
        return replace(
            options,
            periods="split",
            split=f"{year}-{month:02}-01" if is_within_one_year else str(year),
        )
    return (
        replace(options, periods="files")
        if 1 < len(study.list_uploads()) <= MAX_IMPLICIT_PERIODS
        else options
    )


def _describe_reading(
    preview: Preview, study: Study, options: Options, date_column: str
) -> dict[str, Any]:
    survey, documents, words = preview.survey, Counter[Any](), Counter[Any]()
    by_year = Counter[int]()
    for slot, totals in survey.slots.items():
        if slot.year is not None:
            by_year[slot.year] += totals.documents
    outliers = find_outlier_years(by_year)
    is_monthly = survey.by_month and len(by_year) - len(outliers) <= 6
    for slot, totals in survey.slots.items():
        time = slot.year, slot.month if is_monthly else 0
        documents[time] += totals.documents
        words[time] += preview.sizes[slot]
    dated = sorted(time for time in words if time[0] is not None and time[0] not in outliers)
    if outliers and study.outlier_sources is None:
        study.outlier_sources = name_sources(study, outliers, date_column, options.encoding)
    accounts = {
        "Dropped": survey.account.dropped.format_lines(),
        "Mended": survey.account.mended.format_lines(),
    }
    return {
        "lang": preview.language.code,
        "documents": documents.total(),
        "length": words.total(),
        "timeline": [[*time, documents[time], words[time]] for time in dated],
        "outliers": {
            "years": outliers,
            "documents": sum(by_year[year] for year in outliers),
            "sources": [
                reword_message(name, study.directory) for name in study.outlier_sources or ()
            ],
        },
        "columns": [name for name in survey.columns if name],
        "accounts": reword_accounts(accounts, study.directory),
        "sentences": [[each.date, each.text] for each in preview.select_sentences({})],
    }


def _describe_periods(
    preview: Preview, options: Options, response: dict[str, Any]
) -> dict[str, list[Any]]:
    settings = Settings(**options.get_period_keywords())
    periods, response["undated"] = preview.assign_periods(settings)
    totals = preview.survey.slots
    response["periods"] = [
        [
            name,
            sum(totals[slot].documents for slot in slots),
            sum(preview.sizes[slot] for slot in slots),
        ]
        for name, slots in periods.items()
    ][: 4 * MAX_IMPLICIT_PERIODS]
    if len(periods) < 2:
        raise InputError(
            "Two periods are needed: texts with dates, a column of groups, or two files."
        )
    if len(periods) > MAX_IMPLICIT_PERIODS and options.periods == "groups":
        has_dates = any(slot.year is not None for slot in totals)
        advice = "Cut the texts by their dates" if has_dates else "Choose a column with fewer"
        raise InputError(f"There are more than {MAX_IMPLICIT_PERIODS} groups. {advice}.")
    return periods


def _describe_words(
    preview: Preview, options: Options, periods: dict[str, list[Any]]
) -> dict[str, Any]:
    settings = Settings.from_arguments(targets := options.get_target_keywords())
    if options.search:
        if not (searched := preview.count_searched_words(periods)):
            raise InputError("No word is frequent enough in two periods for a search. Name some.")
        return {
            "searched": searched,
            "seconds": preview.estimate_seconds(0, searched, len(periods)),
        }
    words = [
        preview.count_word(word, periods, settings)
        for word in targets["words"][:MAX_PREVIEWED_WORDS]
    ]
    max_uses = settings.max_uses or float("inf")
    usage_count = sum(
        min(n, max_uses)
        for word_preview in words
        for n in word_preview.hits or [Settings.max_uses] * len(periods)
    )
    usage_count *= len(targets["words"]) / len(words) * (1.3 + bool(options.by))
    rows = [[w.word, w.hits, w.forms[:MAX_LISTED_FORMS], len(w.forms)] for w in words]
    return {"words": rows, "seconds": preview.estimate_seconds(int(usage_count))}


def generate_code(inputs: list[str], keywords: dict[str, Any]) -> dict[str, str]:
    """Return the run as a shell command and as Python code."""
    parts = ["sensedrift", "compare", *inputs]
    for name, value in keywords.items():
        flag, values = (
            f"--{name.replace('_', '-')}",
            [",".join(value)] if name == "words" else value,
        )
        for argument_value in values if isinstance(values, list) else [values]:
            parts += [flag] if argument_value is True else [flag, str(argument_value)]
    arguments = [*map(repr, inputs), *(f"{name}={value!r}" for name, value in keywords.items())]
    call = "".join(f"    {argument},\n" for argument in arguments)
    return {
        "command": shlex.join(parts),
        "python": f"import sensedrift\n\nresult = sensedrift.compare(\n{call})",
    }
