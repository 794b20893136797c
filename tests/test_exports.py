"""Downloads and exports keep their dates and authors, and implausible input stops the run."""

import json

import pandas as pd
import pytest
import rdata

from format_writers import (
    list_nexis_lines,
    read_documents,
    write_alto,
    write_csv,
    write_docx,
    write_epub,
    write_files,
    write_json_lines,
    write_pdf,
    write_telegram_html,
    write_xlsx,
)
from samples import AIRCRAFT, OLD, RIVERS
from sensedrift import InputError
from sensedrift.corpus.dates import select_best_date


@pytest.fixture
def read_input(tmp_path):
    """Read one file alone, or several as a directory."""

    def read_files(files, **options):
        write_files(tmp_path, files)
        path = tmp_path / next(iter(files)) if len(files) == 1 else tmp_path
        return read_documents(path, **options)

    return read_files


def summarize_documents(documents, *columns):
    return [
        (select_best_date(d.dates).first, " ".join(d.content.split()), *map(d.about.get, columns))
        for d in documents
    ]


@pytest.mark.parametrize(
    "chat",
    [
        "\u200e[03.04.21, 09:15:02] Ana: \u200eBild weggelassen\n"
        "[03.04.21, 09:16:00] Ana: Ein Netz\n"
        "mit Loch \u200e<Diese Nachricht wurde bearbeitet.>\n"
        "[25.04.21, 10:00:00] Bo: \u200eAnruf\n",
        "4/3/21, 9:15\u202fAM - Ana added Bo\n"
        "4/3/21, 9:16\u202fAM - Ana: IMG-1.jpg (file attached)\n"
        "Ein Netz mit Loch\n4/3/21, 9:17 p. m. - Bo: <Multimedia omitido>\n"
        "4/23/21, 9:18 PM - Bo: Ja\n",
        "2021-04-03 09:15 - Bo: null\n2021-04-03 09.16 - Ana: Ein Netz mit Loch\n"
        "2021-04-04 09:17 - Ana: You deleted this message\n",
    ],
)
def test_whatsapp(read_input, chat):
    documents, counts = read_input({"chat.txt": chat})
    assert summarize_documents(documents, "author")[0] == ((2021, 4, 3), "Ein Netz mit Loch", "Ana")
    assert list(counts.values()) == [2]


@pytest.mark.parametrize(
    "export",
    [
        {
            "messages": [
                {"sender_name": "A", "timestamp_ms": 1617441300000, "content": "Un rÃ©seau"}
            ]
        },
        {
            "messages": [
                {
                    "date": "2021-04-03T09:15:00",
                    "from": "A",
                    "text": ["Un ", {"type": "b", "text": "réseau"}],
                }
            ]
        },
        {
            "orderedItems": [
                {"published": "2021-04-03T09:15:00Z", "object": {"content": "<p>Un réseau</p>"}}
            ]
        },
        {"commit": {"record": {"createdAt": "2021-04-03T09:15:00Z", "text": "Un réseau"}}},
        {"date": "2021-04-03", "speeches": [{"text": "Un réseau"}]},
        [{"PublicationDate": "2021-04-03", "FULLTEXT": "Un réseau"}],
    ],
)
def test_json_exports(read_input, export):
    assert summarize_documents(read_input({"a.json": json.dumps(export)})[0]) == [
        ((2021, 4, 3), "Un réseau")
    ]


def test_telegram_html(read_input):
    documents, _ = read_input({"messages.html": write_telegram_html(["Ein <b>N</b>etz"])})
    assert summarize_documents(documents, "author") == [((2021, 4, 3), "Ein Netz", "Ann River")]


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("about.txt", "file\tyear\na\t1850\nb\t1950\n"),
        ("about.csv", "file,year,abstract\na,1850,On flat things\nb,1950,On flying things\n"),
        ("about.jsonl", '{"id":"a","year":1850,"body":"x"}\n{"id":"b","year":1950,"body":"y"}'),
    ],
)
def test_a_table_that_names_the_other_files_is_their_metadata(read_input, name, table):
    documents, _ = read_input({"a.txt": OLD[0], "b.txt": OLD[1], name: table})
    assert summarize_documents(documents) == [((1850, 1, 1), OLD[0]), ((1950, 1, 1), OLD[1])]


