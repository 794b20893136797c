"""Find years that are far from all others, which are usually typing errors."""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice

import numpy as np

from sensedrift.app.study import Study
from sensedrift.corpus import tables
from sensedrift.corpus.dates import parse_date
from sensedrift.corpus.files import list_files
from sensedrift.corpus.rows import NoHeaderError
from sensedrift.runtime.drop_counter import DropCounter

MIN_DOCUMENT_COUNT = 8
TRIMMED_SHARE = 0.02
"""At each end, this share of the documents, and at least one, can be outliers."""
MIN_GAP_YEARS = 10
MAX_NAMED_SOURCES = 5


def find_outlier_years(document_counts: Mapping[int, int]) -> list[int]:
    """Return the years that are further from the trimmed range than twice its length."""
    years = np.repeat(*np.array(sorted(document_counts.items()), int).reshape(-1, 2).T)
    if len(years) < MIN_DOCUMENT_COUNT:
        return []
    trimmed_count = max(int(TRIMMED_SHARE * len(years)), 1)
    first, last = years[trimmed_count], years[-1 - trimmed_count]
    gap = max(2 * (last - first), MIN_GAP_YEARS)
    return [year for year in sorted(document_counts) if not first - gap <= year <= last + gap]


def name_sources(
    study: Study, years: Collection[int], date_column: str, encoding: str
) -> list[str]:
    """Return the first few rows and files that are dated in one of ``years``."""

    def find_sources() -> Iterator[str]:
        for file in list_files(study.texts):
            if file.suffix not in tables.SUFFIXES:
                yield from [file.name] * any(str(year) in file.name for year in years)
                continue
            rows = tables.read_rows(
                file, lambda names: date_column in names, DropCounter(), encoding or None
            )
            try:
                for location, cells in rows:
                    date = parse_date(cells.get(date_column, ""))
                    if date and date.first[0] in years:
                        yield location
            except NoHeaderError:
                continue

    return list(islice(find_sources(), MAX_NAMED_SOURCES))
