"""Spelling variants count as one word, and a change of spelling is no finding on frequency."""

import pytest

import sensedrift
from sensedrift.analysis.load_corpus import load_corpus
from sensedrift.languages.forms import find_collocate
from sensedrift.languages.language import language
from sensedrift.languages.sentences import sentences
from sensedrift.runtime.workers import Workers
from sensedrift.settings import Settings
from sensedrift.usages.mirrored_forms import find_mirrored_forms


def list_forms(text, word, lang, **options):
    forms = sensedrift.inspect([text], [""], words=[word], lang=lang, force_lang=True, **options)
    return sorted(forms.forms.index.get_level_values("form"))


def repeat_word(word, count, template="They spoke of the {} on day {}."):
    return [template.format(word, number) for number in range(count)]


HYPHENS = [
    ("en", "cooperate", "They co-operated, and Co-operate.", ["co-operated", "Co-operate"]),
    ("en", "co-ordinate", "They coordinated and co-ordinate.", ["coordinated", "co-ordinate"]),
    ("en", "recover", "He re-covered it, and recovered.", ["recovered"]),
    ("en", "re-sign", "She resigned, and he re-signed.", ["re-signed"]),
    ("en", "close cooperation", "In close co-operation.", ["close co-operation"]),
    ("en", "close co-operation", "In close cooperation.", ["close cooperation"]),
    ("en", "cooperat*", "They co-operated.", ["co-operated"]),
    ("fr", "portefeuille", "Deux porte-feuilles.", ["porte-feuilles"]),
    ("de", "Eisenbahn", "Die Eisen-Bahnen, die Eisenbahn.", ["Eisen-Bahnen", "Eisenbahn"]),
    ("pt", "auto-estima", "A autoestima e a auto-estima.", ["autoestima", "auto-estima"]),
    ("pt", "verme", "Veio ver-me, com um verme.", ["verme"]),
    ("af", "seeeend", "Die see-eend swem.", ["see-eend"]),
]
DIACRITICS = [
    ("en", "role", "Their rôles.", ["rôles"]),
    ("en", "élite", "The elites.", ["elites"]),
    ("en", "resume", "Résumés, a résumé, and we resumed.", ["resumed"]),
    ("el", "πόλεμος", "ΟΙ ΠΟΛΕΜΟΙ και ο πόλεμος.", ["ΠΟΛΕΜΟΙ", "πόλεμος"]),
    ("el", "νόμος", "Ο νομός και ο νόμος.", ["νόμος"]),
    ("cs", "společnost", "Ve spolecnosti a ve společnosti.", ["spolecnosti", "společnosti"]),
    ("cs", "ucitelka", "Dvě učitelky.", ["učitelky"]),
    ("fr", "événement", "Des évènements.", ["évènements"]),
    ("fr", "tâche", "Une tache, une tâche.", ["tâche"]),
    ("de", "schön", "Es ist schon schön.", ["schön"]),
    ("hi", "फ़िल्म", "यह फिल्म अच्छी है।", ["फिल्म"]),
    ("hi", "राज़", "राज और राज़", ["राज़"]),
]
LIGATURES = [
    ("en", "encyclopedia", "Two encyclopædias.", ["encyclopædias"]),
    ("fr", "soeur", "Mes sœurs.", ["sœurs"]),
    ("la", "caelum", "In cælo.", ["cælo"]),
    ("nl", "vrijheid", "De vrĳheid.", ["vrĳheid"]),
]
NATIONAL_SPELLINGS = [
    ("en", "analyze", "She analysed it.", ["analysed"]),
    ("en", "prize", "Prise out the prize.", ["prize"]),
    ("en", "organis*", "An organisation.", ["organisation"]),
    ("pt", "econômico", "Os problemas económicos.", ["económicos"]),
    ("pt", "diretor", "Os directores.", ["directores"]),
    ("pt", "pato", "O pacto e o pato.", ["pato"]),
    ("es", "periodo", "Los períodos.", ["períodos"]),
    ("de", "Fotografie", "Die Photographien.", ["Photographien"]),
]


@pytest.mark.parametrize(
    ("lang", "word", "text", "expected"), HYPHENS + DIACRITICS + LIGATURES + NATIONAL_SPELLINGS
)
def test_variants_are_counted_and_listed(lang, word, text, expected):
    assert list_forms(text, word, lang) == sorted(expected)


