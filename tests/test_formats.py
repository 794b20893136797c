import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from contextlib import suppress
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sensedrift
from samples import find_usages
from sensedrift import InputError
from sensedrift.corpus import files

ROWS = [(1850, 'A café’s "plane", and more; planes.'), (1950, "The PLANE landed.\nIt was late.")]
EXPECTED = [("before 1900", "plane"), ("before 1900", "planes"), ("from 1900", "PLANE")]


def find_hits(path, **options):
    return find_usages(path, **{"words": "plane", "split": 1900, "lang": "en"} | options)


def format_delimited(rows, delimiter=",", line_terminator="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=line_terminator).writerows(rows)
    return text.getvalue()


CLEAN_CSV = format_delimited([("year", "text"), *ROWS])
TABLES = {
    "clean.csv": CLEAN_CSV.encode(),
    "mark.csv": CLEAN_CSV.encode("utf-8-sig"),
    "utf16.csv": CLEAN_CSV.encode("utf-16"),
    "windows.csv": CLEAN_CSV.replace("\n", "\r\n").encode("cp1252"),
    "semicolons.csv": format_delimited([(" Year ", "TEXT"), *ROWS], ";").encode(),
    "title.csv": format_delimited(
        [("My texts, 1850",), (), ("Date", "Content"), ROWS[0], ("", ""), ROWS[1]]
    ).encode(),
    "quoted.tsv": format_delimited([("year", "text"), *ROWS], "\t").encode(),
    "spreadsheet.txt": format_delimited([("year", "text"), *ROWS], "\t").encode("utf-16"),
    "raw.tsv": b'year\ttext\n1850\t"A plane, planes\n1950\tThe PLANE landed."\n',
    "lines.jsonl": "\n".join(
        json.dumps({"meta": {"Year": y}, "text": t}) for y, t in ROWS
    ).encode(),
    "commas.jsonl": ",\n".join(json.dumps({"year": y, "text": t}) for y, t in ROWS).encode(),
    "packed.csv.gz": gzip.compress(CLEAN_CSV.encode()),
    "packed.csv.bz2": bz2.compress(CLEAN_CSV.encode()),
    "packed.csv.xz": lzma.compress(CLEAN_CSV.encode("utf-16")),
}


@pytest.mark.parametrize("name", TABLES)
def test_tables_in_common_dialects_and_encodings(tmp_path, name):
    (tmp_path / name).write_bytes(TABLES[name])
    assert find_hits(tmp_path / name) == EXPECTED
    if name != "raw.tsv":
        assert ROWS[0][1] in set(sensedrift.inspect(tmp_path / name, words="plane").usages["text"])


def test_spreadsheets_parquet_and_frames(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ("A title",),
        (),
        ("Date", "Text"),
        (1850.0, ROWS[0][1]),
        (datetime(1950, 3, 24), ROWS[1][1]),
    ]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    frame = pd.DataFrame(ROWS, columns=["year", "text"])
    frame.to_parquet(tmp_path / "t.parquet")
    assert (
        find_hits(tmp_path / "t.xlsx")
        == find_hits(tmp_path / "t.parquet")
        == find_hits(frame)
        == EXPECTED
    )


def test_an_accent_late_in_a_long_file_decides_its_encoding(tmp_path):
    (tmp_path / "1850.txt").write_bytes(b"Words. " * 200_000 + "A café plane.".encode("cp1252"))
    assert sensedrift.inspect(tmp_path, words="plane").usages["text"].tolist() == ["A café plane."]


def test_columns_can_be_named_and_missing_ones_are_explained():
    frame = pd.DataFrame(ROWS, columns=["when", "said"])
    assert find_hits(frame, text_column="Said", date_column="when") == EXPECTED
    assert find_hits(frame) == EXPECTED
    with pytest.raises(InputError, match=r"'when', 'said'.*--text-column"):
        find_hits(frame, text_column="speech")
    with pytest.raises(InputError, match=r"'said', 'replied'.*--text-column"):
        find_hits(frame.assign(replied=frame["said"]))


def test_unusable_rows_are_counted_and_located(tmp_path):
    (tmp_path / "t_1900.csv").write_text(
        "year,text\n1850,A plane.\nsoon,A plane.\n1950,\n1950,A plane, too\n,A plane.\n"
    )
    assert sensedrift.inspect(tmp_path / "t_1900.csv", words="plane", split=1900).record[
        "dropped"
    ] == {
        "a document with no usable date": {
            "count": 2,
            "first": ["t_1900.csv row 3: 'soon'", "t_1900.csv row 6"],
        },
        "a row without text": {"count": 1, "first": ["t_1900.csv row 4"]},
        "a row with more cells than the header": {"count": 1, "first": ["t_1900.csv row 5"]},
    }


def test_an_unclosed_quote_in_a_csv_is_an_error_not_a_merge(tmp_path):
    (tmp_path / "t.csv").write_text('year,text\n1850,"A plane\n1950,A plane\n')
    with pytest.raises(InputError, match="line 2"):
        find_hits(tmp_path / "t.csv")


def test_directories_and_zips_with_years_in_names(tmp_path):
    (tmp_path / "c").mkdir()
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        for name, text in [
            *((f"letter_{y}.txt", t) for y, t in ROWS),
            ("README.md", "plane"),
            ("a.pdf", "x"),
        ]:
            (tmp_path / "c" / name).write_text(text, "utf-8")
            archive.writestr(f"../{name}", text)
    assert find_hits(tmp_path / "c") == find_hits(tmp_path / "c.zip") == EXPECTED
    assert len(sensedrift.inspect(tmp_path / "c", words="plane").record["dropped"]) == 2
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c", "c.zip"]


def test_a_metadata_table_dates_sibling_files(tmp_path):
    (tmp_path / "texts").mkdir()
    for name, (_, text) in zip(("a_2001", "b"), ROWS, strict=True):
        (tmp_path / f"texts/{name}.txt").write_text(text, "utf-8")
    (tmp_path / "about.csv").write_text("author;file;year\nX;a_2001;1850\nY;texts/b.txt;1950\n")
    assert find_hits(tmp_path) == EXPECTED


def test_subdirectories_are_groups(tmp_path):
    for name, (_, text) in zip(("old", "new"), ROWS, strict=True):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.txt").write_text(text, "utf-8")
    assert sensedrift.inspect(tmp_path, words="plane").counts.loc["plane"].to_dict() == {
        "old": 2,
        "new": 1,
    }


def format_tei(body, source='<bibl type="firstEdition"><date>1850</date></bibl>', prolog=""):
    return f"""{prolog}<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc>
      <titleStmt><title>The plane</title></titleStmt>
      <publicationStmt><date when="2021-04-09"/></publicationStmt>
      <sourceDesc><bibl type="printSource"><date>1972</date></bibl>{source}</sourceDesc>
      </fileDesc></teiHeader><text><body>{body}</body></text></TEI>"""


def test_tei_gives_the_works_date_and_text(tmp_path):
    body = """<head>Air</head><p>pl<hi>an</hi>e<note>A note.</note> and pla
        <lb break="no"/>nes <fw>plane</fw>fly</p>"""
    (tmp_path / "a.xml").write_text(format_tei(body))
    (tmp_path / "reprint.xml").write_text(format_tei(body, source=""))
    inspection = sensedrift.inspect(tmp_path, words="plane", split=1900)
    assert (
        inspection.usages[["period", "text"]].to_numpy().tolist()
        == [["before 1900", "plane and planes fly"]] * 2
    )
    assert inspection.record["dropped"]["a document with no usable date"]["first"] == [
        "reprint.xml"
    ]


def test_xml_rejects_external_entities_entity_expansion_and_deep_nesting(tmp_path):
    (tmp_path / "private").write_text("a plane")
    outside = f'<!DOCTYPE TEI [<!ENTITY x SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    doubling = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    for text in (
        format_tei("<p>&x;</p>", prolog=outside),
        format_tei("<p>&e10;</p>", prolog=f'<!DOCTYPE TEI [<!ENTITY e0 "plane ">{doubling}]>'),
        format_tei("<hi>" * 300 + "plane" + "</hi>" * 300),
    ):
        (tmp_path / "a.xml").write_text(text)
        with pytest.raises(InputError, match=r"a\.xml as XML"):
            find_hits(tmp_path / "a.xml")


