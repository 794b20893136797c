import textwrap
import unicodedata
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sensedrift
from samples import AIRCRAFT, NEW, OLD, RIVERS, find_usages, make_texts, write_table
from sensedrift.corpus import plain_text
from sensedrift.corpus.plain_text import slice_at_breaks
from sensedrift.indexing import build
from sensedrift.languages import sentences
from sensedrift.languages.language import language
from sensedrift.languages.spelling import normalize_span
from sensedrift.runtime.workers import Workers
from sensedrift.settings import Settings
from sensedrift.usages.documents import select_documents
from sensedrift.usages.inputs import open_inputs
from sensedrift.usages.vocabulary import count_lemmas


def marked(text, word, lang="en"):
    return [form for _, form in find_usages([text], [""], words=[word], lang=lang, force_lang=True)]


@pytest.mark.parametrize(
    ("text", "word", "lang", "forms"),
    [
        ("The children were on planes", "plane", "en", ["planes"]),
        ("A PLANE, the plane's wing and an airplane.", "plane", "en", ["PLANE", "plane"]),
        ("plane after plane", "Plane", "en", ["plane", "plane"]),
        ("They landed on the land.", "land_nn", "en", ["land"]),
        ("They landed on the land.", "land_vb", "en", ["land", "landed"]),
        ("A don, but they don't.", "don", "en", ["don"]),
        ("Green leaves.", "leaf", "en", ["leaves"]),
        ("An _italic_ word.", "italic", "en", ["italic"]),
        (
            "Civil rights, civil-rights law, civil. Rights",
            "civil rights",
            "en",
            ["Civil rights", "civil-rights"],
        ),
        ("Распад атомных ядер.", "ядро", "ru", ["ядер"]),
        (
            "Den Bogen überspannen.",
            unicodedata.normalize("NFD", "überspannen"),
            "de",
            ["überspannen"],
        ),
        ("Den Bogen u\u0308berspannen.", "überspannen", "de", ["u\u0308berspannen"]),
        ("Den Bogen uͤberſpannen.", "überspannen", "de", ["uͤberſpannen"]),
        ("Zwei OHRWÜRMER im Laub.", "Ohrwurm", "de", ["OHRWÜRMER"]),
        ("A ﬁne oﬃce.", "office", "en", ["oﬃce"]),
        ("The gov\u00adern\u00adment fell.", "government", "en", ["gov\u00adern\u00adment"]),
        ("It was the gov-\nernment that fell.", "government", "en", ["gov-\nernment"]),
        ("It was the air-\nplane that fell.", "plane", "en", []),
        ("It was the river-\nbound ship.", "river", "en", ["river"]),
        ("İİ 😀 … \x07 ❤️plane", "plane", "en", ["plane"]),
        ("Senatus uoluntatem eius probavit.", "voluntas", "la", ["uoluntatem"]),
        ("我们的飞机明天到北京。", "飞机", "zh", ["飞机"]),
        ("昨日、新しい本を読んだ。", "読む", "ja", ["読ん"]),
    ],
)
def test_forms_that_count(text, word, lang, forms):
    assert marked(text, word, lang) == forms


def test_the_encoder_reads_plain_spelling_with_the_span_in_place():
    text = "Die  ﬂinke\nHand muß uͤber-\nſpannen, ſo."
    clean, start, end = normalize_span(text, text.index("uͤ"), text.index(","))
    assert (clean, clean[start:end]) == ("Die flinke Hand muß überspannen, so.", "überspannen")


@given(
    st.lists(
        st.text(max_size=12) | st.sampled_from([" plane ", " Planes. ", "\n", "-\n"]), max_size=12
    )
)
def test_every_span_slices_to_its_word(pieces):
    forms = marked("".join(pieces) + " . plane", "plane")
    assert forms and {normalize_span(f, 0, len(f))[0].lower() for f in forms} <= {"plane", "planes"}


def test_wrapped_text_gives_the_sentences_of_unwrapped_text():
    paragraph = " ".join(OLD)
    for text in (paragraph, textwrap.fill(paragraph, 60), "\n".join(OLD)):
        assert [" ".join(s.split()) for s in sentences.sentences([text], "en")] == OLD


def test_lines_without_punctuation_are_sentences():
    lines = [line.rstrip(".").lower() for line in NEW]
    assert list(sentences.sentences(["\n".join(lines)], "en")) == lines


@pytest.mark.parametrize("ending", [". ", " ", ".\n", "\n"])
def test_no_word_is_lost_or_cut_between_pieces(monkeypatch, ending):
    monkeypatch.setattr(sentences, "CHUNK_LENGTH", 200)
    monkeypatch.setattr(sentences, "MAX_UNSPLIT_LENGTH", 120)
    text = ending.join(line.rstrip(".") for line in OLD * 3)
    split = list(sentences.sentences([text], "en"))
    assert " ".join(split).split() == text.split()
    assert max(map(len, split)) < 600


