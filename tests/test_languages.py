"""One word however it is spelt, and never two words as one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sensedrift
from samples import find_usages
from sensedrift.languages.language import Language, language
from sensedrift.languages.rules import BUNDLED_DIRECTORY


def marked(text, word, lang):
    return sorted(
        form for _, form in find_usages([text], [""], words=[word], lang=lang, force_lang=True)
    )


@pytest.mark.parametrize(
    ("lang", "word", "text", "forms"),
    [
        ("de", "Wert", "Der Werth der Waaren, ihre Werthe.", "Werth Werthe"),
        ("de", "Thal", "Im Tal und in den Thälern.", "Tal Thälern"),
        ("de", "Schloss", "Das Schloß, die Schlösser.", "Schloß Schlösser"),
        ("de", "Fuß", "Die Füsse und der FUSS.", "FUSS Füsse"),
        ("de", "Masse", "Die Maße der Masse.", "Masse"),
        ("de", "studieren", "Er will studiren.", "studiren"),
        ("de", "Ehe", "Sie ging, ehe die Ehe hielt.", "Ehe"),
        ("de", "reich", "Das Reich war reich.", "reich"),
        ("de", "Macht", "Was macht die Macht?", "Macht"),
        ("de", "Macht", "die macht der liebe", "macht"),
        ("de", "Wagen", "Wagst du es? Wagen fuhren vor.", "Wagen"),
        ("de", "haus", "Das Haus und die Häuser.", "Haus Häuser"),
        ("de", "aufhören", "Er hört nie auf, und sie hört Musik.", "hört"),
        ("de", "hören", "Er hörte nie auf, und sie hört Musik.", "hört"),
        ("de", "weitgreifend", "Mit weitgreifenden Folgen.", "weitgreifenden"),
        ("bg", "започвам", "Той започва, а те започват.", "започва започват"),
        ("et", "elama", "Ta on siin elanud.", "elanud"),
        ("it", "maggiore", "La maggior parte.", "maggior"),
        ("en", "give", "He giueth, and thou giuest, as he gaue.", "gaue giuest giueth"),
        ("en", "kingdom", "The Kingdome of heauen.", "Kingdome"),
        ("en", "think", "I thinke it is vnwise.", "thinke"),
        ("en", "horde", "A horde came.", "horde"),
        ("en", "lock", "Locke and Hobbes wrote of a lock.", "lock"),
        ("en", "honor", "Their honour, their honors.", "honors honour"),
        ("en", "for", "Four hours for a tour.", "for"),
        ("en", "saw", "He saw the saws.", "saws"),
        ("en", "see", "He saw that the Saw was blunt.", "saw"),
        ("en", "C#", "C, C# and c#, but not C++.", "C# c#"),
        ("en", "C", "C, but not C++ or C# here.", "C"),
        ("en", "o’clock", "At six o'clock.", "o'clock"),
        ("en", "e‑mail", "An e-mail came.", "e-mail"),
        ("en", "bank", "The Bank: www.bank.org, me@bank.org, @bank, <a href='bank'>.", "Bank"),
        ("fr", "école", "Les Ecoles et l'ECOLE.", "ECOLE Ecoles"),
        ("fr", "voile", "Il voile les Voiles.", "Voiles voile"),
        ("fr", "voiler", "Tu voiles les Voiles.", "voiles"),
        ("fr", "enfant", "Les enfans dormoient.", "enfans"),
        ("sv", "liv", "Hela lifvet.", "lifvet"),
        ("la", "vir", "Uiri virīque.", "Uiri virīque"),
        ("la", "is", "Atque quinque.", ""),
        ("ru", "вера", "Съ вѣрою и вѣрой.", "вѣрой вѣрою"),
        ("ru", "новый", "Новаго міра, новыя книги.", "Новаго новыя"),
        ("ru", "замок", "У за́мка.", "за́мка"),
        ("uk", "м'яч", "Два м’ячі.", "м’ячі"),
        ("sr", "љубав", "Ljubav i ЉУБАВ.", "Ljubav ЉУБАВ"),
        ("tr", "ılık", "ILIK su, İLİK.", "ILIK"),
        ("fa", "کشور", "كشورها و کشور", "كشورها کشور"),
        ("ro", "țară", "O ţară mare.", "ţară"),
        ("vi", "thủy", "Thuỷ và thúy.", "Thuỷ"),
        ("grc", "θεός", "ὁ θεὸς καὶ οἱ θεοί", "θεοί θεὸς"),
        ("zh", "国家", "這個國家很大。我们的国家。", "国家 國家"),
        ("zh", "麵", "麵，很好。他的面很大。", "麵"),
        ("ja", "データ", "新しいﾃﾞｰﾀを見た。", "ﾃﾞｰﾀ"),
        ("ko", "먹다", "밥을 먹었다. 사과를 먹는다.", "먹 먹"),
        ("th", "ภาษา", "ฉันชอบภาษานี้มาก", "ภาษา"),
    ],
)
def test_forms(lang, word, text, forms):
    assert marked(text, word, lang) == sorted(forms.split())


def test_a_capital_makes_two_targets_only_where_it_makes_two_words():
    counts = sensedrift.inspect(
        ["Das Reich war reich, das Haus groß."], [""], words="Reich,reich,Haus,haus", lang="de"
    ).counts
    assert counts["1"].to_dict() == {"Reich": 1, "reich": 1, "Haus": 1}


def test_a_search_counts_old_spellings_with_the_new():
    old, new = ([f"Die {word} ist {n}." for n in range(30)] for word in ("Thür", "Tür"))
    assert sensedrift.inspect(old, new, lang="de").counts.loc["Tür"].tolist() == [30, 30]


@pytest.mark.parametrize(
    ("lang", "old", "new"),
    [
        ("de", "Er gieng zur [Thür], um Hülfe zu holen.", "Er ging zur [Tür], um Hilfe zu holen."),
        ("en", "He gaue his [loue] vnto the kinge.", "He gave his [love] unto the king."),
        ("en", "Clarke met [Locke] at Browne's.", "Clarke met [Locke] at Browne's."),
        ("ru", "Онъ купилъ [хлѣбъ] въ городѣ.", "Он купил [хлеб] в городе."),
        ("zh", "這個[國家]很大", "这个[国家]很大"),
    ],
)
def test_the_encoder_reads_todays_spelling(lang, old, new):
    def span(text):
        return text.replace("[", "").replace("]", ""), text.index("["), text.index("]") - 1

    assert language(lang).modernize_span(*span(old)) == span(new)


def test_old_print_is_no_change_of_meaning():
    new = [
        "Онъ купилъ хлѣбъ въ лавкѣ.", "Хлѣбъ лежалъ на столѣ.", "Дѣти ѣли черный хлѣбъ.",
        "Мать испекла свѣжій хлѣбъ.", "Нищій просилъ кусокъ хлѣба.", "Безъ хлѣба нѣтъ обѣда.",
    ]  # fmt: skip
    modern = [language("ru").script.standardize(text) for text in new]
    (row,) = sensedrift.compare(new, modern, words="хлеб", method="prt").changes.to_dict("records")
    assert (row["uses_from"], row["uses_to"], row["score"]) == (6, 6, pytest.approx(0, abs=1e-4))


def test_a_misread_form_is_named_and_can_be_added(quick):
    old = [f"The fhip came in on day {n}, with a shop." for n in range(6)]
    new = [f"The ship left on day {n}." for n in range(6)]
    seen = sensedrift.inspect(old, new, words="ship")
    assert [tuple(each) for each in seen.texts.near_forms] == [("ship", "fhip", "1", 6)]
    assert "ask for ship=fhip" in quick(old, new, words="ship").report()
    added = sensedrift.inspect(old, new, words="ship=fhip")
    assert added.counts.loc["ship"].tolist() == [6, 6] and not added.texts.near_forms
    assert not sensedrift.inspect(old, new + old, words="ship").texts.near_forms


def test_a_user_can_add_a_language(tmp_path, monkeypatch):
    monkeypatch.setenv("SENSEDRIFT_LANGUAGES", str(tmp_path))
    (tmp_path / "ang.toml").write_text('letters = { "ð" = "þ", "ƿ" = "w" }', "utf-8")
    assert marked("Ðæt ƿord, þæt word.", "word", "ang") == ["word", "ƿord"]
    (tmp_path / "osx.toml").write_text("leters = {}")
    with pytest.raises(sensedrift.InputError, match=r"osx\.toml.*leters"):
        Language("osx")


def test_a_period_in_another_language_stops_the_run(tmp_path):
    texts = {
        1850: "The carpenter took a plane and smoothed the board, as his father did before him.",
        1950: "Die Kinder spielten den ganzen Nachmittag vor den alten Häusern der kleinen Stadt.",
    }
    rows = [f'{year},"{text} {n}"' for year, text in texts.items() for n in range(200)]
    (tmp_path / "t.csv").write_text("\n".join(["year,text", *rows]), "utf-8")
    with pytest.raises(sensedrift.InputError, match=r"'1[89]50' seems to be in the language"):
        sensedrift.inspect(tmp_path / "t.csv", words="plane")


CODES = sorted(path.stem for path in BUNDLED_DIRECTORY.glob("*.toml"))


@given(st.sampled_from(CODES), st.text("aßIİıѣъљòي髮ﾃﾞ\u0301'’ -", max_size=8))
def test_a_key_is_its_own_key(code, word):
    key = language(code).fold(word)
    assert language(code).fold(language(code).fold(key)) == language(code).fold(key)


def test_a_spacy_pipeline_settles_lemmas(tmp_path):
    import spacy

    pipeline = spacy.blank("en")
    ruler = pipeline.add_pipe("attribute_ruler")
    ruler.add([[{"LOWER": "saw"}]], {"LEMMA": "saw", "POS": "NOUN"})
    ruler.add([[{"LOWER": "john"}, {"LOWER": "saw"}]], {"LEMMA": "see", "POS": "VERB"}, index=1)
    pipeline.to_disk(tmp_path)

    def counts(**options):
        texts = ["John saw that old saw, and gaue it away."]
        return sensedrift.inspect(texts, [""], words="see,saw,give", **options).counts["1"].tolist()

    assert counts(lang="en") == [2, 2, 1] and counts(lang="en", lemmatiser=tmp_path) == [1, 1, 1]
    with pytest.raises(sensedrift.InputError, match="for the language 'en'"):
        counts(lang="de", force_lang=True, lemmatiser=tmp_path)
    with pytest.raises(sensedrift.InputError, match="spacy download"):
        counts(lemmatiser="no_such_pipeline")
