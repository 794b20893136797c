"""Document metadata, subcorpus selection and target matching."""

import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pytest

import sensedrift
from samples import make_document, make_texts
from sensedrift import InputError

TABLE = pd.DataFrame(
    {
        "Year": [1850, 1850, 1950, 1950],
        "Country": ["FJI", "FRA", "FJI", "Korea, Republic of"],
        "Region": ["south", "north", "south", "north"],
        "URL": ["https://a.example/1", "", "https://a.example/3", "https://a.example/4"],
        "text": [
            f"The {colour} lamp was lit in the house." for colour in ("red", "old", "new", "big")
        ],
    }
)


def find_usages(*inputs, **options):
    return sensedrift.inspect(*inputs, **{"words": "lamp", "lang": "en"} | options).usages


def test_every_column_reaches_the_usages_and_the_report(quick, tmp_path):
    quick(TABLE.assign(Speaker="Ann Lee"), words="lamp", out=tmp_path)
    assert "speaker: Ann Lee" in (tmp_path / "report.html").read_text("utf-8")
    row = sensedrift.load(tmp_path).usages.set_index("text").loc[TABLE["text"][2]]
    assert row["speaker"] == "Ann Lee"
    assert (row["country"], row["region"], row["url"]) == ("FJI", "south", "https://a.example/3")


def test_a_group_column_defines_periods_only_on_request():
    assert set(find_usages(TABLE)["period"]) == {"1850", "1950"}
    for options in {"group_column": "region"}, {"groups": True}:
        assert set(find_usages(TABLE, **options)["period"]) == {"north", "south"}
    assert set(find_usages(TABLE.drop(columns="Year"))["period"]) == {"north", "south"}


def test_metadata_from_tei_headers_and_vertical_attributes(tmp_path):
    (tmp_path / "a.xml").write_text(
        """<TEI><teiHeader><fileDesc>
        <titleStmt><title>Emma</title><author>Austen</author></titleStmt>
        <sourceDesc><bibl><date>1815</date><biblScope unit="page">12</biblScope></bibl></sourceDesc>
        </fileDesc><profileDesc><textDesc><authorGender key="F"/></textDesc>
        <textClass><keywords scheme="#genre"><term>novel</term></keywords></textClass>
        </profileDesc></teiHeader><text><p>The lamp was lit.</p></text></TEI>"""
    )
    row = find_usages(tmp_path / "a.xml").iloc[0]
    assert list(row[["title", "author", "page", "authorgender", "genre"]]) == [
        "Emma",
        "Austen",
        "12",
        "F",
        "novel",
    ]
    (tmp_path / "b.vrt").write_text(
        '<text year="1900" party="Green">\nA\tDT\ta\nlamp\tNN\tlamp\n</text>\n'
    )
    assert list(find_usages(tmp_path / "b.vrt", force_lang=True)["party"]) == ["Green"]


def test_an_id_depends_only_on_the_text_and_its_position():
    repeated = pd.DataFrame(
        {"Year": [1900], "text": ["A lamp by a lamp. It was so. A lamp by a lamp."]}
    )
    longer = pd.concat([repeated, TABLE[::-1]])
    first, second = (
        find_usages(TABLE, split=1900),
        find_usages(longer, every=10, seed=4, words="house,lamp"),
    )
    assert first.set_index("id")["text"].equals(second.set_index("id")["text"][first["id"]])
    assert sensedrift.concordance(repeated, "lamp", lang="en")["id"].nunique() == 4


@pytest.mark.parametrize(
    ("where", "count"),
    [
        ("country=fji", 2),
        (" Country = FJI, FRA ", 3),
        ("country=Korea, Republic of", 1),
        (["country!=FRA", "year=..1900"], 1),
        ({"region": "north", "year": [1850, 1950]}, 2),
    ],
)
def test_where_selects_a_subcorpus_and_counts_dropped_documents(where, count):
    inspection = sensedrift.inspect(TABLE, words="lamp", lang="en", where=where)
    assert len(inspection.usages) == count
    assert (
        inspection.texts.dropped.entries["a document that --where leaves out"]["count"] == 4 - count
    )


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("party=x", "no.*column 'party'"),
        ("country=USA", "country has FJI, FRA"),
        ("USA", "COLUMN=VALUE"),
    ],
)
def test_a_condition_without_matches_raises_with_the_cause(where, message):
    with pytest.raises(InputError, match=f"(?i){message}"):
        find_usages(TABLE, where=where)


def test_a_metadata_table_adds_columns(tmp_path):
    path = tmp_path / "blocs.csv"
    path.write_text("\ufeffMy blocs\nBloc;COUNTRY \nislands;fji\nwest;FRA\n", "utf-8")
    inspection = sensedrift.inspect(TABLE, words="lamp", lang="en", metadata=path)
    assert dict(zip(inspection.usages["country"], inspection.usages["bloc"], strict=True)) == {
        "FJI": "islands", "FRA": "west", "Korea, Republic of": "",
    }  # fmt: skip
    assert "blocs.csv doesn't list" in inspection.texts.mended.format_lines()[0]
    assert len(find_usages(TABLE, metadata=path, where="bloc=islands")) == 2
    assert set(find_usages(TABLE, metadata=path, group_column="bloc")["period"]) == {
        "islands",
        "west",
    }
    path.write_text("country,year,ruler\nFJI,1850,a\nFJI,1950,b\n")
    assert sorted(find_usages(TABLE, metadata=path)["ruler"]) == ["", "", "a", "b"]
    for content, message in ("country,b\nFJI,a\nFJI,b\n", "row 3"), ("land,b\nFJI,a\n", "none of"):
        path.write_text(content)
        with pytest.raises(InputError, match=message):
            find_usages(TABLE, metadata=path)


