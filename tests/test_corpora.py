"""Standard corpora, in the formats that they are distributed in."""

import json
from contextlib import suppress

import docx
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sensedrift
from format_writers import write_files, write_pdf
from samples import write_table
from sensedrift import InputError
from sensedrift.corpus.files import zstd


@pytest.fixture
def inspect_files(tmp_path):
    def write_and_inspect(files, words="bank", **options):
        write_files(tmp_path, files)
        return sensedrift.inspect(tmp_path, words=words, **{"split": 1900, "lang": "en"} | options)

    return write_and_inspect


def get_forms(inspection):
    return sorted(u.text[u.start : u.end] for u in inspection.usages.itertuples())


def test_coha_in_text_and_with_lemmas(inspect_files):
    inspection = inspect_files(
        {
            "fic_1850_1999.txt": "@@1999\n\nBy the bank . @ @ @ @ @ @ @ @ @ @ So . <p> A bank .",
            "wlp_news_1950.txt": "7\t1\t@@7\t\t\n7\t2\tBanks\tbank\tnn2\n7\t3\tfailed\tfail\tvvd\n"
            "8\t4\t@@8\t\t\n8\t5\tWe\twe\tppis2\n8\t6\tbanked\tbank\tvvd\n8\t7\tit\tit\tpph1\n",
        },
        "bank_nn",
    )
    assert inspection.counts.loc["bank_nn"].tolist() == [2, 1]
    assert [period.documents for period in inspection.texts.periods] == [1, 2]
    assert inspection.texts.origins.strata == ["genre"] and "@" not in "".join(
        inspection.usages["text"]
    )


META = "ID\tDate\tBody\tSpeaker_ID\nu1\t1899-03-01\tBank\tAnn\nu2\t1899-03-01\tBank\tBob\n"
PARLAMINT_FILES = {
    "text": {"a.txt": "u1\tThe banks [[A bank falls]] shut.\nu2\tNo.\n", "a-meta.tsv": META},
    "conllu": {
        "a.conllu": "# newdoc id = u1\n1\tbanks\tbank\tNOUN\t_\t_\t0\troot\t_\t_\n\n"
        "# newdoc id = u2\n1\tNo\tno\tINTJ\t_\t_\t0\troot\t_\t_\n",
        "a-meta.tsv": META,
    },
    "vertical": {
        "a.vert": '<speech id="u1" date="1899-03-01" speaker_id="Ann">\nbanks\tbanks\tbank\tNOUN\n'
        "</speech>\n"
        '<speech id="u2" date="1899-03-01" speaker_id="Bob">\nNo\tNo\tno\tINTJ\n</speech>'
    },
    "tei": {
        "a.ana.xml": """<TEI><teiHeader><profileDesc><settingDesc><setting><date when="1899-03-01"/>
        </setting></settingDesc></profileDesc></teiHeader><text><note>A bank</note>
        <u who="#Ann" xml:id="u1"><seg><s><w lemma="bank" msd="UPosTag=NOUN" join="right">banks</w>
        <pc>.</pc></s><note>bank</note></seg></u><u who="#Bob" xml:id="u2">No.</u></text></TEI>"""
    },
}


@pytest.mark.parametrize("form", PARLAMINT_FILES)
def test_parlamint(inspect_files, form):
    inspection = inspect_files(PARLAMINT_FILES[form], "bank_nn")
    assert (get_forms(inspection), list(inspection.counts), inspection.record["dropped"]) == (
        ["banks"],
        ["before 1900"],
        {},
    )
    assert inspection.usages["document"].tolist() == [
        "u1"
    ] and inspection.texts.origins.unit.startswith("speaker")


def test_annotated_tei_keeps_the_original_spelling(inspect_files):
    body = """<p>The <choice><orig>bancke</orig><reg>bank</reg></choice> &amp; the caf&eacute;.</p>
    <l><w lemma="the" pos="d">Ye</w><w lemma="bank" pos="n2" reg="banks">banckes</w><pc>.</pc></l>
    <p>A ban-<lb break="no"/>k, and he <w lemma="bank" pos="vvd">banckt</w> it.</p>"""
    inspection = inspect_files(
        {"1600.xml": f'<!DOCTYPE TEI SYSTEM "x.dtd"><TEI><text>{body}</text></TEI>'}, "bank_nn"
    )
    assert set(inspection.usages["text"]) == {
        "The bancke & the café.", "Ye banckes.", "A bank, and he banckt it.",
    }  # fmt: skip
    assert get_forms(inspection) == ["bancke", "banckes", "bank"]


