"""Exclusion of hits that aren't the target word: names, prefixes and homographs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import sensedrift
from samples import make_texts, write_word
from sensedrift import Span
from sensedrift.languages.language import language
from sensedrift.senses.exclusion import find_exclusions
from sensedrift.senses.phrases import find_fixed_phrase, rank_typical_phrases


def parse_span(text):
    return Span(text.replace("[", "").replace("]", ""), text.index("["), text.index("]") - 1)


def get_exclusion_text(text, word, lang="en"):
    ordinary_spans = [Span(word, 0, len(word))] * 5
    exclusions = find_exclusions(word, [parse_span(text), *ordinary_spans], None, language(lang))
    return exclusions[0].read_as if exclusions else ""


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("We shall protect Social [Security] for all.", "security", "Social Security"),
        ("The [Security] Council met.", "security", "Security Council"),
        ("He robbed the [Bank] of the United States.", "bank", "Bank of the United States"),
        ("They came to the Nation's [Capital] in May.", "capital", "Nation's Capital"),
        ("I wrote to Mr. [Bush] again.", "bush", "Mr. Bush"),
        ("In the [post]-war years it grew.", "post", "post-war"),
        ("Every town has a [post]-office.", "post", ""),
        ("A [peace]-loving people needs none.", "peace", ""),
        ("We hold to non-[intervention].", "intervention", ""),
        ("We will co-[operate] with them.", "operate", "co-operate"),
        ("To-[day] the fleet sails.", "day", "to-day"),
        ("Its day-to-[day] work goes on.", "day", ""),
        ("It dates from pre-[apartheid] times.", "apartheid", ""),
        ("But [Security] comes first.", "security", ""),
        ("The powers of the [Government] are few.", "government", ""),
        ("ENERGY AND [SECURITY] NEEDS", "security", ""),
        ("Diseases like [AIDS] defy treatment.", "aid", "AIDS"),
        ("VISUAL [AIDS] for the blind are dear.", "aid", ""),
        ("The [COVID] years were long.", "covid", ""),
        ("Give me [LIBERTY], he cried.", "liberty", ""),
        ("The Love of [Money] is a Vice, which no Man of Sense or Wit in Town owns to a Friend.",
         "money", ""),
        ("We shall protect Social [Security] for all.", "Security", ""),
    ],
)  # fmt: skip
def test_names_prefixes_and_joined_words_are_excluded(text, word, expected):
    assert get_exclusion_text(text, word) == expected


def test_a_german_noun_is_a_name_after_a_title():
    assert get_exclusion_text("Da kam Herr [Fuchs] herein.", "Fuchs", "de") == "Herr Fuchs"
    assert get_exclusion_text("Er gab dem Hund [Futter] und Wasser.", "Futter", "de") == ""


@given(st.text(max_size=60), st.text(max_size=60), st.sampled_from(["en", "de", "zh", "xx"]))
def test_arbitrary_context_is_handled(before, after, lang):
    span = Span(f"{before} Post {after}", len(before) + 1, len(before) + 5)
    ordinary_spans = [Span("post", 0, 4)] * 5
    exclusions = find_exclusions("post", [span, *ordinary_spans], None, language(lang))
    assert all(exclusion.read_as in span.text for exclusion in exclusions.values())
    for phrase in rank_typical_phrases([span], [], language(lang)):
        assert "Post" in phrase and phrase in span.text


NAMED = [text.replace("crane", "Blue Crane") for text in make_texts("crane", [0, 20])]


def test_name_is_counted_and_reported_but_not_scored(quick, tmp_path, page):
    result = quick(
        make_texts("crane", [30]), make_texts("crane", [10]) + NAMED, words="crane", out=tmp_path
    )
    row = result.changes.iloc[0]
    assert (row["uses_to"], row["scored_to"], row["effect"], row["changed"]) == (30, 10, 0, False)
    assert "20 of 60 sampled hits aren't the word and are set apart (Blue Crane)" in row["note"]
    assert result.usages["number"].tolist() == list(range(40))
    assert result.set_apart.groupby(["period", "kind"]).size().to_dict() == {("2", "name"): 20}
    assert_frame_equal(sensedrift.load(tmp_path).set_apart, result.set_apart)
    page.goto(f"{(tmp_path / 'report.html').as_uri()}#word=crane")
    page.get_by_role("tab", name="Not this word").click()
    cells = page.wait_for_selector("#apart tbody").inner_text()
    assert all(text in cells for text in ("In a name", "Blue Crane (20)", "0 of 30", "20 of 30"))
    quick(make_texts("crane", [30]), make_texts("crane", [10]), words="crane", out=tmp_path)
    assert sensedrift.load(tmp_path).set_apart.empty and not (tmp_path / "set_apart.csv").exists()


def test_a_period_with_only_the_name_has_no_score(quick):
    row = quick(make_texts("crane", [30]), NAMED, words="crane").changes.iloc[0]
    assert row["reason"] == "no_score" and row["note"].startswith("too rare: 0 in 2")
    assert "Blue Crane" in row["note"]


def test_word_that_occurs_only_in_a_name_is_not_excluded(quick):
    assert len(quick(NAMED, NAMED, words="crane").usages) == 40


def test_pre_extracted_usages_and_published_methods_keep_every_hit(quick, tmp_path):
    old = make_texts("crane", [9])
    assert len(quick(old, NAMED, words="crane", method="apd").usages) == 29
    write_word(tmp_path, "crane", [(1, t) for t in old] + [(2, t) for t in NAMED], form="[Cc]rane")
    assert len(quick(tmp_path).usages) == 29


def test_verb_is_distinguished_from_homographic_adjective():
    cheap = [
        "Sie kaufte eine billige Jacke auf dem Markt.",
        "Das Brot ist hier sehr billig.",
        "Wir suchen eine billige Wohnung in der Stadt.",
        "Er trank billiges Bier aus der Flasche.",
        "Billige Plätze waren schon verkauft.",
    ]
    approve = [
        "Ich billige dein Verhalten nicht.",
        "Der König sagte, daß er diesen Plan billige.",
    ]
    result = sensedrift.compare(cheap + approve, cheap, words="billig", lang="de")
    assert sorted(result.set_apart["text"]) == sorted(approve)
    assert set(result.set_apart["kind"] + ": " + result.set_apart["read_as"]) == {
        "other word: billigen"
    }


def test_sentence_initial_capital_does_not_imply_a_noun():
    sounds = [
        "Kein Laut kam über ihre Lippen.",
        "Laute der Klage drangen aus dem Haus.",
        "Er hörte einen leisen Laut im Wald.",
        "Dieser Laut war ihm fremd.",
    ]
    loudly = ["Laut lachend kam er in die Stube.", "Laut rief sie nach dem Kind."]
    result = sensedrift.compare(sounds + loudly, sounds, words="Laut", lang="de")
    assert sorted(result.set_apart["text"]) == loudly


def test_article_does_not_form_a_fixed_phrase():
    def find_phrase(*texts):
        return find_fixed_phrase(list(map(parse_span, texts)), language("en"))

    assert find_phrase("He came on [foot].", "We go on [foot] now.", "Flee on [foot]!") == "on foot"
    assert find_phrase("He hurt the [foot].", "Wash the [foot] now.", "Lift the [foot]!") == ""