def test_text_without_sentence_endings_is_sampled_throughout():
    text = " ".join(f"line {n} has a plane in it" for n in range(2000))
    usages = sample([text], [""], max_uses=200, force_lang=True).usages
    lines = [int(u.text[: u.start].split()[-3]) for u in usages.itertuples()]
    assert max(lines) - min(lines) > 1000


def test_a_long_sentence_keeps_context_around_its_target():
    usages = sensedrift.inspect(
        ["word " * 900 + "plane" + " word" * 900], [""], words="plane"
    ).usages
    (usage,) = usages.itertuples()
    assert usage.text[usage.start : usage.end] == "plane"
    assert 350 < usage.start < len(usage.text) - 350 < 1300


def sample(*inputs, **options):
    return sensedrift.inspect(*inputs, words="plane", lang="en", **options)


def test_the_sample_is_capped_seeded_and_nested():
    texts = make_texts("plane", [300])
    small, large, other = (
        sample(texts, NEW, max_uses=n, seed=s) for n, s in [(20, 0), (50, 0), (20, 1)]
    )
    assert small.counts.loc["plane"].tolist() == [300, 12]
    assert small.usages["period"].value_counts().tolist() == [20, 12]
    assert set(small.usages["text"]) < set(large.usages["text"])
    assert set(small.usages["text"]) != set(other.usages["text"])
    everything = sample(texts, NEW, max_uses=0).usages
    assert len(everything) == len({*texts, *AIRCRAFT}) == 312 - everything["copies"].sum()


def test_the_sample_is_uniform_over_passages_however_often_they_are_repeated():
    texts = make_texts("plane", [300]) + make_texts("plane", [0, 100]) * 5
    drawn = Counter(
        "engine" in text
        for seed in range(10)
        for text in sample(texts, [""], max_uses=40, seed=seed).usages["text"]
    )
    assert 70 < drawn[True] < 130


@settings(max_examples=12)
@given(st.permutations(range(6)), st.sampled_from([1, 2000, 1 << 20]))
def test_file_order_and_shard_size_do_not_change_the_sample(tmp_path_factory, order, shard_bytes):
    folder = tmp_path_factory.getbasetemp() / "dated"
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{1880 + 10 * n}.txt" for n in range(6)]
    for seed, path in enumerate(paths):
        path.write_text(" ".join(make_texts("plane", [15], seed)))
    expected = sample(folder, split=1900, max_uses=8).usages
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SENSEDRIFT_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(build, "SHARD_SIZE", shard_bytes)
        assert sample(*(paths[n] for n in order), split=1900, max_uses=8).usages.equals(expected)


@pytest.mark.parametrize("kind", ["frame", "lines"])
def test_a_large_input_of_rows_is_split_and_gives_the_same(kind, tmp_path, monkeypatch):
    inputs = [make_texts("plane", [60], seed) for seed in (0, 1)]
    if kind == "lines":
        paths = [tmp_path / "old.txt", tmp_path / "new.txt"]
        for path, texts in zip(paths, inputs, strict=True):
            path.write_text("".join(f"@@{n} {text}\n" for n, text in enumerate(texts)))
        inputs = paths
    whole = sample(*inputs, max_uses=20)
    split_into_shards(monkeypatch, tmp_path, inputs)
    split = sample(*inputs, max_uses=20)
    assert split.usages.equals(whole.usages) and split.counts.equals(whole.counts)


def select_all(inputs):
    index, query, _ = open_inputs(inputs, None, Settings(lang="en"), Workers())
    return select_documents(index, query)


def split_into_shards(patch, directory, inputs):
    patch.setenv("SENSEDRIFT_CACHE", str(directory / "sharded-cache"))
    patch.setattr(build, "SHARD_SIZE", 700)
    patch.setattr(plain_text, "TEXT_CHUNK_SIZE", 700)
    assert len(select_all(inputs).shards) >= 3 * len(inputs)


@given(st.lists(st.text("ab .\n。", max_size=30)), st.lists(st.integers(0, 200)))
def test_the_stretches_of_a_text_are_all_of_it_and_no_more(pieces, places):
    ends = [0, *sorted(places), sum(map(len, pieces)) + 200]
    parts = ("".join(slice_at_breaks(pieces, *pair)) for pair in pairwise(ends))
    assert "".join(parts) == "".join(pieces)