def test_korp(inspect_files):
    text = """<!-- #vrt positional-attributes: word ref lemma pos -->
<text datefrom="18500101" dateto="18501231">
<sentence>\nWent\t1\t|go|\tVB\n</sentence>\n</text>\n"""
    assert get_forms(inspect_files({"a.vrt": text}, "go")) == ["Went"]


@pytest.mark.parametrize(
    ("lang", "lines", "word"),
    [
        ("fi", ["kirja#kauppa NOUN"], "kirjakauppa"),
        ("et", ["raamatu_pood NOUN"], "raamatupood"),
        ("la", ["volo1 VERB"], "volo"),
        ("ko", ["먹+었+다 VERB"], "먹다"),
        ("de", ["Stimme|Stimmen NOUN"], "Stimme"),
        ("nl", ["bellen VERB", "op ADP _ _ 1 compound:prt"], "opbellen"),
        ("en", ["open VERB", "up ADP _ _ 1 compound:prt"], "open"),
    ],
)
def test_treebank_lemmas_are_normalized(inspect_files, lang, lines, word):
    rows = [
        f"{n} {'op' if 'op ' in line else 'up' if n > 1 else 'x'} {line}"
        for n, line in enumerate(lines, 1)
    ]
    text = "\n".join(rows).replace(" ", "\t")
    assert get_forms(inspect_files({"1850.conllu": text}, word, lang=lang, force_lang=True)) == [
        "x"
    ]


def test_gutenberg_boilerplate_is_stripped_from_concatenated_books(inspect_files):
    book = (
        "A bank holds the Project Gutenberg licence.\r\n*** START OF THIS PROJECT GUTENBERG EBOOK A"
        "\r\nLONG TITLE ***\r\nThe Bank broke.\r\nEnd of Project Gutenberg's A, by B\r\n"
        "*** END OF THIS PROJECT GUTENBERG EBOOK A ***\r\nGive to our bank.\r\n"
    )
    inspection = inspect_files({"1850/pg1999.txt": book * 2})
    assert inspection.counts.to_dict("list") == {"before 1900": [2]}
    assert "2 × Project Gutenberg's notice" in inspection.texts.format_accounts()["Dropped"][0]


def format_json_lines(*records):
    return "\n".join(map(json.dumps, records))


def test_reddit(inspect_files):
    posts = format_json_lines(
        {"body": "Banks &amp; coins", "created_utc": 1262304000, "author": "a"},
        {"body": "[removed]", "created_utc": 1262304000},
        {"title": "My bank", "selftext": "[deleted]", "created_utc": "1600000000", "author": "b"},
    )
    inspection = inspect_files({"RC_2010-01.zst": zstd.compress(posts.encode())}, split=2015)
    assert inspection.usages["text"].tolist() == ["Banks & coins", "My bank"]
    assert list(inspection.record["dropped"]) == ["a post that was deleted"]


def test_twitter(inspect_files):
    long_tweet = {"text": "A…", "extended_tweet": {"full_text": "A long bank"}}
    user = {"id": 5, "created_at": "Mon Jan 05 10:00:00 +0000 2009"}
    retweet = {"created_at": "Tue Mar 03 01:02:03 +0000 2020", "text": "RT @bank: A…", "user": user}
    page = {
        "data": [{"text": "The bank https://t.co/bank", "created_at": "2012-10-10T20:19:24.000Z"}]
    }
    files = {
        "a.jsonl": format_json_lines(retweet | {"retweeted_status": long_tweet}),
        "b.json": json.dumps(page, indent=1),
    }
    assert inspect_files(files, split=2015).counts.to_dict("list") == {
        "before 2015": [1],
        "from 2015": [1],
    }


def test_durel_tool_export(tmp_path):
    header = ("lemma", "grouping", "identifier", "context", "indexes_target_token")
    rows = [
        (w, 1 + n % 2, f"u{n}", f"A {w} {n}", "2:6") for w in ("bank", "ship") for n in range(4)
    ]
    write_table(tmp_path / "study_uses.csv", [header, *rows])
    pairs = [(f"u{a}", f"u{b}", 4, w) for w in ("bank", "ship") for a in range(4) for b in range(a)]
    header = ("identifier1", "identifier2", "judgment", "lemma")
    write_table(tmp_path / "study_annotations.csv", [header, *pairs[:-1]])
    assert sensedrift.inspect(tmp_path, lang="en").counts.to_dict("list") == {
        "1": [2, 2],
        "2": [2, 2],
    }
    judged = sensedrift.judgments(tmp_path).changes
    assert dict(judged[["word", "judgments"]].to_numpy()) == {"bank": 6, "ship": 5}


