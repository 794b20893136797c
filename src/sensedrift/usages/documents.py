"""Select the documents of an index and assign their periods, once for each distinct description."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence

import polars as pl

from sensedrift.corpus.columns import ColumnSelector
from sensedrift.corpus.dates import apply_day_order, detect_day_first, select_best_date
from sensedrift.corpus.document import NO_GROUP, Document, ReadOptions
from sensedrift.corpus.metadata import get_normalized_values
from sensedrift.corpus.periods import (
    MAX_IMPLICIT_PERIODS,
    UNDATED,
    Period,
    UndatedError,
    sort_periods,
)
from sensedrift.corpus.plausibility import check_dates
from sensedrift.corpus.rows import normalize_column_name
from sensedrift.corpus.selection import Condition, MetadataTable
from sensedrift.errors import InputError
from sensedrift.indexing.columns import METADATA_PREFIX, restore_document, tabulate_documents
from sensedrift.indexing.corpus import Index
from sensedrift.indexing.store import Shard
from sensedrift.runtime.drop_counter import MAX_LOCATIONS, DropCounter
from sensedrift.usages.account import MAX_VALUES, Account, PeriodStatistics
from sensedrift.usages.query import DocumentQuery
from sensedrift.usages.selection import PLACE, Selection

MAX_GROUPS = 200
"""Every two are compared, so the cost is quadratic."""


def select_documents(index: Index, query: DocumentQuery) -> Selection:
    account = Account(dropped=index.collect_dropped())
    for source in index.sources:
        account.mended.update(source.stored.mended)
    shards, documents = read_documents(index)
    if _changes_period_columns(index, query.reading):
        documents = _replace_documents(documents, _redate_documents(documents, query.reading))
    if query.lookup:
        joined = _join_metadata(documents, query.lookup, query.reading, account.mended)
        documents = _replace_documents(documents, joined)
    documents = _apply_conditions(documents, query.where, account.dropped)
    documents, periods = _assign_periods(documents, index, query, account)
    _record_values(documents, query, account)
    labels, is_ordered = sort_periods(periods)
    account.periods = {label: account.periods[label] for label in labels}
    # The files of a word usage graph quote the same documents, so these are counted once.
    is_wug = pl.Series([source.record.layout == "wug" for source in index.sources])
    documents = documents.with_columns(
        scope=pl.when(is_wug.gather(documents["source"])).then(-1).otherwise(pl.col("source")),
        period=pl.col("period").cast(pl.Enum(labels)).to_physical().cast(pl.UInt32),
        words_before=(pl.col("word_count").cum_sum() - pl.col("word_count")).over("source", "name"),
        is_reprint=False,
    )
    totals = documents.group_by("period").agg(
        pl.struct("scope", "name").n_unique(), pl.col("word_count").sum()
    )
    for number, document_count, word_count in totals.iter_rows():
        statistics = account.periods[labels[number]]
        statistics.documents, statistics.words = document_count, word_count
    empty = documents.filter(pl.col("word_count") == 0, ~pl.col("is_continuation"))
    _count_documents(account.dropped, "a document without words", empty.select(PLACE).to_series())
    documents = documents.drop("scope").with_row_index("row")
    return Selection(index, query, shards, documents, labels, is_ordered, account)


def read_documents(index: Index) -> tuple[list[Shard], pl.DataFrame]:
    """Return the rows of all sources in corpus order, each with the number of its shard.

    A shard is listed again for a source that is given twice.
    """
    members = defaultdict[tuple[Shard, int], list[tuple[str, int, str]]](list)
    occurrences = Counter[str]()
    for number, (record, stored, period, _) in enumerate(index.sources):
        occurrences[record.key] += 1
        for shard in stored.shards:
            member = record.key, number, period.label if period else ""
            members[shard, occurrences[record.key]].append(member)
    schema = {"source_key": pl.String, "source": pl.Int32, "input": pl.String}
    tables = [
        shard.scan_table("documents")
        .join(pl.LazyFrame(sources, schema, orient="row"), "source_key")
        .with_columns(shard=pl.lit(number, pl.UInt32))
        for number, ((shard, _), sources) in enumerate(members.items())
    ]
    documents = pl.concat(tables, how="diagonal").sort("source", "shard", "fragment").collect()
    return [shard for shard, _ in members], documents.drop("source_key")


def _restore_documents(documents: pl.DataFrame) -> Iterator[Document]:
    return map(restore_document, documents.iter_rows(named=True))


def _replace_documents(documents: pl.DataFrame, updated: Sequence[Document]) -> pl.DataFrame:
    return documents.with_columns(tabulate_documents(updated).get_columns())


def _changes_period_columns(index: Index, reading: ReadOptions) -> bool:
    """Return whether ``reading`` names other columns than a stored index was built with."""
    options = [n for n in ("date_column", "group_column", "prefers_groups") if getattr(reading, n)]
    readings = {source.reading for source in index.sources}
    return any(getattr(own, n) != getattr(reading, n) for own in readings for n in options)


def _redate_documents(table: pl.DataFrame, reading: ReadOptions) -> list[Document]:
    documents, columns = list(_restore_documents(table)), ColumnSelector(reading)
    named = reading.date_column or reading.group_column
    if named and METADATA_PREFIX + normalize_column_name(named) not in table:
        raise InputError(f"No document of the index has a column '{named}'.")
    day_first = detect_day_first(
        d for document in documents for d in columns.get_dates(document.about)
    )
    for document in documents:
        cells = document.about
        # A file that isn't a table keeps the date in its name.
        if named and (document.place or normalize_column_name(named) in cells):
            document.dates = tuple(
                apply_day_order(date, day_first) for date in columns.get_dates(cells)
            )
            document.group, document.rival = "", None
        if columns.find_group_columns(cells):
            document.group = columns.get_group(cells) or NO_GROUP
    return documents


def _join_metadata(
    table: pl.DataFrame, lookup: MetadataTable, reading: ReadOptions, mended: DropCounter
) -> list[Document]:
    documents, columns, is_unlisted = list(_restore_documents(table)), ColumnSelector(reading), []
    for document in documents:
        cells = lookup.find_row(document.name, document.about)
        is_unlisted.append(cells is None)
        if cells is not None:
            document.about = {**cells, **{k: v for k, v in document.about.items() if v.strip()}}
            if reading.date_column or not any(document.dates):
                document.dates = (*columns.get_dates(cells), *document.dates)
            if reading.group_column or not any(document.dates):
                document.group = columns.get_group(cells) or document.group
    if documents and all(is_unlisted):
        raise InputError(
            f"{lookup.name} lists none of the documents. It needs a column that they have "
            "too, under the same name, or one that names them."
        )
    unlisted = table.filter(pl.Series(is_unlisted, dtype=pl.Boolean), ~pl.col("is_continuation"))
    reason = f"a document that {lookup.name} doesn't list, kept without its columns"
    _count_documents(mended, reason, unlisted.select(PLACE).to_series())
    return documents


def _apply_conditions(
    documents: pl.DataFrame, conditions: Sequence[Condition], dropped: DropCounter
) -> pl.DataFrame:
    """Return the ``documents`` that meet all ``conditions``."""
    mask, examples = pl.repeat(True, len(documents), eager=True), []
    for condition in conditions:
        own_column = {"document": "name", "date": "date"}.get(condition.column)
        names = [
            n for n in (METADATA_PREFIX + condition.column, own_column) if n and n in documents
        ]
        if not names:
            raise InputError(f"No document has a column '{condition.column}', which --where names.")
        values = documents.select(pl.coalesce(names)).to_series()
        seen = values.drop_nulls().str.strip_chars().unique().sort().head(8)
        examples.append(f"{condition.column} has {', '.join(seen)}")
        values = values.fill_null("")
        mask &= values.is_in(list(filter(condition.is_satisfied_by, values.unique())))
    if conditions and not mask.any():
        raise InputError(f"No document meets --where. Among other values, {'; '.join(examples)}.")
    if count := len(documents.filter(~mask, ~pl.col("is_continuation"))):
        dropped.add("a document that --where leaves out", count=count)
    return documents.filter(mask)


def _assign_periods(
    documents: pl.DataFrame, index: Index, query: DocumentQuery, account: Account
) -> tuple[pl.DataFrame, list[Period]]:
    """Return the ``documents`` that have a ``period``, with its label, and the periods."""
    calendar, keys = query.calendar, ["input", "dating_key"]
    distinct = documents.select(*keys, "name", "place", "dating").unique(
        keys, keep="first", maintain_order=True
    )
    periods = {period.label: period for period in index.periods}
    account.periods = {label: PeriodStatistics() for label in periods}
    is_unsplit = not (index.periods or calendar.splits_by_date or calendar.keeps_undated)
    outcomes: list[tuple[str | None, str | None]] = []
    for row in distinct.iter_rows(named=True):
        document = restore_document(row)
        try:
            period = periods[row["input"]] if index.periods else calendar.assign_period(document)
        except UndatedError as reason:
            if not calendar.keeps_undated:
                outcomes.append((None, f"a document with {reason}"))
                continue
            period = UNDATED
        outcomes.append((period.label, None))
        periods.setdefault(period.label, period)
        statistics = account.periods.setdefault(period.label, PeriodStatistics())
        if date := select_best_date(document.dates):
            statistics.add_years((date.first[0], date.last[0]))
        if is_unsplit and len(periods) > MAX_IMPLICIT_PERIODS:
            _check_period_count(len(periods), document, query.reading)
    assigned = pl.DataFrame(outcomes, {"period": pl.String, "reason": pl.String}, orient="row")
    documents = documents.join(assigned.hstack(distinct[keys]), keys, maintain_order="left")
    undated = documents.filter(pl.col("period").is_null(), ~pl.col("is_continuation"))
    if calendar.splits_by_date and not query.reading.date_column:
        _check_dates(documents, undated, index)
    date_text = pl.when(pl.col("date") != "").then(": '" + pl.col("date").str.head(30) + "'")
    for (why,), rows in undated.group_by("reason", maintain_order=True):
        _count_documents(
            account.dropped, why, rows.select(PLACE + date_text.fill_null("")).to_series()
        )
    return documents.drop_nulls("period").drop("reason"), list(periods.values())


def _check_period_count(count: int, document: Document, reading: ReadOptions) -> None:
    """Allow many periods only if they are groups that an option asks for."""
    if document.group and (reading.prefers_groups or reading.group_column):
        if count > MAX_GROUPS:
            raise InputError(
                f"The documents have more than {MAX_GROUPS} groups. Choose some with --where."
            )
    elif select_best_date((*document.dates, document.group * (len(document.group) > 3))):
        raise InputError(
            f"The documents have more than {MAX_IMPLICIT_PERIODS} different years or groups. "
            "Say where to cut them: --split 1900, or --every 25."
        )
    else:
        raise InputError(
            f"The documents have more than {MAX_IMPLICIT_PERIODS} groups. "
            "Give --groups to compare every two, or choose some with --where."
        )


def _record_values(documents: pl.DataFrame, query: DocumentQuery, account: Account) -> None:
    """Record each period's values in the columns of speakers, of kinds and of ``--by``."""
    columns = frozenset([*query.reading.speakers, *query.reading.kinds, query.by])
    for column in sorted(c for c in columns if c and METADATA_PREFIX + c in documents):
        pairs = documents.select("period", METADATA_PREFIX + column).drop_nulls()
        for period, cell in pairs.unique(maintain_order=True).iter_rows():
            values = account.values.setdefault(period, {}).setdefault(column, set())
            if len(values) <= MAX_VALUES:
                values.add(get_normalized_values({column: cell}, columns)[column])
    if query.by and not any(v.get(query.by, set()) - {""} for v in account.values.values()):
        raise InputError(f"No document has a value in a column '{query.by}', which --by names.")


def _check_dates(documents: pl.DataFrame, undated: pl.DataFrame, index: Index) -> None:
    """Raise if most rows of a table have no usable date. Only tables that lost rows are checked."""
    for number in undated["source"].unique():
        if index.sources[number].record.is_table:
            deque(check_dates(_restore_documents(documents.filter(source=number))), 0)


def _count_documents(tally: DropCounter, reason: str, places: pl.Series) -> None:
    if len(places):
        tally.add(reason, *places.head(MAX_LOCATIONS), count=len(places))