CONLLU = """# newdoc id = first
# date = 1850
1\tThey\tthey\tPRON\t_\t_\t_\t_\t_\t_
2\tsaw\tsee\tVERB\t_\t_\t_\t_\t_\t_
3\tsawes\tsaw\tNOUN\t_\t_\t_\t_\t_\tSpaceAfter=No
4\t.\t.\tPUNCT\t_\t_\t_\t_\t_\t_

# newdoc id = second
# date = 1950
1\tSaw\tsaw\tVERB\t_\t_\t_\t_\t_\t_
"""
VERTICAL = """<doc id="first" year="1850">\n<s>
They\tPP\tthey\nsaw\tVVD\tsee\nsawes\tNNS\tsaw\n<g/>\n.\tSENT\t.
</s>\n</doc>\n<doc id="second" year="1950">\nSaw\tVV\tsaw\n</doc>\n"""


@pytest.mark.parametrize(("name", "text"), [("a.conllu", CONLLU), ("a.vrt", VERTICAL)])
def test_tagged_files_supply_lemmas_and_tags(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert find_hits(tmp_path / name, words="saw") == [
        ("before 1900", "sawes"),
        ("from 1900", "Saw"),
    ]
    usages = sensedrift.inspect(tmp_path / name, words="saw_nn").usages
    assert usages[["document", "text"]].to_numpy().tolist() == [["first", "They saw sawes."]]


def test_semeval_layout(tmp_path):
    layers = {
        "corpus1/token": "The old planes are flat .\nThey plane the wood",
        "corpus1/lemma": "the old plane_nn be flat\nthey plane_vb the wood",
        "corpus2/lemma": "the plane_nn land",
    }
    for directory, text in layers.items():
        (tmp_path / directory).mkdir(parents=True)
        (tmp_path / directory / "c.txt.gz").write_bytes(gzip.compress(text.encode()))
    (tmp_path / "targets.txt").write_text("plane_nn\n")
    assert find_usages(tmp_path) == [("corpus1", "planes"), ("corpus2", "plane")]


def test_target_lists_are_normalized(tmp_path):
    (tmp_path / "w.txt").write_bytes(
        "\ufeff Plane \r\n\r\nplane\r\ncivil  rights,tip_vb\r\n".encode()
    )
    counts = sensedrift.inspect(["A plane."], [""], targets=tmp_path / "w.txt").counts
    assert counts["1"].to_dict() == {"Plane": 1, "civil rights": 0, "tip_vb": 0}


@pytest.mark.parametrize(
    "name", ["a.txt.gz", "a.txt.bz2", "a.txt.xz", "a.zip", "a.xlsx", "a.parquet"]
)
def test_the_error_for_a_damaged_archive_names_the_file(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(b"A plane. " * 999)[:-20])
    with pytest.raises(InputError, match=name):
        find_hits(tmp_path / name)


def test_limits_on_expansion_and_size(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "EXPANSION_CHECK_THRESHOLD", 10_000)
    monkeypatch.setattr(files, "MAX_DOCUMENT_SIZE", 10_000)
    (tmp_path / "a.txt.xz").write_bytes(lzma.compress(b" " * 999_999))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", " " * 999_999)
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "plane " * 9999}))
    for name, message in [
        ("a.txt.xz", "unpacks"),
        ("a.zip", "unpacks"),
        ("a.jsonl", "a line of over"),
    ]:
        with pytest.raises(InputError, match=message):
            find_hits(tmp_path / name)


FRAGMENTS = st.sampled_from(
    [
        "year",
        "text",
        "1850",
        "plane",
        ",",
        ";",
        "\t",
        "\n",
        "\r",
        '"',
        "{",
        "}",
        ":",
        "[",
        "#",
        "=",
        "1-2",
        "1",
        "_",
        "<s>",
        "</s>",
        '<doc year="1850">',
        "<g/>",
        "newdoc",
        "\0",
        "é",
        '{"text":',
        "year,text\n",
        "year\ttext\n",
    ]
)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "conllu", "vrt", "txt"])
@given(st.lists(FRAGMENTS, max_size=30))
def test_any_file_is_read_or_raises_input_error(tmp_path_factory, suffix, fragments):
    path = tmp_path_factory.getbasetemp() / f"fuzz_1850.{suffix}"
    path.write_bytes("".join(fragments).encode())
    with suppress(InputError):
        assert all("plane" in form for _, form in find_hits(path, force_lang=True))