def test_semeval_files_with_different_tokenization(tmp_path):
    layers = {
        "token": "The tip is n't sharp .\nThey do n't tip at all .",
        "lemma": "the tip be sharp\nthey don't tip_vb at all",
    }
    for layer, text in layers.items():
        (tmp_path / "corpus1" / layer).mkdir(parents=True)
        (tmp_path / "corpus1" / layer / "c.txt").write_text(text)
    assert sensedrift.inspect(tmp_path, words="tip_vb,tip").counts["corpus1"].tolist() == [1, 2]


def test_web_pages_word_files_and_pdfs(inspect_files, tmp_path):
    word = docx.Document()
    word.add_paragraph("A Word ba").add_run("nk.")
    word.add_table(1, 1).cell(0, 0).text = "A bank in a table"
    word.save(tmp_path / "1850.docx")
    write_files(
        tmp_path, {"1851.pdf": write_pdf([["A printed bank."]]), "1852.pdf": write_pdf([[]])}
    )
    page = (
        "<meta charset=iso-8859-2><style>.bank{}</style><nav>bank</nav><h1>Łódź</h1>A <b>b</b>ank"
    )
    inspection = inspect_files({"1853.html": page.encode("iso-8859-2")}, "bank,Łódź")
    assert set(inspection.usages["text"]) == {
        "A Word bank.", "A bank in a table", "A printed bank.", "A bank", "Łódź",
    }  # fmt: skip
    assert [*inspection.record["dropped"], *inspection.record["mended"]] == [
        "a scanned PDF without text, which needs OCR",
        "a file whose encoding was detected as iso8859-2",
    ]
    with pytest.raises(InputError, match="scanned PDF"):
        sensedrift.inspect(tmp_path / "1852.pdf", words="bank")


@pytest.mark.parametrize(
    ("text", "word", "lang", "encoding"),
    [
        ("Это был новый закон.", "закон", "ru", "cp1251"),
        ("Był człowiekiem, który żył w mieście.", "człowiek", "pl", "cp1250"),
        ("Der König ging über die Straße zurück.", "König", "de", "cp1252"),
    ],
)
def test_a_legacy_encoding_is_detected_and_reported(inspect_files, text, word, lang, encoding):
    inspection = inspect_files({"1850.txt": text.encode(encoding)}, word, lang=lang)
    assert inspection.usages["text"].tolist() == [text]
    assert f"detected as {encoding}" in str(inspection.texts.format_accounts())


def test_utf_8_with_an_invalid_byte_raises(inspect_files):
    with pytest.raises(InputError, match="--encoding"):
        inspect_files({"1850.txt": "Größe, Übermaß und Müßiggang".encode() + b" \x92"})


def test_word_lists_in_every_format(tmp_path):
    rows = [("id", "pos", "Word", "count"), (1, "noun", "bank", 120), (2, "verb", "tip", 7)]
    write_table(tmp_path / "a.tsv", rows)
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    (tmp_path / "b.csv").write_text("bank,noun,120\ntip,verb,7\n")
    column = pd.Series(["bank", None, " ", "tip", float("nan")])
    for words in [*tmp_path.iterdir(), str(tmp_path / "b.csv"), column, column.to_frame()]:
        assert list(sensedrift.inspect(["A bank."], [""], words=words).counts.index) == [
            "bank",
            "tip",
        ]
    (tmp_path / "c.txt").write_text(r"{\rtf1\ansi bank}")
    with pytest.raises(InputError, match="RTF"):
        sensedrift.inspect(["A bank."], [""], targets=tmp_path / "c.txt")


def test_saved_csv_has_a_utf_8_byte_order_mark(planes, tmp_path):
    planes.save(tmp_path)
    assert (tmp_path / "senses.csv").read_bytes().startswith(b"\xef\xbb\xbfword,")


MARKUP = st.sampled_from(
    [
        "<w lemma='bank'>", "</w>", "<w/>", "<choice><orig>", "</orig><reg>bank</reg></choice>",
        "bank", " ", ". ", "-", "<lb break='no'/>", "<note>bank</note>", "<w lemma='a'>bank</w>",
        "<choice><orig>banke</orig><reg>bank</reg></choice>", "<pc join='left'>.</pc>", "&mdash;",
    ]
)  # fmt: skip


@given(st.lists(MARKUP, max_size=8))
def test_any_tei_is_read_or_raises_input_error(tmp_path_factory, fragments):
    path = tmp_path_factory.getbasetemp() / "fuzz_1850.xml"
    path.write_text(f"<TEI><text><p>A bank. {''.join(fragments)}</p></text></TEI>")
    with suppress(InputError):
        usages = sensedrift.inspect(path, words="bank", lang="en", force_lang=True).usages
        assert len(usages) and all(0 <= u.start < u.end <= len(u.text) for u in usages.itertuples())