def test_nexis_articles_have_their_own_dates_and_authors(read_input):
    lines = [
        "Results for: plane",
        *list_nexis_lines(OLD[:1]),
        *list_nexis_lines(OLD[1:2], "2. Mai 1999"),
    ]
    assert summarize_documents(
        read_input({"a.docx": write_docx(lines)})[0], "author", "publisher"
    ) == [
        ((1950, 3, 3), f"News {OLD[0]}", "A River", "The River Times"),
        ((1999, 5, 2), f"News {OLD[1]}", "A River", "The River Times"),
    ]
    classic = (
        "  1 of 1 DOCUMENTS\n\n  The Times\n\n  May 2, 1999 Sunday\n\nFloods\n\nBYLINE: Bo\n\n"
        "LENGTH: 3 words\n\nThe river rose.\n\nLOAD-DATE: May 9, 2003\n\nCopyright 1999 Times\n"
    )
    assert summarize_documents(read_input({"a.txt": classic})[0]) == [
        ((1999, 5, 2), "Floods The river rose.")
    ]


@pytest.mark.parametrize(
    "sources", ["textID\t#words\tyear\tgenre\n--\t--\t--\t--\n7\t3\t2012\tWEB\n", "7\t2012\tWEB\n"]
)
def test_coca_texts_are_dated_by_their_sources_table(read_input, sources):
    files = {
        "text/text_web_01.txt": "@@7 A new bank",
        "wlp/wlp_web_01.txt": "7\t@@7\t\t\n7\tBanks\tbank\tnn2\n7\tfail\tfail\tvv0\n",
        "coca-sources.txt": sources,
        "lexicon.txt": "1\tbank\tbank\tnn1\n",
    }
    assert summarize_documents(read_input(files)[0]) == [
        ((2012, 1, 1), "A new bank"),
        ((2012, 1, 1), "Banks fail"),
    ]


def test_each_parlamint_speech_is_a_document(read_input):
    speech = '<speech id="s.u{}" text_id="s" date="2020-01-01">\nJa\tJa\tja\tINTJ\n</speech>\n'
    documents, _ = read_input({"a.vert": "".join(map(speech.format, range(3)))})
    assert [document.name for document in documents] == ["s.u0", "s.u1", "s.u2"]


def test_only_the_sentences_of_a_leipzig_corpus_are_text(read_input):
    parts = {"sentences": "1\tEin Netz.\n", "words": "1\tNetz\t1\n", "meta": "1\tSENTENCES\t1\n"}
    documents, counts = read_input(
        {f"deu_news_1995_10K-{name}.txt": t for name, t in parts.items()}
    )
    assert summarize_documents(documents) == [((1995, 1, 1), "Ein Netz.")] and documents[0].shuffled
    assert list(counts.values()) == [2]


def test_a_newspaper_page_is_read_once_and_dated_by_its_directories(read_input):
    files = {
        "1918/03/01/ed-1/ocr.txt": "One",
        "1918/03/01/ed-1/ocr.xml": write_alto([["One"]]),
        "1918/12/2/ed-1/ocr.xml": write_alto([["Two"]]),
        "1919/März/07.txt": "Three",
        "1920/1.txt": "Four",
    }
    assert summarize_documents(read_input(files)[0]) == [
        ((1918, 3, 1), "One"),
        ((1918, 12, 2), "Two"),
        ((1919, 3, 7), "Three"),
        ((1920, 1, 1), "Four"),
    ]


def test_an_epub_is_dated_by_its_name_or_else_its_metadata(read_input):
    book = write_epub(["A plane."], "<dc:date>2001-02-03</dc:date><dc:creator>Ann</dc:creator>")
    assert summarize_documents(read_input({"1850.epub": book, "b.epub": book})[0], "author") == [
        ((1850, 1, 1), "A plane.", "Ann"),
        ((2001, 2, 3), "A plane.", "Ann"),
    ]


def test_a_pdf_is_read_unless_it_needs_a_password(read_input):
    options = {"owner_password": "x", "algorithm": "AES-128"}
    documents, _ = read_input({"a.pdf": write_pdf([["A plane."]], user_password="", **options)})
    assert documents[0].content == "A plane."
    with pytest.raises(InputError, match="needs a password"):
        read_input({"a.pdf": write_pdf([["A plane."]], user_password="y", **options)})


def write_r_strings(*values):
    return f"16 {len(values)} " + " ".join(f"262153 {len(value)} {value}" for value in values)


