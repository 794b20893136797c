import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sensedrift
from sensedrift.corpus.dates import parse_date
from sensedrift.corpus.path_dates import extract_path_date, extract_path_dates


@pytest.mark.parametrize(
    ("text", "first"),
    [
        *(
            (text, (1850, 1, 1))
            for text in ["1850", "1850.0", "1850s", " c. 1850 ", "[1850?]", "1,850", "1850-1855"]
        ),
        *(
            (text, (1850, 3, 24))
            for text in [
                "1850-03-24",
                "24.03.1850",
                "24/3/1850",
                "3/24/1850",
                "March 24, 1850",
                "24. März 1850",
                "1850-03-24T10:00:00Z",
                "18500324",
            ]
        ),
        ("March 1850", (1850, 3, 1)),
        ("03.04.1850", (1850, 4, 3)),
        ("43914", (2020, 3, 24)),
        *((text, (-44, 1, 1)) for text in ["-44", "44 BC", "44 B.C.E.", "44 v. Chr."]),
        ("15 March 44 BC", (-44, 3, 15)),
        ("AD 79", (79, 1, 1)),
        ("-200-0", (-200, 1, 1)),
    ],
)
def test_dates(text, first):
    assert parse_date(text).first == first


@pytest.mark.parametrize("text", ["", "n.d.", "3/24/50", "1850-13-45", "9999", "0", "March"])
def test_invalid_dates_are_not_parsed(text):
    assert parse_date(text) is None


@given(st.text("0123456789-/.,: sbcT", max_size=14) | st.text(max_size=14))
def test_any_text_gives_an_ordered_range_or_none(text):
    date = parse_date(text)
    assert date is None or date.first <= date.last


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("1819-Monroe-1.txt", "1819"),
        ("1850/a.txt", "1850"),
        ("no_1850.txt", "1850"),
        ("x_1850_03_24.txt", "1850-03-24"),
        ("DEU1850.xml", ""),
        ("id123456.txt", ""),
        ("cicero_44BC.txt", "44BC"),
    ],
)
def test_dates_in_names(name, date):
    assert extract_path_date(name) == date


def inspect_periods(values, column="date", **options):
    record = sensedrift.inspect(
        pd.DataFrame({column: values, "text": "A plane."}), words="plane", **options
    ).record
    return {period["name"]: period["documents"] for period in record["periods"]}, record


def test_splitting():
    years = ["1950", "1899", "1900", "44 BC"]
    assert inspect_periods(years, split="1900,1950")[0] == {
        "before 1900": 2,
        "1900-1949": 1,
        "from 1950": 1,
    }
    assert list(inspect_periods(years, every=50)[0]) == [
        "50 BC-1 BC",
        "1850-1899",
        "1900-1949",
        "1950-1999",
    ]
    assert list(inspect_periods(years)[0]) == ["44 BC", "1899", "1900", "1950"]


def test_too_many_years_require_split():
    with pytest.raises(sensedrift.InputError, match="--split"):
        inspect_periods(range(1800, 1900))


def test_day_and_month_matter_only_where_they_change_the_period():
    assert inspect_periods(["03/04/2020"], split=2020)[0] == {"from 2020": 1}
    with pytest.raises(sensedrift.InputError, match=r"row 1.*03/04/2020.*day or the month"):
        inspect_periods(["03/04/2020"], split="2020-04-01")


def test_a_decade_across_a_period_boundary_is_dropped_and_counted():
    assert (
        "a document with a date that reaches into two periods"
        in inspect_periods(["1850s"], split=1855)[1]["dropped"]
    )


def test_groups_have_an_order_only_if_their_names_do():
    document_counts, record = inspect_periods(["new", "old", ""], "period")
    assert (list(document_counts), record["ordered"], len(record["dropped"])) == (
        ["old", "new"],
        True,
        1,
    )
    assert not inspect_periods(["news", "fiction"], "Genre")[1]["ordered"]


@pytest.mark.parametrize(
    ("texts", "first", "last"),
    [
        ("185? | [185-?] | 185x | 185u | the 1850s", (1850, 1, 1), (1859, 12, 31)),
        (
            "18-- | 19th century | 19. Jh. | XIXe siècle | siglo XIX | 19世纪",
            (1800, 1, 1),
            (1899, 12, 31),
        ),
        ("late 19th century", (1850, 1, 1), (1899, 12, 31)),
        (
            "Spring 1850 | 1850年 | MDCCCL | London, 1850. | ©1850 | 1850 г.",
            (1850, 1, 1),
            (1850, 12, 31),
        ),
        (
            "1850—1855 | 1850--1855 | between 1850 and 1855 | [1850 or 1855]",
            (1850, 1, 1),
            (1855, 12, 31),
        ),
        ("1850年3月 | marzec 1850 | maaliskuu 1850", (1850, 3, 1), (1850, 3, 31)),
        (
            "1850年3月5日 | 5 марта 1850 | 5 de marzo de 1850 | Tue Mar 05 20:19:24 +0000 1850",
            (1850, 3, 5),
            (1850, 3, 5),
        ),
    ],
)
def test_dates_of_catalogues_and_other_languages(texts, first, last):
    assert {text: parse_date(text)[:2] for text in texts.split(" | ")} == dict.fromkeys(
        texts.split(" | "), (first, last)
    )