@pytest.mark.parametrize("word", ["cooperation", "co-operation", "régime", "program"])
def test_exact_turns_variants_off(word):
    text = "The cooperation, co-operation, coöperation, regime, régime, programme and program."
    assert list_forms(text, word, "en", exact=True) == [word]


def test_a_concordance_has_the_variants():
    texts = ["We need co-operation.", "We have cooperation.", "The operation failed."]
    lines = sensedrift.concordance(texts, "cooperation", lang="en")
    assert len(lines) == 2


def test_a_search_counts_variants_as_one_word():
    old = repeat_word("co-operation, régime, programme and long-lost AI", 30)
    new = repeat_word("cooperation, regime, program and long-lost AI", 40)
    counts = sensedrift.inspect(old, new, lang="en").counts
    assert sorted(counts.index) == [
        "ai",
        "cooperation",
        "day",
        "long",
        "lose",
        "program",
        "regime",
        "speak",
    ]
    assert counts.loc[["cooperation", "regime", "program"]].to_numpy().tolist() == [[30, 40]] * 3


@pytest.mark.parametrize(
    ("lang", "word", "old", "new", "expected"),
    [
        ("en", "ship", "fhip", "ship", "fhip"),
        ("en", "percent", "per cent", "percent", "per cent"),
        ("en", "recover", "re-cover", "recover", "re-cover"),
        ("en", "operation", "co-operation", "cooperation", "cooperation"),
        ("en", "inquiry", "enquiry", "inquiry", "enquiry"),
        ("es", "papá", "papa", "papá", "papa"),
        ("yo", "ọmọ", "omo", "ọmọ", "omo"),
        ("en", "ship", "boat", "ship", None),
        ("en", "ship", "shop", "ship and the shop", None),
        ("en", "ship=fhip", "fhip", "ship, ship, ship", None),
    ],
)
def test_a_mirrored_form_is_named(lang, word, old, new, expected):
    texts = [repeat_word(old, 20), repeat_word(new, 20)]
    intake = load_corpus(texts, word, None, Settings(lang=lang, force_lang=True), Workers())
    words = intake.sample.words
    mirrored = find_mirrored_forms(words, intake.sample.selection, intake.query, Workers())
    assert mirrored.get(words[0]) == expected


def test_a_mirrored_word_has_no_finding_on_frequency(quick):
    old = repeat_word("fhip", 40) + repeat_word("ship and the plane", 6)
    new = repeat_word("ship and the plane", 46, "We saw the {} in week {}.")
    result = quick(old, new, words="ship,plane")
    findings = result.findings.set_index("word")
    assert findings["mirrored_by"].to_dict() == {"ship": "fhip", "plane": ""}
    assert "moved the opposite way" in result.report()
    assert findings["frequency"].to_dict() == {"ship": "can't tell", "plane": "rose"}


@pytest.mark.parametrize(
    ("lang", "content_words", "function_words"),
    [
        ("en", "mine front show name AI TV ox", "the of would we ll co"),
        ("de", "Macht Recht Zeit Jahr Würde Ei", "der und würde waren zu"),
        ("fr", "effet façon parler", "le de qu nous"),
        ("es", "acuerdo verdad día", "el de nosotros"),
        ("it", "governo lavoro vita", "il della noi"),
        ("sv", "dag beslut viktig", "och på vi"),
    ],
)
def test_only_closed_classes_are_function_words(lang, content_words, function_words):
    words = f"{content_words} {function_words}".split()
    assert [word for word in words if find_collocate(word, language(lang))] == content_words.split()


@pytest.mark.parametrize(("opening", "closing"), ['""', "“”", "()", "«»"])
def test_an_unclosed_quotation_does_not_join_sentences(opening, closing):
    expected = [
        f"He said {opening}we must act.",
        *repeat_word("charter", 60),
        f"She called it a plan{closing} at last.",
    ]
    assert list(sentences([" ".join(expected)], "en")) == expected


def test_a_short_quotation_stays_in_its_sentence():
    text = 'He said "We must act. We must act now" and sat down.'
    assert list(sentences([text], "en")) == [text]