def test_r_tables(read_input, tmp_path):
    table = (
        '"year" "text"\n"1" 1850 "Er rief \\"Halt\\" und ging."\n"2" 1950 "Sie rief \\"Los\\""\n'
    )
    expected = [((1850, 1, 1), 'Er rief "Halt" und ging.'), ((1950, 1, 1), 'Sie rief "Los"')]
    assert summarize_documents(read_input({"a.txt": table})[0]) == expected
    frame = pd.DataFrame(
        {"year": [1850, 1950], "text": [text for _, text in expected]}, dtype=object
    )
    rdata.write_rda(tmp_path / "a.RData", {"texts": frame.astype({"year": "int32"})})
    assert summarize_documents(read_documents(tmp_path / "a.RData")[0]) == expected
    # R's ASCII serialization of data.frame(date = as.Date("2021-04-03"), text = "Netz").
    attribute = "1026 1 262153 {} {} {}".format
    serialized = (
        f"A 2 262400 131840 787 2 782 1 18720 {attribute(5, 'class', write_r_strings('Date'))} 254 "
        f"{write_r_strings('Netz')} {attribute(5, 'names', write_r_strings('date', 'text'))} "
        f"1026 511 {write_r_strings('data.frame')} {attribute(9, 'row.names', '13 2 NA -1')} 254 "
    )
    assert summarize_documents(read_input({"a.rds": serialized.replace(" ", "\n")})[0]) == [
        ((2021, 4, 3), "Netz")
    ]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.jsonl", "a.txt"])
def test_columns_without_known_names_are_chosen_by_content_and_reported(read_input, name):
    header = ("Nr", "Art", "Erschienen", "Beitrag")
    rows = [header, *((1801 + n, "Text", 1950 + n, text) for n, text in enumerate(OLD[:3]))]
    content = {
        "a.csv": write_csv(rows),
        "a.txt": write_csv(rows, delimiter="\t"),
        "a.xlsx": write_xlsx(rows),
        "a.jsonl": write_json_lines(dict(zip(header, row, strict=True)) for row in rows[1:]),
    }
    documents, counts = read_input({name: content[name]})
    assert summarize_documents(documents) == [
        ((1950 + n, 1, 1), text) for n, text in enumerate(OLD[:3])
    ]
    assert [reason.rpartition(" ")[2] for reason in counts] == ["'beitrag'", "'erschienen'"]


@pytest.mark.parametrize("delimiter", "\t,;")
def test_a_named_column_holds_in_a_txt_file_within_a_directory(read_input, delimiter):
    table = write_csv([("title", "postText"), (OLD[0], "Ja")], delimiter=delimiter)
    documents, _ = read_input({"a.txt": table, "b.txt": table}, text_column="post_text")
    assert [document.content for document in documents] == ["Ja", "Ja"]


SENTENCES = RIVERS + AIRCRAFT
TOKENS = write_csv([("doc_id", "text"), *((1, word) for word in " ".join(OLD).split())])


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.txt", "", {}, "is empty"),
        ("a.txt", "12 34\n--- 56\n", {}, "no words"),
        ("a.xml", "<html><body/></html>", {}, "no words"),
        ("a.xml", "<mets>A plane</mets>", {}, "isn't TEI, ALTO or PAGE"),
        ("a.jpg", b"\xff\xd8\xff\xe0\0\x10JFIF\0" + bytes(range(256)), {}, "image/jpeg"),
        ("a.txt", write_pdf([["A plane."]]), {}, "application/pdf"),
        ("a.txt", "\ufffd\ufffd\ufffd \ufffd\ufffd, a " * 20, {}, "wrong encoding"),
        ("a.txt", OLD[0], {"text_column": "said"}, "--text-column names 'said'"),
        ("a.json", '[{"text": "A plane."},\n]', {}, "isn't valid JSON.*line 1"),
        ("a.srt", OLD[0], {}, "no subtitle cues"),
        ("a.csv", TOKENS, {}, "one word per row.*--text-column text"),
        (
            "a.csv",
            write_csv([("content", "said"), *(("letter", t) for t in OLD[:3])]),
            {},
            "--text-column said",
        ),
        (
            "a.jsonl",
            write_json_lines({"text": "No text available", "n": n} for n in range(30)),
            {},
            "same text",
        ),
        (
            "a.csv",
            write_csv([("date", "text"), *(("3/24/50", t) for t in SENTENCES)]),
            {"by_date": True},
            "24 of 24 rows.*3/24/50",
        ),
        (
            "a.epub",
            write_epub(
                ["x"],
                **{"META-INF/encryption.xml": '<CipherReference URI="book/chapter%200.xhtml"/>'},
            ),
            {},
            "DRM",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_implausible_input_stops_with_its_cause(read_input, name, content, options, message):
    with pytest.raises(InputError, match=message):
        read_input({name: content}, **options)


def test_a_named_column_overrules_the_plausibility_check(read_input):
    assert len(read_input({"a.csv": TOKENS}, text_column="text")[0]) == TOKENS.count("\n") - 1


def test_a_binary_file_in_a_directory_is_counted(read_input):
    documents, counts = read_input({"a.txt": OLD[0], "cover": b"\x89PNG\r\n\x1a\n" + bytes(99)})
    assert (len(documents), counts) == (1, {"a file that isn't text": 1})