@pytest.mark.parametrize("text", ["after 1850", "No. 1850", "pg1850"])
def test_open_ranges_and_identifiers_are_not_dates(text):
    assert parse_date(text) is None


def test_serial_numbers_in_names():
    assert extract_path_dates(["1850/doc_1991.txt", "1850/letter_1849.txt"]) == ["1850", "1849"]
    assert extract_path_dates(["a_77.txt", "a_1342.txt", "a_2701.txt"]) == ["", "", ""]
    assert extract_path_dates(["a_1850_7.txt", "a_1851_1999.txt"]) == ["1850", "1851"]
    assert extract_path_dates(["1850/1998.txt", "1950/pg1342.txt"]) == ["1850", "1950"]
    dates = extract_path_dates(["b_2020-02.txt", "5 March 1850.txt", "25-03-1850.txt"])
    assert [parse_date(date).last for date in dates] == [(2020, 2, 31), (1850, 3, 5), (1850, 3, 25)]


@pytest.mark.parametrize(("other", "before"), [("3/25/2020", 1), ("25/3/2020", 0)])
def test_day_and_month_order_is_inferred_from_the_column(other, before):
    assert (
        inspect_periods(["2/5/2020", other], split="2020-03-01")[0].get("before 2020-03-01", 0)
        == before
    )


@pytest.mark.parametrize(
    "names",
    [
        ["pre-1900", "1900-1950", "post-1950"],
        ["before 1900", "since 1900"],
        ["pre-war", "post-war"],
        ["9th century", "1850s"],
        ["spring 2020", "autumn 2020"],
        ["Old English", "Middle English", "Early Modern English", "Modern English"],
    ],
)
def test_periods_are_sorted_chronologically(names):
    document_counts, record = inspect_periods(names[::-1], "period")
    assert list(document_counts) == names and record["ordered"]


def test_alphabetically_listed_files_are_sorted_chronologically(tmp_path):
    for name in ("post-1900", "pre-1900"):
        (tmp_path / f"{name}.txt").write_text("A plane.")
    inspection = sensedrift.inspect(*sorted(tmp_path.iterdir()), words="plane")
    assert list(inspection.counts) == ["pre-1900", "post-1900"]


def test_conflicting_date_columns_raise_if_their_periods_differ():
    table = pd.DataFrame({"year": [1850], "release_date": ["1950-01-01"], "text": "A plane."})
    with pytest.raises(sensedrift.InputError, match=r"'year' and 'release_date'.*--date-column"):
        sensedrift.inspect(table, words="plane", split=1900)
    assert list(sensedrift.inspect(table, words="plane", split=2000).counts) == ["before 2000"]


@pytest.mark.parametrize(
    "names",
    [
        ["old", "new"],
        ["before", "after"],
        ["period9", "period10"],
        ["letters_9", "letters_10", "letters_11"],
        ["texts-early", "texts-late"],
        ["corpusOld", "corpusNew"],
        ["briefe_alt", "briefe_neu"],
        ["avant", "après"],
        ["news1990", "news2020"],
        ["older", "old", "new", "newest"],
    ],
)
def test_files_directories_and_mappings_are_ordered_by_one_rule(tmp_path, names):
    for name in names:
        (tmp_path / "corpus" / name).mkdir(parents=True)
        for path in (tmp_path / f"{name}.txt", tmp_path / "corpus" / name / "a.txt"):
            path.write_text("A plane landed.")
    paths = [tmp_path / f"{name}.txt" for name in reversed(names)]
    for inputs in (paths, {path.stem: path for path in paths}, tmp_path / "corpus"):
        assert list(sensedrift.inspect(inputs, words="plane", lang="en").counts) == names


def test_input_order_is_kept_if_names_do_not_determine_one():
    counts = sensedrift.inspect(
        {"tudor": ["A plane."], "stuart": ["A plane."]}, words="plane"
    ).counts
    assert list(counts) == ["tudor", "stuart"]
    assert not inspect_periods(["region10", "region9"], "region")[1]["ordered"]
