"""The cleaning stage repairs defects, counts them, and leaves other text exactly as it is."""

import pytest

import sensedrift
from format_writers import join_pages, read_documents, write_csv, write_files, write_pdf
from samples import NEW, OLD
from sensedrift.corpus import plain_text
from sensedrift.corpus.cleaning.characters import GAP
from sensedrift.corpus.cleaning.cleaner import RUNNING_HEAD, Cleaner
from sensedrift.runtime.drop_counter import DropCounter


def clean_and_count(text, lang="en"):
    counter = DropCounter()
    cleaned = Cleaner(lang, counter, counter).clean_text(text, "text")
    return cleaned, {reason: entry["count"] for reason, entry in counter.entries.items()}


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "The parlia- ment met.", "The parliament met."),
        ("de", "Die Regie- rung trat zurück.", "Die Regierung trat zurück."),
        ("de", "Die Frei⸗ heit, die Frei¬ heit", "Die Freiheit, die Freiheit"),
        (
            None,
            "Die Regie- rung ist gestern zurückgetreten.",
            "Die Regierung ist gestern zurückgetreten.",
        ),
        ("en", "It was spok- en of.", "It was spoken of."),
        ("en", "The parlia-\n\nment met.", "The parlia-\nment met."),
        ("en", "The parlia-\n\n\fment met.", "The parlia-\nment met."),
        ("en", "In pre-\nand post-war years", "In pre- and post-war years"),
        ("de", "Der Ein-\nund Ausgang", "Der Ein- und Ausgang"),
        ("de", "Die StraÃŸe ist schÃ¶n.", "Die Straße ist schön."),
        ("ru", "Новый закон".encode().decode("cp1251"), "Новый закон"),
        ("el", "Νέος νόμος".encode().decode("latin-1"), "Νέος νόμος"),
        ("en", "It wasnâ€™t here.", "It wasn’t here."),
        ("en", "An e\0cient o(cid:14)cer", "An efficient officer"),
        ("en", "The \uf001rst di\x1berence", "The first difference"),
        ("en", "The ﬁ eld of the staﬀ is wide.", "The ﬁeld of the staﬀ is wide."),
        ("en", "They de•art with a he\ufffdrt.", f"They de{GAP}art with a he{GAP}rt."),
        ("en", "Good.<br /><br />A <b>b</b>old &lt;i&gt; film", "Good.\n\nA bold <i> film"),
        ("fr", "Un caf&eacute; [b]noir[/b]", "Un café noir"),
        ("de", "Die_ART_die Häuser_NN_Haus stehen_VVFIN_stehen", "Die Häuser stehen"),
        ("en", "The/at 1/2/cd mile/nn ./.", "The 1/2 mile ."),
    ],
)
def test_a_defect_is_repaired(lang, text, expected):
    assert clean_and_count(text, lang)[0] == expected


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "\n".join(OLD)),
        ("en", "\n\n".join(NEW)),
        ("en", "The parlia-\nment met in pre- and post-war years, by sail- or steamship."),
        ("en", "A short- term plan for self- determination. Well- that is all."),
        ("en", "The most up-\nto-date medicines"),
        ("de", "Der Ein- und Ausgang, die Haupt- oder Nebensache"),
        ("en", "Roses are red\n\nViolets are blue\n\nSugar is sweet\n\nAnd so are you"),
        ("en", "".join(f"Article {n}\n\nAll are equal.\nAll are free.\n\n" for n in range(1, 9))),
        ("en", "".join(f"{n}. plane\n" for n in range(1, 30))),
        ("en", "Never paste <img src=a onerror=run()> or <b>this</b> into the form."),
        ("en", "If a < b and c > d, call PyObject_GC_NEW with <name> from http://a.example/b/c."),
        ("en", "• planes\n•rivers, and the government\ufffds \ufffdplane\ufffd"),
        ("pt", "NÃO É À TOA. «Irmã», disse a maçã…"),
        ("ru", "Он сказал: «Всё» — и ушёл. РСФСР"),
    ],
)
def test_text_without_defects_is_unchanged(lang, text):
    assert clean_and_count(text, lang) == (text, {})


BODY = [
    [
        "Der Fluss trat in jenem Jahr über",
        "die Ufer, und niemand im ganzen",
        "Dorf konnte die Regie-",
    ],
    [
        "rung davon überzeugen, dass ein",
        "neuer Damm gebaut werden müsse,",
        "bevor der nächste Winter",
    ],
    [
        "mit seinem Eis und seinem Regen",
        "die letzten Felder zerstört und",
        "die Bauern in die Stadt",
    ],
    ["getrieben hätte, wo es für sie", "weder Arbeit noch Wohnung gab", "und keiner sie kannte."],
]


@pytest.mark.parametrize(
    ("heads", "page_break"),
    [
        (["Der Fluss und das Dorf", "Anna Berg"] * 2, "\n\f"),
        (
            [
                "Der Fluss und das Dorf",
                "Der Fluss und das Dorf",
                "Der Flnss und das Dorf",
                "Der Fluss und das Dorf",
            ],
            "\f",
        ),
        (["ix", "x", "xi", "xii"], "\n\n\f"),
        (["Der Fluss 7", "8 Der Fluss", "Der Fluss 9", "10 Der Fluss"], "\n"),
        (["- 7 -", "- 8 -", "- 9 -", "- 10 -"], "\n\n"),
    ],
)
def test_running_heads_are_dropped_and_counted(heads, page_break):
    pages = [[head, *lines] for head, lines in zip(heads, BODY, strict=True)]
    cleaned, counts = clean_and_count(join_pages(pages, page_break=page_break), "de")
    assert (cleaned.strip(), counts) == (join_pages(BODY, page_break="\n"), {RUNNING_HEAD: 4})


def test_pages_without_heads_keep_every_line(tmp_path):
    pages = [OLD[:3], OLD[3:6], OLD[6:9]]
    documents, counts = read_documents(write_files(tmp_path, {"a.pdf": write_pdf(pages)}))
    assert (documents[0].content, counts) == ("\n".join(OLD[:9]), {})


def test_a_word_with_a_gap_makes_no_hit(tmp_path):
    gap = '<gap reason="illegible" unit="char"> <desc>•</desc> </gap>'
    files = {
        "a.xml": f'<TEI><text>Das {gap}ende, das Ende{gap} <gap unit="word"/>Ende</text></TEI>',
        "b.csv": write_csv([["text"], ["Die Leg\ufffdende hat ein Ende."]]),
        "c.txt": "Die W•ende ist das Ende.",
    }
    paths = sorted(write_files(tmp_path, files).iterdir())
    counts = sensedrift.inspect(*paths, words="Ende", lang="de").counts
    assert counts.loc["Ende"].tolist() == [1, 1, 1]


def test_a_word_broken_between_two_chunks_of_a_file_is_joined(tmp_path, monkeypatch):
    monkeypatch.setattr(plain_text, "TEXT_CHUNK_SIZE", 10)
    documents, _ = read_documents(write_files(tmp_path, {"a.txt": "The new parlia-\n\nment met."}))
    assert documents[0].content == "The new parlia-\nment met."