def test_a_long_text_is_cut_and_stays_one_document(tmp_path, monkeypatch):
    paths = [tmp_path / "old.txt", tmp_path / "new.txt"]
    for seed, path in enumerate(paths):
        text = "\n\n".join(textwrap.fill(each, 40) for each in make_texts("plane", [200], seed))
        notice = "*** {} OF THE PROJECT GUTENBERG EBOOK ***".format
        path.write_text(f"A plane.\n{notice('START')}\n{text}\n{notice('END')}\nA plane.")
    whole = sample(*paths, max_uses=0)
    split_into_shards(monkeypatch, tmp_path, paths)
    cut = sample(*paths, max_uses=0)
    assert cut.record == whole.record and cut.counts.values.tolist() == [[200, 200]]
    # The units are blocks, so they show that each usage knows its place in the whole.
    ours, theirs = (each.usages.sort_values("id", ignore_index=True) for each in (cut, whole))
    assert ours.equals(theirs) and ours["unit"].nunique() == 16
    hits = set(sensedrift.concordance(paths, "plane", lang="en")["id"])
    assert len(hits) == 400 and hits >= set(ours["id"])


def test_every_stretch_takes_line_breaks_as_the_whole_text_does(tmp_path, monkeypatch):
    paths = [tmp_path / "old.txt", tmp_path / "new.txt"]
    unwrapped = "\n".join(f"A long plane, number {n}" + ", flew on" * 30 for n in range(40))
    for path in paths:
        path.write_text(
            f"{unwrapped}.\n\n" + textwrap.fill(" ".join(make_texts("plane", [60])), 40)
        )
    whole = sample(*paths, max_uses=0)
    split_into_shards(monkeypatch, tmp_path, paths)
    assert set(sample(*paths, max_uses=0).usages["text"]) == set(whole.usages["text"])


def test_a_sentence_in_every_stretch_gives_no_id_twice(tmp_path, monkeypatch):
    paths = [tmp_path / "old.txt", tmp_path / "new.txt"]
    for seed, path in enumerate(paths):
        path.write_text("\n\n".join(f"{s} A plane came." for s in make_texts("bank", [40], seed)))
    split_into_shards(monkeypatch, tmp_path, paths)
    seen = sample(*paths, max_uses=0)
    assert seen.usages["id"].is_unique and seen.counts.values.tolist() == [[40, 40]]
    assert sensedrift.concordance(paths, "plane", lang="en")["id"].nunique() == 80


def test_a_word_throughout_a_cut_text_is_in_one_document(tmp_path, monkeypatch):
    paths = [tmp_path / "old.txt", tmp_path / "new.txt"]
    for path in paths:
        path.write_text("\n\n".join(make_texts("plane", [80])))
    split_into_shards(monkeypatch, tmp_path, paths)
    found = count_lemmas(select_all(paths), language("en"), Workers())
    assert (found.counts["new"]["plane"], found.documents["new"]["plane"]) == (80, 1)


def test_supplied_spans_are_checked_mended_or_dropped(tmp_path):
    rows = [
        ("right", '"He said: the plane is late', "14:19"),
        ("cut", "All the planes left.", "6:12"),
        ("elsewhere", "The plant by the plane.", "4:9"),
        ("outside", "A plane.", "90:95"),
        ("misread", "The plaue landed.", "4:9"),
        ("twice", "One plane met a plane.", "0:3"),
        ("absent", "The ship sailed.", "4:8"),
    ]
    header = ("identifier", "context", "indexes_target_token", "grouping")
    write_table(tmp_path / "data/plane_nn/uses.csv", [header, *((*row, 1) for row in rows)])
    seen = sensedrift.inspect(tmp_path)
    assert {u.identifier: u.text[u.start : u.end] for u in seen.usages.itertuples()} == {
        "right": "plane",
        "cut": "planes",
        "elsewhere": "plane",
        "outside": "plane",
        "misread": "plaue",
    }
    assert seen.record["mended"]["a span moved onto its target"]["count"] == 3
    assert seen.record["dropped"]["a span that isn't on its target"]["count"] == 2


GERMAN = [
    "Die Kinder spielten den ganzen Nachmittag vor den alten Häusern der kleinen Stadt.",
    "Niemand wusste, warum der Lehrer sein Haus so plötzlich verkauft hatte.",
]


def test_the_language_is_detected_and_a_wrong_one_refused():
    assert find_usages(GERMAN, GERMAN[:1], words="Haus") == [
        ("1", "Haus"),
        ("1", "Häusern"),
        ("2", "Häusern"),
    ]
    with pytest.raises(sensedrift.InputError, match="--lang de"):
        find_usages(GERMAN, GERMAN, words="Haus", lang="en")
    with pytest.raises(sensedrift.InputError, match="seems to be in the language"):
        find_usages(GERMAN, RIVERS, words="Haus")
    assert find_usages(GERMAN, [""], words="Haus", lang="en", force_lang=True) == [("1", "Haus")]


@pytest.mark.parametrize(
    ("lang", "word", "form"), [("nb", "katt", "katten"), ("es", "ratón", "ratones")]
)
def test_a_noun_form_that_is_also_a_verb_form_is_found(lang, word, form):
    assert find_usages([form], [word], words=word, lang=lang, force_lang=True) == [
        ("1", form),
        ("2", word),
    ]
