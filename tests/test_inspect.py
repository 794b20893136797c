"""The sentences that ``inspect`` and the app's preview show."""

import pandas as pd

import sensedrift
from samples import AIRCRAFT, RIVERS, SURFACES
from sensedrift.api.preview import Preview
from sensedrift.settings import Settings

TEXTS = SURFACES + AIRCRAFT
TABLE = pd.DataFrame({"date": [f"{1888 + n}-03-05" for n in range(24)], "text": TEXTS})


def test_each_sentence_has_the_date_and_period_of_its_row():
    sentences = sensedrift.inspect(TABLE, words="plane", split=1900).sentences
    assert list(sentences["period"]) == ["before 1900"] * 3 + ["from 1900"] * 3
    rows = [TEXTS.index(text) for text in sentences["text"]]
    assert list(sentences["date"]) == list(TABLE["date"][rows])
    assert list(sentences["document"]) == [f"table row {row + 1}" for row in rows]
    assert [row < 12 for row in rows] == [True] * 3 + [False] * 3


def test_many_periods_show_the_first_and_the_last():
    periods = list(sensedrift.inspect(TABLE, words="plane").sentences["period"])
    assert (len(set(periods)), periods[0], periods[-1]) == (6, "1888", "1911")


def test_only_selected_documents_are_shown():
    table = TABLE.assign(topic=["geometry"] * 12 + ["flight"] * 12)
    sentences = sensedrift.inspect(table, words="plane", every=10, where="topic=flight").sentences
    assert len(sentences) == 5 and set(sentences["text"]) <= set(AIRCRAFT)


def test_marked_usages_are_shown(wug):
    texts = sensedrift.inspect(wug).sentences["text"]
    assert len(texts) == 6 and set(texts) <= {*TEXTS, *RIVERS}


def test_a_text_without_sentence_boundaries_is_truncated():
    text = " ".join(TEXTS * 3).replace(".", "").lower()
    sentences = sensedrift.inspect([text], [], words="plane").sentences
    assert set(sentences["text"].str.len()) == {300} and sentences["text"][0].endswith("…")


def test_the_command_prints_cleaned_sentences_with_their_dates(command, tmp_path):
    (tmp_path / "1850.txt").write_text("The angle is meas-\nured in a plane, as measured before.")
    (tmp_path / "new.txt").write_text(AIRCRAFT[0])
    lines = command("inspect", "1850.txt", "new.txt", "--words", "plane").stdout.splitlines()
    assert lines[lines.index("Sentences as read:") + 1 :][:4] == [
        "  [1850] 1850.txt, 1850",
        "    The angle is measured in a plane, as measured before.",
        "  [new] new.txt, no date",
        f"    {AIRCRAFT[0]}",
    ]


def test_the_preview_shows_the_same_sentences_and_needs_no_periods():
    preview = Preview([TABLE], Settings())
    periods, _ = preview.assign_periods(Settings(split=("1900",)))
    expected = sensedrift.inspect(TABLE, words="plane", split=1900).sentences
    assert preview.select_sentences(periods) == list(expected.itertuples(index=False))
    assert [sentence.text for sentence in preview.select_sentences({})] == TEXTS[4::8]