@pytest.mark.parametrize(
    "convert", [pa.table, polars.from_pandas, lambda t: polars.from_pandas(t).lazy()]
)
def test_any_data_frame_is_an_input(convert):
    pd.testing.assert_frame_equal(find_usages(convert(TABLE)), find_usages(TABLE))
    assert len(find_usages(TABLE, words=polars.Series(["lamp", "house"]))) == 8


def test_the_time_of_change_is_reported_per_group(quick, tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        (
            year,
            f"{bloc}{n}",
            bloc,
            make_document(rng, {"crane": [0.1, 0.9] if year >= change_year else [0.9, 0.1]}, 4),
        )
        for bloc, change_year, countries in (("Islands", 1970, 8), ("Others", 1990, 40))
        for year in range(1950, 2010, 10)
        for n in range(countries)
    ]
    table = pd.DataFrame(rows, columns=["year", "country", "bloc", "text"])
    quick(table, words="crane", by="Bloc", max_uses=40, out=tmp_path)
    result = sensedrift.load(tmp_path)
    for counted in ("usages", "speakers"):
        groups = result.group_changes[result.group_changes["counted"] == counted]
        assert groups[["group", "when"]].to_numpy().tolist() == [
            ["Islands", "1970"],
            ["Others", "1990"],
        ]
        assert groups["differs"].all()
    islands = result.group_shares.query("group == 'Islands'")
    assert set(islands["usages"]) == {32} and set(islands["speakers"]) == {8}
    assert (islands["low"] <= islands["share"]).all() and (
        islands["share"] <= islands["high"]
    ).all()
    assert not sensedrift.correct(result, word="crane", coarser=True).group_changes["changed"].any()
    result.figure("crane", tmp_path / "f.svg", by="bloc", counted="speakers")
    assert "crane: Islands" in (tmp_path / "f.svg").read_text("utf-8")


def test_identically_distributed_groups_do_not_differ(quick):
    rng = np.random.default_rng(1)
    rows = [
        (year, f"c{n}", "abcd"[n % 4], make_document(rng, {"crane": share}, 5))
        for n in range(32)
        for share in [rng.dirichlet([1, 1])]
        for year in (1950, 1960, 1970)
    ]
    result = quick(pd.DataFrame(rows, columns=["year", "country", "bloc", "text"]), words="crane")
    groups = result.by("bloc").group_changes
    assert len(sensedrift.correct(result.by("bloc"), word="crane", finer=True).group_changes) == 8
    assert len(groups) == 8 and not groups["differs"].any() and not groups["changed"].any()
    with pytest.raises(InputError, match="column 'party'"):
        quick(make_texts("crane", [9]), make_texts("crane", [9], 1), words="crane", by="party")


TEXT = (
    "The Polish democrats polish colours. A color of democracy is Social Security. "
    "They polished the social security of democratic parties, and got an A* for the colour."
)


@pytest.mark.parametrize(
    ("word", "options", "forms"),
    [
        ("colour|color", {}, "color colour colours"),
        ("democra*", {}, "democracy democratic democrats"),
        ("*crat* party", {}, "democratic parties"),
        ("A\\*", {}, "A*"),
        ("polish", {}, "Polish polish polished"),
        ("polish", {"exact": True}, "Polish polish"),
        ("polish", {"match_case": True}, "polish polished"),
        ("Polish", {"match_case": True, "exact": True}, "Polish"),
        ("security", {"exclude": "Social Security"}, ""),
        ("security", {"exclude": ["Social Security"], "match_case": True}, "security"),
    ],
)
def test_matching_options_select_word_forms(word, options, forms):
    inspection = sensedrift.inspect([TEXT], ["Nothing."], words=word, lang="en", **options)
    assert " ".join(sorted(inspection.forms.index.get_level_values("form"))) == forms
    assert inspection.forms.to_numpy().sum() == inspection.counts.to_numpy().sum()


def test_inspect_lists_the_forms_and_excluded_hits(tmp_path, command):
    (tmp_path / "1900.txt").write_text(TEXT)
    output = command(
        "inspect", "1900.txt", "--words", "democra*,security", "--exclude", "Social Security"
    ).stdout
    assert "democra*: democracy 1, democratic 1, democrats 1" in output
    assert "2 × a hit within 'Social Security'" in output
    assert "needs two letters" in command("inspect", "1900.txt", "--words", "*").stderr


def test_a_part_of_speech_is_predicted_in_plain_text():
    nouns = [f"The {x} record of the meeting was lost." for x in ("old", "only", "written", "full")]
    verbs = [f"We must record {x} in the book." for x in ("it", "the votes", "their names", "this")]
    result = sensedrift.compare(
        nouns[:2] + verbs[:2], nouns[2:] + verbs[2:], words="record_vb,record_nn"
    )
    texts_by_word = result.usages.groupby("word")["text"].agg(set)
    assert texts_by_word["record_vb"] == set(verbs) and texts_by_word["record_nn"] == set(nouns)
