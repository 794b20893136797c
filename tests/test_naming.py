"""Sense labels, with the real encoder."""

import pytest
from pandas.testing import assert_frame_equal

import sensedrift
from samples import AIRCRAFT, make_texts
from sensedrift.report.summary_text import Summarizer

MOOD = [
    "The talks took place in a climate of trust.",
    "A climate of fear spread through the ministry.",
    "We must create a climate of confidence between the parties.",
    "The political climate has improved since the treaty.",
    "No reform can succeed in this climate of suspicion.",
    "Investors need a friendly business climate.",
]
WARMING = [
    "Climate change is melting the glaciers.",
    "Rising seas show that climate change is real.",
    "Droughts grow longer because of climate change.",
    "Burning coal drives climate change.",
    "Small islands suffer most from climate change.",
    "Forests slow down climate change.",
]


def test_figurative_use_is_a_sense_and_fixed_phrase_is_labelled():
    result = sensedrift.compare(MOOD, WARMING, words="climate")
    assert result.changes["changed"][0] and result.set_apart.empty
    senses = result.senses.query("share > 0.8").set_index("period").sort_index()
    assert senses["entry"].tolist() == ["climate%1:26:01::", "climate_change%1:22:00::"]
    assert senses.at["2", "label"].lower() == "the phrase “climate change”"
    assert set(senses["pos"]) == {"noun"}


def test_verb_to_noun_conversion_is_not_a_change():
    things = ["taxes", "spending", "the budget", "wages", "prices", "the deficit"]
    verbs = [f"Congress voted to cut {thing} by a tenth." for thing in things]
    nouns = [f"Congress voted for a cut in {thing} of a tenth." for thing in things]
    result = sensedrift.compare(verbs, nouns, words="cut")
    assert not result.changes["changed"][0]
    assert set(result.senses["pos"]) <= {"noun and verb", "verb and noun"}


def test_dictionary_affects_only_labels(quick, tmp_path):
    (tmp_path / "d.tsv").write_text("word\tgloss\ncrane\ta bird of the meadow\n")
    periods = [make_texts("crane", counts) for counts in ([20, 5, 5], [5, 20, 5], [5, 5, 20])]
    runs = [quick(*periods, words="crane", dictionary=d) for d in (None, tmp_path / "d.tsv")]
    metrics = ["score", "effect", "p_value", "changed"]
    for table, columns in [("changes", metrics), ("series", metrics), ("senses", ["share"])]:
        assert_frame_equal(*(getattr(run, table)[columns] for run in runs))
    assert [run.senses["label"].nunique() for run in runs] == [3, 3]


def test_ambiguous_entry_is_marked_doubtful(planes, tmp_path, page):
    confidences = planes.senses.query("entry == 'plane%1:06:01::'")["confidence"]
    assert (confidences > 0.8).all() and len(confidences) == 2
    glosses = ["an aircraft with wings", "a winged aircraft", "an aircraft that has wings"]
    (tmp_path / "d.tsv").write_text("\nplane\t".join(["word\tgloss", *glosses]))
    result = sensedrift.compare(
        AIRCRAFT[:6], AIRCRAFT[6:], words="plane", dictionary=tmp_path / "d.tsv", out=tmp_path / "r"
    )
    sense = result.senses.iloc[0]
    assert sense["confidence"] < 0.5
    assert all(gloss in sense["gloss"] + sense["runners_up"] for gloss in glosses)
    assert Summarizer(result).labels["plane", sense["sense"]].endswith("(doubtful)")
    page.goto(f"{(tmp_path / 'r/report.html').as_uri()}#word=plane")
    assert page.wait_for_selector("#word .sense .note").inner_text().startswith("Doubtful: ")


@pytest.mark.parametrize(
    ("lang", "word", "template"),
    [
        ("de", "Zug", "Thomas Brandt sah, wie der Zug am {} hielt."),
        ("de", "Zug", "Am {} sah der Zug den alten Thomas."),
        ("en", "zug", "Then Thomas saw the zug stop for Brandt at the {}."),
    ],
)
def test_label_without_dictionary_quotes_a_phrase_without_proper_names(lang, word, template):
    places = ["Bahnhof", "Bahnsteig", "Tunnel", "Signal", "Hafen", "Waldrand"]
    texts = [template.format(place if lang == "de" else place.lower()) for place in places]
    senses = sensedrift.compare(texts, texts, words=word, lang=lang, force_lang=True).senses
    for label, phrase, collocates in senses[["label", "phrase", "collocates"]].to_numpy():
        assert word in phrase and " " in phrase and f"“{phrase}”" in label
        assert not any(name in (label + collocates).lower() for name in ("thomas", "brandt"))


def test_every_usage_has_a_tree_path(planes):
    usages = planes.usages.query("word == 'plane'")
    stems = usages["branch"].str.partition(".")[0]
    assert stems.groupby(usages["sense"]).unique().map(tuple).sort_values().tolist() == [
        ("a",),
        ("b",),
    ]
